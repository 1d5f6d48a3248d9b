"""Temporal: `on_temporal.py HOST:PORT`. Client and worker share a process, which allows eager dispatch."""

import asyncio
import sys
import uuid
from datetime import timedelta
from importlib.metadata import version

import uvloop
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker
from workload import PAYLOAD, STEPS, WARM_UP, WIDTH, hop, report, seconds

# Its dev server would take minutes over the others' burst, and gains nothing from more in flight.
BURST, IN_FLIGHT = 200, 32
# Under load it may lose an activity, which then waits this long.
TIMEOUT = timedelta(seconds=10)


@activity.defn
async def step(doc: dict) -> dict:
    return hop(doc)


def call_step(doc):
    return workflow.execute_activity(step, doc, start_to_close_timeout=TIMEOUT)


@workflow.defn
class Pipeline:
    @workflow.run
    async def run(self, doc: dict) -> int:
        for _ in range(STEPS):
            doc = await call_step(doc)
        return doc["hops"]


@workflow.defn
class FanOut:
    @workflow.run
    async def run(self, doc: dict) -> int:
        return len(await asyncio.gather(*(call_step(doc) for _ in range(WIDTH))))


async def drive(address):
    # Its core would log to stdout.
    client = await Client.connect(address, runtime=Runtime(telemetry=TelemetryConfig(logging=None)))
    queue, slots = uuid.uuid4().hex, asyncio.Semaphore(IN_FLIGHT)

    async def execute(run=Pipeline.run, expected=STEPS):
        async with slots:
            place = {"id": uuid.uuid4().hex, "task_queue": queue, "request_eager_start": True}
            assert await client.execute_workflow(run, PAYLOAD, **place) == expected

    async with Worker(
        client,
        task_queue=queue,
        workflows=[Pipeline, FanOut],
        activities=[step],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_cached_workflows=2000,
        max_concurrent_workflow_tasks=200,
        max_concurrent_activities=200,
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(16),
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(16),
    ):
        await asyncio.gather(*(execute() for _ in range(WARM_UP)))
        took = await seconds(asyncio.gather(*(execute() for _ in range(BURST))))
        await asyncio.sleep(2)  # For the server's background tasks.
        await report(version("temporalio"), BURST / took, execute, lambda: execute(FanOut.run, WIDTH))


if __name__ == "__main__":
    uvloop.run(drive(*sys.argv[1:]))
