"""Bounds how much of each agent's queue is in Redis. The rest waits in PostgreSQL, as backlog."""

from collections import defaultdict
from dataclasses import dataclass, field

from openrig.core.records import Task
from openrig.core.states import TaskStatus

# For each agent and coordinator. Tasks that have started do not count: workers' slots bound those.
WINDOW_TASKS = 1024
WINDOW_BYTES = 4 * 2**20


@dataclass
class _Lane:
    # The size of each task's input, by run and task number.
    waiting: dict[tuple[int, int], int] = field(default_factory=dict)
    size: int = 0
    latest_size: int = 0


class Window:
    def __init__(self) -> None:
        self._lanes: defaultdict[str, _Lane] = defaultdict(_Lane)
        # Agents whose new tasks must queue behind older ones in PostgreSQL.
        self.backlogged: set[str] = set()

    def track(self, run: int, task: Task) -> None:
        lane = self._lanes[task.agent]
        lane.size -= lane.waiting.pop((run, task.number), 0)
        if task.sent and task.status is TaskStatus.PENDING:
            lane.waiting[run, task.number] = lane.latest_size = task.input_bytes
            lane.size += task.input_bytes

    def has_room(self, agent: str) -> bool:
        lane = self._lanes[agent]
        return len(lane.waiting) < WINDOW_TASKS and lane.size < WINDOW_BYTES

    def refills(self) -> dict[str, int]:
        """How many tasks to take from each backlog. Waiting until half is free keeps refills in batches."""
        wanted = {}
        for agent in sorted(self.backlogged):
            lane = self._lanes[agent]
            if len(lane.waiting) <= WINDOW_TASKS // 2 and lane.size <= WINDOW_BYTES // 2:
                likely_to_fit = 1 + (WINDOW_BYTES - lane.size) // (lane.latest_size + 1)
                wanted[agent] = min(WINDOW_TASKS - len(lane.waiting), likely_to_fit)
        return wanted
