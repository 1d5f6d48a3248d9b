"""The ids of a run's trace. They follow from what is stored, so every node arrives at the same ones."""

import hashlib

from openrig.core.records import Run, Task, task_id


def trace_id(run_id: str, parent: str | None) -> str:
    """`parent` is the `traceparent` that the run was started under, if any."""
    return parent[3:35] if parent else _digest(run_id)[:32]


def span_id(name: str) -> str:
    return _digest(name)[:16]


def traceparent_of_child(run: Run, task: Task | None) -> str:
    flags = run.trace[-2:] if run.trace else "01"
    return f"00-{trace_id(run.id, run.trace)}-{span_id(task_id(run, task) if task else run.id)}-{flags}"


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
