// The pieces that several pages share.

import { query } from "./api.js";
import { fill, h } from "./dom.js";
import { legible, shortId, words } from "./format.js";

export const hasEnded = (status) => ["completed", "failed", "cancelled", "skipped"].includes(status);

export const dot = (status) => h(`span.dot.is-${status}`, { role: "img", "aria-label": words(status) });
export const badge = (status) => h(`span.badge.is-${status}`, h(`span.dot.is-${status}`), words(status));

/** One line, with the whole text as its tooltip. */
export const clipped = (text, classes = "") => h(`span.clip.${classes}`, { title: text }, text);

export const runHref = (id, task) => `#/runs/${id}${query({ task: task == null ? null : `${id}.${task}` })}`;
export const runLink = (id, task) => h("a.mono", { href: runHref(id, task), title: id }, shortId(id));

export const empty = (title, ...advice) => h(".empty", h("strong", title), h("p", advice));

export function refusal(error) {
  return h(".card", empty(error.message, h("a", { href: "#/runs" }, "Back to all runs")));
}

export function failure({ code, message }) {
  return h(".notice.is-failed", h("code", code), h("pre", legible(message)));
}

/** A column is [title, cell of a row, classes]. */
export function table(columns, rows, rowProperties = () => ({})) {
  const line = (row) => columns.map(([, cell, classes = ""]) => h(`td.${classes}`, cell(row)));
  return h(
    "table.list",
    h(
      "thead",
      h(
        "tr",
        columns.map(([title, , classes = ""]) => h(`th.${classes}`, { scope: "col" }, title)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", rowProperties(row), line(row))),
    ),
  );
}

export function card(title, aside, ...content) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), content);
}

export function field(label, control, hint) {
  control.setAttribute("aria-label", label);
  return h("label.field", h("span", label), control, hint ? h("small", hint) : null);
}

/** A form that is busy while `act` runs, and shows what it throws. `act` gets the button that was used. */
export function form(act, content, buttons) {
  const problem = h("p.problem", { role: "alert" });
  let isBusy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    element.ariaBusy = isBusy = true;
    fill(problem);
    try {
      await act(event.submitter);
    } catch (error) {
      fill(problem, error.message);
    }
    element.ariaBusy = isBusy = false;
  }
  const element = h("form.stack", { onsubmit }, content, problem, h(".row.buttons", buttons));
  return element;
}

/** It closes once `act` has succeeded. */
export function dialog(title, content, verb, act) {
  const submit = async () => {
    await act();
    element.close();
  };
  const buttons = [
    h("button", { type: "button", onclick: () => element.close() }, "Close"),
    h("button.primary", verb),
  ];
  const properties = { "aria-label": title, onclose: () => element.remove() };
  const element = h("dialog", properties, h("h2", title), form(submit, content, buttons));
  document.body.append(element);
  element.showModal();
}

/** Links between pages, whose cursors are in the address. */
export function pager(path, parameters, next, [first, later]) {
  if (!parameters.cursor && !next) return null;
  const link = (label, cursor) => h("a.button", { href: path + query({ ...parameters, cursor }) }, label);
  return h(".row.pager", parameters.cursor ? link(first, null) : null, next ? link(later, next) : null);
}
