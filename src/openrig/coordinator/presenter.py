"""Turns stored runs and tasks into what the API shows, and says what an open run waits for."""

from datetime import UTC, datetime

from msgspec import UNSET, Raw

from openrig.background import Outage
from openrig.coordinator.clock import Clock
from openrig.coordinator.views import (
    AttemptView,
    ErrorView,
    RunSummary,
    RunView,
    StepView,
    TaskView,
    UsageView,
)
from openrig.core.durations import format_duration
from openrig.core.records import RUN_INPUT, Attempt, Failure, Run, Task, task_id
from openrig.core.run_state import RunState
from openrig.core.states import TASK_ENDINGS, RunStatus, TaskStatus

SHOWN_STEP_BYTES = 2**20
_SHOWN_REASONS = 3
_NULL = Raw(b"null")
_NOT_BEGUN = {RunStatus.FAILED: TaskStatus.SKIPPED, RunStatus.CANCELLED: TaskStatus.CANCELLED}


def time_of(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)


class Presenter:
    def __init__(self, clock: Clock, redis: Outage) -> None:
        self._clock = clock
        self._redis = redis
        self.served_agents: frozenset[str] = frozenset()

    def run(self, state: RunState) -> RunView:
        """The run's input and output must be loaded. A step's output that is not is left out."""
        run = state.run
        return RunView(
            id=run.id,
            flow=run.flow,
            flow_version=run.flow_version,
            status=run.status,
            waiting_for=self.waiting_for(state),
            error=_error(run.error),
            usage=UsageView(),
            created_at=time_of(run.created_at),
            finished_at=_time_if(run.finished_at),
            input=Raw(state.values[RUN_INPUT]),
            output=_NULL if run.output is None else Raw(state.values[run.output]),
            steps={name: _step(state, name) for name in state.flow.steps},
        )

    def summary(self, run: Run, waiting_for: str | None) -> RunSummary:
        return RunSummary(
            id=run.id,
            flow=run.flow,
            flow_version=run.flow_version,
            status=run.status,
            waiting_for=waiting_for,
            error=_error(run.error),
            usage=UsageView(),
            created_at=time_of(run.created_at),
            finished_at=_time_if(run.finished_at),
        )

    def task(self, run: Run, task: Task, earlier: list[Attempt], values: dict[int, bytes]) -> TaskView:
        attempts = [*earlier, task.attempt] if task.attempt.started_at else earlier
        return TaskView(
            id=task_id(run, task),
            step=task.step,
            agent=task.agent,
            status=task.status,
            input=_NULL if task.input is None else Raw(values[task.input]),
            output=_NULL if task.output is None else Raw(values[task.output]),
            error=_error(task.error),
            attempts=[_attempt(attempt) for attempt in attempts],
        )

    def waiting_for(self, state: RunState) -> str | None:
        if state.ended:
            return None
        tasks = (task for task in state.tasks.values() if task.status not in TASK_ENDINGS)
        reasons = list(dict.fromkeys(self._reason(state, task) for task in tasks))
        if len(reasons) > _SHOWN_REASONS:
            reasons[_SHOWN_REASONS:] = [f"and {len(reasons) - _SHOWN_REASONS} more"]
        return "; ".join(reasons) or "a coordinator has yet to take it up"

    def _reason(self, state: RunState, task: Task) -> str:
        now, attempt = self._clock.now(), task.attempt
        if task.due_at is not None:
            left = format_duration(max(1, round((task.due_at - now) / 1000)) * 1000)
            return f"step {task.step} failed attempt {attempt.number}, and is tried again in {left}"
        if self._redis.cause:
            return "Redis is unreachable"
        if attempt.started_at is None:
            if task.agent not in self.served_agents:
                return f"no worker serves agent {task.agent}"
            return f"step {task.step} is queued for agent {task.agent}"
        if now > attempt.started_at + state.step_of(task).timeout_ms:
            return f"step {task.step} has timed out, and worker {attempt.worker} is stopping it"
        return f"step {task.step} is running on worker {attempt.worker}"


def _time_if(ms: int | None) -> datetime | None:
    return None if ms is None else time_of(ms)


def _error(failure: Failure | None) -> ErrorView | None:
    return None if failure is None else ErrorView(failure.code, failure.message)


def _step(state: RunState, name: str) -> StepView:
    task = state.task_of(name)
    if task is None:
        status = _NOT_BEGUN.get(state.run.status, TaskStatus.PENDING)
        return StepView(status=status, attempts=0, output=_NULL, error=None)
    value = b"null" if task.output is None else state.values.get(task.output)
    return StepView(
        status=task.status,
        attempts=task.attempt.number - (task.attempt.started_at is None),
        output=UNSET if value is None or len(value) > SHOWN_STEP_BYTES else Raw(value),
        error=_error(task.error),
    )


def _attempt(attempt: Attempt) -> AttemptView:
    return AttemptView(
        attempt=attempt.number,
        worker=attempt.worker,
        queued_at=time_of(attempt.queued_at),
        started_at=_time_if(attempt.started_at),
        finished_at=_time_if(attempt.finished_at),
        error=_error(attempt.error),
        usage=UsageView(),
    )
