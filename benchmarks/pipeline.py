"""Four-step no-op pipelines through the public client: how many a second, and how long one takes alone."""

import asyncio
import statistics
import time

from stack import running_stack

from openrig import AsyncClient, Client

BURST = 1000
ROUNDS = 5
IDLE_RUNS = 200


def burst(client):
    """One batch request, until a listing shows no open run."""
    began = time.perf_counter()
    runs = client.submit_many("pipeline", range(BURST))
    client.wait(runs[-1])
    while client.list(status="pending", limit=1) or client.list(status="running", limit=1):
        time.sleep(0.005)
    took = time.perf_counter() - began
    assert [client.get(run).output for run in runs] == list(range(BURST))
    return BURST / took


async def one_by_one(url):
    """A request to submit each run, and another to get its output."""
    async with AsyncClient(url) as client:
        began = time.perf_counter()
        outputs = await asyncio.gather(*(client.run("pipeline", number) for number in range(BURST)))
        took = time.perf_counter() - began
    assert outputs == list(range(BURST))
    return BURST / took


def idle_ms(client):
    time.sleep(0.01)
    began = time.perf_counter()
    output = client.run("pipeline", 1)
    took = time.perf_counter() - began
    assert output == 1
    return took * 1000


def show(what, rates):
    print(f"{what}: {statistics.median(rates):,.0f} pipelines/s ({min(rates):,.0f} to {max(rates):,.0f})")


def main():
    with running_stack() as (url, _), Client(url) as client:
        burst(client)
        show(f"A batch of {BURST:,}", [burst(client) for _ in range(ROUNDS)])
        show(f"{BURST:,} at once, each by itself", [asyncio.run(one_by_one(url)) for _ in range(ROUNDS)])
        cuts = statistics.quantiles([idle_ms(client) for _ in range(IDLE_RUNS)], n=100)
        print(f"One alone: {cuts[49]:.1f} ms at p50, {cuts[98]:.1f} ms at p99")


if __name__ == "__main__":
    main()
