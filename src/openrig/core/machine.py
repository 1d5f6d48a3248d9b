"""The life of a run: which step begins when, with what input, and how the run ends.

Commands change a `RunState` in place and note what they did in its `changes`. After any of them,
`advance` begins the steps that have become ready. It cannot read the store, so when it lacks a value it
stops, names it, and is called again; the coordinator commits only when nothing more is wanted.
"""

from typing import Any

from msgspec import UNSET

from openrig.core import attempts
from openrig.core.errors import PermanentError
from openrig.core.expressions import references, render
from openrig.core.flow import FlowSpec, StepSpec
from openrig.core.messages import AnyOrder, Cancel
from openrig.core.records import RUN_INPUT, Attempt, Failure, Run, Task
from openrig.core.run_state import RunState
from openrig.core.states import TASK_ENDINGS, RunStatus, TaskStatus
from openrig.core.values import decode_value, encode_value, safe_text


class _ValuesWantedError(Exception):
    def __init__(self, numbers: list[int]) -> None:
        self.numbers = numbers


def accept(run: Run, flow: FlowSpec, value: bytes) -> RunState:
    state = RunState(run, flow, now=run.created_at)
    state.changes.run = True
    state.record("run_accepted", flow=run.flow, flow_version=run.flow_version)
    state.keep(value)
    return state


def obey(state: RunState, order: AnyOrder) -> None:
    """`Advance` needs nothing here: what a run has left to do is on its agenda when it is loaded."""
    if isinstance(order, Cancel) and not state.ended:
        _cancel_tasks(state)
        state.move_run(RunStatus.CANCELLED)
        state.record("run_cancelled")


def abort(state: RunState, error: Failure) -> None:
    if not state.ended:
        _cancel_tasks(state)
        _fail(state, error)


def advance(state: RunState) -> list[int]:
    """Do all that can be done. Returns the values that must be loaded to go on, if any."""
    if state.ended:
        return []
    try:
        while state.agenda:
            _begin_step(state, state.agenda[0])
            state.agenda.popleft()
        if not state.open_tasks:
            _finish(state)
    except _ValuesWantedError as wanted:
        return wanted.numbers
    return []


def _begin_step(state: RunState, name: str) -> None:
    step = state.flow.steps[name]
    task = Task(
        number=state.flow.positions[name],
        step=name,
        agent=step.agent,
        status=TaskStatus.PENDING,
        attempt=Attempt(1, state.now),
    )
    try:
        source = _input_of(state, step, f'the input of step "{name}"')
    except PermanentError as error:
        state.add_task(task)
        attempts.fail(state, task, Failure(error.code, safe_text(str(error))))
        return
    state.add_task(task)
    state.record("task_queued", step=name, attempt=1)
    task.input = source if isinstance(source, int) else state.keep(source)
    task.input_bytes = len(state.values[task.input])


def _input_of(state: RunState, step: StepSpec, what: str) -> int | bytes:
    """A new value, or the number of a stored one that serves as it is."""
    if step.input is not UNSET:
        return encode_value(_evaluate(state, step.input), what)
    numbers = [_output_of(state, need) for need in step.needs] or [RUN_INPUT]
    _require(state, numbers)
    if len(numbers) == 1:
        return numbers[0]
    return encode_value(_outputs(state, step.needs), what)


def _evaluate(state: RunState, template: Any) -> Any:
    used = references(template)
    numbers = [_output_of(state, name) for name in used.steps]
    _require(state, [*numbers, RUN_INPUT] if "input" in used.names else numbers)
    scope: dict[str, Any] = {
        "steps": _outputs(state, used.steps),
        "errors": dict.fromkeys(used.steps),
        "run": {"id": state.run.id, "flow": state.run.flow, "session": None, "scheduled_at": None},
    }
    if "input" in used.names:
        scope["input"] = decode_value(state.values[RUN_INPUT])
    return render(template, scope)


def _outputs(state: RunState, steps: tuple[str, ...]) -> dict[str, Any]:
    return {name: decode_value(state.values[_output_of(state, name)]) for name in steps}


def _output_of(state: RunState, step: str) -> int:
    task = state.task_of(step)
    assert task is not None
    assert task.output is not None
    return task.output


def _require(state: RunState, numbers: list[int]) -> None:
    if absent := [number for number in numbers if number not in state.values]:
        raise _ValuesWantedError(absent)


def _finish(state: RunState) -> None:
    for task in state.tasks.values():
        if task.status is TaskStatus.FAILED and task.error:
            _fail(state, Failure(task.error.code, f'step "{task.step}" failed: {task.error.message}'))
            return
    output: int | bytes
    if state.flow.output is UNSET:
        output = _output_of(state, state.flow.last_steps[0])
    else:
        try:
            output = encode_value(_evaluate(state, state.flow.output), "the flow's output")
        except PermanentError as error:
            _fail(state, Failure(error.code, safe_text(str(error))))
            return
    state.move_run(RunStatus.COMPLETED)
    state.record("run_completed")
    state.run.output = output if isinstance(output, int) else state.keep(output)


def _fail(state: RunState, error: Failure) -> None:
    state.run.error = error
    state.move_run(RunStatus.FAILED)
    state.record("run_failed", error=error)


def _cancel_tasks(state: RunState) -> None:
    for task in state.tasks.values():
        if task.status not in TASK_ENDINGS:
            attempts.cancel(state, task)
