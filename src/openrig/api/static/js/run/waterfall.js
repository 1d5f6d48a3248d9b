// A bar for each attempt. Only the rows in view are elements, so a run may have any number.

import { fill, h, show } from "../dom.js";
import { count, counted, duration, msOf, now, taskName, words } from "../format.js";
import { clipped, dot, empty, runHref } from "../parts.js";
import { isTakeOver, rowsOf, spansOf } from "./rows.js";

const ROW_PX = 28;
const ROWS_DRAWN = 45;
const ROWS_ABOVE = 8;
const TICKS_MS = [
  1,
  2,
  5,
  10,
  20,
  50,
  100,
  200,
  500,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map((s) => s * 1000),
];
const MOST_TICKS = 7;
const DAY_MS = 86_400_000;
const LEGEND = [
  ["queued", "Queued"],
  ["limited", "Limited"],
  ["running", "Running"],
  ["completed", "Ran"],
  ["waiting", "Waiting"],
  ["lost", "Worker lost"],
];

function label(row) {
  const { run, task, place } = row;
  if (run)
    return [
      dot(run.status),
      h("a.clip", { href: runHref(run.id), title: run.flow, tabindex: -1 }, run.flow),
      h("span.tag", "run"),
    ];
  if (place != null) {
    const { worker } = task.bars[place];
    const mark = isTakeOver(task.bars, place) && h("span.tag.lost", "taken over");
    return [h("span.fixed.attempt-name", `Attempt ${place + 1}`), mark, clipped(worker ?? "", "faint")];
  }
  return [
    dot(task.status),
    clipped(taskName(task), "name"),
    row.items > 0 && h("span.tag", count(row.items)),
    row.isReplaced && h("span.tag", "replaced"),
  ];
}

