"""The `command` kind: a program that reads its input on stdin and prints its output on stdout."""

import codecs
import contextlib
import errno
import os
import signal
import sys
from pathlib import Path
from typing import Any

from openrig.core.errors import InvalidValueError
from openrig.core.expressions import render
from openrig.core.values import MAX_VALUE_BYTES, decode_value, encode_value
from openrig.worker.context import Attempt
from openrig.worker.environment import Environment
from openrig.worker.failures import AttemptError, Failed, bad_input
from openrig.worker.kinds import Kind, Setting
from openrig.worker.kinds.outputs import OutputReader
from openrig.worker.kinds.process import Process

_TAIL_CHARACTERS = 1500
_LINE_CHARACTERS = 16 * 1024
_START_ADVICE = {
    errno.ENOENT: "Install it on the worker, or give its path from the rig's folder, as in ./tool. "
    "If it is a script, check the interpreter on its #! line.",
    errno.EACCES: "Make it executable, or name its interpreter first.",
    errno.ENOEXEC: "Give it a #! line, or name its interpreter first.",
    errno.E2BIG: "Pass large values on stdin.",
}


def load(setting: Setting) -> Kind:
    return _Command(setting)


class _Log:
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


class _Command:
    description = ""
    input_schema = None
    output_schema = None

    def __init__(self, setting: Setting) -> None:
        assert setting.agent.command
        self._setting = setting
        self._command = setting.agent.command
        self._name = setting.agent.name
        self._reader = OutputReader(setting, "stdout", "Print logs on stderr, or set `stdout: text`.")

    async def call(self, data: bytes, attempt: Attempt) -> bytes:
        value = decode_value(data)
        scope = self._setting.scope(value, attempt)
        argv = [_as_text(render(part, scope)) for part in self._command.argv]
        env = _base_environment(attempt)
        env.update({name: _as_text(render(part, scope)) for name, part in self._command.env.items()})
        stdin = _as_text(value).encode() if self._command.stdin == "text" else data + b"\n"

        process = self._start(argv, env)
        stdout = bytearray()
        log = _Log(self._name, self._setting.env)

        def collect(chunk: bytes) -> None:
            if len(stdout) <= MAX_VALUE_BYTES + len(b"\r\n"):
                stdout.extend(chunk)
            else:
                process.kill()

        try:
            status = await process.finish(stdin, collect, log.add)
        finally:
            log.close()
        if len(stdout) > MAX_VALUE_BYTES + len(b"\r\n"):
            limit = f"{MAX_VALUE_BYTES // 2**20} MiB"
            message = f'"{argv[0]}" printed more than {limit}, the limit for a value. Have it write a file.'
            raise InvalidValueError(message, code="value_too_large")
        if status not in self._command.ok_exit_codes:
            tail = (
                f". Its stderr ends:\n{log.tail.strip()}" if log.tail.strip() else ", with nothing on stderr"
            )
            raise AttemptError(Failed("command_failed", f'"{argv[0]}" {_ending(status)}{tail}'))
        read = self._reader.text if self._command.stdout == "text" else self._reader.json
        return encode_value(read(bytes(stdout)), "the output")

    def _start(self, argv: list[str], env: dict[str, str]) -> Process:
        if any("\0" in text for text in (*argv, *env.values())):
            raise bad_input(self._name, "no argument or environment variable can hold NUL. Pass it on stdin.")
        try:
            return Process(argv, env, self._setting.folder)
        except OSError as error:
            advice = _START_ADVICE.get(error.errno or 0, "")
            message = f'agent "{self._name}" cannot start "{argv[0]}": {error.strerror}. {advice}'.strip()
            raise AttemptError(Failed("command_not_started", message, permanent=bool(advice))) from None


def _base_environment(attempt: Attempt) -> dict[str, str]:
    env = dict(os.environ)
    # First on PATH, so that `python` is the one that runs OpenRig even if its venv is not activated.
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env.get('PATH') or os.defpath}"
    env["OPENRIG_IDEMPOTENCY_KEY"] = attempt.task_id
    env["OPENRIG_RUN_ID"] = attempt.run_id
    env["OPENRIG_ATTEMPT"] = str(attempt.number)
    env["OPENRIG_FEEDBACK"] = attempt.feedback or ""
    return env


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else encode_value(value, "an argument").decode()


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with code {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
