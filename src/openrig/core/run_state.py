"""A run in memory, and the record of what commands have changed in it since the last commit."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from openrig.core.flow import FlowSpec, StepSpec
from openrig.core.messages import Ticket
from openrig.core.records import Attempt, Run, Task
from openrig.core.states import (
    RUN_ENDINGS,
    RUN_MOVES,
    TASK_ENDINGS,
    TASK_MOVES,
    RunStatus,
    TaskStatus,
    checked,
)


class Changes:
    """The rows to write, and what to do in Redis once they are committed."""

    __slots__ = ("attempts", "events", "notes", "revoked", "run", "tasks", "values")

    def __init__(self) -> None:
        self.run = False
        self.tasks: dict[int, Task] = {}
        self.events: list[dict[str, Any]] = []
        self.values: dict[int, bytes] = {}
        # Attempts that a newer one has replaced in their task, by task number.
        self.attempts: list[tuple[int, Attempt]] = []
        self.notes: dict[tuple[int, str], bytes] = {}
        # Tokens whose holders must be told to stop.
        self.revoked: list[str] = []


class RunState:
    """Counters and the agenda are derived from the rows, so only rows need storing."""

    def __init__(self, run: Run, flow: FlowSpec, tasks: Iterable[Task] = (), seq: int = 0, now: int = 0):
        self.run = run
        self.flow = flow
        self.tasks = {task.number: task for task in tasks}
        self.seq = seq
        self.now = now
        self.changes = Changes()
        # A cache: any value may be absent, and is then asked for.
        self.values: dict[int, bytes] = {}
        self.open_tasks = sum(task.status not in TASK_ENDINGS for task in self.tasks.values())
        # For each step, how many of the steps before it have yet to complete.
        self.unmet = {name: len(step.after) for name, step in flow.steps.items()}
        for task in self.tasks.values():
            if task.status is TaskStatus.COMPLETED:
                for follower in flow.followers[task.step]:
                    self.unmet[follower] -= 1
        # Steps that may begin and have no task yet.
        self.agenda = deque(
            name for name, unmet in self.unmet.items() if not unmet and self.task_of(name) is None
        )

    @property
    def ended(self) -> bool:
        return self.run.status in RUN_ENDINGS

    def task_of(self, step: str) -> Task | None:
        return self.tasks.get(self.flow.positions[step])

    def step_of(self, task: Task) -> StepSpec:
        return self.flow.steps[task.step]

    def token_of(self, task: Task) -> str:
        return Ticket(self.run.partition, self.run.number, task.number, task.fence).token

    def set_time(self, now: int) -> None:
        """Time never runs backwards within a run, though two coordinators read the clock apart."""
        self.now = max(self.now, now)

    def record(self, kind: str, **fields: Any) -> int:
        self.seq += 1
        self.changes.events.append({"seq": self.seq, "time": self.now, "type": kind, **fields})
        return self.seq

    def keep(self, value: bytes) -> int:
        """Store a value under the number of the event just recorded."""
        self.values[self.seq] = self.changes.values[self.seq] = value
        return self.seq

    def touch(self, task: Task) -> None:
        self.changes.tasks[task.number] = task

    def add_task(self, task: Task) -> None:
        self.tasks[task.number] = task
        self.open_tasks += 1
        self.touch(task)

    def move_task(self, task: Task, status: TaskStatus) -> None:
        task.status = checked(TASK_MOVES, task.status, status)
        self.touch(task)
        if status in TASK_ENDINGS:
            self.open_tasks -= 1
        if status is TaskStatus.COMPLETED:
            for follower in self.flow.followers[task.step]:
                self.unmet[follower] -= 1
                if not self.unmet[follower]:
                    self.agenda.append(follower)

    def move_run(self, status: RunStatus) -> None:
        self.run.status = checked(RUN_MOVES, self.run.status, status)
        self.changes.run = True
        if status in RUN_ENDINGS:
            self.run.finished_at = self.now
