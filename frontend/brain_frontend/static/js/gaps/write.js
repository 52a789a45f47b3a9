// Write this note: the form that turns a gap's answer into a note.

import { h } from "../lib/dom.js";
import { labelled, savingForm } from "../lib/forms.js";
import { isUploaded, upload } from "../lib/notes.js";

const MAX_NAME_LETTERS = 60;

/** A file name from the title, numbered if it is taken, so that nothing is overwritten. */
async function freeName(title) {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["note"];
  const stem = [...words.join("-")].slice(0, MAX_NAME_LETTERS).join("");
  for (let n = 1; ; n++) {
    const name = n === 1 ? `${stem}.md` : `${stem}-${n}.md`;
    if (!(await isUploaded(name))) return name;
  }
}

/** `saved` gets the new source. */
export function writingForm(question, { saved, cancel }) {
  const title = h("input.field", {
    value: question.replace(/\s+/g, " ").slice(0, 200),
    required: true,
    maxlength: 200,
  });
  const answer = h("textarea.field", { rows: 5, placeholder: "Markdown works here." });
  return savingForm({
    fields: [labelled("Title", title), labelled("The answer", answer)],
    action: "Save note",
    cancel,
    save: async () => {
      if (!answer.value.trim()) throw new Error("Write the answer first.");
      saved(
        await upload(
          await freeName(title.value),
          `# ${title.value.trim()}\n\n${answer.value.trim()}\n`,
        ),
      );
    },
  });
}
