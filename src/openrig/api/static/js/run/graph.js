// The run's steps as a graph. The run of a `flow` or `plan` step is drawn inside that step.

import { h, show, svg } from "../dom.js";
import { count, counted, duration } from "../format.js";
import { clipped, dot, hasEnded } from "../parts.js";
import { layOut } from "./layout.js";

const NODE = { width: 168, height: 52 };
const INSET = 12;
// A wide graph shrinks this far to fit, and then scrolls.
const LEAST_ZOOM = 0.66;
const px = (sizes) => Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

function caption(step, children) {
  const does = {
    agent: `agent ${step.target}`,
    plan: `planned by ${step.target}`,
    flow: `flow ${step.target}`,
    wait: `wait ${step.target}`,
    sleep: "sleep",
  };
  if (step.total == null)
    return children && !step.child ? `${does[step.does]} · ${counted(children, "call")}` : does[step.does];
  const share =
    step.done < step.total ? `${count(step.done)} / ${count(step.total)}` : counted(step.total, "item");
  return `${step.loop === "each" ? share : counted(step.total, "iteration")} · ${step.target ?? step.does}`;
}

/** All that the drawing of a run depends on. */
function describe(model, run) {
  const { id, status: runStatus } = run.summary;
  const tasks = new Map(run.tasks.map((task) => [task.number, task]));
  const calls = Map.groupBy(
    [...model.runs.values()].filter((one) => one.summary.parent === id),
    (one) => one.parent_task,
  );
  return run.steps.map((step) => {
    const [task, child] = [tasks.get(step.task), model.runs.get(step.child)];
    return {
      name: step.name,
      after: step.after,
      task: task && `${id}.${task.number}`,
      status: task?.status ?? (hasEnded(runStatus) ? "skipped" : "pending"),
      caption: caption(step, task && calls.get(task.number)?.length),
      attempts: task?.bars.length,
      took:
        task?.ended_at && task.status !== "skipped" ? duration(task.ended_at - task.bars[0].queued_at) : "",
      share: step.loop === "each" && step.total && !hasEnded(task.status) ? step.done / step.total : null,
      inner: child && describe(model, child),
    };
  });
}

function face(step, selected, select) {
  const properties = {
    disabled: !step.task,
    "aria-pressed": String(step.task === selected),
    "data-key": step.task,
    onclick: () => select(step.task),
  };
  return h(
    "button.face",
    properties,
    h(
      "span.row",
      dot(step.status),
      clipped(step.name, "name"),
      step.attempts > 1 && h("span.tag", { title: counted(step.attempts, "attempt") }, `×${step.attempts}`),
    ),
    h("span.row.faint.spread", clipped(step.caption), h("span.fixed", step.took)),
    step.share != null && h("span.progress", { style: { width: `${step.share * 100}%` } }),
  );
}

function canvas(steps, selected, select) {
  const inner = new Map(
    steps.filter((step) => step.inner).map((step) => [step, canvas(step.inner, selected, select)]),
  );
  const sizeOf = (step) => {
    const nested = inner.get(step);
    return nested
      ? { width: nested.width + 2 * INSET + 2, height: nested.height + NODE.height + INSET }
      : NODE;
  };
  const { boxes, links, width, height } = layOut(steps, sizeOf);
  const node = ({ step, x, y, width, height }) =>
    h(
      `.node.is-${step.status}`,
      { style: px({ left: x, top: y, width, height }) },
      face(step, selected, select),
      inner.get(step)?.element,
    );
  const lines = svg("svg", { width, height, "aria-hidden": "true" }, svg("path", { d: links.join("") }));
  return { width, height, element: h(".canvas", { style: px({ width, height }) }, lines, boxes.map(node)) };
}

export function graphView(model, select) {
  const element = h(".graph");
  let [room, drawn] = [Infinity, null];
  const fit = () =>
    drawn && (drawn.element.style.zoom = Math.min(1, Math.max(LEAST_ZOOM, room / drawn.width)));
  const observer = new ResizeObserver(([{ contentRect }]) => {
    room = Math.floor(contentRect.width);
    requestAnimationFrame(fit);
  });
  observer.observe(element);
  model.signal.addEventListener("abort", () => observer.disconnect());
  return {
    element,
    draw(selected) {
      const steps = describe(model, model.run);
      show(element, [steps, selected], () => (drawn = canvas(steps, selected, select)).element);
      fit();
    },
  };
}
