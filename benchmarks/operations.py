"""Start-up, idling, recovery, many consumers and a soak. Name the ones to run."""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import redis
from cpu import cpu_seconds
from stack import FOLDER, running_coordinator, running_servers, running_stack, running_worker

from openrig import Client

SOAK_MINUTES, SOAK_RATE = 20, 100


def start_up():
    with tempfile.TemporaryDirectory() as data:
        env = {name: text for name, text in os.environ.items() if not name.startswith("OPENRIG_")}
        for words in (["--help"], ["run", "noop"]):
            times = []
            for _ in range(6):
                began, command = time.perf_counter(), [Path(sys.executable).with_name("openrig"), *words]
                subprocess.run(
                    command, cwd=FOLDER, env=env | {"OPENRIG_DATA_DIR": data}, capture_output=True, check=True
                )
                times.append(time.perf_counter() - began)
            print(f"openrig {' '.join(words)}: {statistics.median(times[1:]):.2f} s")


def idle():
    with running_stack(2, 16) as (url, processes), Client(url) as client:
        client.run("pipeline", 0)
        time.sleep(5)
        before = cpu_seconds(processes)
        time.sleep(30)
        shares = {name: (seconds - before[name]) / 30 for name, seconds in cpu_seconds(processes).items()}
    parts = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    print(f"Idle: {sum(shares.values()):.1%} of a core ({parts})")


def recovery():
    """With the default lease of 10 s. A third crash of its process would count, and wait for a retry."""
    with ExitStack() as parts:
        env, marks = (
            parts.enter_context(running_servers()),
            parts.enter_context(tempfile.NamedTemporaryFile("r")),
        )
        url, _ = parts.enter_context(running_coordinator(env))
        client = parts.enter_context(Client(url))
        for _ in range(3):
            parts.enter_context(running_worker(env))
        run = client.submit("stay", marks.name)

        def next_start():
            while not (line := marks.readline()):
                time.sleep(0.005)
            return line.split()

        start = next_start()
        for what, place in (("its process", 1), ("its worker", 0)) * 2:
            time.sleep(3)
            killed = time.time()
            os.kill(int(start[place]), signal.SIGKILL)
            start = next_start()
            print(
                f"From kill -9 of {what} to the step's restart: {float(start[2]) - killed:.2f} s", flush=True
            )
        client.cancel(run)


def consumers():
    """The stream writes are a probe's, on the same Redis and for as long as the runs take."""
    with ExitStack() as parts:
        env = parts.enter_context(running_servers())
        url, _ = parts.enter_context(running_coordinator(env))
        for _ in range(50):
            parts.enter_context(running_worker(env, 1, 4))
        client, probe = parts.enter_context(Client(url)), redis.Redis.from_url(env["OPENRIG_REDIS_URL"])
        while len(client._request("GET", "/v1/workers")["workers"]) < 50:
            time.sleep(0.1)
        writes_ms, rounds_s = [], []
        for _ in range(10):
            began = time.perf_counter()
            with ThreadPoolExecutor(1) as pool:
                ended = pool.submit(
                    lambda: [client.wait(run) for run in client.submit_many("pipeline", range(200))]
                )
                while not ended.done():
                    sent = time.perf_counter()
                    probe.xadd("probe", {"m": "x" * 200})
                    writes_ms.append(1000 * (time.perf_counter() - sent))
                    time.sleep(0.002)
            assert [run.output for run in ended.result()] == list(range(200))
            rounds_s.append(time.perf_counter() - began)
    p99_ms = statistics.quantiles(writes_ms, n=100)[98]
    print(f"200 runs over 50 workers: all done in {statistics.median(rounds_s):.2f} s")
    print(f"{len(writes_ms):,} stream writes: {p99_ms:.1f} ms at p99")


def soak():
    with ExitStack() as parts:
        env = parts.enter_context(running_servers())
        url, serve = parts.enter_context(running_coordinator(env))
        worker = psutil.Process(parts.enter_context(running_worker(env)).pid)
        client, store = parts.enter_context(Client(url)), redis.Redis.from_url(env["OPENRIG_REDIS_URL"])
        began = time.monotonic()
        for second in range(1, 60 * SOAK_MINUTES + 1):
            assert client.wait(client.submit_many("pipeline", range(SOAK_RATE))[-1]).output == SOAK_RATE - 1
            time.sleep(max(0, began + second - time.monotonic()))
            if second % 120 == 0:
                coordinator = psutil.Process(serve.pid).memory_info().rss / 1e6
                workers = sum(one.memory_info().rss for one in (worker, *worker.children())) / 1e6
                used = f"{store.info('memory')['used_memory'] / 1e6:.1f} MB in {store.dbsize()} keys"
                sizes = f"coordinator {coordinator:.0f} MB, worker {workers:.0f} MB, Redis {used}"
                print(f"After {second * SOAK_RATE:,} runs: {sizes}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, idle, recovery, consumers, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=parts)
    for name in parser.parse_args().names:
        parts[name]()
