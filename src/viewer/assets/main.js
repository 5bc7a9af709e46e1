// Starts the viewer, and redraws the panes that a change of route or store concerns.

import { get, newestOnly } from "./api.js";
import { showDetail } from "./detail.js";
import { button, byId, emptyState, failure, fill, h, refill } from "./dom.js";
import { openEditor } from "./editor.js";
import { graphPage } from "./graph.js";
import { listenForKeys, showShortcuts } from "./keys.js";
import { firstId, markSelected, showResults } from "./results.js";
import { reviewPage, totalOf } from "./review.js";
import { current, refresh, replace } from "./route.js";
import { drawSidebar } from "./sidebar.js";

/** @typedef {import("./types.js").Overview} Overview */

/** Above this, the queue is counted only when it is opened, since that reads every memory. */
const REVIEW_UNASKED_UP_TO = 5000;

const search = /** @type {HTMLInputElement} */ (byId("query"));
const page = byId("page");
const [inTurn, pageInTurn] = [newestOnly(), newestOnly()];

/** @type {Overview | undefined} */
let overview;
/** @type {number | undefined} */
let toReview;
let storeChanged = true;
/** The route of the list on show, without its selection. */
let listed = "";

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

/** @param {Overview} store */
function drawTop({ project, read_only: readOnly }) {
  document.title = `${project} · Larder`;
  byId("project").textContent = project;
  refill(
    byId("tools"),
    button("Keyboard shortcuts", showShortcuts, { icon: "keys", kind: "quiet", iconOnly: true, shortcut: "?" }),
    button("Light or dark", toggleTheme, { icon: "theme", kind: "quiet", iconOnly: true, shortcut: "t" }),
    readOnly
      ? h("span", { class: "badge" }, "read-only")
      : button("New memory", () => openEditor(), { icon: "plus", kind: "primary", shortcut: "n" }),
  );
}

/** @param {Overview} store */
function welcome({ read_only: readOnly }) {
  const step = (/** @type {string} */ text, /** @type {string} */ command) =>
    h("li", {}, h("span", {}, text), h("code", {}, command));
  return emptyState(
    "memories",
    "Nothing in the larder yet",
    h("p", {}, "What your agents learn about this project will appear here."),
    h(
      "ul",
      { class: "steps" },
      step("Connect your coding agents", "larder install"),
      step("Save something yourself", 'larder write "We deploy on Tuesdays"'),
      step("Bring memories from another tool", "larder import PATH"),
    ),
    !readOnly && button("Write the first memory", () => openEditor(), { kind: "primary" }),
  );
}

/** Shows a view that takes the place of the list and the detail. @param {string} name @param {() => Promise<Element> | Element} build */
function showPage(name, build) {
  if (page.dataset.name !== name) fill(page, h("p", { class: "loading" }, "Loading…"));
  page.dataset.name = name;
  showPanes(false);
  pageInTurn(async (isCurrent) => {
    const content = await Promise.resolve(build()).catch(failure);
    if (!isCurrent()) return;
    refill(page, content);
  });
}

/** @param {boolean} shown */
function showPanes(shown) {
  page.hidden = shown;
  byId("results").hidden = byId("detail").hidden = !shown;
  if (shown) page.dataset.name = "";
  else listed = "";
}

/** @param {string} scope */
async function fetchReview(scope) {
  const review = await get("review", { scope });
  if (!scope && overview) drawSidebar(overview, (toReview = totalOf(review)));
  return review;
}

/** @param {() => boolean} isCurrent */
async function draw(isCurrent) {
  const changed = storeChanged;
  storeChanged = false;
  if (changed || !overview) drawTop((overview = await get("overview")));
  const [store, route] = [overview, current()];
  if (document.activeElement !== search) search.value = route.query;
  document.body.classList.toggle("chosen", route.id !== "");
  drawSidebar(store, toReview);
  // The count in the sidebar is a nicety: its own page says what went wrong.
  if (changed && route.view !== "review" && store.total <= REVIEW_UNASKED_UP_TO) fetchReview("").catch(() => undefined);

  if (route.view === "review") return showPage("review", async () => reviewPage(await fetchReview(route.scope), store));
  if (route.view === "graph")
    return showPage("graph", async () => graphPage(await get("graph", { id: route.id, scope: route.scope })));
  if (store.total === 0 && !route.view && !route.query && !route.id) return showPage("welcome", () => welcome(store));

  const list = JSON.stringify({ ...route, id: "" });
  if (changed || list !== listed) await showResults(route, list === listed);
  listed = list;
  showPanes(true);
  if (!isCurrent()) return;
  const id = route.id || firstId();
  markSelected(id);
  showDetail(id, store);
}

function redraw() {
  byId("detail").ariaBusy = "true";
  inTurn((isCurrent) => draw(isCurrent).catch((error) => showPage("failure", () => failure(error))));
}

const theme = localStorage.getItem("theme");
if (theme) document.documentElement.dataset.theme = theme;
search.addEventListener("input", () => replace({ view: "", query: search.value, id: "" }));
listenForKeys(search);
addEventListener("hashchange", redraw);
addEventListener("refresh", () => ((storeChanged = true), redraw()));
// Agents go on writing while the tab is hidden.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
redraw();
