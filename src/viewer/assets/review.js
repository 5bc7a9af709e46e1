// The review queue: what `larder review` lists, with a button for each command.

import * as actions from "./actions.js";
import { get } from "./api.js";
import { fileNames } from "./detail.js";
import { button, describe, emptyState, h, notice } from "./dom.js";
import { openEditor } from "./editor.js";
import { ago, count, number } from "./format.js";
import { toast } from "./overlay.js";
import { openPromotion } from "./promote.js";
import { filterChip } from "./results.js";
import { current, linkToMemory } from "./route.js";

/** @typedef {import("./types.js").Entry} Entry */
/** @typedef {import("./dom.js").Child} Child */

/** @param {Entry} entry @param {Child[]} reason @param {Child[]} buttons */
function item(entry, reason, buttons) {
  return h(
    "div",
    { class: "entry" },
    h(
      "div",
      {},
      h(
        "div",
        { class: "meta" },
        h("a", { href: linkToMemory(entry.id), dir: "auto", "data-key": entry.id }, entry.title),
        h("span", { class: "scope" }, entry.scope),
      ),
      h("p", {}, ...reason),
    ),
    h("div", { class: "actions" }, ...buttons),
  );
}

/** @param {string} title @param {string} advice @param {number} total @param {HTMLElement[]} items */
function section(title, advice, total, items) {
  return (
    total > 0 &&
    h(
      "section",
      { class: "queue", "aria-label": title },
      h("header", {}, h("h3", {}, title), h("span", { class: "badge" }, number(total)), h("small", {}, advice)),
      h("ul", {}, ...items.map((content) => h("li", {}, content))),
      total > items.length &&
        h("p", { class: "rest" }, `${number(total - items.length)} more will appear as you settle these.`),
    )
  );
}

/** `text`, with the words marked that `other` lacks. @param {string} text @param {string} other */
function difference(text, other) {
  const split = (/** @type {string} */ whole) => [...new Intl.Segmenter("en", { granularity: "word" }).segment(whole)];
  const theirs = new Set(split(other).map(({ segment }) => segment.toLowerCase()));
  return split(text).map(({ segment, isWordLike }) =>
    isWordLike && !theirs.has(segment.toLowerCase()) ? h("mark", {}, segment) : segment,
  );
}

/**
 * Greys its entry out at once, since a large store takes a moment to review again, and hands the
 * focus to the next one.
 * @param {string} label @param {() => unknown} action @param {string} [kind]
 */
function settlingButton(label, action, kind) {
  const control = button(label, action, { kind });
  control.addEventListener("click", () => {
    const entries = [...document.querySelectorAll(".queue li:not([inert])")];
    const index = entries.findIndex((entry) => entry.contains(control));
    (entries[index + 1] ?? entries[index - 1])?.querySelector("a")?.focus({ preventScroll: true });
    entries[index]?.setAttribute("inert", "");
  });
  return control;
}

/** @param {Entry} entry */
function edit({ id }) {
  get("memory", { id }).then(openEditor, (error) => toast(describe(error)));
}

/** @param {import("./types.js").Review} review */
export function totalOf({ counts }) {
  return counts.stale + counts.duplicates + counts.faded + counts.promotable;
}

/** @param {import("./types.js").Review} review @param {import("./types.js").Overview} overview */
export function reviewPage(review, overview) {
  const { scope } = current();
  const { counts } = review;
  /** @param {string} label @param {() => unknown} action */
  const offer = (label, action) => !overview.read_only && button(label, action);
  /** @param {string} label @param {() => unknown} action @param {string} [kind] */
  const settle = (label, action, kind) => !overview.read_only && settlingButton(label, action, kind);

  const stale = review.stale.map((entry) =>
    item(
      entry,
      [...fileNames(entry.stale), " changed since this was written."],
      [
        settle("Still true", () => actions.confirmTrue(entry, entry.present_files)),
        offer("Edit", () => edit(entry)),
        settle("Delete", () => actions.remove(entry)),
      ],
    ),
  );
  const duplicates = review.duplicates.map(({ newer, older }) => {
    /** @param {import("./types.js").Twin} one @param {import("./types.js").Twin} other */
    const side = (one, other) =>
      item(
        one,
        [...difference(one.excerpt, other.excerpt), " ", h("small", {}, ago(one.updated_at))],
        [one.can_supersede && settle("Keep this one", () => actions.supersede(one, other))],
      );
    return h(
      "div",
      { class: "pair" },
      side(newer, older),
      side(older, newer),
      !overview.read_only &&
        h(
          "footer",
          {},
          settle("Both are true: relate them", () => actions.relate(newer, older), "quiet"),
        ),
    );
  });
  const faded = review.faded.map((entry) =>
    item(
      entry,
      [entry.use_count ? "Last used " : "Never used since it was written ", ago(entry.last_used_at), "."],
      [
        settle("Keep", () => actions.keep(entry)),
        settle("Pin", () => actions.pin(entry)),
        settle("Delete", () => actions.remove(entry)),
      ],
    ),
  );
  const promotable = review.promotable.map((entry) =>
    item(
      entry,
      [`Used ${count(entry.use_count, "time")}, most recently `, ago(entry.last_used_at), "."],
      [offer("Promote", () => openPromotion(entry, overview.targets))],
    ),
  );

  return h(
    "div",
    { class: "review" },
    h(
      "header",
      {},
      h("h2", {}, "Review"),
      scope !== "" && filterChip(scope, { scope: "" }),
      h("p", {}, "Nothing here changes until you say so."),
    ),
    ...(review.warnings ?? []).map((warning) => notice(warning)),
    totalOf(review) === 0 &&
      emptyState(
        "review",
        "Nothing to review",
        h("p", {}, "No memory is stale, repeated, faded or waiting to be promoted."),
      ),
    section("Stale", "The files that they describe have changed.", counts.stale, stale),
    section("Near-duplicates", "Keeping one retires the other.", counts.duplicates, duplicates),
    section("Faded", "Unused for a long time.", counts.faded, faded),
    section("Ready for promotion", "Used often enough to deserve a note.", counts.promotable, promotable),
  );
}
