// What only a run's events hold: streamed text, child runs that were called, and writes to memory.

import { get } from "../api.js";
import { taskName } from "../format.js";

const PAGE = 1000;

export class Traces {
  writes = [];
  #byTask = new Map();
  #seq = 0;
  #reading = Promise.resolve();

  constructor(runId, signal) {
    Object.assign(this, { runId, signal });
  }

  /**
   * An event names its step and item but not its task, and a retry may give a step a new task.
   * So the times of its attempts tell which are its own.
   */
  of(task) {
    const from = task.attempts.length ? Date.parse(task.attempts[0].queued_at) : 0;
    const until =
      task.replaced && task.attempts.length ? Date.parse(task.attempts.at(-1).finished_at) : Infinity;
    const own = (this.#byTask.get(taskName(task)) ?? []).filter(
      ({ time }) => Date.parse(time) >= from && !(Date.parse(time) > until),
    );
    const texts = new Map();
    for (const { type, attempt, text, replaces } of own) {
      if (type === "text_emitted") texts.set(attempt, (replaces ? "" : (texts.get(attempt) ?? "")) + text);
    }
    return { texts: [...texts], children: own.filter(({ type }) => type === "child_started") };
  }

  /** Reads the events that are new. Callers take turns, so that none is counted twice. */
  catchUp() {
    const read = () => this.#read();
    return (this.#reading = this.#reading.then(read, read));
  }

  async #read() {
    for (let page; !page || page.next_cursor;) {
      page = await get(`v1/runs/${this.runId}/events?limit=${PAGE}&cursor=${this.#seq}`, this.signal);
      for (const event of page.events) this.#note(event);
    }
  }

  #note(event) {
    this.#seq = event.seq;
    if (event.type.startsWith("memory_")) this.writes.push(event);
    if (!["text_emitted", "child_started"].includes(event.type)) return;
    if (!this.#byTask.has(taskName(event))) this.#byTask.set(taskName(event), []);
    this.#byTask.get(taskName(event)).push(event);
  }
}
