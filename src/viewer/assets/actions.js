// The changes that a person can make with one press. Each is one operation of the tools.

import { post } from "./api.js";
import { describe } from "./dom.js";
import { capital } from "./format.js";
import { confirmed, toast } from "./overlay.js";
import { refresh, replace } from "./route.js";

/** @typedef {{id: string, revision: number}} Version */

/** @param {Promise<{warnings?: string[]}>} request @param {string} message @param {() => unknown} [undo] */
async function report(request, message, undo) {
  try {
    const { warnings = [] } = await request;
    toast([message, ...warnings.map(capital)].join(" "), undo);
  } catch (error) {
    toast(describe(error));
  }
  refresh();
}

/** @param {Version} memory @param {object} fields */
function change(memory, fields) {
  return post("write", { id: memory.id, if_revision: memory.revision, ...fields });
}

/** @param {Version} memory */
export function pin(memory) {
  return report(change(memory, { importance: 1 }), "Pinned: it will not fade.");
}

/** @param {import("./types.js").Memory} memory */
export function unpin(memory) {
  return report(change(memory, { importance: memory.unpinned_importance }), "Unpinned.");
}

/** @param {{id: string}} memory */
export function remove({ id }) {
  return report(post("delete", { id }), "Moved to the trash.", () => restore({ id }));
}

/** @param {{id: string}} memory */
export async function erase({ id }) {
  const explanation =
    "Its text and history are erased from the store, and cannot be restored. Copies in backups, git and promoted notes remain.";
  if (!(await confirmed("Erase this memory for good?", explanation, "Erase"))) return;
  const erased = post("delete", { id, hard: true });
  await report(
    erased.then((reply) => (replace({ id: "" }), reply)),
    "Erased.",
  );
}

/** @param {{id: string}} memory @param {number} [revision] */
export function restore({ id }, revision) {
  return report(
    post("restore", { id, revision }),
    revision ? `Restored the text of revision ${revision}.` : "Restored.",
  );
}

/** @param {{id: string}} memory */
export function keep({ id }) {
  return report(post("touch", { id }), "Kept: it counts as used today.");
}

/** Ties a stale memory to its files as they are now. @param {Version} memory @param {string[]} files */
export function confirmTrue(memory, files) {
  return report(change(memory, { files }), "Marked as still true.");
}

/** @param {Version} memory @param {{id: string}} older */
export function supersede(memory, older) {
  return report(change(memory, { supersedes: [older.id] }), "The other memory is retired.", () => restore(older));
}

/** Two related memories are known to differ, and leave the queue. @param {{id: string}} from @param {{id: string}} to */
export function relate(from, to) {
  const pair = { from_id: from.id, to_id: to.id };
  return report(post("relate", pair), "Related: both stay.", () =>
    report(post("relate", { ...pair, remove: true }), "No longer related."),
  );
}
