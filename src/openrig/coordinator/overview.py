"""Answers questions about the whole fleet."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openrig.coordinator.node import Node


class Overview:
    def __init__(self, node: Node) -> None:
        self._node = node

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
