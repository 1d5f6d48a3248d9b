"""The work that waits in PostgreSQL: backlog, timers and orders."""

from collections.abc import Collection

import msgspec

from openrig.core.messages import AnyOrder, Ticket
from openrig.core.records import Run, Task
from openrig.store.pool import Pool
from openrig.store.runs import decode_task

_orders: msgspec.json.Decoder[AnyOrder] = msgspec.json.Decoder(AnyOrder)


class Queue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def backlog(self, agent: str, partitions: Collection[int], limit: int) -> list[tuple[int, int]]:
        """Run and task numbers, in the order to send them."""
        return [
            (run, task) for run, task in await self._pool.fetch("backlog", agent, list(partitions), limit)
        ]

    async def agents_with_backlog(self, partitions: Collection[int]) -> list[str]:
        return [agent for (agent,) in await self._pool.fetch("agents_with_backlog", list(partitions))]

    async def sent(self, partitions: Collection[int]) -> dict[Ticket, Task]:
        """The tasks that Redis or a worker should have."""
        found = {}
        for partition, run, record in await self._pool.fetch("sent", list(partitions)):
            task = decode_task(record)
            found[Ticket(partition, run, task.number, task.fence)] = task
        return found

    async def timers(self, partitions: Collection[int], now: int, limit: int) -> list[tuple[int, int, int]]:
        """Run number, task number and time, the earliest first: those that are due, then one that is not."""
        rows = await self._pool.fetch("timers", list(partitions), now, limit)
        return [(run, task, due) for run, task, due in rows]

    async def orders(self, partitions: Collection[int], limit: int) -> list[tuple[int, int, AnyOrder]]:
        """Each with its id and its run's number."""
        rows = await self._pool.fetch("orders", list(partitions), limit)
        return [(key, run, _orders.decode(record)) for key, run, record in rows]

    async def add_order(self, run: Run, order: AnyOrder) -> None:
        await self._pool.fetch("add_order", run.partition, run.number, msgspec.json.encode(order))
