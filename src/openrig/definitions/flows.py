"""Checks a flow, and compiles it to the form that a run is pinned to.

Reading needs only the flow. Compiling needs the agents, which Python code may add later.
"""

import graphlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import UNSET

from openrig.core.flow import SOLE_STEP, FlowSpec, StepSpec
from openrig.core.spelling import quoted, suggest
from openrig.definitions import options
from openrig.definitions.agents import Agent
from openrig.definitions.options import Template
from openrig.definitions.places import Place, Reader, describe, read_keys

_VARIABLES = ("input", "steps", "errors", "run")


@dataclass(frozen=True)
class Draft:
    """A flow or step whose own keys are checked."""

    keys: dict[str, Any]
    place: Place


def read_flow(name: str, raw: Any, place: Place) -> Draft:
    place = place.about(f"flow {quoted(name)}")
    options.check_own_name(name, place)
    before = len(place.problems)
    keys = read_keys(raw, place, _FLOW_KEYS, _UNSUPPORTED_FLOW_KEYS)
    if "steps" not in keys:
        if len(place.problems) == before:
            place.refuse('it has no "steps".')
        return Draft({**keys, "steps": {}}, place)

    steps: dict[str, Draft] = keys["steps"]
    after = {step: _waits_for(draft) for step, draft in steps.items()}
    named = [*after.values(), keys["output"].steps if "output" in keys else {}]
    unknown = [(step, at) for places in named for step, at in places.items() if step not in steps]
    for step, at in unknown:
        at.refuse(f"{quoted(step)} is not a step of this flow.{suggest(step, steps, 'The steps are')}")
    try:
        graphlib.TopologicalSorter(after).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        chain = " waits for ".join(map(quoted, cycle))
        after[cycle[0]][cycle[1]].refuse(f"the steps form a cycle: {chain}. Remove one of these links.")
    followed = {step for places in after.values() for step in places}
    last = [step for step in steps if step not in followed]
    # After a mistake in the steps, which of them are last is not known.
    if len(last) > 1 and "output" not in raw and len(place.problems) == before:
        place.refuse(
            f'it ends in several steps ({", ".join(map(quoted, last[:8]))}), so it needs an "output", '
            f"such as ${{{{ steps.{last[-1]} }}}}."
        )
    return Draft(keys, place)


def compile_flow(name: str, flow: Draft, agents: Mapping[str, Agent]) -> FlowSpec:
    steps = {}
    for step, draft in flow.keys["steps"].items():
        if agent := _agent_of(draft, agents):
            steps[step] = StepSpec(
                agent=agent.name,
                needs=tuple(draft.keys.get("needs", ())),
                after=tuple(_waits_for(draft)),
                input=draft.keys["input"].value if "input" in draft.keys else UNSET,
                retry=draft.keys.get("retry", agent.retry),
                timeout_ms=draft.keys.get("timeout", agent.timeout_ms),
            )
    return FlowSpec(
        name=name,
        steps=steps,
        description=flow.keys.get("description", ""),
        input_schema=flow.keys.get("input_schema"),
        output=flow.keys["output"].value if "output" in flow.keys else UNSET,
    )


def flow_of_agent(agent: Agent) -> FlowSpec:
    step = StepSpec(agent=agent.name, retry=agent.retry, timeout_ms=agent.timeout_ms)
    return FlowSpec(
        name=agent.name,
        steps={SOLE_STEP: step},
        description=agent.description,
        input_schema=agent.input_schema,
    )


def _waits_for(step: Draft) -> dict[str, Place]:
    found: dict[str, Place] = dict(step.keys.get("needs", {}))
    for value in step.keys.values():
        if isinstance(value, Template):
            for name, place in value.steps.items():
                found.setdefault(name, place)
    return found


def _agent_of(step: Draft, agents: Mapping[str, Agent]) -> Agent | None:
    wanted, place = step.keys.get("agent"), step.place["agent"]
    if isinstance(wanted, str):
        if wanted not in agents:
            place.refuse(f"{quoted(wanted)} is not an agent.{suggest(wanted, agents, 'The agents are')}")
        return agents.get(wanted)
    if wanted is not None:
        matches = [agent for agent in agents.values() if agent.python == wanted]
        if len(matches) == 1:
            return matches[0]
        shown = quoted(getattr(wanted, "__name__", type(wanted).__name__))
        if matches:
            place.refuse(
                f"{shown} is several agents. Name one: {', '.join(quoted(m.name) for m in matches)}."
            )
        else:
            place.refuse(f"{shown} is not an agent of this rig. Add it with @rig.agent.")
    return None


def _steps(value: Any, place: Place) -> dict[str, Draft]:
    if not isinstance(value, dict) or not value:
        found = "none" if value == {} else describe(value)
        raise ValueError(f"expected steps by name, as in {{review: {{agent: review}}}}, but found {found}")
    return {str(name): _step(name, raw, place[name]) for name, raw in value.items()}


def _step(name: Any, raw: Any, place: Place) -> Draft:
    place = place.about(f"step {quoted(name)} of {place.subject}")
    if isinstance(name, str) and name.isidentifier():
        options.check_own_name(name, place)
    else:
        place.refuse(
            "use only letters, digits and _ in its name, and no digit first, so that steps.NAME works."
        )
    keys = read_keys(raw, place, _ACTIONS | _STEP_OPTIONS, _UNSUPPORTED_STEP_KEYS)
    if isinstance(raw, dict) and raw.keys() <= _STEP_OPTIONS.keys():
        place.refuse('it does nothing. Add "agent", with the name of an agent.')
    return Draft(keys, place)


def _agent(value: Any, place: Place) -> Any:
    if value is None or isinstance(value, int | float | list | dict):
        raise ValueError(f"expected the name of an agent, but found {describe(value)}")
    return value


def _needs(value: Any, place: Place) -> dict[str, Place]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        example = value if isinstance(value, str) and value.isidentifier() else "review, scan"
        raise ValueError(f"expected a list of step names, as in [{example}]")
    needs: dict[str, Place] = {}
    for index, name in enumerate(value):
        if name in needs:
            place[index].refuse(f"it needs {quoted(name)} twice. Remove one.")
        needs[name] = place[index]
    return needs


def _template(value: Any, place: Place) -> Template:
    return options.read_template(value, place, _VARIABLES)


_FLOW_KEYS: dict[str, Reader] = {
    "steps": _steps,
    "description": options.read_text,
    "input_schema": options.read_schema,
    "output": _template,
}
_ACTIONS: dict[str, Reader] = {"agent": _agent}
_STEP_OPTIONS: dict[str, Reader] = {
    "needs": _needs,
    "input": _template,
    "retry": options.read_retry,
    "timeout": options.read_timeout,
}
_UNSUPPORTED_FLOW_KEYS = ("timeout", "budget", "finally")
_UNSUPPORTED_STEP_KEYS = (
    *("flow", "plan", "agents", "wait", "sleep"),
    *("when", "each", "max_parallel", "repeat", "on_failure"),
)
