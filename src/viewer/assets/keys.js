// Keyboard shortcuts. A letter presses the visible control that names it in `aria-keyshortcuts`.

import { button, byId, h } from "./dom.js";
import { openDialog } from "./overlay.js";
import { moveSelection } from "./results.js";

const HELP = [
  ["/", "Search"],
  ["j k ↓ ↑", "Next and previous result"],
  ["Enter", "Move into the selected memory"],
  ["1 2 3 4", "Memories, review, graph, trash"],
  ["n", "New memory"],
  ["e", "Edit"],
  ["Ctrl+Enter", "Save"],
  ["p", "Pin or unpin"],
  ["o", "Promote"],
  ["d", "Delete"],
  ["r", "Restore"],
  ["u", "Undo"],
  ["t", "Light or dark"],
  ["Esc", "Close, or go back to the list"],
];

export function showShortcuts() {
  const rows = HELP.flatMap(([keys = "", meaning]) => [
    h("dt", {}, ...keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, meaning),
  ]);
  const dialog = openDialog(
    "Keyboard shortcuts",
    "narrow",
    h("dl", { class: "shortcuts" }, ...rows),
    h(
      "footer",
      {},
      button("Close", () => dialog.close()),
    ),
  );
}

/** @param {string} key */
function press(key) {
  const controls = document.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  const control = [...controls].find((element) => element.checkVisibility() && !element.closest("[aria-busy=true]"));
  if (control instanceof HTMLElement) control.click();
  return control !== undefined;
}

/** @param {KeyboardEvent} event @param {HTMLInputElement} search @returns {boolean} whether the key was ours */
function handle({ key, target, repeat }, search) {
  const listed = !byId("results").hidden;
  if (target === search) {
    if (key !== "ArrowDown" && key !== "Enter" && (key !== "Escape" || search.value)) return false;
    search.blur();
    if (listed) moveSelection(0);
    return true;
  }
  if (target instanceof HTMLSelectElement) return false;
  const onRow = target instanceof Element && target.classList.contains("row");
  const inList = onRow || target === document.body;
  if (key === "/") {
    search.focus();
    search.select();
  } else if (listed && (key === "j" || (inList && key === "ArrowDown"))) moveSelection(1);
  else if (listed && (key === "k" || (inList && key === "ArrowUp"))) moveSelection(-1);
  else if (listed && key === "Escape") moveSelection(0);
  else if (onRow && key === "Enter" && byId("detail").checkVisibility()) {
    target.dispatchEvent(new MouseEvent("click"));
    byId("detail").focus();
  } else return !repeat && press(key);
  return true;
}

/** @param {HTMLInputElement} search */
export function listenForKeys(search) {
  document.addEventListener("keydown", (event) => {
    const isOthers =
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      event.isComposing ||
      document.querySelector("dialog[open]");
    if (!isOthers && handle(event, search)) event.preventDefault();
  });
}
