"""The drill's agents and flows, and the mix of runs that it submits.

To add a shape of work, add a flow to `FLOWS` and its runs to `holders` or `traffic`. Every agent records
itself with a `Witness`, and returns that witness's output. A step's `needs` name all whose outputs it gets.
"""

import asyncio
import time
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from openrig.drill.journal import Witness, is_open, pass_gate
from openrig.worker.context import BlockingContext, Context

# The step that keeps a run in flight until the drill opens a gate.
HOLDING_STEP = "hold"

_CHECKPOINT_EVERY_S = 0.2
# A successor outlasts the faults by this, so that a thawed worker's stale writes find the step still open.
_LINGER_S = 0.7
# Each is past the size at which a value travels by reference, and under that at which a run leaves it out.
_LARGE_BYTES = (70_000, 200_000, 900_000)

Output = dict[str, Any]


async def quick(given: Any, ctx: Context) -> Output:
    return Witness(ctx, given).output()


def blocking(given: Any, ctx: BlockingContext) -> Output:
    witness = Witness(ctx, given)
    time.sleep(0.02)
    return witness.output()


async def flaky(given: Any, ctx: Context) -> Output:
    witness = Witness(ctx, given)
    await witness.once(ctx, "charge")
    await witness.checkpoint(ctx)
    if ctx.attempt <= given["job"]["failures"]:
        raise witness.failure()
    return witness.output()


async def large(given: Any, ctx: Context) -> Output:
    witness = Witness(ctx, given)
    return witness.output(load=Random(witness.mark).randbytes(given["job"]["bytes"] // 2).hex())


async def saving(given: Any, ctx: Context) -> Output:
    witness = Witness(ctx, given)
    await witness.once(ctx, "before")
    while not is_open(given["job"]["healed"]):
        await witness.checkpoint(ctx)
        await asyncio.sleep(_CHECKPOINT_EVERY_S)
    await witness.checkpoint(ctx)
    await _linger(given["job"], ctx)
    await witness.once(ctx, "after")
    return witness.output()


async def silent(given: Any, ctx: Context) -> Output:
    witness = Witness(ctx, given)
    await pass_gate(given["job"]["until"])
    await _linger(given["job"], ctx)
    return witness.output()


async def _linger(job: dict[str, Any], ctx: Context) -> None:
    if ctx.recovered:
        await pass_gate(job["healed"])
        await asyncio.sleep(_LINGER_S)


def _step(agent: str, *needs: str) -> dict[str, Any]:
    step: dict[str, Any] = {"agent": agent, "needs": list(needs)}
    if agent not in ("quick", "blocking"):
        step["input"] = {"job": "${{ input }}", "outputs": [f"${{{{ steps.{need} }}}}" for need in needs]}
    return step


def _around(name: str, agent: str) -> dict[str, Any]:
    return {"first": _step("quick"), name: _step(agent, "first"), "last": _step("quick", name)}


AGENTS = (quick, blocking, flaky, large, saving, silent)
FLOWS: dict[str, dict[str, dict[str, Any]]] = {
    "chain": {
        "first": _step("quick"),
        "second": _step("blocking", "first"),
        "third": _step("quick", "second"),
        "last": _step("quick", "third"),
    },
    "join": {
        "first": _step("quick"),
        "left": _step("quick", "first"),
        "right": _step("blocking", "first"),
        "last": _step("quick", "left", "right"),
    },
    "retries": _around("retried", "flaky"),
    "large_values": {
        "first": _step("large"),
        "second": _step("large", "first"),
        "last": _step("quick", "first", "second"),
    },
    "long_saving": _around(HOLDING_STEP, "saving"),
    "long_silent": _around(HOLDING_STEP, "silent"),
}
NEEDS = {flow: {name: step["needs"] for name, step in steps.items()} for flow, steps in FLOWS.items()}
RIG = {
    "agents": {
        agent.__name__: {"python": f"{__name__}:{agent.__name__}", "retry": {"delay": "50ms"}}
        for agent in AGENTS
    },
    "flows": {flow: {"steps": steps} for flow, steps in FLOWS.items()},
}


class Job(NamedTuple):
    flow: str
    input: dict[str, Any]


def holders(struck: str, healed: str) -> list[Job]:
    """Runs that are in flight for a round's faults: some end in the midst of them, and some outlast them."""
    return 2 * [
        Job("long_saving", {"healed": healed}),
        Job("long_silent", {"healed": healed, "until": struck}),
        Job("long_silent", {"healed": healed, "until": healed}),
    ]


def traffic(rng: Random, count: int) -> list[Job]:
    """Short runs, which meet a fault at any point of their lives."""
    mix: dict[str, tuple[int, Callable[[], dict[str, Any]]]] = {
        "chain": (45, dict),
        "join": (38, dict),
        "retries": (15, lambda: {"failures": rng.randint(1, 2)}),
        "large_values": (2, lambda: {"bytes": rng.choice(_LARGE_BYTES)}),
    }
    flows = rng.choices(list(mix), [share for share, _ in mix.values()], k=count)
    return [Job(flow, mix[flow][1]()) for flow in flows]
