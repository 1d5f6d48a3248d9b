"""Draws a workload: flows as a rig file would hold them, and the runs to submit."""

import math
from dataclasses import dataclass

from openrig import Rig
from openrig.definitions.builder import definition_of
from simulation.agents import BEHAVIOURS, agent_function


@dataclass(frozen=True)
class Order:
    flow: str
    input: dict
    at_s: float = 0
    key: str | None = None
    cancel_after_s: float | None = None


@dataclass(frozen=True)
class Workload:
    flows: dict[str, dict]
    orders: list[Order]

    def definition(self):
        rig = Rig()
        for name, behaviour in BEHAVIOURS.items():
            rig.agent(name=name, timeout=behaviour.timeout)(agent_function(name))
        for name, flow in self.flows.items():
            rig.flow(name, **flow)
        return definition_of(rig)


def draw_workload(rng, span_s):
    flows = {f"flow{number}": _flow(rng) for number in range(rng.randint(1, 4))}
    orders = []
    for number in range(rng.randint(4, 14)):
        name = rng.choice(list(flows))
        endless = any(BEHAVIOURS[step["agent"]].endless for step in flows[name]["steps"].values())
        cancel_after_s = rng.choice([0, 0.01, 0.5, 4]) if endless or rng.random() < 0.12 else None
        # Without a key, a submission that is tried again may leave a run that nobody would cancel.
        key = f"key{number}" if endless or rng.random() < 0.7 else None
        value = {"n": number, "text": rng.choice(["plain", "文字\0", "${{ input.n }}"]), "big": 2**70}
        orders.append(Order(name, value, rng.uniform(0, span_s), key, cancel_after_s))
        if key and rng.random() < 0.2:
            orders.append(orders[-1])
    return Workload(flows, orders)


def _flow(rng):
    steps = {}
    for number in range(rng.randint(1, 6)):
        steps[f"step{number}"] = _step(rng, list(steps))
    needed = {need for step in steps.values() for need in step.get("needs", ())}
    # Written in any order, so that nothing can lean on a step's place.
    flow = {"steps": dict(rng.sample(list(steps.items()), len(steps)))}
    if len(steps) - len(needed) > 1 or rng.random() < 0.3:
        flow["output"] = _template(rng, list(steps))
    return flow


def _step(rng, earlier):
    (agent,) = rng.choices(list(BEHAVIOURS), [behaviour.weight for behaviour in BEHAVIOURS.values()])
    step = {"agent": agent, "retry": _retry(rng, BEHAVIOURS[agent])}
    if needs := rng.sample(earlier, rng.randint(0, min(3, len(earlier)))):
        step["needs"] = needs
    if rng.random() < 0.4:
        step["input"] = _template(rng, earlier)
    return step


def _retry(rng, behaviour):
    if rng.random() < 0.12:
        return False
    if math.isinf(behaviour.failing_attempts):
        attempts = rng.randint(1, 3)
    else:
        # Never too few, or the outcome would depend on which attempts were lost. A frozen worker may also
        # time out an attempt that would have succeeded.
        attempts = behaviour.failing_attempts + 1 + (behaviour.code == "timeout")
    return {"attempts": attempts, "delay": rng.choice(["1ms", "100ms", "1s"])}


def _template(rng, steps):
    def value():
        if rng.random() < 0.03:
            return "${{ input.absent }}"
        if not steps or rng.random() < 0.25:
            return rng.choice(["${{ input }}", "${{ input.big }}", "<${{ input.text }}>", None])
        form = rng.choice(["${{ steps.NAME }}", "${{ steps.NAME.sum }}", "sum ${{ steps.NAME.sum }}"])
        return form.replace("NAME", rng.choice(steps))

    return rng.choice([{"z": value(), "a": value()}, [value(), value()], value() or "constant"])
