"""Opens the bus, whose parts each cover one subject."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from openrig.bus.dispatch import Dispatch
from openrig.bus.envelopes import Envelopes
from openrig.bus.feed import Feed
from openrig.bus.roster import Roster
from openrig.bus.server import RedisRefusedError, Server
from openrig.bus.work import Work
from openrig.core.errors import SetupError, UnavailableError

_OLDEST_REDIS = 7


@dataclass(frozen=True)
class Bus:
    roster: Roster
    dispatch: Dispatch
    work: Work
    feed: Feed


@asynccontextmanager
async def open_bus(url: str, cache_url: str | None, namespace: str, lease_ms: int) -> AsyncIterator[Bus]:
    """Redis may be down: every user of the bus keeps trying."""
    # A worker must be able to give up on a hung connection and renew on a new one within its lease.
    timeout_s = min(lease_ms / 3000, 5)
    async with AsyncExitStack() as stack:
        server = cache = Server(url, "OPENRIG_REDIS_URL", namespace, timeout_s)
        stack.push_async_callback(server.close)
        if cache_url and cache_url != url:
            cache = Server(cache_url, "OPENRIG_CACHE_REDIS_URL", namespace, timeout_s)
            stack.push_async_callback(cache.close)
        await _refuse_if_unfit(server)
        envelopes = Envelopes(cache)
        yield Bus(
            Roster(server), Dispatch(server, envelopes), Work(server, envelopes), Feed(cache, namespace)
        )


async def _refuse_if_unfit(server: Server) -> None:
    try:
        info = await server.describe("INFO")
    except RedisRefusedError as error:
        raise SetupError(f"{error} Its user needs INFO, to notice a restart or failover.") from error
    except UnavailableError:
        return
    if int(str(info["redis_version"]).split(".")[0]) < _OLDEST_REDIS:
        raise SetupError(
            f"This is Redis {info['redis_version']}, and OpenRig needs {_OLDEST_REDIS} or later."
        )
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        raise SetupError(
            f"Redis has the eviction policy {info.get('maxmemory_policy')}, which can delete tasks and "
            "leases. Set maxmemory-policy to noeviction."
        )
