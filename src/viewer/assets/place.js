// Where the person was in each list and picture. It lasts as long as the tab, through reloads.

const MAX_PLACES = 60;

/** @type {Map<string, object>} */
const places = new Map(JSON.parse(sessionStorage.getItem("places") ?? "[]"));

/** @template {object} T @param {string} name @param {T} initial @returns {T} */
export function placeIn(name, initial) {
  return { ...initial, ...places.get(name) };
}

/** @param {string} name @param {object | undefined} place nothing, to forget it */
export function savePlace(name, place) {
  places.delete(name);
  if (place) places.set(name, place);
  for (const oldest of [...places.keys()].slice(0, -MAX_PLACES)) places.delete(oldest);
}

/**
 * Orders `fresh` so that what was on show keeps its order. Something new goes before the known item
 * that follows it in `fresh`.
 * @template T @param {string[]} shown keys @param {T[]} fresh @param {(item: T) => string} keyOf
 */
export function inShownOrder(shown, fresh, keyOf) {
  const known = new Map(shown.map((key, index) => [key, index]));
  let next = shown.length;
  const ranked = fresh.toReversed().map((item) => {
    const own = known.get(keyOf(item));
    next = own ?? next;
    return { item, rank: own ?? next - 0.5 };
  });
  return ranked
    .reverse()
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

/** @typedef {{top: number, anchor: string, offset: number}} Scroll */

/** @type {Scroll} */
export const AT_TOP = { top: 0, anchor: "", offset: 0 };

/** How far a pane is scrolled, told by the first `data-anchor` in sight. @param {HTMLElement} pane @returns {Scroll} */
export function scrollOf(pane) {
  const edge = pane.getBoundingClientRect().top;
  const first = [...pane.querySelectorAll("[data-anchor]")].find((item) => item.getBoundingClientRect().top >= edge);
  if (!first || pane.scrollTop === 0) return { ...AT_TOP, top: pane.scrollTop };
  const offset = first.getBoundingClientRect().top - edge;
  return { top: pane.scrollTop, anchor: first.getAttribute("data-anchor") ?? "", offset };
}

/** @param {HTMLElement} pane @param {Scroll} scroll */
export function scrollTo(pane, { top, anchor, offset }) {
  const item = anchor && pane.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`);
  if (item) pane.scrollTop += item.getBoundingClientRect().top - pane.getBoundingClientRect().top - offset;
  else pane.scrollTop = top;
}

addEventListener("pagehide", () => {
  dispatchEvent(new Event("leaving"));
  sessionStorage.setItem("places", JSON.stringify([...places]));
});
