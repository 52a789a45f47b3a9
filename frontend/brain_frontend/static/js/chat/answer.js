// An answer's text: Markdown, with its citations as buttons and unsupported claims marked.

import { h } from "../lib/dom.js";
import { renderMarkdown } from "../lib/markdown.js";
import { openReader } from "../lib/reader.js";

const CITATION = /\[(\d+(?:\s*,\s*\d+)*)\]/g;

/** Swaps each match in the text under `root` for `replace(match)`, unless that is null. */
function replaceInText(root, pattern, skipped, replace) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    if (text.parentElement?.closest(skipped)) continue;
    for (const match of [...text.data.matchAll(pattern)].reverse()) {
      const nodes = replace(match);
      if (!nodes) continue;
      const matched = text.splitText(match.index);
      matched.splitText(match[0].length);
      matched.replaceWith(...nodes);
    }
  }
}

function linkCitations(root, sources) {
  replaceInText(root, CITATION, "code, a, .code-bar", (match) => {
    const cited = match[1].split(",").map((n) => sources.find((source) => source.n === Number(n)));
    if (!cited.every(Boolean)) return null;
    return cited.map((source) =>
      h(
        "button.citation",
        {
          type: "button",
          title: source.title,
          "aria-label": `Source ${source.n}: ${source.title}`,
          onclick: () => openReader(source, source),
        },
        // The brackets are not drawn, but keep a copied "3000 [1]" from reading "3000 1".
        [h("span", null, "["), String(source.n), h("span", null, "]")],
      ),
    );
  });
}

function markUnsupported(root, claims) {
  if (!claims?.length) return;
  const escaped = claims
    .toSorted((a, b) => b.length - a.length)
    .map((claim) => claim.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  // The 80 in 8080 or in 10.0.0.80 is not the claim 80.
  const pattern = new RegExp(`(?<!\\w|\\d[.,])(?:${escaped.join("|")})(?![.,]?\\d)`, "g");
  replaceInText(root, pattern, ".citation, .code-bar", ([claim]) => [
    h("mark.unsupported", { title: "Not found in your notes" }, claim),
  ]);
}

/** Blocks that have not changed stay, and with them any selection or focus. */
export function drawAnswer(container, { answer, sources, unsupported }) {
  const root = renderMarkdown(answer);
  root.normalize();
  linkCitations(root, sources);
  markUnsupported(root, unsupported);
  root.normalize();
  const blocks = [...root.childNodes];
  const old = [...container.childNodes];
  blocks.forEach((block, index) => {
    if (!old[index]) container.append(block);
    else if (!old[index].isEqualNode(block)) old[index].replaceWith(block);
  });
  for (const extra of old.slice(blocks.length)) extra.remove();
  return container;
}
