"""The ticks of schedules."""

from openrig.store.pool import Pool


class Ticks:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
