// Markdown as DOM nodes. markdown-it parses with raw HTML off, and its tokens are built one by one.

import markdownit from "../../vendor/markdown-it.esm.min.mjs";
import { copyButton } from "./copy.js";
import { h } from "./dom.js";

// Without references, a line such as "[1]: backups.md" stays visible and [1] stays a citation.
const parser = markdownit({ html: false }).disable("reference");

export const renderMarkdown = (text) => build(parser.parse(text, {}));

export const codeBlock = (text, language = "") =>
  h(
    "div.code-block",
    null,
    h("div.code-bar", null, h("span", null, language), copyButton("Copy code", text)),
    h("pre", { tabindex: 0 }, h("code", null, text)),
  );

function build(tokens) {
  const open = [document.createDocumentFragment()];
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.nesting < 0) open.pop();
    else if (token.nesting === 0) open.at(-1).append(leaf(token));
    else {
      const element = container(token);
      open
        .at(-1)
        .append(token.tag === "table" ? h("div.table-scroll", { tabindex: 0 }, element) : element);
      open.push(element);
    }
  }
  return open[0];
}

function container(token) {
  switch (token.type) {
    case "heading_open":
      // One level under the page's own headings, whatever the text starts with.
      return h(`h3.as-${token.tag}`);
    case "link_open": {
      const href = token.attrGet("href");
      // A link between notes would lead to Brain's own routes.
      if (!/^(https?:\/\/|mailto:)/i.test(href)) return h("span");
      return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" });
    }
    case "ordered_list_open":
      return h("ol", { start: token.attrGet("start") });
    case "th_open":
    case "td_open":
      return h(token.tag, { "data-align": token.attrGet("style")?.split(":")[1] });
    default:
      return h(token.tag);
  }
}

function leaf(token) {
  switch (token.type) {
    case "inline":
      return build(token.children);
    case "code_inline":
      return h("code", null, token.content);
    case "fence":
    case "code_block":
      return codeBlock(token.content.replace(/\n$/, ""), token.info.trim().split(/\s/)[0]);
    case "image":
      return h("span.image-note", null, token.content ? `Image: ${token.content}` : "Image");
    case "softbreak":
      return "\n";
    case "hardbreak":
    case "hr":
      return h(token.tag);
    default:
      return token.content;
  }
}
