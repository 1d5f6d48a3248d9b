"""The life of a task: sending it, hearing from its attempts, and deciding whether another follows."""

import zlib

from openrig.core.flow import RetryPolicy
from openrig.core.messages import (
    AnyReport,
    Assignment,
    Crashed,
    Failed,
    Lost,
    Missing,
    Returned,
    Save,
    Succeeded,
    Ticket,
)
from openrig.core.records import Attempt, Failure, Task, task_id
from openrig.core.run_state import RunState
from openrig.core.states import RunStatus, TaskStatus

# Attempts lost with their worker or process that do not count against the retry policy.
FREE_LOSSES = 10
# After this many crashes the task may be the cause, so it gets a process of its own.
CRASHES_BEFORE_ISOLATION = 2


def send(state: RunState, task: Task) -> None:
    """Take a task from the backlog. Any earlier token of it is void from here on."""
    task.sent = True
    task.fence += 1
    state.touch(task)


def assignment(state: RunState, task: Task) -> Assignment:
    """The task's input must be among the run's loaded values."""
    assert task.input is not None
    step = state.step_of(task)
    return Assignment(
        token=state.token_of(task),
        run_id=state.run.id,
        task_id=task_id(state.run, task),
        step=task.step,
        agent=task.agent,
        attempt=task.attempt.number,
        input=state.values[task.input],
        timeout_ms=step.timeout_ms,
        recovered=task.recovered,
        feedback=task.feedback,
        has_notes=task.has_notes,
        isolated=task.crashes >= CRASHES_BEFORE_ISOLATION,
        at_most_once=step.retry.at_most_once,
        last=_is_spent(step.retry, task.failures + 1),
    )


def current_task(state: RunState, ticket: Ticket) -> Task | None:
    """The fence: the task, if this ticket is still the one that may write to it."""
    task = state.tasks.get(ticket.task)
    if task is None or not task.sent or task.fence != ticket.fence:
        return None
    return task


def hear(state: RunState, task: Task, report: AnyReport, worker: str | None) -> None:
    """Apply a report from the task's current attempt. Hearing it twice changes nothing."""
    if isinstance(report, Returned):
        _take_back(state, task)
        return
    if isinstance(report, Missing) and task.status is TaskStatus.PENDING:
        # An at-most-once task begins only after its start is committed, so this one has not.
        task.recovered |= report.maybe_begun and not state.step_of(task).retry.at_most_once
        _take_back(state, task)
        return
    if task.status is TaskStatus.PENDING:
        if isinstance(report, Lost) and state.step_of(task).retry.at_most_once:
            _take_back(state, task)
            return
        _start(state, task, worker, report.elapsed_ms)
    match report:
        case Succeeded():
            _complete(state, task, report)
        case Failed():
            task.feedback = report.feedback
            error = Failure(report.code, report.message)
            _count_failure(state, task, error, report.permanent, report.retry_after_ms)
        case Crashed():
            _crash(state, task, Failure("crashed", report.message))
        case Lost() | Missing():
            _lose(state, task, Failure("worker_lost", f"worker {task.attempt.worker} is gone"))
        case Save() if report.seq > task.attempt.last_seq:
            _save(state, task, report)


def wake(state: RunState, task: Task) -> None:
    """Fire the task's timer, if it is due."""
    if task.status is TaskStatus.RETRY_WAIT and task.due_at is not None and task.due_at <= state.now:
        task.due_at = None
        _queue_again(state, task)


def fail(state: RunState, task: Task, error: Failure) -> None:
    task.error = error
    state.move_task(task, TaskStatus.FAILED)
    state.record("task_failed", step=task.step, error=error)


def cancel(state: RunState, task: Task) -> None:
    if task.sent:
        state.changes.revoked.append(state.token_of(task))
    if task.status is TaskStatus.RUNNING:
        _end_attempt(state, task, Failure("cancelled", "the run was cancelled"))
    task.sent = False
    task.due_at = None
    state.move_task(task, TaskStatus.CANCELLED)
    state.record("task_cancelled", step=task.step)


