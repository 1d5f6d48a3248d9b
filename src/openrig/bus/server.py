"""One Redis deployment (a server, Sentinel or Cluster), the scripts in lua/, and what failures mean."""

import asyncio
import hashlib
from collections.abc import Awaitable
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from redis import exceptions
from redis.asyncio import Redis, RedisCluster, Sentinel
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from openrig.core.errors import SetupError, UnavailableError

_SENTINEL_PORT = 26379


class EpochChangedError(UnavailableError):
    """Redis no longer holds the epoch, or the lease in it, that the call relied on."""


class OutdatedError(UnavailableError):
    """A newer term has been seen for one of the caller's partitions."""


class RedisRefusedError(UnavailableError):
    """Redis answers, but not to this user."""


class Server:
    def __init__(self, url: str, setting: str, namespace: str, timeout_s: float) -> None:
        self.marker = f"{{{namespace}}}:epoch"
        self.setting = setting
        self._timeout_s = timeout_s
        self._sentinel: Sentinel | None = None
        try:
            self._client: Any = self._connect(url)
        except (ValueError, TypeError, exceptions.RedisError, exceptions.RedisClusterException) as error:
            # The cause may quote a part of the password.
            raise SetupError(
                f"{setting} is not like redis://:password@host:6379/0, redis+cluster://host:6379 or "
                "redis+sentinel://host:26379,host:26379/master-name (rediss for TLS)."
            ) from error

    def key(self, epoch: int, name: str) -> str:
        return f"{self.marker}:{epoch}:{name}"

    async def call(self, *command: Any, extra_s: float = 0) -> Any:
        """`extra_s` is how long the command may rightly take, on top of the usual timeout."""
        return await self._guard(self._client.execute_command(*command), extra_s)

    async def run(self, script: str, epoch: int, *args: Any, extra_s: float = 0) -> Any:
        return await self._guard(self._evaluate(script, epoch, args), extra_s)

    async def describe(self, *command: Any) -> Any:
        """Send a command that has no key, such as INFO, to the server that holds the namespace."""
        return await self._guard(self._describe(command), 0)

    async def close(self) -> None:
        await self._client.aclose()
        if self._sentinel:
            await self._sentinel.aclose()

    async def _evaluate(self, script: str, epoch: int, args: tuple[Any, ...]) -> Any:
        source, digest = _script(script)
        try:
            return await self._client.execute_command("EVALSHA", digest, 1, self.marker, epoch, *args)
        except exceptions.NoScriptError:
            return await self._client.execute_command("EVAL", source, 1, self.marker, epoch, *args)

    async def _describe(self, command: tuple[Any, ...]) -> Any:
        if isinstance(self._client, RedisCluster):
            await self._client.initialize()
            node = self._client.get_node_from_key(self.marker)
            return await self._client.execute_command(*command, target_nodes=node)
        return await self._client.execute_command(*command)

    async def _guard(self, call: Awaitable[Any], extra_s: float) -> Any:
        try:
            async with asyncio.timeout(self._timeout_s + extra_s):
                return await call
        except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
            raise RedisRefusedError(f"Redis refused OpenRig: {error} Check {self.setting}.") from error
        except (OSError, exceptions.RedisError, exceptions.RedisClusterException) as error:
            if str(error).startswith("EPOCH"):
                raise EpochChangedError("Redis has lost its state") from error
            if str(error).startswith("FENCED"):
                raise OutdatedError("another coordinator has taken over") from error
            if isinstance(error, TimeoutError | exceptions.ReadOnlyError):
                await self._forget_address()
            raise UnavailableError(f"Redis is unavailable: {str(error) or 'it did not answer'}") from error

    async def _forget_address(self) -> None:
        """After a failover, open connections still lead to the old master, which may hang or be a replica."""
        if isinstance(self._client, RedisCluster):
            await self._client.aclose()
        else:
            await self._client.connection_pool.disconnect(inuse_connections=False)

    def _connect(self, url: str) -> Redis | RedisCluster:
        # No retries: the library would send a command again that may have been carried out.
        options: dict[str, Any] = {
            "protocol": 2,
            "retry": Retry(NoBackoff(), 0),
            "socket_timeout": None,
            "socket_connect_timeout": self._timeout_s,
            "max_connections": 1024,
        }
        written, _, rest = url.partition("://")
        scheme, _, topology = written.partition("+")
        if topology == "cluster":
            return RedisCluster.from_url(f"{scheme}://{rest}", require_full_coverage=False, **options)
        if topology == "sentinel":
            return self._connect_sentinel(scheme, rest, options)
        return Redis.from_url(url, **options)

    def _connect_sentinel(self, scheme: str, rest: str, options: dict[str, Any]) -> Redis:
        location, _, query = rest.partition("?")
        authority, _, path = location.partition("/")
        login, _, hosts = authority.rpartition("@")
        service, _, database = path.partition("/")
        if not service:
            raise ValueError("no master name")
        extras = dict(parse_qsl(query))
        own = {key: extras.pop(f"sentinel_{key}", None) for key in ("username", "password")}
        shared: dict[str, Any] = dict(parse_url(f"{scheme}://{login}@host/{database}?{urlencode(extras)}"))
        del shared["host"]
        if shared.pop("connection_class", None):
            shared["ssl"] = True
        tls = {key: value for key, value in shared.items() if key.startswith("ssl")}
        addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
        # Each sentinel gets a share of the timeout, so that one that hangs leaves time for the others.
        patience_s = self._timeout_s / (len(addresses) + 1)
        patience = {"socket_timeout": patience_s, "socket_connect_timeout": patience_s}
        self._sentinel = Sentinel(
            [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses],
            sentinel_kwargs=options | tls | own | patience,
        )
        master: Redis = self._sentinel.master_for(unquote(service), **options | shared)
        return master


@cache
def _script(name: str) -> tuple[str, str]:
    """Scripts run even when memory is full: they add a bounded amount, and only they can free any."""
    folder = files("openrig.bus").joinpath("lua")
    parts = [folder.joinpath(f"{part}.lua").read_text("utf-8") for part in ("prelude", name)]
    source = "\n".join(["#!lua flags=allow-oom", *parts])
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
