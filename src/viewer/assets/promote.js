// Promotion to a note: a dry run is shown first, and nothing is sent until it is accepted.

import { newestOnly, post } from "./api.js";
import { button, describe, fill, h, notice } from "./dom.js";
import { capital } from "./format.js";
import { openDialog, toast } from "./overlay.js";
import { refresh } from "./route.js";

/** @type {Record<string, string>} */
const OUTCOMES = {
  confirmed: "Promoted: the note is there.",
  unchanged: "The note is already up to date.",
  sent: "Sent, but not seen yet. Larder checks again on the next promotion.",
};

function explainSetUp() {
  const dialog = openDialog(
    "Promote to a note",
    "narrow",
    h("p", {}, "Promotion turns a memory into a note that you keep. Set one of these, then start the viewer again:"),
    h("pre", {}, "LARDER_OBSIDIAN_VAULT=/path/to/vault\nLARDER_BEAR_ENABLED=true"),
    h(
      "footer",
      {},
      button("Close", () => dialog.close()),
    ),
  );
}

/** @param {{id: string}} memory @param {string[]} targets */
export function openPromotion({ id }, targets) {
  if (targets.length === 0) return explainSetUp();
  const inTurn = newestOnly();
  const body = h("div");
  const problem = h("div", { role: "alert" });
  const target = h(
    "select",
    { "aria-label": "Target", class: "start", onchange: preview },
    ...targets.map((name) => h("option", { value: name }, capital(name))),
  );
  const accept = button("Promote", promote, { kind: "primary" });
  const dialog = openDialog(
    "Promote to a note",
    "promotion",
    problem,
    body,
    h(
      "footer",
      {},
      target,
      button("Cancel", () => dialog.close()),
      accept,
    ),
  );

  /** A person's choice stands in for the thresholds, hence `force`. @param {boolean} dryRun */
  async function run(dryRun) {
    accept.disabled = true;
    fill(problem);
    try {
      const [result] = (await post("promote", { memory_id: id, target: target.value, force: true, dry_run: dryRun }))
        .results;
      if (result && (result.status === "planned" || result.status in OUTCOMES)) return result;
      fill(problem, notice(result?.error ?? "There is nothing to promote."));
    } catch (error) {
      fill(problem, notice(describe(error)));
    }
    return undefined;
  }

  function preview() {
    return inTurn(async () => {
      fill(body);
      const plan = await run(true);
      if (!plan) return;
      const intro =
        plan.status === "unchanged"
          ? OUTCOMES.unchanged
          : `This note will be written to ${capital(target.value)}. The memory stays where it is.`;
      fill(body, h("p", {}, intro), plan.markdown && h("pre", { tabindex: 0 }, plan.markdown));
      accept.disabled = plan.status === "unchanged";
    });
  }

  async function promote() {
    const result = await run(false);
    accept.disabled = false;
    if (!result) return;
    dialog.close();
    toast(OUTCOMES[result.status] ?? result.status);
    refresh();
  }

  preview();
}
