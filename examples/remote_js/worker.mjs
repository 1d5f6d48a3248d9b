// A remote worker with no dependencies. Only `countWords` is particular to this agent.
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const BASE = process.env.OPENRIG_URL ?? "http://127.0.0.1:7447";
const AGENT = "count-words";
const WAIT_S = 30;

async function countWords({ pages }, lastCheckpoint, checkpoint) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  let { done, words } = lastCheckpoint ?? { done: 0, words: 0 };
  for (const page of pages.slice(done)) {
    for (const segment of segmenter.segment(page)) words += segment.isWordLike;
    await checkpoint({ done: ++done, words });
  }
  return { words };
}

// Sends a request until it is answered. Heartbeats and results are safe to repeat, and the task of a claim
// whose reply was lost comes back after a lease.
async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (process.env.OPENRIG_TOKEN) headers.Authorization = `Bearer ${process.env.OPENRIG_TOKEN}`;
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  for (;;) {
    try {
      const signal = AbortSignal.timeout(2000 * WAIT_S);
      const reply = await fetch(BASE + path, { ...request, signal });
      if (reply.status >= 500) throw new Error(`status ${reply.status}`);
      return { ok: reply.ok, status: reply.status, body: JSON.parse((await reply.text()) || "null") };
    } catch (error) {
      console.error(`No answer from ${BASE} (${error.message}). Trying again.`);
      await sleep(1000);
    }
  }
}

async function attempt(task) {
  const path = `/v1/attempts/${task.token}`;
  const beats = setInterval(() => post(`${path}/heartbeat`, {}), (1000 * task.lease) / 3);
  // After a cancellation or a timeout the reply is 410, and the work stops here.
  const checkpoint = async (state) => {
    const reply = await post(`${path}/heartbeat`, { checkpoint: state });
    if (!reply.ok) throw new Error(reply.body.detail);
  };
  const result = await countWords(task.input_data, task.checkpoint, checkpoint).then(
    (output) => ({ status: "succeeded", output_data: output }),
    (error) => ({ status: "retryable_failed", error_info: String(error) }),
  );
  let reply = await post(`${path}/result`, result);
  if (!reply.ok && reply.status !== 410) {
    reply = await post(`${path}/result`, { status: "failed", error_info: reply.body.detail });
  }
  clearInterval(beats);
  console.error(`Task ${task.task_id}: ${reply.ok ? "reported" : reply.body.detail}`);
}

const query = new URLSearchParams({ wait: WAIT_S, worker: `${hostname()}-${process.pid}` });
for (;;) {
  const claim = await post(`/v1/agents/${encodeURIComponent(AGENT)}/claim?${query}`);
  if (!claim.ok) {
    console.error(claim.body.detail);
    process.exit(1);
  }
  if (claim.body) await attempt(claim.body);
}
