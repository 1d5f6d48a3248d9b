"""PostgreSQL, as far as the store uses it: one method for each named query in store/sql.

The store's own Python runs above this, so records pass through their real encoding. test_models.py holds
each method to the real query. A query that is added to the store needs a method here.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import asyncpg

from openrig.store.fleet import PARTITIONS


class RunRow(NamedTuple):
    number: int
    id: str
    flow: str
    status: str
    created_at: int
    idempotency_key: str | None
    record: bytes


class TaskRow(NamedTuple):
    run: int
    number: int
    partition: int
    agent: str
    status: str
    fence: int | None
    rank: int | None
    due_at: int | None
    record: bytes


class Batch(NamedTuple):
    """The arguments of the commit, as rows."""

    terms: list
    flows: list
    runs: list
    tasks: list
    attempts: list
    events: list
    payloads: list
    notes: list
    orders: list
    tallies: list
    obeyed: list

    @classmethod
    def of(cls, *columns):
        rest = iter(columns)
        tables = [
            list(zip(*[next(rest) for _ in range(width)], strict=True))
            for width in (2, 3, 7, 9, 4, 4, 3, 4, 3, 4, 1)
        ]
        assert next(rest, None) is None, "the commit has columns that the model lacks"
        return cls(*tables)


class Tables:
    def __init__(self):
        self.counters = {"run": 0, "epoch": 0}
        # By id: whether it reaches Redis, and when its lease ends.
        self.coordinators = {}
        self.owners = dict.fromkeys(range(PARTITIONS))
        self.terms = dict.fromkeys(range(PARTITIONS), 0)
        self.workers = {}
        self.flows = {}
        self.runs = {}
        # These four are by run first, then by the rest of their key.
        self.tasks = defaultdict(dict)
        self.attempts = defaultdict(dict)
        self.events = defaultdict(dict)
        self.payloads = defaultdict(dict)
        self.notes = {}
        self.orders = {}
        self.last_order = 0
        self.tallies = Counter()


class Postgres:
    def __init__(self, now_ms, before_write=lambda batch: None):
        self.tables = Tables()
        self._now_ms = now_ms
        self._before_write = before_write

    def commit(self, *columns):
        tables, batch = self.tables, Batch.of(*columns)
        if not self.holds(batch.terms):
            return [(False,)]
        runs = [RunRow(*row) for row in batch.runs]
        self._refuse_duplicates(batch, runs)
        self._before_write(batch)
        for version, _, record in batch.flows:
            tables.flows.setdefault(version, record)
        tables.runs.update((run.number, run) for run in runs)
        for row in batch.tasks:
            tables.tasks[row[0]][row[1]] = TaskRow(*row)
        for run, task, number, record in batch.attempts:
            tables.attempts[run][task, number] = record
        for run, last_seq, time, record in batch.events:
            tables.events[run][last_seq] = time, record
        for run, number, value in batch.payloads:
            tables.payloads[run][number] = value
        tables.notes.update((row[:3], row[3]) for row in batch.notes)
        for row in batch.orders:
            self.add_order(*row)
        tables.tallies.update({row[:3]: row[3] for row in batch.tallies})
        for (key,) in batch.obeyed:
            tables.orders.pop(key, None)
        return [(True,)]

    def holds(self, terms):
        return all(self.tables.terms[partition] == term for partition, term in terms)

    def _refuse_duplicates(self, batch, runs):
        tables = self.tables
        new = [run for run in runs if run.number not in tables.runs]
        clashes = {
            "runs_id_key": any(self.find_run(run.id) for run in new),
            "runs_by_key": any(self.find_by_keys([run.flow], [run.idempotency_key]) for run in new),
            "attempts_pkey": any(row[1:3] in tables.attempts[row[0]] for row in batch.attempts),
            "events_pkey": any(row[1] in tables.events[row[0]] for row in batch.events),
            "payloads_pkey": any(row[1] in tables.payloads[row[0]] for row in batch.payloads),
        }
        for constraint, clash in clashes.items():
            if clash:
                raise asyncpg.UniqueViolationError(f"duplicate key in {constraint}")

    # fleet.sql

    def heartbeat(self, node, lease_ms, reaches_redis, new_terms):
        tables, now = self.tables, self._now_ms()
        tables.coordinators[node] = reaches_redis, now + lease_ms
        live = {name: reaches for name, (reaches, end) in sorted(tables.coordinators.items()) if end > now}
        able = [name for name, reaches in live.items() if reaches] or list(live)
        for partition, owner in tables.owners.items():
            if new_terms if owner == node else able[partition % len(able)] == node:
                tables.owners[partition] = node
                tables.terms[partition] = max(tables.terms[partition] + 1, now)
        owned = [partition for partition, owner in tables.owners.items() if owner == node]
        agents = sorted({agent for served, _ in tables.workers.values() for agent in served})
        terms = [tables.terms[partition] for partition in owned]
        return [(now, owned, terms, len(live), bool(self.orders(owned, 1)), agents, *self.epoch()[0])]

    def renew(self, node, lease_ms):
        if known := self.tables.coordinators.get(node):
            self.tables.coordinators[node] = known[0], self._now_ms() + lease_ms
        return []

    def leave(self, node):
        self.tables.coordinators.pop(node, None)
        return []

    def epoch(self):
        return [(self.tables.counters["epoch"],)]

    def next_epoch(self):
        self.tables.counters["epoch"] = max(self.tables.counters["epoch"] + 1, self._now_ms())
        return self.epoch()

    def workers(self):
        return [(name, record) for name, (_, record) in sorted(self.tables.workers.items())]

    def worker_names(self):
        return [(name,) for name in sorted(self.tables.workers)]

    def add_worker(self, name, agents, record):
        self.tables.workers.setdefault(name, (agents, record))
        return []

    def remove_workers(self, names):
        for name in names:
            self.tables.workers.pop(name, None)
        return []

    # queue.sql

    def _tasks_in(self, partitions):
        return [
            task
            for tasks in self.tables.tasks.values()
            for task in tasks.values()
            if task.partition in partitions
        ]

    def backlog(self, agent, partitions, limit):
        tasks = [task for task in self._tasks_in(partitions) if task.rank is not None and task.agent == agent]
        return [task[:2] for task in sorted(tasks, key=lambda task: task.rank)[:limit]]

    def agents_with_backlog(self, partitions):
        return sorted({(task.agent,) for task in self._tasks_in(partitions) if task.rank is not None})

    def sent(self, partitions):
        tasks = self._tasks_in(partitions)
        return [(task.partition, task.run, task.record) for task in tasks if task.fence is not None]

    def timers(self, partitions, now, limit):
        rows = [(*task[:2], task.due_at) for task in self._tasks_in(partitions) if task.due_at is not None]
        rows.sort(key=lambda row: row[2])
        return rows[: min(limit, 1 + sum(due <= now for _, _, due in rows))]

    def orders(self, partitions, limit):
        orders = self.tables.orders.items()
        return [(key, run, record) for key, (at, run, record) in orders if at in partitions][:limit]

    def add_order(self, partition, run, record):
        self.tables.last_order += 1
        self.tables.orders[self.tables.last_order] = partition, run, record
        return []

    # runs.sql

    def reserve_numbers(self, count):
        self.tables.counters["run"] = max(self.tables.counters["run"], self._now_ms() * 1000) + count
        return [(self.tables.counters["run"],)]

    def load_runs(self, numbers, ids):
        tables, rows = self.tables, []
        for run in tables.runs.values():
            if run.number in numbers or run.id in ids:
                last_seq, (time, _) = max(tables.events[run.number].items())
                tasks = [task.record for _, task in sorted(tables.tasks[run.number].items())]
                rows.append((run.record, tasks, last_seq, time))
        return rows

    def load_flows(self, versions):
        return [(version, record) for version, record in self.tables.flows.items() if version in versions]

    def load_values(self, runs, numbers, limits):
        rows = []
        for run, number, most_bytes in zip(runs, numbers, limits, strict=True):
            value = self.tables.payloads[run].get(number)
            rows.append((run, number, value if value and len(value) <= most_bytes else None))
        return rows

    def load_notes(self, *columns):
        return [(*key, self.tables.notes.get(key)) for key in zip(*columns, strict=True)]

    def find_by_keys(self, flows, keys):
        return [
            (run.record,)
            for wanted in zip(flows, keys, strict=True)
            for run in self.tables.runs.values()
            if run.idempotency_key is not None and (run.flow, run.idempotency_key) == wanted
        ]

    # history.sql

    def find_run(self, run_id):
        return [(run.record,) for run in self.tables.runs.values() if run.id == run_id]
