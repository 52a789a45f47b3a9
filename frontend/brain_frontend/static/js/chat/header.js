// The conversation's title, and its menu: rename, export, delete.

import { api } from "../lib/api.js";
import { confirmDialog, formDialog } from "../lib/dialog.js";
import { announce, byId, h } from "../lib/dom.js";
import { shorten } from "../lib/format.js";
import { labelled } from "../lib/forms.js";
import { titleOf } from "../shell/conversations.js";

export function drawHeader(thread) {
  byId("title").textContent = titleOf(thread);
  document.title = thread.title ? `${shorten(thread.title)} · Brain` : "Brain";
  byId("conversation-menu-toggle").hidden = !thread.id;
  byId("export").href = `/api/conversations/${thread.id}/export`;
}

export function startMenu(currentThread, { renamed, deleted }) {
  const url = () => `/api/conversations/${currentThread().id}`;
  // Capturing: the menu gives the focus back to its button before a dialog takes note of it.
  byId("conversation-menu").addEventListener(
    "click",
    (event) => event.currentTarget.hidePopover(),
    true,
  );

  byId("rename").addEventListener("click", async () => {
    const field = h("input.field", {
      value: currentThread().title,
      maxlength: 200,
      required: true,
    });
    const saved = formDialog({
      title: "Rename this conversation",
      fields: labelled("Title", field),
      save: () => api("PATCH", url(), { title: field.value }),
    });
    field.select();
    if (await saved) renamed();
  });

  byId("delete").addEventListener("click", async () => {
    const confirmed = await confirmDialog({
      title: "Delete this conversation?",
      text: "Its questions, answers and steers are deleted for good. Your notes and tuning stay.",
      action: "Delete",
      save: () => api("DELETE", url()),
    });
    if (!confirmed) return;
    announce("Conversation deleted.");
    deleted();
  });
}
