"""The group commit."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from msgspec.json import encode

from openrig.core.flow import FlowSpec
from openrig.core.messages import AnyOrder
from openrig.core.records import Run
from openrig.core.run_state import RunState
from openrig.core.states import TaskStatus
from openrig.store.pool import TIMEOUT_S, Pool, columns

_SLOWEST_BYTES_PER_S = 2**20
_Rows = list[tuple[Any, ...]]


class FencedError(Exception):
    """Another coordinator has taken one of the batch's partitions. Nothing was written."""


@dataclass
class Commit:
    # By partition: the term under which the batch was decided.
    terms: dict[int, int] = field(default_factory=dict)
    states: dict[int, RunState] = field(default_factory=dict)
    flows: dict[str, FlowSpec] = field(default_factory=dict)
    orders: list[tuple[Run, AnyOrder]] = field(default_factory=list)
    obeyed: list[int] = field(default_factory=list)
    # By partition, agent and name.
    tallies: Counter[tuple[int, str, str]] = field(default_factory=Counter)

    def __bool__(self) -> bool:
        return bool(self.terms or self.states or self.obeyed)


class Writer:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def reserve_numbers(self, count: int) -> range:
        ((end,),) = await self._pool.fetch("reserve_numbers", count)
        return range(end - count, end)

    async def commit(self, commit: Commit) -> None:
        """After an `UnavailableError` the batch may or may not have been written."""
        runs: _Rows = []
        tasks: _Rows = []
        attempts: _Rows = []
        events: _Rows = []
        values: _Rows = []
        notes: _Rows = []
        for number, state in commit.states.items():
            run, changes = state.run, state.changes
            if changes.run:
                row = (number, run.id, run.flow, run.status, run.created_at, run.idempotency_key, encode(run))
                runs.append(row)
            if changes.events:
                events.append((number, state.seq, state.now, encode(changes.events)))
            tasks += _task_rows(state)
            for key, value in changes.values.items():
                values.append((number, key, value))
            for task, attempt in changes.attempts:
                attempts.append((number, task, attempt.number, encode(attempt)))
            for (task, name), value in changes.notes.items():
                notes.append((number, task, name, value))
        size = sum(len(row[-1]) for row in values + notes)
        ((holds,),) = await self._pool.fetch(
            "commit",
            *columns(list(commit.terms.items()), 2),
            *columns([(version, flow.name, encode(flow)) for version, flow in commit.flows.items()], 3),
            *columns(runs, 7),
            *columns(tasks, 9),
            *columns(attempts, 4),
            *columns(events, 4),
            *columns(values, 3),
            *columns(notes, 4),
            *columns([(run.partition, run.number, encode(order)) for run, order in commit.orders], 3),
            *columns([(*key, count) for key, count in commit.tallies.items()], 4),
            commit.obeyed,
            timeout_s=TIMEOUT_S + size / _SLOWEST_BYTES_PER_S,
        )
        if not holds:
            raise FencedError


def _task_rows(state: RunState) -> _Rows:
    run = state.run
    return [
        (
            run.number,
            task.number,
            run.partition,
            task.agent,
            task.status,
            task.fence if task.sent else None,
            # Older runs go first, so that under a backlog runs finish instead of all creeping along.
            run.created_at if task.status is TaskStatus.PENDING and not task.sent else None,
            task.due_at,
            encode(task),
        )
        for task in state.changes.tasks.values()
    ]
