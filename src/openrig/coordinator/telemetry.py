"""Metrics and spans of what is committed."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from openrig.coordinator.node import Node
from openrig.core.run_state import RunState


class Telemetry:
    def __init__(self, node: Node) -> None:
        self._node = node

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    def committed(self, states: Collection[RunState]) -> None:
        pass
