"""Runs, tasks and attempts as they are stored.

This is a stored format: a field may be added with a default, and is never renamed or removed.
Times are milliseconds on the database's clock. A value is stored once, and referred to by a number that
is unique within its run: that of the event that brought it.
"""

from msgspec import Struct

from openrig.core.states import RunStatus, TaskStatus

RUN_INPUT = 1


class Failure(Struct, frozen=True):
    code: str
    message: str


class Attempt(Struct, omit_defaults=True, gc=False):
    number: int
    queued_at: int
    worker: str | None = None
    started_at: int | None = None
    finished_at: int | None = None
    error: Failure | None = None
    # The highest sequence number among the writes that it has made.
    last_seq: int = 0


class Task(Struct, omit_defaults=True, kw_only=True, gc=False):
    number: int
    step: str
    agent: str
    status: TaskStatus
    # The latest. Earlier ones are rows of their own, so a task that succeeds at once costs one row.
    attempt: Attempt
    input: int | None = None
    input_bytes: int = 0
    output: int | None = None
    error: Failure | None = None
    # Raised each time that the task is put into Redis. Only the holder of the latest may write.
    fence: int = 0
    # Whether Redis or a worker should have it now. A pending task that is not sent is backlog.
    sent: bool = False
    due_at: int | None = None
    failures: int = 0
    losses: int = 0
    crashes: int = 0
    recovered: bool = False
    feedback: str | None = None
    has_notes: bool = False


class Run(Struct, omit_defaults=True, kw_only=True, gc=False):
    # The key of its rows. Unlike the random `id` it ascends, which keeps index writes on a few pages.
    number: int
    id: str
    partition: int
    flow: str
    flow_version: str
    status: RunStatus
    created_at: int
    finished_at: int | None = None
    output: int | None = None
    error: Failure | None = None
    idempotency_key: str | None = None


def task_id(run: Run, task: Task) -> str:
    return f"{run.id}.{task.number}"
