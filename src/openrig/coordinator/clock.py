"""The database's clock, carried forward between readings by this process's monotonic one."""

import asyncio


class Clock:
    def __init__(self) -> None:
        self._offset_ms = 0

    def set(self, database_ms: int, asked_at: int) -> None:
        """`asked_at` is what `now` gave before the database was asked.

        The reading was taken at some moment since then. The clock moves only as far as that proves it wrong:
        a reply that came late would otherwise set it back, and delays that began then would end early.
        """
        self._offset_ms += max(database_ms - self.now(), 0) - max(asked_at - database_ms, 0)

    def now(self) -> int:
        return round(asyncio.get_running_loop().time() * 1000 + self._offset_ms)
