"""No node's wall clock decides anything."""

import asyncio
import time
from datetime import datetime

from faults.workload import assert_each_step_ran_once, await_shares, await_status, ended, kill

from openrig.coordinator.clock import Clock

# Python imports this as it starts. `datetime` reads the clock itself, and refuses plain assignment.
SKEW = """\
import ctypes, gc, os, time
from datetime import datetime

skew_s, real_ns = int(os.environ["SKEW_S"]), time.time_ns
time.time_ns = lambda: real_ns() + skew_s * 10**9
time.time = lambda: time.time_ns() / 1e9
gc.get_referents(datetime.__dict__)[0]["now"] = classmethod(
    lambda cls, tz=None: cls.fromtimestamp(time.time(), tz)
)
ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime))
print(f"skewed by {round(datetime.now().timestamp() - real_ns() / 1e9)} s", file=os.sys.stderr)
"""


def test_nodes_whose_clocks_differ_by_minutes_agree_on_every_time(fleet, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SKEW)
    fleet.env["PYTHONPATH"] = str(tmp_path)
    ahead, behind = fleet.coordinator(SKEW_S="60"), fleet.coordinator(SKEW_S="-60")
    ahead.says("skewed by 60 s")
    behind.says("skewed by -60 s")
    fleet.worker("quick", "limited", SKEW_S="60")
    fleet.worker("held", "flaky", SKEW_S="-60")
    await_shares(fleet, 2)

    began = time.time()
    chains, retried, timed = (
        [node.client.submit(flow, f"{gate}-{place}") for place, node in enumerate((ahead, behind))]
        for flow, gate in (("chain", "crossing"), ("flaky", "again"), ("limited", "never"))
    )
    for run in chains:
        await_status(ahead.client, run, "middle", "running")
    for run in timed:
        assert ended(ahead.client, run).error.code == "timeout"
        assert ended(behind.client, run).finished_at.timestamp() - began >= 2
    for run in retried:
        assert ended(behind.client, run).status == "completed"
        first, second = fleet.notes("began", name=run.input)
        assert second["time"] - first["time"] >= 2
    # A run that began on the clock that is ahead ends on the one that is behind.
    kill(ahead)
    fleet.open("crossing")
    assert_each_step_ran_once(fleet, chains, behind.client)
    finished = time.time()

    assert fleet.notes("began", step="first")[0]["time"] > began + 59
    assert fleet.notes("began", step="middle")[0]["time"] < finished - 59
    for run in chains + retried + timed:
        run = behind.client.get(run)
        times = [run.created_at]
        for task in behind.client._request("GET", f"/v1/runs/{run.id}/tasks")["tasks"]:
            for attempt in task["attempts"]:
                times += [
                    datetime.fromisoformat(attempt[f"{what}_at"])
                    for what in ("queued", "started", "finished")
                ]
        times.append(run.finished_at)
        assert times == sorted(times)
        assert began - 5 < times[0].timestamp() <= times[-1].timestamp() < finished + 5
        told = [datetime.fromisoformat(event["time"]) for event in behind.client.events(run)]
        assert told == sorted(told)


async def test_a_late_reading_does_not_set_the_clock_back():
    clock = Clock()
    clock.set(1_000_000, clock.now())
    asked_at = clock.now()
    await asyncio.sleep(0.05)
    before = clock.now()
    clock.set(asked_at + 1, asked_at)
    assert clock.now() >= before


async def test_the_clock_follows_a_database_whose_time_jumps():
    clock = Clock()
    for database_ms in (1_000_000, 1_060_000, 940_000):
        clock.set(database_ms, clock.now())
        assert abs(clock.now() - database_ms) < 5_000
