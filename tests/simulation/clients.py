"""Users behind a load balancer: each request goes to any coordinator, and is tried until it is answered."""

import asyncio
import json

from openrig.coordinator.intake import Submission
from openrig.core.errors import RefusedError, UnavailableError

_PATIENCE_S = 3


class Clients:
    def __init__(self, world):
        self._world = world
        self._rng = world.rng_for("clients")
        self._runs_by_key = {}
        self.cancelled = set()

    async def place(self, order):
        world = self._world
        await asyncio.sleep(order.at_s)
        value = json.dumps(order.input, ensure_ascii=False, separators=(",", ":")).encode()
        (view,) = await self._ask(lambda service: service.submit([Submission(order.flow, value, order.key)]))
        world.checks.shown(view)
        if bytes(view.input) != value:
            world.object("value changed", f"the input of {view.id} is {bytes(view.input)}")
        if order.key and self._runs_by_key.setdefault(order.key, view.id) != view.id:
            world.object("two runs for one key", order.key)
        if order.cancel_after_s is not None:
            await asyncio.sleep(order.cancel_after_s)
            await self._cancel(view.id)
        while view.finished_at is None:
            view = await self.view(view.id, _PATIENCE_S - 0.5)

    async def view(self, run_id, wait_s=0):
        view = await self._ask(lambda service: service.queries.run(run_id, wait_s))
        self._world.checks.shown(view)
        return view

    async def _cancel(self, run_id):
        self.cancelled.add(run_id)
        try:
            self._world.checks.shown(await self._ask(lambda service: service.cancel(run_id)))
        except RefusedError as refusal:
            if refusal.code != "run_ended":
                raise

    async def _ask(self, request):
        while True:
            if serving := [member for member in self._world.coordinators if member.service]:
                member = self._rng.choice(serving)
                handler = member.node.spawn(_caught(request, member.service))
                await asyncio.wait([handler], timeout=_PATIENCE_S)
                if handler.done() and not isinstance(handler.result(), UnavailableError):
                    if isinstance(handler.result(), Exception):
                        raise handler.result()
                    return handler.result()
                handler.cancel()
            await asyncio.sleep(0.2)


async def _caught(request, service):
    try:
        return await request(service)
    except Exception as error:
        return error
