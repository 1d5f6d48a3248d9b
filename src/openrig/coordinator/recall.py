"""Long-term memory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openrig.coordinator.node import Node
from openrig.core.messages import Ticket


class Recall:
    def __init__(self, node: Node) -> None:
        self._node = node

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    async def consult(self, ticket: Ticket, question: bytes) -> bytes:
        raise NotImplementedError
