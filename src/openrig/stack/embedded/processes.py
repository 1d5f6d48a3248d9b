"""Telling a server's processes from any other, so that a signal never reaches a stranger."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Identity:
    """A process, told from a later one with the same pid by when it started."""

    pid: int
    started: str | None

    @classmethod
    def of(cls, pid: int) -> "Identity":
        return cls(pid, _start_time(pid))

    def is_alive(self) -> bool:
        return self.started is not None and _start_time(self.pid) == self.started

    def signal(self, number: int) -> None:
        if self.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _start_time(pid: int) -> str | None:
    """None for a process that is gone, or is a zombie."""
    try:
        if sys.platform == "linux":
            # Ticks since boot: psutil's start time moves whenever the wall clock is set.
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            state, threads, ticks = fields[0], int(fields[17]), int(fields[19])
            # The main thread turns zombie while the others still hold the port.
            return None if state in (b"Z", b"X") and threads <= 1 else f"{boot}/{ticks}"
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
    except (FileNotFoundError, ProcessLookupError, PermissionError, psutil.Error):
        return None


def find_orphans(program: Path, folder: Path) -> list[Identity]:
    """What is left of a dead server: the processes that run its program inside its private data folder."""
    orphans = []
    for pid in psutil.pids():
        identity = Identity.of(pid)
        with suppress(psutil.Error, OSError):
            if _runs_in(psutil.Process(pid), program, folder):
                orphans.append(identity)
    return orphans


def _runs_in(process: psutil.Process, program: Path, folder: Path) -> bool:
    try:
        return folder.samefile(process.cwd()) and program.samefile(process.exe())
    except psutil.AccessDenied:
        owner = folder.stat()
        if os.geteuid() != 0 or process.uids().real != owner.st_uid:
            return False
    # Root in a container lacks CAP_SYS_PTRACE, and cannot look at another user's process. That user can.
    script = '[ "/proc/$1/cwd" -ef . ] && [ "/proc/$1/exe" -ef "$2" ]'
    argv = ["/bin/sh", "-c", script, "sh", str(process.pid), str(program)]
    return (
        subprocess.call(argv, cwd=folder, env={}, user=owner.st_uid, group=owner.st_gid, extra_groups=[]) == 0
    )


def wait_until(condition: Callable[[], bool], timeout_s: float) -> bool:
    """Poll, since a process that is not our child cannot be waited for. False if the time ran out."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True
