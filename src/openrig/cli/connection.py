"""Gives a command an API to talk to: the project's running stack, else one started for the duration."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from openrig.cli.project import Project, unknown_name
from openrig.core.errors import RefusedError, UnavailableError
from openrig.stack.discovery import find_stack
from openrig.stack.wiring import DEFAULT_PROCESSES, Listener, Stack, WorkerPlan, open_stack

if TYPE_CHECKING:
    from openrig.client.clients import AsyncClient


@dataclass(frozen=True)
class Connection:
    """Every reply is plain JSON data, ready for `--json`."""

    client: "AsyncClient"
    url: str
    stack: Stack
    is_temporary: bool

    async def get(self, path: str, **params: object) -> Any:
        return await self.client._request("GET", path, params=params)

    async def post(self, path: str, body: object) -> Any:
        return await self.client._request("POST", path, body=msgspec.json.encode(body))

    async def submit(self, flow: str, value: Any, key: str | None) -> Any:
        return msgspec.to_builtins(await self.client.submit(flow, value, idempotency_key=key))

    async def cancel(self, run_id: str) -> Any:
        """The run as it has ended, whether by this request or before it."""
        try:
            return msgspec.to_builtins(await self.client.cancel(run_id))
        except RefusedError as error:
            if error.code != "run_ended":
                raise
        return await self.get(f"/v1/runs/{run_id}")


@asynccontextmanager
async def connect(
    project: Project, *, flow: str | None = None, workers: bool = False
) -> AsyncIterator[Connection]:
    """A stack that has to be started is first checked to have `flow`, and gets `workers` for its agents."""
    settings = project.settings
    async with AsyncExitStack() as held:
        found = find_stack(settings, has_rig=project.has_rig)
        if found:
            url, token, stack = found, settings.token or settings.read_token, Stack(None)
        else:
            agents = _agents_of(project, flow) if flow is not None else []
            plan = WorkerPlan(agents, min(len(agents), DEFAULT_PROCESSES)) if workers else None
            definition, api = project.definition, Listener.private()
            url, token = api.url, api.token
            stack = await held.enter_async_context(open_stack(settings, definition, api=api, workers=plan))

        from openrig.client.clients import AsyncClient

        client = await held.enter_async_context(AsyncClient(url, token))
        connection = Connection(client, url, stack, is_temporary=not found)
        if settings.url_is_set:
            await _require_answer(connection)
        yield connection


def _agents_of(project: Project, flow: str) -> list[str]:
    flows = project.definition.flows
    if flow not in flows:
        raise unknown_name(flow, "flow or agent", list(flows), project.file)
    # Any agent may be reached by `ctx.call`, but one that the flow does not name need not be fit to load.
    return [name for name in flows[flow].agents if name in project.definition.hosted_agents]


async def _require_answer(api: Connection) -> None:
    try:
        await api.get("/healthz")
    except UnavailableError:
        raise UnavailableError(
            f"No OpenRig answers at {api.url}, which OPENRIG_URL names. "
            "Start it with `openrig up`, or correct or unset OPENRIG_URL."
        ) from None
