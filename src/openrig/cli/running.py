"""`run`: submit a run, follow it to its end, and give its output."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from openrig.cli.connection import Connection, connect
from openrig.cli.inputs import Given
from openrig.cli.interrupts import Interrupted, Interrupts, run_async
from openrig.cli.progress import Progress, error_text, showing_progress
from openrig.cli.project import Project
from openrig.cli.services import drain
from openrig.cli.submitting import typed_input
from openrig.cli.terminal import say, write_json
from openrig.core.errors import OpenRigError, UnavailableError
from openrig.core.states import RUN_ENDINGS

# A run that has not moved for this long says what it waits for.
STILL_S = 2.0
RECONNECT_S = 0.5
LAST_EVENTS_S = 2.0


def run(project: Project, flow: str, given: Given, key: str | None) -> None:
    async def command(interrupts: Interrupts) -> None:
        async with connect(project, flow=flow, workers=True) as api:
            value = await typed_input(api, project, flow, given)
            try:
                await run_to_end(api, interrupts, api.submit(flow, value, key), write_json)
            finally:
                # It may be running the tasks of other commands' runs.
                await drain(api.stack, interrupts)

    run_async(command)


async def run_to_end(
    api: Connection,
    interrupts: Interrupts,
    submitting: Awaitable[Any],
    deliver: Callable[[Any], None],
    *,
    throwaway: bool = False,
) -> None:
    """Hand the run's output to `deliver`, or raise why there is none."""
    submission = asyncio.ensure_future(submitting)
    try:
        ended = await interrupts.interruptible(_follow(api, submission))
    except Interrupted as interrupt:
        if throwaway:
            raise
        # The run may have been accepted a moment ago, and then must not be left behind unnoticed.
        run_id = (await interrupts.interruptible(submission))["id"]
        if not interrupt.by_ctrl_c:
            raise OpenRigError(f"Stopped. Run {run_id} is kept, and goes on under `openrig up`.") from None
        try:
            ended = await interrupts.interruptible(api.cancel(run_id))
        except (Interrupted, OpenRigError):
            raise OpenRigError(f"The run was not cancelled. Try `openrig cancel {run_id}`.") from None
    if ended["status"] == "completed":
        deliver(ended["output"])
    elif ended["status"] == "failed":
        raise OpenRigError(f"Run {ended['id']} failed: {error_text(ended['error'])}")
    else:
        raise OpenRigError(f"Run {ended['id']} was cancelled.")


async def _follow(api: Connection, submission: "asyncio.Future[Any]") -> Any:
    accepted = await asyncio.shield(submission)
    say(f"Run {accepted['id']} of {accepted['flow']}")
    with showing_progress(accepted["steps"]) as progress:
        events = asyncio.create_task(_show_events(api, accepted["id"], progress))
        try:
            ended = await _await_ending(api, accepted["id"], progress)
            with suppress(TimeoutError):
                await asyncio.wait_for(events, LAST_EVENTS_S)
            return ended
        finally:
            events.cancel()
            await asyncio.wait([events])


async def _await_ending(api: Connection, run_id: str, progress: Progress) -> Any:
    loop = asyncio.get_running_loop()
    while True:
        # The client tries again in silence, and the run outlives a restart of its stack: so say it, and wait.
        silence = loop.call_later(2 * STILL_S, progress.waits, f"OpenRig at {api.url} does not answer")
        try:
            current = await api.get(f"/v1/runs/{run_id}", wait=STILL_S)
        except UnavailableError as error:
            progress.waits(str(error))
            await asyncio.sleep(RECONNECT_S)
            continue
        finally:
            silence.cancel()
        if current["status"] in RUN_ENDINGS:
            progress.waits(None)
            return current
        progress.waits(current["waiting_for"] if progress.still_s >= STILL_S / 2 else None)


async def _show_events(api: Connection, run_id: str, progress: Progress) -> None:
    while True:
        with suppress(UnavailableError):
            async for event in api.client.events(run_id, follow=True):
                progress.apply(event)
            return
        await asyncio.sleep(RECONNECT_S)
