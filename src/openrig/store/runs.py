"""Loads runs and their values."""

from collections.abc import Collection

from msgspec.json import Decoder

from openrig.core.flow import FlowSpec
from openrig.core.records import Run, Task
from openrig.core.run_state import RunState
from openrig.core.values import MAX_VALUE_BYTES
from openrig.store.pool import Pool, columns

decode_run = Decoder(Run).decode
decode_task = Decoder(Task).decode
_decode_flow = Decoder(FlowSpec).decode


class Runs:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        # A version never changes, and there are only as many as deploys.
        self._flows: dict[str, FlowSpec] = {}

    async def load(self, *, numbers: Collection[int] = (), ids: Collection[str] = ()) -> list[RunState]:
        """Those that exist, in no order, without their values."""
        rows = await self._pool.fetch("load_runs", list(numbers), list(ids))
        runs = [decode_run(row[0]) for row in rows]
        if unknown := {run.flow_version for run in runs} - self._flows.keys():
            for version, record in await self._pool.fetch("load_flows", list(unknown)):
                self._flows[version] = _decode_flow(record)
        return [
            RunState(run, self._flows[run.flow_version], map(decode_task, tasks), seq, time)
            for run, (_, tasks, seq, time) in zip(runs, rows, strict=True)
        ]

    async def values(
        self, keys: Collection[tuple[int, int]], most_bytes: int = MAX_VALUE_BYTES
    ) -> dict[tuple[int, int], bytes]:
        """By run and value number. Those over `most_bytes` are left out."""
        rows = await self._pool.fetch("load_values", *columns([(*key, most_bytes) for key in keys], 3))
        return {(run, number): value for run, number, value in rows if value is not None}

    async def notes(self, keys: Collection[tuple[int, int, str]]) -> dict[tuple[int, int, str], bytes]:
        """By run, task and name."""
        rows = await self._pool.fetch("load_notes", *columns(list(keys), 3))
        return {(run, task, name): value for run, task, name, value in rows if value is not None}

    async def by_idempotency_key(self, keys: Collection[tuple[str, str]]) -> list[Run]:
        """The runs that hold these pairs of flow and key."""
        return [decode_run(row[0]) for row in await self._pool.fetch("find_by_keys", *columns(list(keys), 2))]
