"""A whole rig: as it is gathered from a file or from Python, and once it is checked."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from openrig.core.flow import FlowSpec
from openrig.core.spelling import quoted
from openrig.definitions.agents import Agent, read_agent
from openrig.definitions.flows import compile_flow, flow_of_agent, read_flow
from openrig.definitions.places import Place
from openrig.definitions.steps import Draft


@dataclass(frozen=True)
class RigDefinition:
    # The file that `load` reads to get this rig again, if there is one.
    source: Path | None
    # The working directory of its agents.
    folder: Path
    agents: dict[str, Agent]
    # All that can be run: the declared flows, then each agent as a flow of one step.
    flows: dict[str, FlowSpec]
    declared_flows: list[str]
    # Where each agent and flow was written.
    places: dict[str, Place] = field(default_factory=dict, repr=False, compare=False)

    @property
    def hosted_agents(self) -> list[str]:
        """Those that our workers run."""
        return [name for name, agent in self.agents.items() if not agent.remote]


@dataclass
class RigDraft:
    source: Path | None
    folder: Path
    agents: dict[str, Agent] = field(default_factory=dict)
    flows: dict[str, Draft] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)

    def copy(self) -> "RigDraft":
        return replace(self, agents=dict(self.agents), flows=dict(self.flows), places=dict(self.places))

    def add_agent(self, name: str, raw: Any, place: Place) -> None:
        self._claim(str(name), place)
        self.agents[str(name)] = read_agent(name, raw, place)

    def add_flow(self, name: str, raw: Any, place: Place) -> None:
        self._claim(str(name), place)
        self.flows[str(name)] = read_flow(name, raw, place)

    def compile(self) -> RigDefinition:
        """Raises DefinitionError with every problem that was reported, now or earlier."""
        report = Place({(): (str(self.source), 1)}, self.folder)
        flows = {
            name: compile_flow(name, draft, self.agents, self.flows) for name, draft in self.flows.items()
        }
        # The parts of one file share a list, and each Python call has its own.
        for problems in {id(place.problems): place.problems for place in self.places.values()}.values():
            report.problems.extend(problems)
            problems.clear()
        report.raise_problems()
        flows |= {name: flow_of_agent(agent) for name, agent in self.agents.items()}
        flows = {name: flow.with_library(flows) for name, flow in flows.items()}
        return RigDefinition(
            self.source, self.folder, dict(self.agents), flows, list(self.flows), dict(self.places)
        )

    def _claim(self, name: str, place: Place) -> None:
        if name in self.places:
            owner = "an agent" if name in self.agents else "a flow"
            place.refuse(
                f"{quoted(name)} is already the name of {owner}, at {self.places[name]}. Rename one."
            )
        self.places[name] = place
