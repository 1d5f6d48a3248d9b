"""Cold storage, and the expiry of what runs leave behind."""

from openrig.store.pool import Pool


class Archive:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
