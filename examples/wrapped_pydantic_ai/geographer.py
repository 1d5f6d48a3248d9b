"""A Pydantic AI agent that knows nothing of OpenRig."""

import os

from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput


class Place(BaseModel):
    city: str
    country: str


agent = Agent(
    f"openai-chat:{os.environ.get('MODEL', 'gpt-4o-mini')}",
    instructions="Name the place that the question is about.",
    output_type=NativeOutput(Place),
)
