"""Runs single attempts through the executor, with no worker around it."""

import asyncio
from pathlib import Path

from openrig.core.values import decode_value, encode_value
from openrig.definitions.agents import Agent
from openrig.worker.context import Attempt
from openrig.worker.execution import Done, Executor


def executor(python, folder=Path(), command=None, **options):
    command = {"argv": command} if isinstance(command, list) else command
    return Executor(Agent(name="agent", python=python, command=command, **options), folder)


def attempt():
    return Attempt(link=None, run_id="run-1", step="main", agent="agent", task_id="task-1")


async def run_with(agent, value):
    """The output, or the failure."""
    outcome = await agent.execute(encode_value(value), attempt())
    return decode_value(outcome.output) if isinstance(outcome, Done) else outcome


async def run(python, value=None, **options):
    return await run_with(executor(python, **options), value)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.002)