export class Waterfall {
  #rows = [];
  #folded = new Set();
  #cursor = null;
  #onlyTrouble = h("input", { type: "checkbox", onchange: () => this.draw(this.selected) });
  #total = h("span.faint");
  #axis = h(".track");
  #body = h(".rows");
  #end = h();
  #view = h(
    ".fall",
    {
      role: "tree",
      tabindex: 0,
      "aria-label": "Tasks",
      onscroll: () => this.paint(),
      onkeydown: (event) => this.#press(event),
    },
    this.#body,
  );

  constructor(model, select) {
    Object.assign(this, { model, select });
    const legend = h(
      ".row.legend.wide-only",
      LEGEND.map(([kind, name]) => h("span.row", h(`span.span.is-${kind}`), name)),
    );
    const tools = h(
      ".row.spread.strip",
      h("label.row", this.#onlyTrouble, "Only failures and retries"),
      legend,
    );
    this.element = h("", tools, h(".line.axis", this.#total, this.#axis, h("span")), this.#view, this.#end);
  }

  draw(selected) {
    const { model } = this;
    this.selected = selected;
    this.#rows = rowsOf(model, this.#folded, this.#onlyTrouble.checked);
    this.#body.style.height = `${this.#rows.length * ROW_PX}px`;
    this.#total.textContent = counted(model.run.tasks.length + model.items.size, "task");
    const nothing = this.#rows.length
      ? null
      : this.#onlyTrouble.checked
        ? "No task has failed or been retried"
        : "No step has begun";
    show(this.#end, [nothing, model.hasMoreRuns], () => [
      nothing && empty(nothing),
      model.hasMoreRuns &&
        h("p.strip.faint", "Only the first child runs are drawn. Select a task to see all of its own."),
    ]);
    if (this.#rows.find((row) => row.key === this.#cursor)?.id !== selected && selected !== this.followed)
      this.#reveal(selected);
    this.paint();
  }

  /** Draws the rows in view. While the run is open, time moves on between replies. */
  paint() {
    const summaries = [...this.model.runs.values()].map((run) => run.summary);
    const start = msOf(summaries[0].created_at);
    const end = this.model.isOpen ? now() : Math.max(...summaries.map((run) => msOf(run.finished_at)));
    const scale = { start, end, percent: (ms) => `${(100 * ms) / Math.max(1, end - start)}%` };
    const first = Math.max(0, Math.floor(this.#view.scrollTop / ROW_PX) - ROWS_ABOVE);
    const rows = this.#rows.slice(first, first + ROWS_DRAWN);
    // The lines outlive a paint, or a click that began before it would be lost.
    const isCurrent = (row) => row.key === this.#cursor;
    const facts = rows.map((row) => [
      row.key,
      row.run?.status,
      row.task?.status,
      row.task?.bars.at(-1).worker,
      row.items,
      row.isParent,
      row.isReplaced,
    ]);
    show(this.#body, [first, facts, this.#cursor, this.selected], () =>
      rows.map((row, place) => this.#line(row, first + place, isCurrent(row))),
    );
    rows.forEach((row, place) => this.#bars(this.#body.children[place], row, scale));
    this.#view.setAttribute("aria-activedescendant", rows.some(isCurrent) ? "current-row" : "");
    const step =
      TICKS_MS.find((ms) => ms * MOST_TICKS >= end - start) ??
      Math.ceil((end - start) / MOST_TICKS / DAY_MS) * DAY_MS;
    const ticks = Array.from(
      { length: Math.ceil(((end - start) * 0.92) / step) },
      (_, place) => place * step,
    );
    fill(
      this.#axis,
      ticks.map((ms) => h("span.tick", { style: { left: scale.percent(ms) } }, ms ? duration(ms) : "0")),
    );
  }

  #line(row, place, isCurrent) {
    const properties = {
      id: isCurrent && "current-row",
      role: "treeitem",
      "aria-level": row.depth + 1,
      "aria-selected": String(row.id != null && row.id === this.selected),
      "aria-expanded": row.isParent && String(!this.#folded.has(row.key)),
      style: { top: `${place * ROW_PX}px` },
      onclick: (event) =>
        event.target.matches(".fold") && row.isParent
          ? this.#fold(row, !this.#folded.has(row.key))
          : this.#choose(row),
    };
    const name = h(
      ".row",
      { style: { paddingLeft: `${Math.min(row.depth, 8) * 14}px` } },
      h("span.fold"),
      label(row),
    );
    return h(".line", properties, name, h(".track"), h("span.took"));
  }

  #bars(line, row, { start, end, percent }) {
    const spans = spansOf(row).map(([kind, from, to]) => [kind, from, Math.max(from, to ?? end)]);
    const [, track, took] = line.children;
    const worker = row.task?.bars.at(row.place ?? -1).worker;
    track.title = [...spans.map(([kind, from, to]) => `${words(kind)}: ${duration(to - from)}`), worker ?? ""]
      .join("\n")
      .trim();
    show(
      track,
      spans.map(([kind]) => kind),
      () => spans.map(([kind]) => h(`span.span.is-${kind}`)),
    );
    spans.forEach(([, from, to], place) =>
      Object.assign(track.children[place].style, { left: percent(from - start), width: percent(to - from) }),
    );
    took.textContent = row.task?.status === "skipped" ? "skipped" : duration(spans.at(-1)[2] - spans[0][1]);
  }

  /** Scrolls to a task that was selected elsewhere, once its row has come. */
  #reveal(key) {
    const place = this.#rows.findIndex((row) => row.key === key);
    if (place < 0 || !this.#view.clientHeight) return;
    this.#cursor = this.followed = key;
    this.#scrollTo(place);
  }

  #scrollTo(place) {
    const view = this.#view;
    view.scrollTop = Math.min(
      place * ROW_PX,
      Math.max(view.scrollTop, (place + 1) * ROW_PX - view.clientHeight),
    );
  }

  #choose(row, isPassing = false) {
    this.#cursor = row.key;
    this.followed = row.id ?? this.selected;
    if (row.id) this.select(row.id, isPassing);
    else this.paint();
  }

  #fold(row, folds) {
    if (folds && row.isParent) this.#folded.add(row.key);
    else this.#folded.delete(row.key);
    this.draw(this.selected);
  }

  #press(event) {
    const at = this.#rows.findIndex((row) => row.key === this.#cursor);
    const [row, last] = [this.#rows[at], this.#rows.length - 1];
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 15, PageUp: at - 15, Home: 0, End: last }[
      event.key
    ];
    if (to != null && last >= 0) {
      const place = Math.max(0, Math.min(last, to));
      this.#scrollTo(place);
      this.#choose(this.#rows[place], true);
      this.#view.scrollIntoView({ block: "nearest" });
    } else if (row && ["ArrowLeft", "ArrowRight"].includes(event.key))
      this.#fold(row, event.key === "ArrowLeft");
    else if (row?.run && event.key === "Enter") location.hash = runHref(row.run.id);
    else return;
    event.preventDefault();
  }
}
