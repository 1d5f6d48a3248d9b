"""What a run must come to, worked out one step at a time. It shares no code with the engine."""

import json
import re
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from simulation.agents import BEHAVIOURS, output_of

_EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")


class Outcome(NamedTuple):
    status: str
    output: Any = None
    code: str | None = None


def interpret(flow, run_input, casualties):
    """The outcomes that the run may have, and that of each step. A run that never ends has none.

    `casualties` gives the code of each step that failed for good by the loss of its worker or process.
    """
    steps, outcomes = flow["steps"], {}
    scope = {"input": run_input, "steps": {}}
    before = {name: _before(step) for name, step in steps.items()}
    for name in TopologicalSorter(before).static_order():
        if any(earlier not in scope["steps"] for earlier in before[name]):
            outcomes[name] = Outcome("skipped")
        elif name in casualties:
            outcomes[name] = Outcome("failed", code=casualties[name])
        else:
            outcomes[name] = _run_step(steps[name], scope)
        if outcomes[name].status == "completed":
            scope["steps"][name] = outcomes[name].output
    if any(outcome.status == "running" for outcome in outcomes.values()):
        return [], outcomes
    if failed := [outcome for outcome in outcomes.values() if outcome.status == "failed"]:
        return failed, outcomes
    last = next(name for name in steps if not any(name in earlier for earlier in before.values()))
    try:
        output = _render(flow["output"], scope) if "output" in flow else scope["steps"][last]
    except KeyError:
        return [Outcome("failed", code="expression_error")], outcomes
    return [Outcome("completed", output)], outcomes


def _before(step):
    return [*step.get("needs", ()), *re.findall(r"steps\.(\w+)", json.dumps(step.get("input")))]


def _run_step(step, scope):
    try:
        value = _input_of(step, scope)
    except KeyError:
        return Outcome("failed", code="expression_error")
    behaviour = BEHAVIOURS[step["agent"]]
    if behaviour.endless:
        return Outcome("running")
    if behaviour.failing_attempts >= (step["retry"]["attempts"] if step["retry"] else 1):
        return Outcome("failed", code=behaviour.code)
    return Outcome("completed", output_of(step["agent"], value))


def _input_of(step, scope):
    if "input" in step:
        return _render(step["input"], scope)
    match step.get("needs", []):
        case []:
            return scope["input"]
        case [need]:
            return scope["steps"][need]
        case needs:
            return {need: scope["steps"][need] for need in needs}


def _render(template, scope):
    def look_up(match):
        value = scope
        for key in match[1].split("."):
            value = value[key]
        return value

    if isinstance(template, dict):
        return {key: _render(item, scope) for key, item in template.items()}
    if isinstance(template, list):
        return [_render(item, scope) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _EXPRESSION.fullmatch(template):
        return look_up(whole)
    return _EXPRESSION.sub(lambda match: str(look_up(match)), template)
