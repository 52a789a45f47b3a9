// Forms that keep their text when a save fails, and say why.

import { alertIn, h, uniqueId } from "./dom.js";

export const MAX_NOTE_CHARS = 2000;

export function labelled(label, field) {
  field.id = uniqueId();
  return [h("label", { for: field.id }, label), field];
}

/** `save` may throw, and its message is shown. Escape cancels; Ctrl+Enter saves. */
export function savingForm({
  className = "inline-form",
  fields,
  action = "Save",
  tone = "primary",
  save,
  cancel,
}) {
  const failure = h("div");
  let saving = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    alertIn(failure, null);
    await save().catch((error) => alertIn(failure, error.message));
    saving = false;
  };
  const onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape") {
      event.stopPropagation();
      cancel();
    }
  };
  const form = h(
    `form.form.${className}`,
    { onsubmit, onkeydown },
    fields,
    failure,
    h(
      "div.form-actions",
      null,
      h(`button.button.${tone}`, { type: "submit" }, action),
      // In a dialog, a stray Enter must not delete anything.
      h(
        "button.button.ghost",
        { type: "button", onclick: cancel, autofocus: tone === "destructive" },
        "Cancel",
      ),
    ),
  );
  return form;
}

/** A form for a tuning note or a steer. `save` gets the trimmed text. */
export function noteForm({ label, value = "", placeholder, extra, save, ...options }) {
  const field = h("textarea.field", { rows: 2, maxlength: MAX_NOTE_CHARS, placeholder }, value);
  return savingForm({
    ...options,
    fields: [labelled(label, field), extra],
    save: async () => {
      if (!field.value.trim()) throw new Error("Write something first.");
      await save(field.value.trim());
    },
  });
}

/** Focuses a form's first text area, at the end of its text, with the whole form in view. */
export function enter(form) {
  const field = form.querySelector("textarea");
  field.focus({ preventScroll: true });
  field.setSelectionRange(field.value.length, field.value.length);
  form.scrollIntoView({ block: "nearest" });
}
