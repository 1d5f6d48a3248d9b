from geographer import Place, agent

from openrig import Context


async def locate(question: str, ctx: Context) -> Place:
    """Name the place that a question is about."""
    async with ctx.spend(tokens=500) as usage:
        result = await agent.run(question)
        usage.record(tokens=result.usage.total_tokens)
    return result.output
