"""The database's clock, carried forward between readings by this process's monotonic one."""

import asyncio


class Clock:
    def __init__(self) -> None:
        self._offset_ms = 0.0

    def set(self, database_ms: int) -> None:
        self._offset_ms = database_ms - asyncio.get_running_loop().time() * 1000

    def now(self) -> int:
        return round(asyncio.get_running_loop().time() * 1000 + self._offset_ms)
