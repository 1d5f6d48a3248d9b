"""Runs that wait for a person hold no slot and next to no CPU. They all pass through a worker of 16 slots.

Usage: python benchmarks/waiting.py [RUNS]
"""

import argparse
import asyncio
import statistics
import time

import psutil
from cpu import cpu_seconds
from stack import FOLDER, running_stack

from openrig import AsyncClient, Client

BATCH = 1000
# Long enough to take in the coordinator's sweep.
WATCH_S = 30
STALL_S = 120


def watch(client, processes, when):
    before = cpu_seconds(processes)
    time.sleep(WATCH_S)
    used = {name: (seconds - before[name]) / WATCH_S for name, seconds in cpu_seconds(processes).items()}
    shares = ", ".join(f"{name} {share:.1%}" for name, share in used.items())
    rss = psutil.Process(processes["serve"].pid).memory_info().rss
    print(f"{when}: {sum(used.values()):.1%} of a core ({shares}), coordinator {rss / 1e6:.0f} MB RSS")
    latencies = []
    for number in range(50):
        began = time.perf_counter()
        assert client.wait(client.submit("noop", number), STALL_S).output == number
        latencies.append((time.perf_counter() - began) * 1000)
    print(f"  another run meanwhile: {statistics.median(latencies):.1f} ms at p50", flush=True)


def submit(client, count):
    runs = []
    for first in range(0, count, BATCH):
        runs += client.submit_many("approval", range(first, min(first + BATCH, count)))
    while client.list(status="pending", limit=1) or client.list(status="running", limit=1):
        time.sleep(0.2)
    assert len(client.list(status="waiting", limit=count)) == count
    return runs


async def approve(url, runs):
    room = asyncio.Semaphore(64)

    async def one(run):
        async with room:
            await client.signal(run, "approval", run.id)
            assert (await client.wait(run, STALL_S)).output == run.id

    async with AsyncClient(url) as client:
        await asyncio.gather(*map(one, runs))


def main(count):
    with running_stack(concurrency=16, folder=FOLDER / "flows") as (url, processes), Client(url) as client:
        watch(client, processes, "No runs")
        runs = submit(client, count)
        watch(client, processes, f"{count:,} waiting")
        began = time.perf_counter()
        asyncio.run(approve(url, runs))
        print(f"All approved, and completed with their own answers, in {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="?", type=int, default=10_000)
    main(parser.parse_args().runs)
