// Writing and editing a memory. A draft is never dropped without a question.

import { Conflict, get, post } from "./api.js";
import { button, describe, fill, h, notice, prose } from "./dom.js";
import { capital } from "./format.js";
import { changeBody } from "./history.js";
import { confirmed, openDialog, toast } from "./overlay.js";
import { current, refresh, replace } from "./route.js";

/** @param {import("./types.js").Memory} [memory] */
function inputsFor(memory) {
  const content = h("textarea", {
    rows: 12,
    required: true,
    autofocus: true,
    dir: "auto",
    placeholder: "What should be remembered? Markdown works.",
  });
  content.value = memory?.content ?? "";
  return {
    title: h("input", { value: memory?.title, maxlength: 500, placeholder: "The first line, if left empty" }),
    content,
    scope: h("input", { value: memory?.scope ?? current().scope, placeholder: "billing/db" }),
    kind: h("input", { value: memory?.kind, placeholder: "note" }),
    importance: h("input", {
      type: "number",
      min: 0,
      max: 1,
      step: "any",
      required: true,
      value: memory?.importance ?? 0.5,
    }),
    tags: h("input", { value: memory?.tags.join(", "), placeholder: "Separated by commas" }),
  };
}

/** @param {string} name @param {string} value */
function argument(name, value) {
  if (name === "importance") return Number(value);
  return name === "tags"
    ? value
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean)
    : value;
}

/** @param {import("./types.js").Memory} [memory] nothing, for a new one */
export function openEditor(memory) {
  const inputs = inputsFor(memory);
  const initial = new Map(Object.values(inputs).map((input) => [input, input.value]));
  const edited = () => Object.entries(inputs).filter(([, input]) => input.value !== initial.get(input));
  let revision = memory?.revision;

  const problem = h("div", { role: "alert" });
  const preview = h("div", { class: "preview", hidden: true });
  const saveButton = h("button", { class: "button primary", title: "Save (Ctrl+Enter)" }, "Save");
  const previewButton = button("Preview", () => togglePreview().catch(complain), { kind: "quiet start" });

  /** @param {unknown} error */
  function complain(error) {
    fill(problem, notice(describe(error)));
  }

  async function togglePreview() {
    if (preview.hidden) fill(preview, prose((await post("preview", { content: inputs.content.value })).html));
    preview.hidden = !preview.hidden;
    previewButton.textContent = preview.hidden ? "Preview" : "Hide the preview";
  }

  /** Shows what the other writer did; the next save is then a choice made knowingly. @param {import("./types.js").Memory} original */
  async function showConflict(original) {
    const theirs = await get("memory", { id: original.id, since: original.revision });
    revision = theirs.revision;
    saveButton.textContent = "Save over it";
    const explanation = h(
      "p",
      {},
      h("strong", {}, "Not saved: this memory changed while you were editing. "),
      "Your text is still here. Take in what you need of this change, then save again.",
    );
    fill(problem, notice(explanation, ...(theirs.since ? changeBody(theirs.since) : [])));
  }

  async function save() {
    // Only edited fields are sent, so that another writer's changes to the rest survive.
    const fields = memory ? edited() : Object.entries(inputs).filter(([, input]) => input.value);
    if (fields.length === 0) return dialog.close();
    saveButton.disabled = true;
    try {
      const given = Object.fromEntries(fields.map(([name, input]) => [name, argument(name, input.value)]));
      const {
        id,
        warnings = [],
        similar = [],
      } = await post("write", { id: memory?.id, if_revision: revision, ...given });
      dialog.close();
      toast(
        [
          "Saved.",
          ...warnings.map(capital),
          ...similar.slice(0, 1).map(({ title }) => `It is close to “${title}”.`),
        ].join(" "),
      );
      if (!memory) replace({ view: "", query: "", id });
      refresh();
    } catch (error) {
      if (error instanceof Conflict && memory) await showConflict(memory).catch(complain);
      else complain(error);
    }
    saveButton.disabled = false;
  }

  async function cancel() {
    if (
      edited().length === 0 ||
      (await confirmed("Discard your changes?", "What you typed has not been saved.", "Discard"))
    )
      dialog.close();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(saveButton);
    else if (event.key === "Escape") cancel();
    else return;
    event.preventDefault();
  }

  /** @param {BeforeUnloadEvent} event */
  function guardDraft(event) {
    if (edited().length > 0) event.preventDefault();
  }

  const field = (/** @type {string} */ label, /** @type {HTMLElement} */ input) =>
    h("label", {}, h("span", {}, label), input);
  const form = h(
    "form",
    { onsubmit: (/** @type {Event} */ event) => (event.preventDefault(), saveButton.disabled || save()) },
    problem,
    field("Title", inputs.title),
    field("Content", inputs.content),
    preview,
    h(
      "div",
      { class: "fields" },
      field("Namespace", inputs.scope),
      field("Tags", inputs.tags),
      field("Kind", inputs.kind),
      field("Importance", inputs.importance),
    ),
    h("footer", {}, previewButton, button("Cancel", cancel), saveButton),
  );
  const dialog = openDialog(memory ? "Edit memory" : "New memory", "editor", form);
  dialog.addEventListener("keydown", onKey);
  dialog.addEventListener("cancel", (event) => (event.preventDefault(), cancel()));
  addEventListener("beforeunload", guardDraft);
  dialog.addEventListener("close", () => removeEventListener("beforeunload", guardDraft));
}
