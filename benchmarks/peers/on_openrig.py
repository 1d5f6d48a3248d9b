"""OpenRig: `on_openrig.py URL`. By the public client, to a coordinator and a worker of their own."""

import asyncio
import sys
from importlib.metadata import version

import uvloop
from workload import BURST, PAYLOAD, STEPS, WARM_UP, WIDTH, report, seconds

from openrig import AsyncClient


async def drive(url):
    async with AsyncClient(url) as client:
        runs = []

        async def burst(count):
            runs.extend(await client.submit_many("hops", [PAYLOAD] * count))
            await client.wait(runs[-1])
            for status in ("pending", "running"):
                while left := await client.list(status=status, limit=1):
                    await client.wait(left[0])

        async def one():
            assert (await client.run("hops", PAYLOAD))["hops"] == STEPS

        async def fan_out():
            assert await client.run("fan_out", [PAYLOAD] * WIDTH) == WIDTH

        await burst(WARM_UP)
        took = await seconds(burst(BURST))
        assert {(await client.get(run)).output["hops"] for run in runs} == {STEPS}
        singly = await seconds(asyncio.gather(*(one() for _ in range(BURST))))
        await report(version("openrig"), BURST / took, one, fan_out, single_rate=BURST / singly)


if __name__ == "__main__":
    uvloop.run(drive(*sys.argv[1:]))
