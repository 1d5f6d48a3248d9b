"""Follows each claimed task from its start, through its timeout or its end, to the confirmed result."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from openrig.background import RETRY_S
from openrig.bus.work import Claim, Work
from openrig.core.durations import format_duration
from openrig.core.errors import SetupError, UnavailableError
from openrig.core.messages import (
    Assignment,
    Crashed,
    Ending,
    Failed,
    Reply,
    Request,
    Returned,
    Started,
    Succeeded,
    Suspended,
)
from openrig.worker.frames import Answer, Execute, FromChild, Proceed, Resuming, Stop, Stopped, Waiting
from openrig.worker.outbox import Outbox
from openrig.worker.pool import Member, Pool

log = logging.getLogger(__name__)

# Most attempts that end sooner are never announced: their result says that they started.
_ANNOUNCE_S = 0.1
_STOP_S = 1.0
# An attempt that waits stays in memory for so long, which saves running it again from the top.
_KEEP_WAITING_S = 60.0
_MOST_WAITING = 500
# Sequence numbers. An attempt's own requests count from 1.
_START, _END = 0, 2**31


@dataclass(slots=True, eq=False)
class _Job:
    token: str
    assignment: Assignment | None = None
    # Set for as long as the attempt may be running.
    member: Member | None = None
    began: float | None = None
    timer: asyncio.TimerHandle | None = None
    # On the loop's clock. While the attempt waits, it is since when, and the deadline moves with it.
    deadline: float = 0.0
    waits_since: float | None = None
    # How to report it once it has stopped, if it was stopped for waiting.
    suspension: Suspended | None = None
    awaits_start: bool = False
    # It has been told to stop, so nothing more that it says is passed on.
    fenced: bool = False
    # Its ending is in the outbox.
    reported: bool = False
    # No coordinator wants to hear of it again.
    settled: bool = False


class Jobs:
    def __init__(self, work: Work, pool: Pool, outbox: Outbox, on_change: Callable[[], None]) -> None:
        self._work = work
        self._pool = pool
        self._outbox = outbox
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._errands: set[asyncio.Task[None]] = set()
        self._keeps_waiting = True
        self.held: dict[str, _Job] = {}
        # Jobs that need a slot, or have a process of their own, and so are not counted by the pool.
        self.unplaced: set[str] = set()

    @property
    def running(self) -> int:
        return sum(not job.reported for job in self.held.values())

    def take(self, claim: Claim) -> None:
        job = self.held[claim.token] = _Job(claim.token)
        self.unplaced.add(job.token)
        if assignment := claim.assignment:
            self._prepare(job, assignment)
        else:
            self._errand(self._fetch(job, claim))

    def announce_all(self) -> None:
        """Word of a revoked attempt may have been lost. Announcing it again brings a refusal."""
        for job in self.held.values():
            if job.member and not job.fenced:
                self._announce(job)

    def suspend_waiting(self) -> None:
        """From now on, an attempt that waits is left to another worker."""
        self._keeps_waiting = False
        for job in self.held.values():
            if job.member and job.token in job.member.waiting:
                self._suspend(job, timed=False)

    def on_reply(self, reply: Reply) -> None:
        job = self.held.get(reply.token)
        if job is None:
            return
        self._outbox.confirm(reply)
        if reply.refused or reply.seq == _END:
            job.settled = True
            self._outbox.forget(job.token)
            self._stop(job, reply.abandoned)
            self._drop_if_over(job)
        elif reply.seq == _START:
            if job.awaits_start:
                job.awaits_start = False
                self._place(job)
        elif job.member:
            job.member.runner.send(Answer(reply))

    def on_frame(self, frame: FromChild) -> None:
        assert isinstance(frame, Stopped | Succeeded | Failed | Request | Waiting | Resuming)
        job = self.held.get(frame.token)
        if job is None:
            return
        if isinstance(frame, Succeeded | Failed):
            self._ended(job, frame)
        elif isinstance(frame, Stopped):
            if job.suspension:
                job.suspension.names = frame.awaited
            self._ended(job, None)
        elif job.fenced or job.member is None:
            return
        elif isinstance(frame, Waiting):
            self._rest(job, job.member, frame)
        elif isinstance(frame, Resuming):
            self._cancel_timer(job)
            self._pool.resume(job.member, job.token, lambda: self._proceed(job))
        else:
            frame.elapsed_ms = self._elapsed_ms(job)
            self._outbox.put(frame)

    def on_death(self, tokens: list[str], cause: str) -> None:
        for token in tokens:
            self._ended(self.held[token], Crashed(token=token, message=f"the agent's process {cause}"))

    async def abandon(self) -> None:
        """Report nothing more: the coordinator learns of these attempts when the worker leaves."""
        for job in self.held.values():
            job.settled = True
        for errand in self._errands:
            errand.cancel()
        await asyncio.gather(*self._errands, return_exceptions=True)

    def _errand(self, errand: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(errand)
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)

    async def _fetch(self, job: _Job, claim: Claim) -> None:
        while not job.settled:
            try:
                assignment = await self._work.fetch(claim)
            except UnavailableError:
                await asyncio.sleep(RETRY_S)
                continue
            if assignment is None:
                self._ended(job, Returned(token=job.token))
            elif not job.settled:
                self._prepare(job, assignment)
            return

    def _prepare(self, job: _Job, assignment: Assignment) -> None:
        job.assignment = assignment
        if assignment.at_most_once:
            job.awaits_start = True
            self._announce(job)
        else:
            self._place(job)

    def _place(self, job: _Job) -> None:
        assert job.assignment
        if job.assignment.isolated:
            self._errand(self._isolate(job, job.assignment.agent))
        elif member := self._pool.place(job.token):
            self.unplaced.discard(job.token)
            self._begin(job, member)
        else:
            self._ended(job, Returned(token=job.token))

    async def _isolate(self, job: _Job, agent: str) -> None:
        try:
            member = await self._pool.add_private(agent)
        except SetupError as error:
            self._ended(job, Crashed(token=job.token, message=str(error)))
            return
        if job.settled or member.runner.ended.done():
            member.runner.dismiss()
            self._ended(job, Returned(token=job.token))
        else:
            member.tokens.add(job.token)
            self._begin(job, member)

    def _begin(self, job: _Job, member: Member) -> None:
        assert job.assignment
        job.member, job.began = member, self._loop.time()
        member.runner.send(Execute(job.assignment))
        job.assignment.input = b""
        timeout_s = job.assignment.timeout_ms / 1000
        job.deadline = job.began + timeout_s
        job.timer = self._loop.call_later(min(_ANNOUNCE_S, timeout_s), self._lasts, job)

    def _lasts(self, job: _Job) -> None:
        self._announce(job)
        job.timer = self._loop.call_at(job.deadline, self._stop, job, True)

    def _rest(self, job: _Job, member: Member, frame: Waiting) -> None:
        self._cancel_timer(job)
        if job.waits_since is None:
            job.waits_since = self._loop.time()
        if frame.suspend or not self._keeps_waiting or len(member.waiting) >= _MOST_WAITING:
            self._suspend(job, frame.timed)
        else:
            job.timer = self._loop.call_later(_KEEP_WAITING_S, self._suspend, job, False)
            self._pool.rest(member, job.token)

    def _proceed(self, job: _Job) -> None:
        if job.member and not job.fenced and job.waits_since is not None:
            job.deadline += self._loop.time() - job.waits_since
            job.waits_since = None
            job.timer = self._loop.call_at(job.deadline, self._stop, job, True)
            job.member.runner.send(Proceed(job.token))

    def _suspend(self, job: _Job, timed: bool) -> None:
        if not job.fenced:
            job.suspension = Suspended(token=job.token, timed=timed)
            self._stop(job, False)

    def _cancel_timer(self, job: _Job) -> None:
        if job.timer:
            job.timer.cancel()

    def _announce(self, job: _Job) -> None:
        self._outbox.put(Started(token=job.token, seq=_START, elapsed_ms=self._elapsed_ms(job)))

    def _stop(self, job: _Job, abandoned: bool) -> None:
        if job.member and not job.fenced:
            job.fenced = True
            job.member.runner.send(Stop(job.token, abandoned))
            self._cancel_timer(job)
            job.timer = self._loop.call_later(_STOP_S, self._will_not_stop, job)

    def _will_not_stop(self, job: _Job) -> None:
        assert job.member
        assert job.assignment
        log.warning("Agent %s does not stop when told to, so its process is replaced.", job.assignment.agent)
        # Otherwise the timeout is reported only when the attempt is dead, or the next would overlap it.
        if job.assignment.last and not job.suspension:
            self._report(job, _timed_out(job.assignment))
        self._pool.retire(job.member, job.token)

    def _ended(self, job: _Job, ending: Ending | None) -> None:
        self._cancel_timer(job)
        if job.member:
            self._pool.release(job.member, job.token)
            job.member = None
        self.unplaced.discard(job.token)
        if job.assignment and (job.fenced or ending is None):
            ending = job.suspension or _timed_out(job.assignment)
        if ending:
            self._report(job, ending)
        self._drop_if_over(job)

    def _report(self, job: _Job, ending: Ending) -> None:
        if not job.reported and not job.settled:
            job.reported = True
            ending.seq, ending.elapsed_ms = _END, self._elapsed_ms(job)
            self._outbox.forget(job.token)
            self._outbox.put(ending)

    def _drop_if_over(self, job: _Job) -> None:
        if job.settled and job.member is None:
            self.held.pop(job.token, None)
            self.unplaced.discard(job.token)
        self._on_change()

    def _elapsed_ms(self, job: _Job) -> int:
        return 0 if job.began is None else round((self._loop.time() - job.began) * 1000)


def _timed_out(assignment: Assignment) -> Failed:
    message = f"the attempt ran past its timeout of {format_duration(assignment.timeout_ms)}"
    return Failed(token=assignment.token, code="timeout", message=message)
