"""OpenRig beside Celery, LangGraph, DBOS and Temporal, in interleaved rounds on the same servers."""

import argparse
import asyncio
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import rattler
from chart import bar_chart
from stack import FOLDER, running_coordinator, running_servers, running_worker

PEERS = FOLDER / "peers"
HOME = FOLDER.parent / "build" / "peers"
SYSTEMS = ("OpenRig", "Celery", "LangGraph", "DBOS", "Temporal")
COLUMNS = {"rate": ",.0f", "single_rate": ",.0f", "p50_ms": ".1f", "p99_ms": ".1f", "fan_out_s": ".2f"}
OFFLINE = {"LANGSMITH_TRACING": "false", "TEMPORAL_VERSION_CHECK_DISABLED": "true"}


def install():
    """Apart from OpenRig's environment, so that neither holds the other's versions back."""
    if not (HOME / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", HOME / "python"], check=True)
        subprocess.run(
            [HOME / "python/bin/pip", "install", "-q", "-r", PEERS / "requirements.txt"], check=True
        )
        platform = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], ["temporalio-cli"], virtual_packages=platform))
        asyncio.run(rattler.install(records, HOME / "temporal", show_progress=False))
        (HOME / "ready").touch()


@contextmanager
def temporal_server(env):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        options = [
            "--headless",
            "--ip=127.0.0.1",
            f"--port={port}",
            f"--db-filename={data}/db",
            "--log-level=never",
        ]
        command = [HOME / "temporal/bin/temporal", "server", "start-dev", *options]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()  # It prints its address once it serves.
                time.sleep(1)
                yield f"127.0.0.1:{port}"
            finally:
                server.kill()


@contextmanager
def openrig_stack(env):
    with running_coordinator(env) as (url, _), running_worker(env):
        yield url


def measure(system, env):
    """Each system's processes run only during its own turn."""
    target = {
        "OpenRig": lambda: openrig_stack(env),
        "Celery": lambda: nullcontext(env["OPENRIG_REDIS_URL"]),
        "Temporal": lambda: temporal_server(env),
    }.get(system, lambda: nullcontext(env["OPENRIG_POSTGRES_URL"]))
    python = sys.executable if system == "OpenRig" else HOME / "python/bin/python"
    with target() as address:
        command = [python, PEERS / f"on_{system.lower()}.py", address]
        figures = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)
    print(system, figures, file=sys.stderr)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=SYSTEMS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to write the first column as SVG")
    options = parser.parse_args()
    install()
    with running_servers() as env:
        rounds = [
            {name: measure(name, env | OFFLINE) for name in options.systems} for _ in range(options.rounds)
        ]
    print("| System | Pipelines/s | One request each | Idle p50, ms | Idle p99, ms | Fan-out, s |")
    print("|---|" + "---:|" * len(COLUMNS))
    rates = {}
    for name, first in rounds[0].items():
        medians = {
            key: statistics.median(one[name][key] for one in rounds) for key in COLUMNS if key in first
        }
        cells = [format(medians[key], form) if key in medians else "" for key, form in COLUMNS.items()]
        print(f"| {name} {first['version']} | {' | '.join(cells)} |")
        rates[name] = medians["rate"]
    if options.chart:
        options.chart.write_text(bar_chart("Four-step pipelines a second", rates))


if __name__ == "__main__":
    main()
