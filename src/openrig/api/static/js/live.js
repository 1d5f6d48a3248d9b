// Keeps a page fresh. A browser allows six connections to a host across all its tabs, so no stream
// is held open, and a hidden tab asks nothing.

import { Problem } from "./api.js";

const RETRY_MS = 2000;
// A slow refresh, as of a large run, is followed by a longer rest.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 10_000;
const troubles = new Map();

export function pause(ms, signal) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", done);
  });
}

async function visible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

function report(source, message) {
  if (message) troubles.set(source, message);
  else troubles.delete(source);
  const banner = document.getElementById("trouble");
  banner.hidden = !troubles.size;
  banner.textContent = troubles.size ? `${[...troubles.values()][0]} Trying again…` : "";
}

/**
 * Calls `refresh` until `signal` aborts, and returns a function that asks for the next call now.
 * `rest` waits between calls. A refusal ends it and goes to `refused`; an outage is outlasted.
 */
export function keepFresh(signal, refresh, { rest, refused }) {
  let nudge;
  (async () => {
    while (!signal.aborted) {
      nudge = new AbortController();
      const soon = AbortSignal.any([signal, nudge.signal]);
      try {
        const began = performance.now();
        await refresh();
        report(refresh, null);
        const restMs = Math.min(LONGEST_REST_MS, (performance.now() - began) * REST_FACTOR);
        await Promise.all([rest(soon), pause(restMs, soon)]);
      } catch (error) {
        if (error.name === "AbortError") continue;
        if (!(error instanceof Problem)) throw error;
        if (error.status >= 400 && error.status < 500) return signal.aborted || refused?.(error);
        report(refresh, error.message);
        await pause(RETRY_MS, soon);
      }
      await visible();
    }
  })().finally(() => report(refresh, null));
  return () => nudge.abort();
}

export const every = (ms) => (signal) => pause(ms, signal);
