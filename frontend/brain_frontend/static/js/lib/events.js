// Server-sent events from a fetch. EventSource can't POST, and hides the status of a refusal.

import { unreachable } from "./api.js";

/** Yields `[name, data]`. A stream that breaks off throws. */
export async function* readEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let name = "";
  let data = [];
  for (;;) {
    const { done, value } = await reader.read().catch(() => {
      throw unreachable();
    });
    if (done) return;
    const lines = (rest + value).split(/\r?\n/);
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event:")) name = line.slice(6).trim();
      else if (line.startsWith("data:")) data.push(line.slice(5));
      else if (line === "" && data.length) {
        yield [name, JSON.parse(data.join("\n"))];
        data = [];
      }
    }
  }
}
