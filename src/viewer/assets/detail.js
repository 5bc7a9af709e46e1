// The right pane: one memory, or one note from another program.

import * as actions from "./actions.js";
import { get, newestOnly } from "./api.js";
import { decayCurve } from "./curve.js";
import { button, byId, failure, fill, h, icon, notice, prose, refill } from "./dom.js";
import { openEditor } from "./editor.js";
import { ago, capital, count } from "./format.js";
import { historyOf } from "./history.js";
import { openPromotion } from "./promote.js";
import { link } from "./route.js";

/** @typedef {import("./types.js").Memory} Memory */
/** @typedef {import("./types.js").Overview} Overview */

const pane = byId("detail");
const inTurn = newestOnly();
const NOTE_ID = /^(bear|obsidian|heptabase):/;
const NOTE_URL = /^(bear|obsidian|heptabase|https?):/;

/** @param {Memory} memory @param {Overview} overview */
function toolbar(memory, overview) {
  if (memory.deleted_at) {
    return [
      button("Restore", () => actions.restore(memory), { icon: "restore", kind: "primary", shortcut: "r" }),
      button("Erase", () => actions.erase(memory), { icon: "trash" }),
    ];
  }
  const pinned = memory.importance === 1;
  return [
    button("Edit", () => openEditor(memory), { icon: "edit", shortcut: "e" }),
    button(pinned ? "Unpin" : "Pin", () => (pinned ? actions.unpin : actions.pin)(memory), {
      icon: "pin",
      kind: pinned ? "on" : "",
      shortcut: "p",
    }),
    button("Promote", () => openPromotion(memory, overview.targets), { icon: "promote", shortcut: "o" }),
    button("Delete", () => actions.remove(memory), { icon: "trash", shortcut: "d" }),
  ];
}

/** @param {string[]} files */
export function fileNames(files) {
  return files.flatMap((file, index) => [index > 0 && ", ", h("code", {}, file)]);
}

/** @param {Memory} memory @param {boolean} writable */
function notices(memory, writable) {
  const { deleted_at: deletedAt, superseded_by: successor, stale } = memory;
  const stillTrue =
    writable && !deletedAt && button("Still true", () => actions.confirmTrue(memory, memory.present_files));
  return [
    deletedAt && notice(h("span", {}, "Deleted ", ago(deletedAt), ". Agents no longer see it.")),
    successor &&
      notice(
        h("span", {}, "Retired: ", h("a", { href: link({ id: successor }) }, "a newer memory"), " supersedes it."),
        writable && !deletedAt && button("Bring back", () => actions.restore(memory)),
      ),
    stale &&
      notice(
        h("span", {}, h("strong", {}, "May be out of date. "), ...fileNames(stale), " changed since this was written."),
        stillTrue,
      ),
  ];
}

/** @param {Memory} memory */
function relations({ id, relations: all = [] }) {
  const items = all.map(({ id: other, title, rel, direction }) =>
    h(
      "li",
      {},
      h("span", { class: "rel" }, direction === "out" ? `${rel} →` : `← ${rel}`),
      h("a", { href: link({ id: other }) }, title),
    ),
  );
  const inGraph = h("a", { href: link({ view: "graph", id }) }, "Show in the graph");
  return (
    all.length > 0 &&
    h("section", {}, h("header", {}, h("h3", {}, "Relations"), inGraph), h("ul", { class: "relations" }, ...items))
  );
}

/** @param {Memory} memory */
function facts(memory) {
  /** @param {string} name @param {...import("./dom.js").Child} value */
  const fact = (name, ...value) => [h("dt", {}, name), h("dd", {}, ...value)];
  const notes = Object.entries(memory.promoted_to ?? {});
  return h(
    "dl",
    {},
    ...fact("Importance", memory.importance === 1 ? "1, pinned" : String(memory.importance)),
    ...fact("Used", memory.use_count ? count(memory.use_count, "time") : "not yet"),
    ...(memory.use_count ? fact("Last use", ago(memory.last_used_at)) : []),
    ...fact("Created", ago(memory.created_at)),
    ...(memory.key ? fact("Key", h("code", {}, memory.key)) : []),
    ...(memory.files?.length ? fact("Files", ...fileNames(memory.files)) : []),
    ...notes.flatMap(([target, place]) =>
      fact(capital(target), NOTE_URL.test(place) ? h("a", { href: place }, "Open the note") : h("code", {}, place)),
    ),
    ...fact("Id", h("code", { class: "whole", title: memory.id }, memory.id.slice(0, 8))),
  );
}

