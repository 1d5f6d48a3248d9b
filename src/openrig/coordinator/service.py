"""The coordinator as the API sees it."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from random import Random, SystemRandom

from openrig.background import repeating
from openrig.bus.connection import Bus
from openrig.coordinator.engine import Engine
from openrig.coordinator.intake import Request, Submission
from openrig.coordinator.loader import Loader
from openrig.coordinator.queries import Queries
from openrig.coordinator.views import RunView
from openrig.coordinator.watchers import Watchers
from openrig.core.errors import RefusedError, UnavailableError
from openrig.core.flow import FlowSpec
from openrig.core.messages import Cancel
from openrig.core.run_state import RunState
from openrig.core.schemas import Schema
from openrig.core.spelling import quoted, suggest
from openrig.core.states import RUN_ENDINGS, RunStatus
from openrig.core.values import check_name, decode_value
from openrig.definitions.model import RigDefinition
from openrig.store.database import Store

_CANCEL_WAIT_S = 10.0


class Coordinator:
    def __init__(self, store: Store, bus: Bus, definition: RigDefinition, lease_ms: int, rng: Random) -> None:
        self._store = store
        self._definition = definition
        self._schemas: dict[str, Schema] = {}
        self._watchers = Watchers(bus.feed)
        self._loader = Loader(store.viewed_runs)
        self._engine = Engine(store, bus, lease_ms, rng, self._committed)
        self.queries = Queries(store, definition, self._engine, self._watchers, self._loader)

    async def submit(self, submissions: Sequence[Submission]) -> list[RunView]:
        """Returns once all are committed. If one is refused, none is."""
        flows = [
            self._definition.flows.get(one.flow) or await self._served_flow(one.flow) for one in submissions
        ]
        for place, (submission, flow) in enumerate(zip(submissions, flows, strict=True)):
            self._check(submission, flow, f"runs[{place}]: " if len(submissions) > 1 else "")
        request = Request(submissions, flows, asyncio.get_running_loop().create_future())
        self._engine.enqueue(request)
        runs = await request.done
        earlier = iter(await asyncio.gather(*(self.queries.run(run) for run in runs if isinstance(run, str))))
        return [next(earlier) if isinstance(run, str) else run for run in runs]

    async def cancel(self, run_id: str) -> RunView:
        """Cancelling twice is no error. If the run's coordinator is slow, the stored order still holds."""
        run = await self.queries.record(run_id)
        if run.status not in RUN_ENDINGS:
            await self._store.queue.add_order(run, Cancel())
            await self._engine.announce_order(run.partition)
        view = await self.queries.run(run_id, _CANCEL_WAIT_S)
        if view.status in (RunStatus.COMPLETED, RunStatus.FAILED):
            raise RefusedError(f"Run {run_id} has already {view.status}.", code="run_ended")
        return view

    async def ready(self) -> str | None:
        """Why this node should get no traffic, if so. Without Redis it still accepts and shows runs."""
        return self._engine.outage.cause

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        engine = self._engine
        try:
            await engine.turn()
            with suppress(UnavailableError):
                await engine.epochs.check()
            loops = (self._watchers.publish, self._watchers.listen, self._loader.tick)
            async with repeating(engine.tick, engine.epochs.tick, *loops):
                yield
        finally:
            await engine.close()

    def _committed(self, states: Collection[RunState]) -> None:
        self._watchers.committed(states, tell_others=self._engine.coordinators > 1)

    async def _served_flow(self, name: str) -> FlowSpec:
        """An agent that is not in this rig can still be run while a worker serves it."""
        workers = await self._store.fleet.workers()
        served = {flow.name: flow for info in workers.values() for flow in info.flows}
        if name not in served:
            hint = suggest(name, [*self._definition.flows, *served])
            raise RefusedError(f"There is no flow or agent {quoted(name)}.{hint}", code="flow_not_found")
        return served[name]

    def _check(self, submission: Submission, flow: FlowSpec, place: str) -> None:
        if submission.idempotency_key is not None:
            check_name(submission.idempotency_key, f"{place}the idempotency key")
        if flow.input_schema is None:
            return
        if flow.version not in self._schemas:
            self._schemas[flow.version] = Schema(flow.input_schema)
        if problem := self._schemas[flow.version].problem(decode_value(submission.input)):
            raise RefusedError(
                f"{place}The input does not fit flow {quoted(flow.name)}: {problem}", code="invalid_input"
            )


@asynccontextmanager
async def open_coordinator(
    store: Store, bus: Bus, definition: RigDefinition, lease_ms: int
) -> AsyncIterator[Coordinator]:
    coordinator = Coordinator(store, bus, definition, lease_ms, SystemRandom())
    async with coordinator.running():
        yield coordinator
