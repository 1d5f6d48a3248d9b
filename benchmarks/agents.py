async def noop(value):
    return value
