// Markdown as elements, built from marked's tokens. HTML in it stays text, and nothing is fetched.

import { Lexer } from "../vendor/marked.js";
import { h } from "./dom.js";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\xa0", "#39": "'" };

const unescaped = (text) => text.replace(/&(amp|lt|gt|quot|apos|nbsp|#39);/g, (_, name) => ENTITIES[name]);
const inside = (token) => (token.tokens ? token.tokens.map(build) : unescaped(token.text));
const wrapped = (tag) => (token) => h(tag, inside(token));
const cells = (tag, row) =>
  h(
    "tr",
    row.map((cell) => h(tag, { style: { textAlign: cell.align } }, inside(cell))),
  );

function link(token) {
  if (!SAFE_LINK.test(token.href)) return token.raw;
  const label = token.text ? inside(token) : token.href;
  return h("a", { href: token.href, title: token.href, target: "_blank", rel: "noopener noreferrer" }, label);
}

const BUILDERS = {
  space: () => null,
  def: () => null,
  text: inside,
  escape: (token) => token.text,
  paragraph: wrapped("p"),
  blockquote: wrapped("blockquote"),
  strong: wrapped("strong"),
  em: wrapped("em"),
  del: wrapped("del"),
  list_item: wrapped("li"),
  // Below the page's own headings.
  heading: (token) => h(`h${Math.min(6, token.depth + 3)}`, inside(token)),
  list: (token) =>
    h(token.ordered ? "ol" : "ul", { start: token.ordered && token.start }, token.items.map(build)),
  checkbox: (token) => (token.checked ? "☑ " : "☐ "),
  code: (token) => h("pre", token.text),
  codespan: (token) => h("code", token.text),
  html: (token) => (token.block ? h("p", token.raw) : token.raw),
  table: (token) =>
    h(
      "table",
      cells("th", token.header),
      token.rows.map((row) => cells("td", row)),
    ),
  hr: () => h("hr"),
  br: () => h("br"),
  link,
  image: link,
};

const build = (token) => (token.type in BUILDERS ? BUILDERS[token.type](token) : token.raw);

export function markdown(text) {
  try {
    return h(".prose", Lexer.lex(text, { gfm: true, breaks: true }).map(build));
  } catch (error) {
    // Nested too deeply for the stack. Firefox has its own name for that.
    if (!["RangeError", "InternalError"].includes(error.name)) throw error;
    return h("pre.code", text);
  }
}
