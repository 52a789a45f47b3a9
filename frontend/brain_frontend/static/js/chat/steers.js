// Steers: the quiet line, the active ones above the input, and the form that sets one.

import { api } from "../lib/api.js";
import { alertIn, announce, byId, drawList, fill, h, iconButton } from "../lib/dom.js";
import { enter, noteForm } from "../lib/forms.js";
import { poll } from "../lib/timing.js";

export const SCOPES = { once: "next answer", conversation: "this conversation" };

export const steersOf = (active) => [active?.conversation, active?.once].filter(Boolean);

export const steerLine = ({ text, author }) =>
  h(
    "p.steer-line",
    { dir: "auto" },
    `~ steering: ${text} ~`,
    author === "brain" && h("span.tag", null, "set by Brain"),
  );

/** `currentThread()` is the conversation on show. */
export function startSteers(currentThread) {
  const toggle = byId("steer-toggle");
  const editor = byId("steer-editor");
  const url = (id) => `/api/conversations/${id}/steer`;

  const row = (steer) =>
    h(
      "div.active-steer",
      null,
      steer.silent ? h("p.steer-line", null, "A silent steer is set") : steerLine(steer),
      h("span.tag", null, SCOPES[steer.scope]),
      iconButton("close", `Clear the steer for ${SCOPES[steer.scope]}`, () => clear(steer.scope)),
    );
  const draw = (active) => drawList(byId("active-steers"), steersOf(active), row);

  const refresh = poll(async () => {
    const { id } = currentThread();
    const active = id && (await api("GET", url(id)));
    if (id === currentThread().id) draw(active);
  });

  async function set(text, scope = "once") {
    await api("PUT", url(await currentThread().ensureId()), { text, scope });
    announce(`Steer set for ${SCOPES[scope]}.`);
    await refresh();
  }

  async function clear(scope) {
    try {
      await api("DELETE", `${url(currentThread().id)}?scope=${scope}`);
      announce("Steer cleared.");
      byId("message").focus();
      await refresh();
    } catch (error) {
      alertIn(byId("composer-error"), error.message);
    }
  }

  function close(focus) {
    fill(editor);
    toggle.setAttribute("aria-expanded", false);
    focus?.focus();
  }

  function open() {
    const choice = (value, label) =>
      h(
        "label.choice",
        null,
        h("input", { type: "radio", name: "scope", value, checked: value === "once" }),
        label,
      );
    const form = noteForm({
      className: "steer-form",
      label: "Steer Brain without sending a message",
      placeholder: "For example: answer in one sentence.",
      extra: h(
        "div.choices",
        { role: "radiogroup", "aria-label": "It applies to" },
        choice("once", "Next answer"),
        choice("conversation", "This conversation"),
      ),
      action: "Set steer",
      cancel: () => close(toggle),
      save: async (text) => {
        await set(text, form.elements.scope.value);
        close(byId("message"));
      },
    });
    fill(editor, form);
    toggle.setAttribute("aria-expanded", true);
    enter(form);
  }

  toggle.addEventListener("click", () => (editor.firstChild ? close(toggle) : open()));

  function reset() {
    close();
    draw(null);
    refresh();
  }

  return { set, open, refresh, reset };
}
