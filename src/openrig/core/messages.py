"""What coordinators and workers tell each other.

Nodes of two versions meet during a deploy: a field may be added with a default, and is never renamed.
"""

from typing import NamedTuple

from msgspec import Struct

from openrig.core.flow import AgentInfo, FlowSpec


class Ticket(NamedTuple):
    """Names one sending of one task. As text it is the token that a worker shows with each command."""

    partition: int
    run: int
    task: int
    fence: int

    @property
    def token(self) -> str:
        return f"{self.partition}:{self.run}:{self.task}:{self.fence}"

    @classmethod
    def parse(cls, token: str) -> "Ticket":
        return cls(*map(int, token.split(":")))


class Assignment(Struct, omit_defaults=True, kw_only=True, gc=False):
    """One attempt, with all that a worker needs to make it."""

    token: str
    run_id: str
    task_id: str
    step: str
    agent: str
    attempt: int
    input: bytes
    timeout_ms: int
    recovered: bool = False
    feedback: str | None = None
    # Whether earlier attempts saved anything, so that a first attempt need not ask.
    has_notes: bool = False
    # It must have a process to itself.
    isolated: bool = False
    # It may begin only once its start is committed.
    at_most_once: bool = False
    # No other attempt follows if this one fails.
    last: bool = False


class Report(Struct, omit_defaults=True, kw_only=True, tag_field="is", tag=True, gc=False):
    """A command about one attempt. It is refused unless the token is the task's latest."""

    token: str
    # Ascends within the attempt. The reply repeats it.
    seq: int = 0
    # How long the attempt has run, on the worker's monotonic clock.
    elapsed_ms: int = 0


class Started(Report, kw_only=True):
    """Sent only for attempts that last: every other report implies it."""


class Succeeded(Report, kw_only=True):
    output: bytes


class Failed(Report, kw_only=True):
    code: str
    message: str
    permanent: bool = False
    retry_after_ms: int | None = None
    feedback: str | None = None


class Crashed(Report, kw_only=True):
    """The process that ran it died, and its worker lives."""

    message: str


class Lost(Report, kw_only=True):
    """The worker that had taken it is gone."""


class Returned(Report, kw_only=True):
    """The worker gives it back, and vouches that the agent has not seen it."""


class Missing(Report, kw_only=True):
    """It was sent, yet neither Redis nor any live worker has it."""

    # A worker fell silent as Redis was lost, and may have begun it.
    maybe_begun: bool = False


class Save(Report, kw_only=True):
    """Keep a note for later attempts, such as a checkpoint."""

    name: str
    value: bytes


class Load(Report, kw_only=True):
    name: str


Ending = Succeeded | Failed | Crashed | Lost | Returned | Missing
AnyReport = Started | Save | Load | Ending


class Reply(Struct, omit_defaults=True, gc=False):
    """Sent once the report is committed."""

    token: str
    seq: int
    refused: bool = False
    value: bytes | None = None


class Order(Struct, omit_defaults=True, tag_field="is", tag=True):
    """A command about a whole run. It reaches the run's coordinator through PostgreSQL, so it is stored."""


class Advance(Order):
    """The run has work left: another node accepted it, or a batch was too full to finish it."""


class Cancel(Order):
    pass


AnyOrder = Advance | Cancel


class WorkerInfo(Struct):
    agents: list[AgentInfo]
    # Each agent as a flow of one step, for coordinators whose own rig lacks it.
    flows: list[FlowSpec]
    slots: int
    lease_ms: int
