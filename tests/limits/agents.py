import asyncio

from journal import is_open, note

from openrig import RetryLater


async def hold(job, ctx):
    note("began", job=job, agent=ctx.step, attempt=ctx.attempt)
    while not is_open(job["gate"]):
        await asyncio.sleep(0.02)
    await asyncio.sleep(job.get("linger", 0))
    note("ended", job=job)


async def echo(value):
    note("echo", value=value)
    return value


async def recurse(depth, ctx):
    return depth and 1 + await ctx.call("recurse", depth - 1)


async def spender(job, ctx):
    async with ctx.spend(job.get("limit"), job.get("tokens", 0), job.get("cost", 0)) as usage:
        note("spent", job=job, attempt=ctx.attempt)
        while "gate" in job and not is_open(job["gate"]):
            await asyncio.sleep(0.02)
        if job.get("busy") and ctx.attempt == 1:
            raise RetryLater(job["busy"])
        if "used" in job:
            usage.record(tokens=job["used"])


def blocking_spender(job, ctx):
    with ctx.spend(job.get("limit"), tokens=job["tokens"]) as usage:
        usage.record(tokens=job["used"], cost=0.25)
