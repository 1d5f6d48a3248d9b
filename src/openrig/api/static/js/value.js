// Shows a user's value: as exact JSON, or for reading, with its texts as Markdown.

import { fill, h } from "./dom.js";
import { stringify, tokens } from "./exact.js";
import { legible } from "./format.js";
import { markdown } from "./markdown.js";

const SHOWN_CHARACTERS = 50_000;
// Each is an element or a text of its own, and there are about three on a line.
const SHOWN_TOKENS = 1500;
const READABLE_FIELDS = 50;

const cut = () => h("p.faint.cut", "This is only the start. Download the value to see all of it.");

export function json(value) {
  const block = h("pre.code");
  let [room, drawn] = [SHOWN_CHARACTERS, 0];
  for (const [kind, text] of tokens(value)) {
    block.append(kind ? h(`span.json-${kind}`, text.slice(0, room)) : text);
    if ((room -= text.length) < 0 || ++drawn > SHOWN_TOKENS) return [block, cut()];
  }
  return block;
}

function readable(value) {
  if (value instanceof Map) {
    const field = (item) => (typeof item === "string" ? readable(item) : json(item));
    return h(
      "dl.fields",
      Array.from(value, ([key, item]) => [h("dt", key), h("dd", field(item))]),
    );
  }
  return [markdown(legible(value.slice(0, SHOWN_CHARACTERS))), value.length > SHOWN_CHARACTERS && cut()];
}

function isProse(value) {
  if (!(value instanceof Map)) return typeof value === "string" && value.trim() !== "";
  const hasLines = (item) => typeof item === "string" && item.includes("\n");
  return value.size <= READABLE_FIELDS && [...value.values()].some(hasLines);
}

function download(title, value) {
  const href = URL.createObjectURL(new Blob([stringify(value)], { type: "application/json" }));
  h("a", { href, download: `${title.toLowerCase()}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** With `prose`, a value that is text opens as Markdown. */
export function valueView(title, value, { prose = false } = {}) {
  const [body, tools] = [h(".value"), h(".row.tools")];
  const hasModes = isProse(value);
  function draw(asProse) {
    const mode = (label, is) =>
      h("button.quiet", { "aria-pressed": String(asProse === is), onclick: () => draw(is) }, label);
    const save = h("button.quiet", { onclick: () => download(title, value) }, "Download");
    fill(tools, hasModes && [mode("Markdown", true), mode("JSON", false)], save);
    fill(body, asProse ? readable(value) : json(value));
  }
  draw(prose && hasModes);
  return h("section.part", { "aria-label": title }, h("header", h("h3.clip", title), tools), body);
}
