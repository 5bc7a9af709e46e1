// The changes that a person can make. Each names the memories as they were seen, and can be undone.

import { post } from "./api.js";
import { byId, describe } from "./dom.js";
import { count, sentence } from "./format.js";
import { confirmed, toast } from "./overlay.js";
import { placeIn, savePlace } from "./place.js";
import { dropSelection } from "./results.js";
import { refresh, replace } from "./route.js";

/** @typedef {{id: string, version: string}} Seen */
/** @typedef {import("./types.js").Card} Card */
/** @typedef {{token: string, undone: string}} Step */

/** Two clicks on one spot within this time are one double click, whatever has moved under them. */
const DOUBLE_CLICK_MS = 500;

let isActing = false;
/** @type {{click: MouseEvent, hasActed: boolean} | undefined} */
let last;

/** What can be undone, oldest first. Another run of the viewer has another token, and none of these. */
function steps() {
  return placeIn(`undo ${location.search}`, { steps: /** @type {Step[]} */ ([]) }).steps;
}

/** @param {Step[]} all */
function saveSteps(all) {
  savePlace(`undo ${location.search}`, { steps: all.slice(-50) });
}

export function canUndo() {
  return steps().length > 0;
}

/** Makes the second click of a double click do nothing. Call it in what the first one does. */
export function actsOnce() {
  if (last) last.hasActed = true;
}

document.addEventListener(
  "click",
  (click) => {
    if (click.detail === 0) return;
    const isSameSpot = last && Math.hypot(click.clientX - last.click.clientX, click.clientY - last.click.clientY) < 8;
    const isRepeat = isSameSpot && last?.hasActed && click.timeStamp - last.click.timeStamp < DOUBLE_CLICK_MS;
    if (!isRepeat) return void (last = { click, hasActed: false });
    click.preventDefault();
    click.stopPropagation();
  },
  { capture: true },
);

/** Sends one action. @param {object} action @param {Seen[]} memories */
export function send(action, ...memories) {
  actsOnce();
  return post("act", { ...action, memories: memories.map(({ id, version }) => ({ id, version })) });
}

/** Says what was done, and offers to undo it. @param {import("./types.js").Done} done @param {string} message @param {string} undone */
export function announce({ undo: token, warnings }, message, undone) {
  if (token) saveSteps([...steps(), { token, undone }]);
  toast([message, ...warnings.map(sentence)].join(" "), token ? undo : undefined);
}

/** Runs one action at a time, and shows the cause of a refusal. @param {() => Promise<unknown>} action */
async function alone(action) {
  if (isActing) return;
  isActing = true;
  // Until it is drawn again the pane shows a state that is past.
  byId("detail").ariaBusy = "true";
  await action().catch((error) => toast(describe(error)));
  isActing = false;
  refresh();
}

/** @param {object} action @param {Seen[]} memories @param {string} message @param {string} undone */
function act(action, memories, message, undone) {
  return alone(async () => announce(await send(action, ...memories), message, undone));
}

/** Takes back the last action that is not undone yet. */
export function undo() {
  actsOnce();
  return alone(async () => {
    const step = steps().at(-1);
    if (!step) return;
    saveSteps(steps().slice(0, -1));
    await post("undo", { undo: step.token });
    toast(`Undone. ${step.undone}`);
  });
}

/** @param {{shown_title: string}} memory */
export function quoted({ shown_title: title }) {
  return `“${title}”`;
}

/** @param {Card} memory */
export function pin(memory) {
  const action = { action: "edit", fields: { importance: 1 } };
  return act(action, [memory], "Pinned: it will not fade.", `${quoted(memory)} is not pinned.`);
}

/** @param {import("./types.js").Memory} memory */
export function unpin(memory) {
  const action = { action: "edit", fields: { importance: memory.unpinned_importance } };
  return act(action, [memory], "Unpinned.", `${quoted(memory)} is pinned again.`);
}

/** @param {Card} memory */
export function remove(memory) {
  return act({ action: "delete" }, [memory], "Moved to the trash.", `Restored ${quoted(memory)}.`);
}

/** @param {Card} memory */
export function undelete(memory) {
  const message = memory.superseded_by ? "Restored. It is still retired." : "Restored.";
  return act({ action: "undelete" }, [memory], message, `${quoted(memory)} is in the trash again.`);
}

/** @param {Card} memory */
export function unretire(memory) {
  return act(
    { action: "unretire" },
    [memory],
    "Brought back: agents find it again.",
    `${quoted(memory)} is retired again.`,
  );
}

/** @param {Card} memory */
export async function erase(memory) {
  actsOnce();
  const links = memory.relations.length ? ` and ${count(memory.relations.length, "relation")}` : "";
  const explanation =
    `${quoted(memory)} in ${memory.scope} is erased from the store with ${count(memory.revision, "revision")}${links}. ` +
    "This cannot be undone. Copies in backups, git and promoted notes remain.";
  if (!(await confirmed("Erase this memory for good?", explanation, "Erase"))) return;
  await alone(async () => {
    announce(await send({ action: "erase" }, memory), "Erased.", "");
    dropSelection();
    replace({ id: "" });
  });
}

/** @param {Card} memory @param {"text" | "data"} part @param {number} revision */
export function restore(memory, part, revision) {
  const message = `Restored the ${part} of revision ${revision}.`;
  return act(
    { action: `restore_${part}`, revision },
    [memory],
    message,
    `${quoted(memory)} has its later ${part} again.`,
  );
}

/** @param {Card} memory */
export function keep(memory) {
  return act({ action: "keep" }, [memory], "Kept: it counts as used today.", `${quoted(memory)} has faded again.`);
}

/** Ties a stale memory to its files as they were shown. @param {Card} memory */
export function confirmTrue(memory) {
  const action = { action: "confirm", files_version: memory.files_version };
  return act(action, [memory], "Marked as still true.", `${quoted(memory)} is stale again.`);
}

/** @param {Card} kept @param {Card} retired */
export function merge(kept, retired) {
  return act({ action: "merge" }, [kept, retired], "The other memory is retired.", "Both memories are as they were.");
}

/** @param {Seen} from @param {Seen} to @param {string} [rel] */
export function relate(from, to, rel) {
  return act({ action: "relate", rel }, [from, to], "Related: both stay.", "They are no longer related.");
}

/** @param {Seen} from @param {Seen} to @param {string} rel */
export function unrelate(from, to, rel) {
  return act({ action: "unrelate", rel }, [from, to], "No longer related.", "They are related again.");
}
