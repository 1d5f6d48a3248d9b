"""What must hold once the faults are over: the interpreter's outcomes, and nothing left behind."""

import json

from openrig.core.attempts import CRASHES_BEFORE_ISOLATION, FREE_LOSSES
from simulation.agents import unsigned
from simulation.interpreter import Outcome, interpret
from simulation.redis_model import Stream


def open_runs(world):
    runs = world.postgres.tables.runs.values()
    return [run.id for run in runs if run.status not in ("completed", "failed", "cancelled")]


def leftovers(world):
    found = [f"{execution} still runs" for execution in world.ledger.executions if not execution.ending]
    found += [f"order {order} is not obeyed" for order in world.postgres.tables.orders.values()]
    # Keys of earlier epochs are litter that nothing reads.
    prefix = b":epoch:%d:" % world.postgres.tables.counters["epoch"]
    for key, value in world.redis.data.items():
        if prefix in key and (b":sent:" in key or (isinstance(value, Stream) and value.entries)):
            found.append(f"Redis still has work in {key.decode()}")
    return found


def compare(world, view, cancel_was_asked):
    flow = world.workload.flows[view.flow]
    casualties = {
        name: step.error.code for name, step in view.steps.items() if _is_casualty(flow["steps"][name], step)
    }
    endings, steps = interpret(flow, json.loads(bytes(view.input)), casualties)
    cancelled = view.status == "cancelled" and cancel_was_asked
    if not cancelled and _text(_outcome(view)) not in map(_text, endings):
        world.object("wrong outcome", f"run {view.id} has {_outcome(view)!s:.300}, not {endings!s:.300}")
    for name, step in view.steps.items():
        if not (cancelled and step.status == "cancelled") and _text(_outcome(step)) != _text(steps[name]):
            world.object(
                "wrong outcome", f"{view.id}/{name}: {_outcome(step)!s:.300}, not {steps[name]!s:.300}"
            )


def _is_casualty(step, view):
    """The checks have seen to it that each loss had a cause."""
    if view.status != "failed":
        return False
    spared = {"worker_lost": FREE_LOSSES, "crashed": CRASHES_BEFORE_ISOLATION}.get(view.error.code)
    return spared is not None and (step["retry"] is False or view.attempts > spared)


def _outcome(view):
    code = view.error.code if view.status == "failed" else None
    return Outcome(str(view.status), unsigned(json.loads(bytes(view.output))), code)


def _text(outcome):
    """As text, the order of keys counts too."""
    return json.dumps(outcome)
