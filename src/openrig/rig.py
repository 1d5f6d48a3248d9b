"""The public way to define a rig in Python."""

from os import PathLike
from pathlib import Path
from typing import Self

from openrig.definitions.builder import RigBuilder, Step
from openrig.definitions.loader import read_rig

__all__ = ["Rig", "Step"]


class Rig(RigBuilder):
    """Agents and flows, with the keys and the checks of a rig file."""

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a rig file. More agents and flows can then be added."""
        rig = cls()
        rig._draft = read_rig(Path(path))
        rig._draft.compile()
        return rig
