import asyncio
import os
import time


async def noop(value):
    return value


async def hop(doc):
    return {**doc, "hops": doc["hops"] + 1}


async def count(docs):
    return len(docs)


async def stay(path):
    """Says where and when it began, and never ends."""
    with open(path, "a") as file:  # noqa: ASYNC230, PTH123
        print(os.getppid(), os.getpid(), time.time(), file=file)
    await asyncio.Event().wait()
