// Markdown as elements, built from markdown-it's tokens. HTML in it stays text, and nothing is fetched.
// This parser was chosen because it stays quick on pathological text, which an agent may well write.

import MarkdownIt from "../vendor/markdown-it.js";
import { h } from "./dom.js";

// Emphasis nests without limit, and a tree that is thousands deep crashes the tab.
const DEEPEST = 100;

const parser = new MarkdownIt({ html: false, linkify: true });
parser.validateLink = (address) => /^(https?:\/\/|mailto:)/i.test(address);

const link = (href, ...label) =>
  h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label);

function opened(token) {
  if (token.type === "link_open") return link(token.attrGet("href"));
  // Below the page's own headings.
  if (token.type === "heading_open") return h(`h${Math.min(6, Number(token.tag[1]) + 3)}`);
  // The paragraphs of a tight list are hidden.
  if (token.hidden) return h("span");
  return h(token.tag, {
    start: token.attrGet("start"),
    style: { textAlign: token.attrGet("style")?.split(":")[1] },
  });
}

function leaf(token) {
  if (token.type === "inline") return build(h("span"), token.children);
  if (token.type === "image") return link(token.attrGet("src"), token.content || token.attrGet("src"));
  if (token.tag === "code") return h(token.block ? "pre" : "code", token.content);
  return token.tag ? h(token.tag) : token.content;
}

function build(root, tokens) {
  const open = [root];
  for (const token of tokens) {
    const parent = open.at(-1);
    if (token.nesting < 0) open.pop();
    else if (token.nesting === 0) parent.append(leaf(token));
    else open.push(open.length > DEEPEST ? parent : parent.appendChild(opened(token)));
  }
  return root;
}

export const markdown = (text) => build(h(".prose"), parser.parse(text, {}));
