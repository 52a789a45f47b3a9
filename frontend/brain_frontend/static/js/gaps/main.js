// The Gaps page: deflected questions, to dismiss or to answer with a note.

import { api, sourceUrl } from "../lib/api.js";
import {
  alertIn,
  announce,
  button,
  byId,
  drawList,
  fill,
  h,
  icon,
  rescueFocus,
} from "../lib/dom.js";
import { day } from "../lib/format.js";
import { enter } from "../lib/forms.js";
import { POLL_MS, poll, sleep } from "../lib/timing.js";
import { startNotices } from "../shell/notices.js";
import { startShell } from "../shell/shell.js";
import { writingForm } from "./write.js";

// Listing the gaps searches the notes again for each, so it is done seldom.
const GAPS_POLL_MS = 30_000;

const list = h("ul.gaps");
const empty = h("p.empty", null, "No gaps. When Brain has nothing on a question, it appears here.");
const outcome = h("p.gap-outcome", { role: "status" });

async function whenRead(source) {
  while (source.status === "pending") {
    await sleep(POLL_MS / 4);
    source = await api("GET", `${sourceUrl(source)}?limit=0`).catch((error) => {
      if (!error.transient) throw error;
      return source;
    });
  }
  return source;
}

async function followNote(item, source) {
  const name = `${source.collection}/${source.path}`;
  outcome.textContent = `Saved as ${name}. Brain is reading it…`;
  try {
    const { status, detail } = await whenRead(source);
    if (status !== "indexed") throw new Error(detail);
    await refresh();
    const stillOpen = [...list.children].some(
      (gap) => gap.dataset.question === item.dataset.question,
    );
    outcome.textContent = stillOpen
      ? `Saved as ${name}, but it does not seem to answer the question yet.`
      : `Saved as ${name}. The gap is closed.`;
  } catch (error) {
    outcome.textContent = `Saved as ${name}, but Brain could not read it: ${error.message}`;
  }
  rescueFocus(byId("main"));
}

function gapView({ id, question, questions, count, last_asked_at }) {
  const failure = h("div");
  const slot = h("div");
  const others = questions.filter((wording) => wording !== question);

  const close = () => fill(slot, actions).querySelector("button").focus();
  const saved = (source) => {
    close();
    followNote(item, source);
  };
  const write = () => enter(fill(slot, writingForm(question, { saved, cancel: close })));
  const dismiss = async () => {
    try {
      await api("DELETE", `/api/gaps/${id}`);
      await refresh();
      announce("Gap dismissed.");
      rescueFocus(byId("main"));
    } catch (error) {
      alertIn(failure, error.message);
    }
  };
  const actions = h(
    "div.form-actions",
    null,
    button("", write, icon("edit"), "Write this note"),
    button(".ghost", dismiss, "Dismiss"),
  );
  const item = h(
    "li.gap.card",
    { "data-question": question },
    h("h2", { dir: "auto" }, question),
    h(
      "p.hint",
      null,
      count === 1
        ? `Asked once, ${day(last_asked_at)}`
        : `Asked ${count} times, most recently ${day(last_asked_at)}`,
    ),
    others.length &&
      h(
        "ul.wordings",
        { "aria-label": "Also asked as" },
        others.map((text) => h("li", { dir: "auto" }, text)),
      ),
    fill(slot, actions),
    failure,
  );
  return item;
}

const refresh = poll(async () => {
  try {
    const { gaps } = await api("GET", "/api/gaps");
    alertIn(byId("gaps-error"), null);
    if (!list.isConnected) fill(byId("gaps"), outcome, empty, list);
    // A gap that is being answered stays as it is, so that the text is not lost.
    const writing = [...list.children]
      .filter((item) => item.querySelector("form"))
      .map((item) => item.gap);
    const shown = gaps.map(
      (gap) => writing.find(({ question }) => gap.questions.includes(question)) ?? gap,
    );
    const all = [...new Set([...shown, ...writing])];
    drawList(list, all, (gap) => Object.assign(gapView(gap), { gap }));
    empty.hidden = all.length > 0;
    return GAPS_POLL_MS;
  } catch (error) {
    alertIn(byId("gaps-error"), error.message);
  }
});

startShell();
startNotices();
