"""The counts behind the metrics."""

from openrig.store.pool import Pool


class Gauges:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
