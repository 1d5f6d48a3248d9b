"""Long-term memory on pgvector."""

from openrig.store.pool import Pool


class Recollections:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
