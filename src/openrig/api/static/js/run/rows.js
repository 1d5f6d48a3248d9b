// The lines of the waterfall: steps, their items, their attempts and their child runs, as a tree.

import { msOf } from "../format.js";
import { hasEnded } from "../parts.js";

const isTroubled = (task) =>
  task.status === "failed" || task.bars.some((bar) => bar.error && bar.error !== "cancelled");

/** A row has a `key`, a `depth`, and either a `run` or a `task`. The row of an attempt also has its `place`. */
export function rowsOf(model, folded, onlyTrouble) {
  const rows = [];
  const items = Map.groupBy(model.items.values(), (item) => item.head);
  const children = Map.groupBy(model.runs.values(), (run) => `${run.summary.parent}.${run.parent_task}`);

  const idleSteps = (run) =>
    new Set(run.steps.filter(({ does }) => ["wait", "sleep"].includes(does)).map(({ name }) => name));
  const idle = new Map(Array.from(model.runs, ([id, run]) => [id, idleSteps(run)]));

  function addTask(run, task, depth, parent) {
    const runId = run.summary.id;
    const [key, start] = [`${runId}.${task.number}`, rows.length];
    const [own, runs] = [(runId === model.id && items.get(task.number)) || [], children.get(key) ?? []];
    const attempts = task.bars.length > 1 ? task.bars : [];
    const isParent = own.length + runs.length + attempts.length > 0;
    const waits = idle.get(runId).has(task.step);
    rows.push({
      key,
      id: key,
      depth,
      task,
      waits,
      isParent,
      items: own.length,
      isReplaced: task.replaced || parent?.replaced,
    });
    if (!folded.has(key)) {
      if (!onlyTrouble || isTroubled(task))
        attempts.forEach((_, place) =>
          rows.push({ key: `${key}/${place}`, id: key, depth: depth + 1, task, place }),
        );
      for (const item of own) addTask(run, item, depth + 1, task);
      for (const child of runs) addRun(child, depth + 1);
    }
    if (onlyTrouble && rows.length === start + 1 && !isTroubled(task) && !folded.has(key)) rows.pop();
  }

  function addTasks(run, depth) {
    const { id } = run.summary;
    for (const task of run.tasks.toSorted((one, other) => one.bars[0].queued_at - other.bars[0].queued_at))
      addTask(run, task, depth);
    // Its `finally`, for which no task waits.
    for (const last of children.get(`${id}.null`) ?? []) addRun(last, depth);
  }

  function addRun(run, depth) {
    const [key, start] = [run.summary.id, rows.length];
    rows.push({ key, depth, run: run.summary, isParent: run.tasks.length > 0 });
    if (!folded.has(key)) addTasks(run, depth + 1);
    if (onlyTrouble && rows.length === start + 1 && run.summary.status !== "failed" && !folded.has(key))
      rows.pop();
  }

  addTasks(model.run, 0);
  return rows;
}

/** The spans of one attempt, as [kind, from, to]. `to` is null while it goes on. */
function spansOfAttempt({ task, waits }, place) {
  const {
    queued_at: queued,
    started_at: started,
    finished_at: finished,
    limited_ms: limited = 0,
    error,
  } = task.bars[place];
  const isLast = place === task.bars.length - 1;
  const end = hasEnded(task.status) ? (task.ended_at ?? finished ?? queued) : null;
  if (waits && task.status !== "skipped") return [["waiting", queued, end]];
  if (started == null)
    return [[task.status === "pending" || task.bars.length > 1 ? "queued" : task.status, queued, end]];
  const kind =
    error === "worker_lost"
      ? "lost"
      : error === "cancelled"
        ? error
        : error
          ? "failed"
          : finished
            ? "completed"
            : task.status;
  const spans = [
    ["queued", queued, started],
    ["limited", started, started + limited],
    [kind, started + limited, finished ?? null],
  ];
  // A planner's task goes on after its attempt, until the planned run has ended.
  if (isLast && finished && !error) spans.push([task.status, finished, end]);
  return spans.filter(([, from, to], index) => index === 2 || to !== from);
}

export function spansOf(row) {
  const { run, task, place } = row;
  if (run) return [[run.status, msOf(run.created_at), run.finished_at && msOf(run.finished_at)]];
  return place == null
    ? task.bars.flatMap((_, each) => spansOfAttempt(row, each))
    : spansOfAttempt(row, place);
}

/** Whether the attempt followed one that was lost with its worker, on another. */
export function isTakeOver(bars, place) {
  const [before, bar] = [bars[place - 1], bars[place]];
  return before?.error === "worker_lost" && bar.worker != null && bar.worker !== before.worker;
}
