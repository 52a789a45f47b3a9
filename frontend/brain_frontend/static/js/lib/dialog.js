// Modal dialogs. The browser traps the focus and gives it back.

import { h, uniqueId } from "./dom.js";
import { savingForm } from "./forms.js";

export function showDialog(className, heading, content) {
  heading.id = uniqueId();
  const dialog = h(`dialog.${className}`, { "aria-labelledby": heading.id }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the form was saved. */
export function formDialog({ title, save, ...options }) {
  return new Promise((resolve) => {
    const heading = h("h2", null, title);
    const form = savingForm({
      ...options,
      className: "dialog-form",
      cancel: () => dialog.close(),
      save: async () => {
        await save();
        dialog.close("saved");
      },
    });
    const dialog = showDialog("dialog", heading, [heading, form]);
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "saved"));
  });
}

export const confirmDialog = ({ text, ...options }) =>
  formDialog({ ...options, tone: "destructive", fields: h("p", null, text) });
