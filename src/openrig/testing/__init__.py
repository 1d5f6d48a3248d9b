"""For users' own tests: contexts to call one agent with, and a model that says what it is told to."""

from openrig.testing.contexts import FakeBlockingContext, FakeContext
from openrig.testing.model import ScriptedModel

__all__ = ["FakeBlockingContext", "FakeContext", "ScriptedModel"]
