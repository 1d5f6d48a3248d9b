"""What befalls the fleet. Each fault is a coroutine that ends once it has undone what it can."""

import asyncio
from contextlib import contextmanager

from simulation.drivers import POSTGRES, REDIS
from simulation.network import Weather

SPAN_S = 15
BOUNDARIES = ("before the commit", "during the commit", "after the commit", "after the effects")


def at_boundary(world, commit, boundary, strike):
    """Call `strike` with the coordinator that makes the `commit`th commit from now, at that boundary."""
    commits, struck = [], []

    def hit(node):
        if not struck:
            struck.append(node)
            world.count(f"struck {boundary}")
            strike(next(member for member in world.members if member.node is node))

    def on_send(call):
        if call.name == "commit":
            commits.append(call)
            if len(commits) == commit and boundary == "before the commit":
                hit(call.node)
            elif len(commits) == commit and boundary == "during the commit":
                world.network.later(0, hit, call.node)

    def on_served(call):
        if len(commits) < commit:
            return
        chosen = commits[commit - 1]
        are_effects = call.name == "apply" and call.node is chosen.node and chosen.reply.done()
        if {"after the commit": call is chosen, "after the effects": are_effects}.get(boundary):
            hit(call.node)

    world.network.on_send.append(on_send)
    world.network.on_served.append(on_served)
    return struck


class Faults:
    def __init__(self, world):
        self._world = world
        self._rng = world.rng_for("faults")
        self._stale_copies = [{}]
        self._over = False

    async def rage(self, *chosen):
        """Each seed draws from a few kinds only: with all of them at once, little else would happen."""
        world, rng = self._world, self._rng
        drawn = [name for name in KINDS if rng.random() < 0.4] or KINDS
        kinds = [getattr(self, name) for name in chosen or drawn]
        chances = {name: rng.choice([0, 0, 0.01, 0.04]) for name in vars(Weather())}
        world.network.weather = Weather(**chances)
        end, pause_s, faults = world.loop.now + SPAN_S, rng.choice([0.5, 1.5, 3]), []
        while world.loop.now < end:
            await asyncio.sleep(rng.expovariate(1 / pause_s))
            self._stale_copies.append(world.redis.snapshot())
            kind = rng.choice(kinds)
            world.count(kind.__name__)
            faults.append(asyncio.create_task(kind()))
        self._over = True
        await asyncio.gather(*faults)
        world.network.weather = Weather()

    async def kill_coordinator(self):
        await self._replace(self._rng.choice(self._world.coordinators))

    async def kill_coordinator_at_a_commit(self):
        await self._at_a_commit(self._replace)

    async def freeze_coordinator(self):
        await self._freeze(self._rng.choice(self._world.coordinators))

    async def freeze_coordinator_at_a_commit(self):
        await self._at_a_commit(self._freeze)

    async def kill_worker(self):
        await self._replace(self._rng.choice(self._world.workers))

    async def freeze_worker(self):
        await self._freeze(self._rng.choice(self._world.workers))

    async def crash_child(self):
        worker = self._rng.choice(self._world.workers)
        if busy := [child for child in worker.children if child.is_busy]:
            self._rng.choice(busy).kill("died")

    async def deploy(self):
        member = self._rng.choice(self._world.coordinators + self._world.workers)
        self._world.note(f"{member.node.name} is told to leave")
        member.leaving.set()
        self._world.succeed(member)

    async def cut_off_one(self):
        member = self._rng.choice(self._world.coordinators + self._world.workers)
        with self._cut(member.node, self._rng.choice([POSTGRES, REDIS])):
            await asyncio.sleep(self._duration_s())

    async def stop_postgres(self):
        with self._cut(None, POSTGRES):
            await asyncio.sleep(self._duration_s())

    async def stop_redis(self):
        """It comes back as it was, or as a new process with all of its keys."""
        world, duration_s = self._world, self._duration_s()
        if not world.network.cut[None, REDIS]:
            world.ledger.redis_outages.append((world.loop.now, world.loop.now + duration_s))
            with self._cut(None, REDIS):
                await asyncio.sleep(duration_s)
                if self._rng.random() < 0.5:
                    world.restart_redis(world.redis.data)

    async def empty_redis(self):
        self._world.redis.data.clear()

    async def roll_back_redis(self):
        copies = self._stale_copies
        self._world.restart_redis(copies.pop(self._rng.randrange(max(0, len(copies) - 4), len(copies) - 1)))

    async def step_database_clock(self):
        self._world.clock_error_ms = self._rng.randint(-2000, 2000)

    def _duration_s(self):
        return self._world.shape.lease_ms / 1000 * self._rng.choice([0.1, 0.4, 0.9, 1.3, 2.5])

    async def _at_a_commit(self, fault):
        endings = []

        def strike(member):
            if not self._over:
                endings.append(fault(member))

        struck = at_boundary(self._world, self._rng.randint(1, 5), self._rng.choice(BOUNDARIES), strike)
        while not struck and not self._over:
            await asyncio.sleep(0.1)
        await asyncio.gather(*endings)

    # These two strike as they are called, and return what remains to be awaited.

    def _replace(self, member):
        self._world.note(f"{member.node.name} is killed")
        member.kill()
        return self._after(self._duration_s() / 2, lambda: self._world.succeed(member))

    def _freeze(self, member):
        # A signal may stop a worker's supervisor alone, or its whole group.
        nodes = self._rng.choice([member.nodes, [member.node]])
        self._world.note(f"{member.node.name} is frozen")
        for node in nodes:
            node.freeze()
        return self._after(self._duration_s(), lambda: [node.thaw() for node in nodes])

    async def _after(self, delay_s, action):
        await asyncio.sleep(delay_s)
        action()

    @contextmanager
    def _cut(self, node, server):
        world, who = self._world, node.name if node else "everyone"
        world.note(f"{who} is cut off from {server}")
        world.network.cut[node, server] += 1
        yield
        world.network.cut[node, server] -= 1
        world.note(f"{who} reaches {server} again")


KINDS = [name for name in vars(Faults) if not name.startswith("_") and name != "rage"]
