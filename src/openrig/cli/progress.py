"""Shows a run as it goes: a live table on a terminal, and plain lines anywhere else."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from openrig.cli.terminal import one_line, say

if TYPE_CHECKING:
    from rich.console import RenderableType

_STATUS_AFTER = {
    "task_queued": "queued",
    "task_started": "running",
    "task_completed": "completed",
    "attempt_failed": "retry_wait",
    "attempt_lost": "queued",
    "task_failed": "failed",
    "task_skipped": "skipped",
    "task_cancelled": "cancelled",
}
_COLOURS = {"running": "cyan", "completed": "green", "retry_wait": "yellow", "failed": "red"}


@dataclass
class _Step:
    status: str = "pending"
    attempt: int = 1
    seen_running: float = 0.0
    took: str = ""
    error: str | None = None


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def error_text(error: dict[str, str]) -> str:
    """Further lines are indented, so that an agent's text cannot pass for a line of ours."""
    return f"{error['message'].strip()} [{error['code']}]".replace("\n", "\n    ")


class Progress:
    def __init__(self, steps: Iterable[str], *, table: bool) -> None:
        self._steps = {name: _Step() for name in steps}
        self._table = table
        self._seq = -1
        self._waiting_for: str | None = None
        self._moved_at = time.monotonic()

    @property
    def still_s(self) -> float:
        return time.monotonic() - self._moved_at

    def waits(self, sentence: str | None) -> None:
        if sentence and sentence != self._waiting_for and not self._table:
            say(f"Waiting: {one_line(sentence)}")
        self._waiting_for = sentence

    def apply(self, event: dict[str, Any]) -> None:
        # A stream that was cut is read again from its start.
        if event["seq"] <= self._seq:
            return
        self._seq = event["seq"]
        if (status := _STATUS_AFTER.get(event["type"])) is None:
            return
        self._moved_at, self._waiting_for = time.monotonic(), None
        name = event["step"]
        step = self._steps.setdefault(name, _Step())
        step.status, step.attempt = status, event.get("attempt", step.attempt)
        if status == "running":
            step.seen_running = time.monotonic()
        # Only the worker knows how long an attempt ran: an event's time is when a coordinator heard of it.
        step.took = duration(event["elapsed_ms"] / 1000) if "elapsed_ms" in event else ""

        if event.get("error"):
            self._tell_failure(name, step, event)
        elif status != "queued" and not self._table:
            detail = f" in {step.took}" if status == "completed" and step.took else ""
            say(f"{name}: {status}{detail}" + (f" (attempt {step.attempt})" if step.attempt > 1 else ""))

    def _tell_failure(self, name: str, step: _Step, event: dict[str, Any]) -> None:
        error = error_text(event["error"])
        if event["type"] == "task_failed":
            say(f"{name}: failed" if error == step.error else f"{name}: failed: {error}")
        elif event["type"] == "attempt_lost":
            say(f"{name}: attempt {step.attempt} was lost: {error}")
        else:
            say(f"{name}: attempt {step.attempt} failed: {error}")
            if event.get("retry_in_ms") is not None:
                say(f"{name}: trying again in {duration(event['retry_in_ms'] / 1000)}")
        step.error = error

    def render(self) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for name, step in list(self._steps.items()):
            running = step.status == "running"
            table.add_row(
                Text(one_line(name)),
                Text(step.status, _COLOURS.get(step.status, "dim")),
                Text(duration(time.monotonic() - step.seen_running) if running else step.took, "dim"),
                Text(f"attempt {step.attempt}" if step.attempt > 1 else "", "dim"),
            )
        if self._waiting_for:
            return Group(table, Text(f"Waiting: {one_line(self._waiting_for)}", "yellow"))
        return table


@contextmanager
def showing_progress(steps: Iterable[str]) -> Iterator[Progress]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live

        console = Console(file=sys.__stderr__, markup=False, emoji=False, highlight=False)
        if console.is_interactive:
            progress = Progress(steps, table=True)
            # While it is live, rich puts whatever is written to stderr above the table.
            with Live(console=console, get_renderable=progress.render, redirect_stdout=False):
                yield progress
            return
    yield Progress(steps, table=False)
