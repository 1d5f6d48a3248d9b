async def noop(value):
    return value


async def hop(doc):
    return {**doc, "hops": doc["hops"] + 1}


async def count(docs):
    return len(docs)
