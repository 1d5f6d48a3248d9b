"""The CPU time of a benchmark's stack."""

from contextlib import suppress

import psutil


def cpu_seconds(processes):
    """By name: each of these with its children, and then the servers, which are this process's other ones."""
    families = {name: _family(psutil.Process(process.pid)) for name, process in processes.items()}
    families["servers"] = set(psutil.Process().children(recursive=True)).difference(*families.values())
    return {name: sum(map(_seconds, family)) for name, family in families.items()}


def _family(process):
    return {process, *process.children(recursive=True)}


def _seconds(process):
    with suppress(psutil.NoSuchProcess):
        return sum(process.cpu_times()[:4])
    return 0
