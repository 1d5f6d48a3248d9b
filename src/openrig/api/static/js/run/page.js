// One run. The selected task and tab are in the address, so a link shows what its sender saw.

import { query } from "../api.js";
import { fill, h, show } from "../dom.js";
import { shortId, words } from "../format.js";
import { every, keepFresh } from "../live.js";
import { empty, refusal } from "../parts.js";
import { graphView } from "./graph.js";
import { header, notice } from "./header.js";
import { eventsTab, memoryTab } from "./history.js";
import { inspect } from "./inspector.js";
import { RunModel } from "./model.js";
import { Traces } from "./traces.js";
import { Waterfall } from "./waterfall.js";

const TABS = new Map([
  ["timeline", null],
  ["memory", memoryTab],
  ["events", eventsTab],
]);

/** A part of the page that keeps itself fresh until another takes its place. */
class Pane {
  #current = new AbortController();
  refresh = () => {};

  constructor(signal) {
    this.signal = signal;
  }

  open(start) {
    this.#current.abort();
    this.#current = new AbortController();
    this.refresh = start(AbortSignal.any([this.signal, this.#current.signal]));
  }
}

class RunPage {
  #traces = new Map();
  #top = h();
  #notice = h("", { role: "status" });
  #tabs = h(".tabs", { role: "group", "aria-label": "Views" });
  #lower = h();
  #panel = h("aside.card.inspector", { "aria-label": "Inspector" });

  constructor(root, { id, parameters, signal }) {
    Object.assign(this, {
      root,
      signal,
      selected: parameters.task ?? null,
      tab: TABS.has(parameters.tab) ? parameters.tab : "timeline",
    });
    const select = (task, isPassing) => this.#select(task, isPassing);
    this.model = new RunModel(id, signal);
    this.graph = graphView(this.model, select);
    this.waterfall = new Waterfall(this.model, select);
    [this.inspector, this.lower] = [new Pane(signal), new Pane(signal)];
    this.context = {
      model: this.model,
      select,
      close: () => select(null),
      tracesOf: (run) => this.#traces.get(run) ?? this.#traces.set(run, new Traces(run, signal)).get(run),
      refreshRun: () => this.refresh(),
      refreshTab: () => this.lower.refresh(),
    };
  }

  start() {
    const { root, model, signal } = this;
    fill(root);
    const refresh = async () => {
      const seq = model.seq;
      await model.refresh(() => this.#draw());
      if (!model.isOpen && seq === model.seq && !this.wasOpen) return;
      this.wasOpen = model.isOpen;
      this.inspector.refresh();
      this.lower.refresh();
    };
    this.refresh = keepFresh(signal, refresh, {
      rest: (soon) => model.nextChange(soon),
      refused: (error) => fill(root, refusal(error)),
    });
    const clock = setInterval(() => model.isOpen && !document.hidden && this.waterfall.paint(), 250);
    signal.addEventListener("abort", () => clearInterval(clock));
    addEventListener(
      "keydown",
      (event) =>
        event.key === "Escape" && this.selected && !document.querySelector("dialog") && this.#select(null),
      { signal },
    );
  }

  #mount() {
    const graph = h("section.card", { "aria-label": "Graph" }, this.graph.element);
    const left = h(".stack", graph, h("section.card", h(".filters", this.#tabs), this.#lower));
    fill(this.root, this.#top, h(".stack", this.#notice, h(".split", left, this.#panel)));
    this.#openTab(this.tab);
    this.#inspect();
  }

  #draw() {
    const { model } = this;
    if (!this.#top.isConnected) this.#mount();
    const { summary, steps, tasks } = model.run;
    document.title = `${words(summary.status)}: ${summary.flow} ${shortId(summary.id)} · OpenRig`;
    const hasFailures = [...tasks, ...model.items.values()].some(
      (task) => task.status === "failed" && !task.replaced,
    );
    const selectedStep = () => this.selected?.startsWith(model.id) && model.task(this.selected)?.step;
    const options = {
      steps: steps.map((step) => step.name),
      hasFailures,
      selectedStep,
      done: this.context.refreshRun,
    };
    show(this.#top, [summary.status, summary.finished_at, summary.usage, hasFailures], () =>
      header(summary, options),
    );
    show(this.#notice, [summary.status, summary.waiting_for, summary.error], () => notice(summary));
    this.graph.draw(this.selected);
    this.waterfall.draw(this.selected);
  }

  /** A task that the keyboard only passes over does not move the page. */
  #select(task, isPassing = false) {
    if (task !== this.selected) {
      this.selected = task;
      this.#inspect();
      this.#remember();
    }
    this.#draw();
    if (task && !isPassing && getComputedStyle(this.#panel).position !== "sticky")
      this.#panel.scrollIntoView({ block: "nearest" });
  }

  #inspect() {
    this.inspector.open((signal) => inspect(this.#panel, this.selected, { ...this.context, signal }));
  }

  #openTab(tab) {
    this.tab = tab;
    const button = (name) =>
      h(
        "button",
        { "aria-current": name === tab && "true", onclick: () => this.#openTab(name) },
        words(name),
      );
    fill(this.#tabs, [...TABS.keys()].map(button));
    const element = TABS.get(tab) ? h() : this.waterfall.element;
    fill(this.#lower, element);
    this.lower.open((signal) => {
      if (!TABS.get(tab)) return () => {};
      const refresh = TABS.get(tab)(element, { ...this.context, signal });
      return keepFresh(signal, refresh, {
        rest: every(30_000),
        refused: (error) => fill(element, empty(error.message)),
      });
    });
    this.waterfall.draw(this.selected);
    this.#remember();
  }

  #remember() {
    history.replaceState(
      null,
      "",
      `#/runs/${this.model.id}${query({ task: this.selected, tab: this.tab === "timeline" ? null : this.tab })}`,
    );
  }
}

export const runPage = (root, place) => new RunPage(root, place).start();
