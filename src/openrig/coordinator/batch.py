"""Decides one batch: applies its commands to their runs, and gathers the commit and the effects."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from openrig.bus.dispatch import Effects, Mail
from openrig.coordinator.cache import RunCache, load_values
from openrig.coordinator.window import Window
from openrig.core import attempts, machine
from openrig.core.messages import (
    Advance,
    AnyOrder,
    AnyReport,
    Ending,
    Failed,
    Load,
    Missing,
    Reply,
    Succeeded,
    Ticket,
)
from openrig.core.records import Failure, Task
from openrig.core.run_state import RunState
from openrig.core.states import TaskStatus
from openrig.store.runs import Runs
from openrig.store.writer import Commit

T = TypeVar("T")

# Past this much loaded or made, the remaining runs are left for a later batch.
_BUDGET_BYTES = 96 * 2**20
_SMALL_BYTES = 16 * 1024


class BrokenRunError(Exception):
    """The state machine raised on one run, whose state in memory can no longer be trusted."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id


@dataclass
class Commands:
    new_runs: list[RunState] = field(default_factory=list)
    mail: list[Mail] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    # Each with its id and its run's number.
    orders: list[tuple[int, int, AnyOrder]] = field(default_factory=list)
    # Run and task numbers.
    timers: list[tuple[int, int]] = field(default_factory=list)
    # By agent: the tasks taken from its backlog, and whether that was all of it.
    refills: dict[str, tuple[list[tuple[int, int]], bool]] = field(default_factory=dict)


class Batch:
    def __init__(
        self, runs: Runs, window: Window, terms: Mapping[int, int], now: int, broken: Mapping[str, Failure]
    ) -> None:
        self._runs = runs
        self._window = window
        self._terms = terms
        self._now = now
        self._broken = broken
        self._spent_bytes = 0
        self._notes: dict[tuple[int, int, str], bytes] = {}
        self.commit = Commit()
        self.effects = Effects()
        # The runs of owned partitions. The commit also has new runs of other partitions.
        self.states: dict[int, RunState] = {}

    async def decide(self, commands: Commands, cache: RunCache, *, may_send: bool) -> None:
        reports: list[tuple[Ticket, AnyReport, str | None]] = [
            (Ticket.parse(report.token), report, mail.entry.worker)
            for mail in commands.mail
            for report in mail.reports
        ]
        reports += [(Ticket.parse(report.token), report, None) for report in commands.missing]
        await self._load(commands, reports, cache)
        for ticket, report, worker in reports:
            self._hear(ticket, report, worker)
        for key, run, order in commands.orders:
            self.commit.obeyed.append(key)
            if state := self.states.get(run):
                self._guarded(state, machine.obey, order)
        for state, task in self._tasks(commands.timers):
            self._guarded(state, attempts.wake, task)
        await self._advance()
        await self._send(commands, may_send)
        self.effects.handled += [mail.entry for mail in commands.mail]
        for number, state in self.states.items():
            changes = state.changes
            if changes.events or changes.tasks:
                self.commit.states[number] = state
            # Also when nothing changed: a refusal is right only if the run is still ours.
            self.commit.terms[state.run.partition] = self._terms[state.run.partition]
            self.effects.revoked += changes.revoked

    async def _load(
        self, commands: Commands, reports: list[tuple[Ticket, AnyReport, str | None]], cache: RunCache
    ) -> None:
        numbers = [ticket.run for ticket, _, _ in reports]
        numbers += [run for _, run, _ in commands.orders]
        numbers += [run for run, _ in commands.timers]
        numbers += [run for keys, _ in commands.refills.values() for run, _ in keys]
        self.states = await cache.get(dict.fromkeys(numbers))
        for state in commands.new_runs:
            self.commit.flows[state.flow.version] = state.flow
            if state.run.partition in self._terms:
                self.states[state.run.number] = state
            else:
                self.commit.states[state.run.number] = state
                self.commit.orders.append((state.run, Advance()))
        for state in self.states.values():
            state.set_time(self._now)
            if state.run.id in self._broken:
                machine.abort(state, self._broken[state.run.id])
        if keys := [(at.run, at.task, report.name) for at, report, _ in reports if isinstance(report, Load)]:
            self._notes = await self._runs.notes(keys)

    def _hear(self, ticket: Ticket, report: AnyReport, worker: str | None) -> None:
        state = self.states.get(ticket.run)
        task = state and attempts.current_task(state, ticket)
        reply = Reply(report.token, report.seq, refused=task is None)
        if state and task:
            self._guarded(state, attempts.hear, task, report, worker)
            if isinstance(report, Load):
                unsaved = state.changes.notes.get((task.number, report.name))
                reply.value = unsaved or self._notes.get((ticket.run, ticket.task, report.name))
            elif isinstance(report, Failed) and report.feedback is not None:
                self.commit.tallies[ticket.partition, task.agent, "outputs_refused"] += 1
        elif state and isinstance(report, Succeeded | Failed) and (task := state.tasks.get(ticket.task)):
            self.commit.tallies[ticket.partition, task.agent, "duplicates_dropped"] += 1
        if reply.refused or isinstance(report, Ending):
            self.effects.spent.append(report.token)
        if worker:
            self.effects.replies.setdefault(worker, []).append(reply)

    async def _advance(self) -> None:
        wanting = [(state, wanted) for state in self.states.values() if (wanted := self._step(state))]
        small = [(state, key) for state, wanted in wanting for key in wanted]
        self._spent_bytes += await load_values(self._runs, small, _SMALL_BYTES)
        for state, _ in wanting:
            while wanted := self._step(state):
                loaded = await load_values(self._runs, [(state, key) for key in wanted])
                if not loaded:
                    raise BrokenRunError(state.run.id) from LookupError(f"values {wanted} are not stored")
                self._spent_bytes += loaded

    def _step(self, state: RunState) -> list[int]:
        if state.ended or (state.open_tasks and not state.agenda):
            return []
        if self._spent_bytes > _BUDGET_BYTES:
            self.commit.orders.append((state.run, Advance()))
            return []
        wanted = self._guarded(state, machine.advance)
        self._spent_bytes += sum(map(len, state.changes.values.values()))
        return wanted

    async def _send(self, commands: Commands, may_send: bool) -> None:
        window = self._window
        changed = [(state, task) for state in self.states.values() for task in state.changes.tasks.values()]
        for state, task in changed:
            window.track(state.run.number, task)
        sending: list[tuple[RunState, Task]] = []

        def offer(state: RunState, task: Task, behind_others: bool) -> None:
            if task.status is not TaskStatus.PENDING or task.sent:
                return
            if may_send and not behind_others and window.has_room(task.agent):
                attempts.send(state, task)
                window.track(state.run.number, task)
                sending.append((state, task))
            else:
                window.backlogged.add(task.agent)

        for agent, (keys, is_all) in commands.refills.items():
            if is_all:
                window.backlogged.discard(agent)
            for state, task in self._tasks(keys):
                offer(state, task, False)
        for state, task in changed:
            offer(state, task, task.agent in window.backlogged)
        await load_values(self._runs, [(state, task.input or 0) for state, task in sending])
        self.effects.assignments = [
            self._guarded(state, attempts.assignment, task) for state, task in sending
        ]

    def _tasks(self, keys: Iterable[tuple[int, int]]) -> list[tuple[RunState, Task]]:
        return [(self.states[run], self.states[run].tasks[task]) for run, task in keys]

    def _guarded(self, state: RunState, decision: Callable[..., T], *args: Any) -> T:
        try:
            return decision(state, *args)
        except Exception as error:
            raise BrokenRunError(state.run.id) from error
