// What is known of one run and the runs below it, and how it is brought up to date.

import { get, query } from "../api.js";
import { setClock } from "../format.js";
import { pause } from "../live.js";
import { hasEnded } from "../parts.js";

const SETTLED = ["completed", "skipped"];

export class RunModel {
  // By id, the run of the page first.
  runs = new Map();
  // By number, in order. Only the page's own run has its items loaded.
  items = new Map();
  seq = 0;
  hasMoreRuns = false;

  constructor(id, signal) {
    this.id = id;
    this.signal = signal;
  }

  get run() {
    return this.runs.get(this.id);
  }

  get isOpen() {
    return [...this.runs.values()].some((run) => !hasEnded(run.summary.status));
  }

  /** Calls `changed` after each reply, so that a large run is drawn before all of it has come. */
  async refresh(changed) {
    const outline = await get(`ui/data/runs/${encodeURIComponent(this.id)}`, this.signal);
    setClock(outline.now);
    this.runs = new Map(outline.runs.map((run) => [run.summary.id, run]));
    this.hasMoreRuns = outline.has_more_runs;
    changed();
    let hasMore = outline.items > 0 && outline.seq !== this.seq;
    for (let task = this.#firstUnsettled(); hasMore;) {
      const page = await get(`ui/data/runs/${this.id}/items${query({ task })}`, this.signal);
      for (const row of page.tasks) this.items.set(row.number, row);
      [hasMore, task] = [page.has_more, page.tasks.at(-1)?.number + 1];
      changed();
    }
    this.seq = outline.seq;
  }

  /** Returns when the run has a new event, or soon anyway: a child run's events are not its own. */
  async nextChange(signal) {
    if (hasEnded(this.run.summary.status)) return pause(this.isOpen ? 1000 : 5000, signal);
    await Promise.all([
      get(`v1/runs/${this.id}/events?limit=1&wait=1&cursor=${this.seq}`, signal),
      pause(200, signal),
    ]);
  }

  /** A task's id is that of its run, a dot and its number. */
  task(id) {
    const [runId, number] = id.split(".");
    const head = this.runs.get(runId)?.tasks.find((task) => String(task.number) === number);
    return head ?? (runId === this.id ? this.items.get(Number(number)) : undefined);
  }

  // An item that has completed never changes again, not even in a retry.
  #firstUnsettled() {
    let next = 0;
    for (const item of this.items.values()) {
      if (!SETTLED.includes(item.status)) return item.number;
      next = item.number + 1;
    }
    return next;
  }
}
