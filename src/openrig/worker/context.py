"""What an agent knows of its attempt, and what it may ask of OpenRig."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from openrig.core.values import check_name, decode_value, encode_value
from openrig.worker.link import Link

T = TypeVar("T")

CHECKPOINT = "checkpoint"


@dataclass(kw_only=True)
class Attempt:
    """One attempt at a task, as the kinds and the contexts see it."""

    link: Link
    run_id: str
    step: str
    agent: str
    # The same for every attempt, so it serves as the idempotency key.
    task_id: str
    number: int = 1
    recovered: bool = False
    feedback: str | None = None
    last_checkpoint: Any = None
    once_locks: dict[str, asyncio.Lock] = field(default_factory=dict)


class _Facts:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    @property
    def run_id(self) -> str:
        return self._attempt.run_id

    @property
    def step(self) -> str:
        return self._attempt.step

    @property
    def attempt(self) -> int:
        """Counted from 1."""
        return self._attempt.number

    @property
    def idempotency_key(self) -> str:
        """The same for every attempt at this task, and for no other task."""
        return self._attempt.task_id

    @property
    def recovered(self) -> bool:
        """Whether an earlier attempt lost its worker."""
        return self._attempt.recovered

    @property
    def feedback(self) -> str | None:
        """Why the last output was refused."""
        return self._attempt.feedback

    @property
    def last_checkpoint(self) -> Any:
        """The newest checkpoint of this or an earlier attempt, or None."""
        return self._attempt.last_checkpoint


class Context(_Facts):
    """Given to an async agent's parameter `ctx`."""

    async def checkpoint(self, state: Any) -> None:
        """Store how far the step has come. None never replaces a checkpoint."""
        if state is not None:
            encoded = encode_value(state, "the checkpoint")
            await self._attempt.link.save(CHECKPOINT, encoded)
            self._attempt.last_checkpoint = decode_value(encoded)

    async def once(self, name: str, fn: Callable[[], Awaitable[Any] | Any]) -> Any:
        """Run `fn` and store its value. Later calls and attempts get the value, as JSON data."""
        check_name(name, "the name given to once")
        async with self._attempt.once_locks.setdefault(name, asyncio.Lock()):
            encoded = await self._attempt.link.load(f"once:{name}")
            if encoded is None:
                value = fn()
                if inspect.isawaitable(value):
                    value = await value
                encoded = encode_value(value, f'the value of once "{name}"')
                await self._attempt.link.save(f"once:{name}", encoded)
        return decode_value(encoded)


class BlockingContext(_Facts):
    """Given to a sync agent's parameter `ctx`: a `Context` without `await`."""

    def __init__(self, attempt: Attempt, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(attempt)
        self._context = Context(attempt)
        self._loop = loop

    def checkpoint(self, state: Any) -> None:
        """Store how far the step has come. None never replaces a checkpoint."""
        self._wait(self._context.checkpoint(state))

    def once(self, name: str, fn: Callable[[], Any]) -> Any:
        """Run `fn` and store its value. Later calls and attempts get the value, as JSON data."""
        check_name(name, "the name given to once")
        lock = self._attempt.once_locks.setdefault(name, asyncio.Lock())
        self._wait(lock.acquire())
        try:
            encoded = self._wait(self._attempt.link.load(f"once:{name}"))
            if encoded is None:
                # On the agent's own thread, where a timeout can reach it and the event loop stays free.
                encoded = encode_value(fn(), f'the value of once "{name}"')
                self._wait(self._attempt.link.save(f"once:{name}", encoded))
        finally:
            self._loop.call_soon_threadsafe(lock.release)
        return decode_value(encoded)

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(call, self._loop).result()
