// Writing and editing a memory. A draft is never dropped without a question.

import { announce, quoted, send } from "./actions.js";
import { get, newestOnly, post, Refusal } from "./api.js";
import { button, describe, fill, h, notice } from "./dom.js";
import { field, memoryForm } from "./form.js";
import { changeBody } from "./history.js";
import { confirmed, openDialog } from "./overlay.js";
import { prose } from "./prose.js";
import { current, refresh, replace } from "./route.js";
import { fileChanges } from "./staleness.js";

/** @typedef {import("./types.js").Memory} Memory */

/** For this long after a conflict is shown, Ctrl+Enter is taken for a repeat of the last press. */
const READING_MS = 1000;

/** Shows a new memory in the list, without the filters that would hide it. @param {string} id */
async function showNew(id) {
  const [{ scope, tag }, memory] = [current(), await get("memory", { id })];
  const isInScope = `${memory.scope}/`.startsWith(`${scope}/`);
  replace({ view: "", query: "", id, scope: isInScope ? scope : "", tag: memory.tags.includes(tag) ? tag : "" });
}

/** @param {import("./types.js").Store} store @param {Memory} [original] nothing, for a new one */
export function openEditor(store, original) {
  const fields = memoryForm(store, original);
  const inTurn = newestOnly();
  /** The memory as the person last saw it. Without one, saving makes a new memory. */
  let seen = original;
  let [isSaving, wasRefused, refusedAt] = [false, false, -Infinity];

  const problem = h("div", { role: "alert", tabindex: -1 });
  const evidence = h("div", { class: "evidence" });
  const isTrue = h("input", { type: "checkbox" });
  const saveButton = h("button", { class: "button primary", title: "Save (Ctrl+Enter)" }, "Save");
  const previewButton = button("Preview", togglePreview, { kind: "quiet start" });
  const isEdited = () => Object.keys(fields.edited()).length > 0;

  /** @param {...import("./dom.js").Child} explanation */
  function complain(...explanation) {
    fill(problem, notice(...explanation));
    problem.focus();
    problem.scrollIntoView({ block: "start" });
  }

  function drawEvidence() {
    const check = field("It is true of the files as they are now", isTrue, "check");
    fill(evidence, ...(seen?.file_changes.length ? [...fileChanges(seen), check] : []));
  }

  function drawPreview() {
    if (fields.preview.hidden) return;
    inTurn(async () => {
      const rendered = post("preview", { content: fields.content.value });
      fill(fields.preview, await rendered.then(({ html }) => prose(html), describe));
    });
  }

  function togglePreview() {
    fields.preview.hidden = !fields.preview.hidden;
    previewButton.textContent = fields.preview.hidden ? "Preview" : "Hide the preview";
    drawPreview();
  }

  /** Shows what happened meanwhile, so that the next save is a choice made knowingly. @param {Memory} before @param {Refusal} refusal */
  async function explain(before, refusal) {
    const now =
      refusal.status === 404 ? undefined : await get("memory", { id: before.id, since: original?.revision ?? 0 });
    const kept = (/** @type {string} */ cause, /** @type {string} */ advice) =>
      h("p", {}, h("strong", {}, `Not saved: ${cause}. `), `Your text is still here. ${advice}`);
    if (now && now.version === before.version) {
      complain(refusal.message);
      if (now.files_version === before.files_version) return;
    } else if (!now) {
      saveButton.textContent = "Save as new";
      complain(kept("this memory was erased while you were editing", ""));
    } else {
      const changes = now.since ? changeBody(now.since) : [];
      saveButton.textContent = now.deleted_at ? "Restore and save" : "Save over it";
      const advice = changes.some(Boolean) ? "Take in what you need of this change, then save again." : refusal.message;
      if (now.deleted_at) complain(kept("this memory was deleted while you were editing", ""), ...changes);
      else complain(kept("this memory changed while you were editing", advice), ...changes);
    }
    seen = now;
    refusedAt = performance.now();
    drawEvidence();
  }

  async function create() {
    const done = await send({ action: "create", fields: fields.filled() });
    if (done.already_saved && Object.keys(fields.edited()).some((name) => !["content", "scope"].includes(name))) {
      // More than the text was typed, and that must not be dropped unasked.
      seen = await get("memory", { id: done.id });
      refusedAt = performance.now();
      saveButton.textContent = "Change that memory";
      return complain(
        `This text is already saved, as ${quoted(seen)}. Saving again gives it the fields that you filled in.`,
      );
    }
    finish(
      done,
      done.already_saved ? "This text is already saved. Nothing was changed." : "Saved.",
      "The new memory is in the trash.",
    );
    await showNew(done.id).catch(() => undefined);
  }

  /** @param {Memory} memory */
  async function update(memory) {
    if (memory.deleted_at) {
      announce(await send({ action: "undelete" }, memory), "Restored.", `${quoted(memory)} is in the trash again.`);
      const restored = await get("memory", { id: memory.id });
      // A revision that came in since has not been seen, and the save must be refused for it.
      seen = memory = restored.revision === memory.revision ? restored : memory;
    }
    const confirm = isTrue.checked && memory.file_changes.length > 0;
    const edited = fields.edited();
    const done = await send({ action: "edit", fields: edited, confirm, files_version: memory.files_version }, memory);
    const staleness = confirm ? " It is no longer stale." : " It is still marked as stale.";
    const message = `Saved.${memory.file_changes.length && !("files" in edited) ? staleness : ""}`;
    finish(done, message, `${quoted(memory)} is as it was.`);
  }

  /** @param {import("./types.js").Done} done @param {string} message @param {string} undone */
  function finish(done, message, undone) {
    dialog.close();
    const close = done.similar.slice(0, 1).map(({ title }) => `It is close to “${title}”.`);
    announce(done, [message, ...close].join(" "), undone);
    refresh();
  }

  async function save() {
    if (isSaving) return;
    if (original && seen && !isEdited() && !isTrue.checked) return dialog.close();
    // A disabled button would lose the focus, and with it the keys.
    isSaving = true;
    saveButton.ariaDisabled = "true";
    try {
      await (seen ? update(seen) : create());
    } catch (error) {
      wasRefused = true;
      const fail = (/** @type {unknown} */ cause) => complain(describe(cause));
      if (seen && error instanceof Refusal && [404, 409].includes(error.status)) await explain(seen, error).catch(fail);
      else fail(error);
    }
    isSaving = false;
    saveButton.ariaDisabled = null;
  }

  async function cancel() {
    if (isEdited() && !(await confirmed("Discard your changes?", "What you typed has not been saved.", "Discard")))
      return;
    dialog.close();
    if (wasRefused) refresh();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const isSave = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (!isSave && event.key !== "Escape") return;
    event.preventDefault();
    if (!isSave) cancel();
    else if (!event.repeat && performance.now() - refusedAt > READING_MS) form.requestSubmit(saveButton);
  }

  /** @param {BeforeUnloadEvent} event */
  function guardDraft(event) {
    if (isEdited()) event.preventDefault();
  }

  // Correcting the text beside the change is how a stale memory is settled, unless the person says no.
  fields.content.addEventListener("input", () => (isTrue.checked = true), { once: true });
  fields.content.addEventListener("input", drawPreview);
  drawEvidence();
  const [title, content, preview, ...rest] = fields.elements;
  const form = h(
    "form",
    { onsubmit: (/** @type {Event} */ event) => (event.preventDefault(), save()) },
    problem,
    title,
    content,
    preview,
    evidence,
    ...rest,
    h("footer", {}, previewButton, button("Cancel", cancel), saveButton),
  );
  const dialog = openDialog(original ? "Edit memory" : "New memory", "editor", form);
  dialog.addEventListener("keydown", onKey);
  dialog.addEventListener("cancel", (event) => (event.preventDefault(), cancel()));
  addEventListener("beforeunload", guardDraft);
  dialog.addEventListener("close", () => removeEventListener("beforeunload", guardDraft));
}
