"""The checks can fail: with one of the engine's safeguards taken out, some seed objects."""

from dataclasses import replace

import pytest

from openrig.bus.roster import Roster
from openrig.coordinator.batch import Batch
from openrig.core import attempts
from openrig.store.writer import Writer
from simulation.faults import Faults
from simulation.world import Shape, World


def accept_any_token(monkeypatch):
    def current_task(state, ticket):
        task = state.tasks.get(ticket.task)
        return task if task and task.sent else None

    monkeypatch.setattr(attempts, "current_task", current_task)


def commit_under_any_term(monkeypatch):
    commit = Writer.commit
    monkeypatch.setattr(Writer, "commit", lambda self, batch: commit(self, replace(batch, terms={})))


def never_send_missing_tasks_again(monkeypatch):
    decide = Batch.decide
    monkeypatch.setattr(
        Batch,
        "decide",
        lambda self, asked, *args, **kw: decide(self, replace(asked, missing=[]), *args, **kw),
    )


def report_nothing_to_a_new_epoch(monkeypatch):
    join = Roster.join
    monkeypatch.setattr(Roster, "join", lambda self, *args: join(self, *args[:-1], ()))


# With the faults that each safeguard is there for, a seed to begin with, and what may be objected.
SABOTAGES = {
    accept_any_token: ("freeze_worker", 5, {"superseded attempt wrote"}),
    commit_under_any_term: ("freeze_coordinator_at_a_commit", 0, {"conflicting commit", "gap in events"}),
    never_send_missing_tasks_again: ("empty_redis", 2, {"stuck"}),
    report_nothing_to_a_new_epoch: ("roll_back_redis", 0, {"live work given up", "live work duplicated"}),
}


@pytest.mark.parametrize("sabotage", SABOTAGES)
def test_the_simulation_objects_to(sabotage, monkeypatch):
    fault, first_seed, rules = SABOTAGES[sabotage]

    def objections(seed):
        return World(seed, Shape()).run(lambda world: Faults(world).rage(fault)).objections

    sabotage(monkeypatch)
    # A change to the engine may shift what a seed finds, so the search goes on to the next ones.
    for seed in range(first_seed, first_seed + 50):
        if found := [said for said in objections(seed) if said.partition(":")[0] in rules]:
            print(f"seed {seed}: {found[0]}")
            monkeypatch.undo()
            assert objections(seed) == [], "the sabotage was not the cause"
            return
    pytest.fail(f"no seed said {rules}")