def retry_delay_ms(policy: RetryPolicy, failures: int, seed: str) -> int:
    """Up to a quarter longer than the policy says, so that tasks that failed together come back apart."""
    jitter = 1 + zlib.crc32(f"{seed}/{failures}".encode()) / 2**34
    try:
        return round(min(policy.delay_ms * policy.factor ** (failures - 1) * jitter, policy.max_delay_ms))
    except OverflowError:
        return policy.max_delay_ms if policy.delay_ms else 0


def _is_spent(policy: RetryPolicy, failures: int) -> bool:
    return policy.at_most_once or failures >= policy.attempts


def _start(state: RunState, task: Task, worker: str | None, elapsed_ms: int) -> None:
    if state.run.status is RunStatus.PENDING:
        state.move_run(RunStatus.RUNNING)
        state.record("run_started")
    attempt = task.attempt
    attempt.worker = worker
    attempt.started_at = max(attempt.queued_at, state.now - elapsed_ms)
    state.move_task(task, TaskStatus.RUNNING)
    state.record("task_started", step=task.step, attempt=attempt.number, worker=worker)


def _take_back(state: RunState, task: Task) -> None:
    """Return it to the backlog as the same attempt."""
    if task.status is TaskStatus.RUNNING:
        task.attempt.worker = task.attempt.started_at = None
        state.move_task(task, TaskStatus.PENDING)
        state.record("task_queued", step=task.step, attempt=task.attempt.number)
    task.sent = False
    state.touch(task)


def _end_attempt(state: RunState, task: Task, error: Failure | None) -> None:
    task.sent = False
    task.attempt.finished_at = state.now
    task.attempt.error = error


def _complete(state: RunState, task: Task, report: Succeeded) -> None:
    _end_attempt(state, task, None)
    task.error = None
    state.move_task(task, TaskStatus.COMPLETED)
    state.record("task_completed", step=task.step, attempt=task.attempt.number, elapsed_ms=report.elapsed_ms)
    task.output = state.keep(report.output)


def _count_failure(
    state: RunState, task: Task, error: Failure, permanent: bool = False, delay_ms: int | None = None
) -> None:
    policy = state.step_of(task).retry
    _end_attempt(state, task, error)
    task.failures += 1
    if permanent or _is_spent(policy, task.failures):
        delay_ms = None
    elif delay_ms is None:
        delay_ms = retry_delay_ms(policy, task.failures, task_id(state.run, task))
    state.record(
        "attempt_failed", step=task.step, attempt=task.attempt.number, error=error, retry_in_ms=delay_ms
    )
    if delay_ms is None:
        fail(state, task, error)
    else:
        task.error = error
        task.due_at = state.now + delay_ms
        state.move_task(task, TaskStatus.RETRY_WAIT)


def _crash(state: RunState, task: Task, error: Failure) -> None:
    was_alone = task.crashes >= CRASHES_BEFORE_ISOLATION
    task.crashes += 1
    if was_alone:
        task.recovered = True
        _count_failure(state, task, error)
    else:
        _lose(state, task, error)


def _lose(state: RunState, task: Task, error: Failure) -> None:
    task.recovered = True
    task.losses += 1
    if task.losses > FREE_LOSSES or state.step_of(task).retry.at_most_once:
        _count_failure(state, task, error)
        return
    _end_attempt(state, task, error)
    state.record("attempt_lost", step=task.step, attempt=task.attempt.number, error=error)
    _queue_again(state, task)


def _queue_again(state: RunState, task: Task) -> None:
    state.changes.attempts.append((task.number, task.attempt))
    task.attempt = Attempt(task.attempt.number + 1, state.now)
    state.move_task(task, TaskStatus.PENDING)
    state.record("task_queued", step=task.step, attempt=task.attempt.number)


def _save(state: RunState, task: Task, report: Save) -> None:
    task.attempt.last_seq = report.seq
    task.has_notes = True
    state.touch(task)
    state.changes.notes[task.number, report.name] = report.value
    state.record("checkpoint_saved", step=task.step, attempt=task.attempt.number, name=report.name)
