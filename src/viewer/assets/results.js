// The middle pane: a list or a search, a page at a time.

import { get, newestOnly } from "./api.js";
import { button, byId, describe, emptyState, failure, h, icon, marked, notice, refill } from "./dom.js";
import { ago, capital } from "./format.js";
import { toast } from "./overlay.js";
import { current, link, replace } from "./route.js";

/** @typedef {import("./route.js").Route} Route */

const PAGE = 40;
const SORTS = { recent: "Newest", importance: "Most important", strength: "Strongest" };
const pane = byId("results");
const inTurn = newestOnly();

/** @param {Route} route @param {number} offset */
function fetchPage({ view, query, scope, tag, sort }, offset) {
  const filters = { scope, tag, offset, limit: PAGE };
  return query.trim()
    ? get("search", { ...filters, query })
    : get("list", { ...filters, sort: sort || "recent", deleted: view === "trash" });
}

/** Without the Markdown that is only noise in a line of plain text. @param {string[]} parts */
function unformatted(parts) {
  return parts.map((part, index) => (index ? part : part.replace(/^#+ /, "")).replace(/`+|\*\*/g, ""));
}

/** A row's two texts. Most titles are the content's first line, which is shown once. @param {import("./types.js").Row} hit */
function wording(hit) {
  const [title, excerpt] = [unformatted(hit.marked.title), unformatted(hit.marked.excerpt)];
  const [heading, text] = [title.join(""), excerpt.join("")];
  if (heading.endsWith("…") && text.startsWith(heading.slice(0, -1))) return { title: excerpt, excerpt: [] };
  let repeated = `${text} `.startsWith(`${heading} `) ? heading.length : 0;
  const rest = excerpt.map((part) => {
    const kept = part.slice(repeated);
    repeated -= part.length - kept.length;
    return kept;
  });
  return { title, excerpt: rest };
}

/** @param {import("./types.js").Row} hit */
function row(hit) {
  const { title, excerpt } = wording(hit);
  return h(
    "li",
    {},
    h(
      "a",
      { class: "row", href: link({ id: hit.id }), tabindex: -1, "data-key": hit.id },
      h(
        "div",
        { class: "row-title" },
        h("strong", { dir: "auto" }, ...marked(title)),
        hit.importance === 1 && h("span", { class: "pinned", role: "img", "aria-label": "Pinned" }, icon("pin")),
      ),
      excerpt.join("") !== "" && h("p", { dir: "auto" }, ...marked(excerpt)),
      h(
        "div",
        { class: "meta" },
        hit.source && hit.source !== "memory" && h("span", { class: "badge source" }, capital(hit.source)),
        hit.stale && h("span", { class: "badge warn" }, "stale"),
        hit.superseded_by && h("span", { class: "badge" }, "retired"),
        hit.store === "global" && h("span", { class: "badge" }, "global"),
        hit.scope && h("span", { class: "scope" }, hit.scope),
        hit.updated_at && ago(hit.updated_at),
      ),
    ),
  );
}

/** @param {Route} route */
function header({ view, query, scope, tag, sort }) {
  const options = Object.entries(SORTS).map(([value, label]) =>
    h("option", { value, selected: value === sort }, label),
  );
  /** @type {HTMLSelectElement} */
  const order = h(
    "select",
    { "aria-label": "Order", "data-key": "sort", onchange: () => replace({ sort: order.value }) },
    ...options,
  );
  return h(
    "header",
    {},
    h("h2", {}, query.trim() ? "Best matches" : view === "trash" ? "Trash" : "Memories"),
    !query.trim() && order,
    (scope || tag) !== "" &&
      h(
        "div",
        { class: "filters" },
        scope !== "" && filterChip(scope, { scope: "" }),
        tag !== "" && filterChip(`#${tag}`, { tag: "" }),
      ),
  );
}

/** @param {string} label @param {Partial<Route>} without */
export function filterChip(label, without) {
  return h(
    "a",
    { class: "tag", "aria-current": "true", href: link(without), "aria-label": `Remove the filter ${label}` },
    h("span", {}, label),
    icon("close"),
  );
}

/** @param {Route} route */
function nothing({ view, query, scope, tag }) {
  const unfilter =
    (scope || tag) !== "" && h("a", { class: "button", href: link({ scope: "", tag: "" }) }, "Remove the filters");
  if (query.trim()) return emptyState("search", "No matches", h("p", {}, "Try fewer or other words."), unfilter);
  if (view === "trash")
    return emptyState(
      "trash",
      "The trash is empty",
      h("p", {}, "Deleted memories wait here until you restore or erase them."),
      unfilter,
    );
  return emptyState("memories", "No memories here", unfilter);
}

/** A button that appends the next page, and presses itself when it scrolls into sight. @param {Route} route @param {HTMLElement} list */
function moreButton(route, list) {
  const watcher = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && more.click(), {
    root: pane,
    rootMargin: "400px",
  });
  const more = button(
    "Show more",
    async () => {
      watcher.disconnect();
      more.disabled = true;
      try {
        const page = await fetchPage(route, list.children.length);
        list.append(...page.results.map(row));
        more.replaceWith(page.has_more ? moreButton(route, list) : "");
      } catch (error) {
        toast(describe(error));
        more.disabled = false;
      }
    },
    { kind: "more" },
  );
  watcher.observe(more);
  return more;
}

function rows() {
  return [...pane.querySelectorAll("a")].filter((anchor) => anchor.classList.contains("row"));
}

/** The id of the first row, which the detail pane shows until another is chosen. */
export function firstId() {
  return rows()[0]?.dataset.key ?? "";
}

/** Marks the row on show, and makes it the list's one tab stop. @param {string} id */
export function markSelected(id) {
  const all = rows();
  const stop = all.find((anchor) => anchor.dataset.key === id) ?? all[0];
  for (const anchor of all) {
    anchor.ariaCurrent = anchor.dataset.key === id ? "true" : null;
    anchor.tabIndex = anchor === stop ? 0 : -1;
  }
}

/** Selects the row `step` away from the selected one. @param {number} step */
export function moveSelection(step) {
  const all = rows();
  const selected = all.findIndex((anchor) => anchor.dataset.key === (current().id || firstId()));
  const next = all[Math.max(0, Math.min(all.length - 1, selected + step))];
  if (!next) return;
  next.focus();
  replace({ id: next.dataset.key });
}

/** @param {Route} route @param {boolean} keepPlace whether this is the same list, after a change to the store */
export function showResults(route, keepPlace) {
  const [wanted, top] = keepPlace ? [rows().length, pane.scrollTop] : [0, 0];
  return inTurn(async (isCurrent) => {
    try {
      let page = await fetchPage(route, 0);
      const hits = page.results;
      while (page.has_more && hits.length < wanted && isCurrent()) {
        page = await fetchPage(route, hits.length);
        hits.push(...page.results);
      }
      const list = h("ul", {}, ...hits.map(row));
      refill(
        pane,
        header(route),
        ...(page.warnings ?? []).map((warning) => notice(warning)),
        hits.length ? list : nothing(route),
        page.has_more && moreButton(route, list),
      );
      pane.scrollTop = top;
    } catch (error) {
      refill(pane, header(route), failure(error));
    }
  });
}
