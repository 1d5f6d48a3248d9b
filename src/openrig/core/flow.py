"""A checked flow, in the form that is stored and that a run is pinned to.

This is a stored format: a field may be added with a default, and is never renamed or removed.
"""

import hashlib
from functools import cached_property
from typing import Any

import msgspec
from msgspec import UNSET, Struct

SOLE_STEP = "main"


class RetryPolicy(Struct, frozen=True):
    attempts: int = 6
    delay_ms: int = 5_000
    factor: float = 2.0
    max_delay_ms: int = 600_000
    # `retry: false`: not even the loss of its worker gives the task a second attempt.
    at_most_once: bool = False


class StepSpec(Struct, frozen=True, kw_only=True):
    agent: str
    # As written: these alone decide the default input.
    needs: tuple[str, ...] = ()
    # All that must end first: `needs`, then the other steps that its expressions name.
    after: tuple[str, ...] = ()
    # Any JSON value with expressions in it, or UNSET for the default rule.
    input: Any = UNSET
    # The agent's own, unless the step overrides them.
    retry: RetryPolicy = RetryPolicy()
    timeout_ms: int = 3_600_000


class FlowSpec(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    steps: dict[str, StepSpec]
    description: str = ""
    input_schema: Any = None
    # Any JSON value with expressions in it, or UNSET for the output of the one step that no other follows.
    output: Any = UNSET

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each step's place in the flow, which is also the number of its task."""
        return {name: position for position, name in enumerate(self.steps)}

    @cached_property
    def followers(self) -> dict[str, list[str]]:
        """For each step, the steps that wait for it."""
        found: dict[str, list[str]] = {name: [] for name in self.steps}
        for name, step in self.steps.items():
            for earlier in step.after:
                found[earlier].append(name)
        return found

    @cached_property
    def last_steps(self) -> list[str]:
        return [name for name, followers in self.followers.items() if not followers]


class AgentInfo(Struct, frozen=True, kw_only=True):
    """What a worker announces about an agent that it serves."""

    name: str
    kind: str
    description: str = ""
    input_schema: Any = None
    output_schema: Any = None