/** @param {string[]} tags */
function tagLinks(tags) {
  return tags.map((tag) => h("a", { class: "tag", href: link({ view: "", tag, id: "" }) }, h("span", {}, tag)));
}

/** @param {Memory} memory @param {Overview} overview */
function memoryArticle(memory, overview) {
  const writable = !overview.read_only;
  const text = prose(memory.html);
  const place = h(
    "div",
    { class: "meta" },
    h("a", { class: "scope", href: link({ scope: memory.scope, id: "" }) }, memory.scope),
    memory.store === "global" && h("span", { class: "badge" }, "global"),
    memory.shared && h("span", { class: "badge", title: "It came from the sync folder" }, "shared"),
  );
  return h(
    "article",
    {},
    h("header", {}, backLink(), place, writable && h("div", { class: "actions" }, ...toolbar(memory, overview))),
    h("h2", { dir: "auto" }, memory.title),
    h(
      "div",
      { class: "meta tags" },
      h("span", { class: "badge kind" }, memory.kind),
      ...tagLinks(memory.tags),
      h("span", {}, "Updated ", ago(memory.updated_at)),
    ),
    ...notices(memory, writable),
    text.textContent.trim() !== memory.title && text,
    memory.data
      ? h("details", { class: "data" }, h("summary", {}, "Data"), h("pre", { tabindex: 0 }, memory.data))
      : null,
    h(
      "div",
      { class: "cards" },
      h("section", {}, h("h3", {}, "Strength"), decayCurve(memory)),
      h("section", {}, h("h3", {}, "About"), facts(memory)),
    ),
    relations(memory),
    memory.revision > 1 && historyOf(memory, writable),
  );
}

/** @param {import("./types.js").Note} note */
function noteArticle({ source, title, url, tags = [], html }) {
  const open =
    url &&
    NOTE_URL.test(url) &&
    h("a", { class: "button", href: url, rel: "noreferrer" }, icon("open"), `Open in ${capital(source)}`);
  return h(
    "article",
    {},
    h(
      "header",
      {},
      backLink(),
      h("div", { class: "meta" }, h("span", { class: "badge source" }, capital(source))),
      open,
    ),
    h("h2", { dir: "auto" }, title),
    h("div", { class: "meta tags" }, ...tags.map((tag) => h("span", { class: "tag" }, tag))),
    prose(html),
  );
}

/** Shown on narrow screens, where this pane covers the list. */
function backLink() {
  return h("a", { class: "button back", href: link({ id: "" }) }, "Back");
}

/** @param {string} id empty for nothing @param {Overview} overview */
export function showDetail(id, overview) {
  // Until the answer is here the pane shows another memory, which a shortcut must not act on.
  pane.ariaBusy = "true";
  return inTurn(async (isCurrent) => {
    const article = await load(id, overview).catch((error) =>
      h("article", {}, h("header", {}, backLink()), failure(error)),
    );
    if (!isCurrent()) return;
    if (pane.dataset.id === id) {
      refill(pane, article);
    } else {
      fill(pane, article);
      pane.scrollTop = 0;
    }
    pane.dataset.id = id;
    pane.ariaBusy = null;
  });
}

/** @param {string} id @param {Overview} overview */
async function load(id, overview) {
  if (!id) return null;
  return NOTE_ID.test(id)
    ? noteArticle(await get("note", { id }))
    : memoryArticle(await get("memory", { id }), overview);
}
