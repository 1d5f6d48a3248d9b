"""Questions about the whole fleet."""

from openrig.store.pool import Pool


class Insight:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
