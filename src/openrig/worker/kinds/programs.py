"""What the programs that agents start have in common: their environment, their log and their exit."""

import codecs
import contextlib
import errno
import os
import signal
import sys
from pathlib import Path

from openrig.worker.context import Attempt
from openrig.worker.environment import Environment

_TAIL_CHARACTERS = 1500
_LINE_CHARACTERS = 16 * 1024
START_ADVICE = {
    errno.ENOENT: "Install it on the worker, or give its path from the rig's folder, as in ./tool. "
    "If it is a script, check the interpreter on its #! line.",
    errno.EACCES: "Make it executable, or name its interpreter first.",
    errno.ENOEXEC: "Give it a #! line, or name its interpreter first.",
    errno.E2BIG: "Pass large values on stdin.",
}


class Log:
    """A command's stderr: passed on to the worker's line by line, with only its tail kept."""

    def __init__(self, agent: str, env: Environment) -> None:
        self._agent = agent
        self._env = env
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self.tail = ""

    def add(self, chunk: bytes) -> None:
        lines, newline, rest = (self._unfinished + self._decoder.decode(chunk)).rpartition("\n")
        self._pass_on(self._env.redact(lines + newline))
        if len(rest) > _LINE_CHARACTERS + self._env.longest:
            rest = self._env.redact(rest)
            cut = max(0, len(rest) - self._env.longest)
            self._pass_on(rest[:cut])
            rest = rest[cut:]
        self._unfinished = rest

    def close(self) -> None:
        self._pass_on(self._env.redact(self._unfinished + self._decoder.decode(b"", final=True)))

    def _pass_on(self, text: str) -> None:
        if text:
            self.tail = (self.tail + text)[-_TAIL_CHARACTERS:]
            lines = "".join(f"[{self._agent}] {line}\n" for line in text.splitlines())
            with contextlib.suppress(OSError, ValueError):  # A closed log must not fail the agent.
                print(lines.translate(_VISIBLE), end="", file=sys.stderr, flush=True)


# A command may echo its input, and that must not steer the terminal.
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}


def base_environment(attempt: Attempt) -> dict[str, str]:
    env = dict(os.environ)
    # First on PATH, so that `python` is the one that runs OpenRig even if its venv is not activated.
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env.get('PATH') or os.defpath}"
    env["OPENRIG_IDEMPOTENCY_KEY"] = attempt.task_id
    env["OPENRIG_RUN_ID"] = attempt.run_id
    env["OPENRIG_ATTEMPT"] = str(attempt.number)
    env["OPENRIG_FEEDBACK"] = attempt.feedback or ""
    return env


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with code {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
