"""Safety: what must hold at every commit, execution and acknowledgement, however bad the faults."""

import json
from collections import defaultdict

import asyncpg

from openrig.store.runs import decode_task
from simulation.agents import signatures
from simulation.drivers import REDIS
from simulation.postgres_model import TaskRow

_ENDED = ("completed", "failed", "cancelled", "skipped")
_SIGNS_OF_LIFE = {(REDIS, "join"), (REDIS, "renew")}


class Checks:
    def __init__(self, world):
        self._world = world
        self._ledger = world.ledger
        self._object = world.object
        self._stored_notes = defaultdict(list)
        # The numbers of the executions whose result counted.
        self._counted = set()

    @property
    def _tables(self):
        return self._world.postgres.tables

    # The servers

    def served(self, call):
        if isinstance(call.outcome, asyncpg.PostgresError):
            # Two coordinators may admit one idempotency key at once. The loser finds the run on its next try.
            if "runs_by_key" not in str(call.outcome):
                self._object("conflicting commit", f"{call.node.name} got {call.outcome}")
        elif (call.server, call.name) in _SIGNS_OF_LIFE and not isinstance(call.outcome, Exception):
            self._ledger.heard(call.node.name)

    def before_write(self, batch):
        for run, last_seq, time, record in batch.events:
            self._events(run, last_seq, time, json.loads(record))
        values = {(run, number): value for run, number, value in batch.payloads}
        for row in batch.tasks:
            self._task(TaskRow(*row), values)
        for run, task, name, value in batch.notes:
            self._written_by_holder((run, task), value, name)
            self._stored_notes[run, task, name].append(json.loads(value))
        for run, task, _, record in batch.attempts:
            self._attempt(run, task, json.loads(record))

    def _events(self, run, last_seq, time, events):
        row = self._tables.runs.get(run)
        name = row.id if row else "a new run"
        stored_seq, (stored_time, _) = max(self._tables.events[run].items(), default=(0, (0, None)))
        numbers = [event["seq"] for event in events]
        if numbers != list(range(stored_seq + 1, last_seq + 1)):
            self._object("gap in events", f"{numbers} follow {stored_seq} in {name}")
        times = [stored_time, *(event["time"] for event in events), time]
        if times != sorted(times):
            self._object("time ran backwards", f"{times} in {name}")
        if row and row.status in _ENDED:
            self._object("ended run changed", f"{name} had {row.status}, and got {events}")
        for event in events:
            self._world.note(f"{name}: " + " ".join(map(str, event.values())))

    def _task(self, row, values):
        stored = self._tables.tasks[row.run].get(row.number)
        if stored and stored.status in _ENDED:
            self._object("ended task changed", f"{stored.record} became {row.record}")
        if row.fence is not None:
            self._ledger.sent_at.setdefault((row.run, row.number, row.fence), self._world.loop.now)
        task = decode_task(row.record)
        self._attempt(row.run, row.number, json.loads(row.record)["attempt"])
        if row.status == "completed":
            self._counted.add(self._written_by_holder(row[:2], values[row.run, task.output], "its result"))

    def _written_by_holder(self, task, value, what):
        writer = self._ledger.executions[json.loads(value)["by"]]
        fence = self._tables.tasks[task[0]][task[1]].fence
        if (writer.task, writer.ticket.fence) != (task, fence):
            self._object("superseded attempt wrote", f"{writer} stored {what}, and the fence is {fence}")
        return writer.number

    def _attempt(self, run, task, attempt):
        times = [attempt[key] for key in ("queued_at", "started_at", "finished_at") if key in attempt]
        if times != sorted(times):
            self._object("time ran backwards", str(attempt))
        # With a fence, the stored task is still in this attempt, so this commit is the one that ends it.
        if attempt.get("error", {}).get("code") == "worker_lost" and self._tables.tasks[run][task].fence:
            worker = attempt["worker"].partition("/")[0]
            fence = self._tables.tasks[run][task].fence
            if not self._ledger.has_lapsed(worker, self._ledger.sent_at[run, task, fence]):
                self._object("live work given up", f"{worker} was never silent for a lease: {attempt}")

    # The agents

    def began(self, execution):
        ledger = self._ledger
        if execution.ticket[1:] not in ledger.sent_at:
            self._object("sent before its commit", str(execution))
            return
        row = self._tables.tasks[execution.ticket.run][execution.ticket.task]
        if row.status == "completed" and not ledger.is_forsaken(execution):
            self._object("completed step ran again", str(execution))
        for other in ledger.by_task[execution.task]:
            older, newer = sorted((other, execution), key=lambda one: one.ticket.fence)
            if older.ticket == newer.ticket or newer.assignment.at_most_once or not self._gave_cause(older):
                self._object("live work duplicated", f"{newer} ran as well as {older}")
            if older.assignment.task_id != newer.assignment.task_id:
                self._object("idempotency key changed", f"between {older} and {newer}")
        if strays := set(signatures(json.loads(execution.assignment.input))) - self._counted:
            self._object("second result counted", f"{execution} got that of {ledger.executions[min(strays)]}")

    def _gave_cause(self, execution):
        return (
            execution.ending in ("failed", "died")
            or (execution.ending and execution.timed_out)
            or self._ledger.is_forsaken(execution)
        )

    def resumed(self, execution, checkpoint):
        stored = self._stored_notes[*execution.task, "checkpoint"]
        if checkpoint != (stored[-1] if stored else None) and not self._ledger.is_forsaken(execution):
            self._object("wrong checkpoint", f"{execution} got {checkpoint}, and {stored} were stored")

    def computed_once(self, execution, name):
        if self._stored_notes[*execution.task, name] and not self._ledger.is_forsaken(execution):
            self._object("once ran again", f"in {execution}")

    def acknowledged_note(self, execution, name, value):
        stored = self._stored_notes[*execution.task, name]
        if value not in stored:
            self._object("acknowledged but not stored", f"{name} {value} of {execution}")
        if name.startswith("once:") and len(stored) > 1:
            self._object("once has two values", f"{stored} in {execution}")

    # The clients

    def shown(self, view):
        row = next((run for run in self._tables.runs.values() if run.id == view.id), None)
        if row is None or (view.status in _ENDED and view.status != row.status):
            self._object("acknowledged but not stored", f"run {view.id} was shown as {view.status}")
            return
        tasks = [decode_task(task.record) for task in self._tables.tasks[row.number].values()]
        stored = {task.step: self._tables.payloads[row.number].get(task.output) for task in tasks}
        for name, step in view.steps.items():
            if step.status == "completed" and stored.get(name) != bytes(step.output):
                self._object("acknowledged but not stored", f"the output of {view.id}/{name}")
