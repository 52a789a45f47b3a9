// Adding files, by the button or by dropping them on the page.

import { confirmDialog } from "../lib/dialog.js";
import { byId, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isUploaded, upload } from "../lib/notes.js";

const MAX_MEGABYTES = 50;

const confirmReplacing = (name) =>
  confirmDialog({
    title: "Replace this file?",
    text: `You have already added a file named ${name}. Replacing it deletes the earlier one.`,
    action: "Replace",
    save: async () => {},
  });

/** Resolves to whether the file was added. */
async function add({ file, isFolder }) {
  if (isFolder)
    throw new Error("It is a folder. Add the files in it, or follow it with brain sync.");
  // A browser reports a refusal in mid-upload as a lost connection, so the size is checked here too.
  if (file.size > MAX_MEGABYTES * 2 ** 20)
    throw new Error(`It is larger than the limit of ${MAX_MEGABYTES} MB.`);
  if ((await isUploaded(file.name)) && !(await confirmReplacing(file.name))) return false;
  const { status, detail } = await upload(file.name, file);
  if (["skipped", "failed"].includes(status)) throw new Error(detail);
  return true;
}

export function startUploads(onAdded) {
  const status = h("p.upload-status", { role: "status" });
  const problems = h("div.notices");
  fill(byId("uploads"), status, problems);
  let line = Promise.resolve();

  async function addAll(items) {
    fill(problems);
    let added = 0;
    for (const [index, item] of items.entries()) {
      status.textContent = `Uploading ${item.file.name} (${index + 1} of ${items.length})…`;
      try {
        if (await add(item)) added++;
      } catch (error) {
        problems.append(h("p.alert", { role: "alert" }, `${item.file.name}: ${error.message}`));
      }
      onAdded();
    }
    status.textContent = added ? `Uploaded ${count(added, "file")}.` : "";
  }
  const enqueue = (items) => (line = line.then(() => addAll(items)));

  const picker = byId("files");
  byId("upload").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    enqueue([...picker.files].map((file) => ({ file })));
    picker.value = "";
  });

  const hint = byId("drop-hint");
  const onFiles = (type, handle) =>
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event);
    });
  onFiles("dragover", () => (hint.hidden = false));
  onFiles("dragleave", (event) => (hint.hidden = !event.relatedTarget));
  onFiles("drop", (event) => {
    hint.hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    enqueue(
      items.map((item) => ({
        file: item.getAsFile(),
        isFolder: item.webkitGetAsEntry()?.isDirectory,
      })),
    );
  });
}
