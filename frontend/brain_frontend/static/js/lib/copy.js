// Copy buttons.

import { announce, fill, h, icon, iconButton } from "./dom.js";

async function copy(text, beside) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers offer the Clipboard API only on HTTPS and localhost, not on a LAN address.
    const field = h("textarea.visually-hidden", { readonly: true }, text);
    beside.after(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    beside.focus();
    return copied;
  }
}

export function copyButton(label, text) {
  const control = iconButton("copy", label, async () => {
    const copied = await copy(text, control);
    announce(copied ? "Copied." : "The browser refused to copy. Select the text instead.");
    fill(control, icon(copied ? "check" : "alert"));
    setTimeout(() => fill(control, icon("copy")), 1500);
  });
  return control;
}
