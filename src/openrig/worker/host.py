"""Runs the attempts that a supervisor hands to one process."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from openrig.core.errors import OpenRigError
from openrig.core.messages import Assignment, Failed, Load, Reply, Save, Succeeded
from openrig.core.values import decode_value
from openrig.worker.context import CHECKPOINT, Attempt
from openrig.worker.execution import Done, Executor
from openrig.worker.frames import Answer, Execute, FromChild, Request, Stop, Stopped, ToChild


class _Line:
    """An attempt's `Link`. It has one request out at a time, so one sequence number shows a duplicate."""

    def __init__(self, assignment: Assignment, send: Callable[[FromChild], None]) -> None:
        self._token = assignment.token
        self._send = send
        self._turn = asyncio.Lock()
        self._seq = 0
        self._waiting: asyncio.Future[Reply] | None = None
        self._has_earlier_notes = assignment.has_notes
        self._saved: set[str] = set()
        self._open = True

    async def save(self, name: str, value: bytes) -> None:
        self._saved.add(name)
        await self.ask(Save(token=self._token, name=name, value=value))

    async def load(self, name: str) -> bytes | None:
        if not self._has_earlier_notes and name not in self._saved:
            return None
        return (await self.ask(Load(token=self._token, name=name))).value

    async def ask(self, request: Request) -> Reply:
        async with self._turn:
            if self._open:
                request.seq = self._seq = self._seq + 1
                self._waiting = asyncio.get_running_loop().create_future()
                self._send(request)
                reply = await self._waiting
                if not reply.refused:
                    return reply
        raise OpenRigError("This attempt is over, and can no longer write to OpenRig.", code="superseded")

    def answer(self, reply: Reply) -> None:
        if reply.seq == self._seq and self._waiting and not self._waiting.done():
            self._waiting.set_result(reply)

    def close(self) -> None:
        """Also frees a thread that waits for an answer, which no cancellation can reach."""
        self._open = False
        self.answer(Reply(self._token, self._seq, refused=True))


class Host:
    def __init__(self, executors: Mapping[str, Executor], send: Callable[[FromChild], None]) -> None:
        self._executors = executors
        self._send = send
        self._running: dict[str, tuple[asyncio.Task[Succeeded | Failed], _Line]] = {}

    def handle(self, frame: ToChild) -> None:
        match frame:
            case Execute(assignment):
                line = _Line(assignment, self._send)
                task = asyncio.create_task(self._execute(assignment, line))
                task.add_done_callback(partial(self._finish, assignment.token))
                self._running[assignment.token] = task, line
            case Stop(token) if token in self._running:
                task, line = self._running[token]
                task.cancel()
                line.close()
            case Answer(reply) if reply.token in self._running:
                self._running[reply.token][1].answer(reply)

    async def _execute(self, assignment: Assignment, line: _Line) -> Succeeded | Failed:
        checkpoint = await line.load(CHECKPOINT)
        attempt = Attempt(
            link=line,
            run_id=assignment.run_id,
            step=assignment.step,
            agent=assignment.agent,
            task_id=assignment.task_id,
            number=assignment.attempt,
            recovered=assignment.recovered,
            feedback=assignment.feedback,
            last_checkpoint=None if checkpoint is None else decode_value(checkpoint),
        )
        outcome = await self._executors[assignment.agent].execute(assignment.input, attempt)
        if isinstance(outcome, Done):
            return Succeeded(token=assignment.token, output=outcome.output)
        return Failed(
            token=assignment.token,
            code=outcome.code,
            message=outcome.message,
            permanent=outcome.permanent,
            retry_after_ms=outcome.retry_after_ms,
            feedback=outcome.feedback,
        )

    def _finish(self, token: str, task: "asyncio.Task[Succeeded | Failed]") -> None:
        self._running.pop(token)[1].close()
        if task.cancelled():
            self._send(Stopped(token))
        elif error := task.exception():
            self._send(Failed(token=token, code="internal_error", message=repr(error)))
        else:
            self._send(task.result())
