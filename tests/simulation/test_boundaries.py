"""One small workload, with one fault at each moment at which it can strike."""

import asyncio
import itertools

import pytest

from simulation import audit
from simulation.faults import BOUNDARIES, at_boundary
from simulation.flows import Order, Workload
from simulation.verdict import assert_sound
from simulation.world import Shape, World

RETRY = {"attempts": 3, "delay": "1ms"}
DIAMOND = {
    "first": {"agent": "quick", "retry": False},
    "left": {"agent": "staged", "needs": ["first"], "retry": RETRY},
    "right": {"agent": "quick", "needs": ["first"], "retry": RETRY},
    "join": {"agent": "quick", "needs": ["left", "right"], "retry": RETRY},
}
WORKLOAD = Workload(
    {"diamond": {"steps": DIAMOND}, "vigil": {"steps": {"only": {"agent": "endless", "retry": RETRY}}}},
    [Order("diamond", {"n": 1}, key="one"), Order("vigil", {"n": 2}, key="two", cancel_after_s=0.3)],
)
SHAPE = Shape(coordinators=1, workers=1, lease_ms=2000)


def crash(world, member):
    member.kill()
    world.succeed(member)


def freeze_until_replaced(world, member):
    member.node.freeze()
    world.succeed(member)
    world.network.later(SHAPE.lease_ms / 1000 + 0.5, member.node.thaw)


def strike_at(commit, boundary, fault):
    async def faults(world):
        at_boundary(world, commit, boundary, lambda member: fault(world, member))

    return World(0, SHAPE, WORKLOAD).run(faults)


@pytest.mark.parametrize(
    ("fault", "boundary"),
    [*itertools.product([crash], BOUNDARIES), (freeze_until_replaced, "after the commit")],
)
def test_a_coordinator_may_fail_at_every_commit(fault, boundary, request):
    for commit in itertools.count(1):
        world = strike_at(commit, boundary, fault)
        assert_sound(world, f"pytest '{request.node.nodeid}' (it fails at commit {commit})")
        if not world.counts:
            break
        assert len(world.ledger.executions) <= 6, "a step ran again"
    assert commit > 10


def test_dead_work_resumes_within_a_lease_and_two_seconds():
    workload = Workload(WORKLOAD.flows, [Order("vigil", {}, key="one", cancel_after_s=20)])
    delays = []

    async def kill_holders(world):
        executions = world.ledger.executions
        for wait_s in (1, 1.1, 1.2, 1.3):
            await asyncio.sleep(wait_s)
            holder = next(one for one in world.workers if one.node.name == executions[-1].worker)
            killed_at, count = world.loop.now, len(executions)
            crash(world, holder)
            while len(executions) == count and audit.open_runs(world):
                await asyncio.sleep(0.01)
            delays.append(world.loop.now - killed_at)

    assert_sound(World(0, Shape(lease_ms=2000), workload).run(kill_holders), "this test")
    assert len(delays) == 4
    assert max(delays) < 2 + 2
