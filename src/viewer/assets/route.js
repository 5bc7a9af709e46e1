// What is on screen lives in the address, so that reload, back and bookmarks work.

const BLANK = { view: "", query: "", scope: "", tag: "", sort: "", id: "" };

/** @typedef {typeof BLANK} Route */

/** @returns {Route} */
export function current() {
  return { ...BLANK, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/** The address of the current route with `changes`. @param {Partial<Route>} changes */
export function link(changes) {
  return `#${new URLSearchParams(Object.entries({ ...current(), ...changes }).filter(([, value]) => value))}`;
}

/** The address of a memory, from any view. @param {string} id */
export function linkToMemory(id) {
  return link(["", "trash"].includes(current().view) ? { id } : { view: "", id });
}

/** Follows `changes` without a step in the history, as typing should. @param {Partial<Route>} changes */
export function replace(changes) {
  history.replaceState(null, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

/** Tells every pane that the store has changed. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}
