"""All that the commands print. Results go to stdout and the rest to stderr, and text stays text."""

import io
import json
import logging
import os
import re
import sys
import traceback
from contextlib import suppress

# What a terminal would act on: control characters but tab and newline, and changes of text direction.
# Lone surrogates, from names that are no UTF-8, cannot be written at all.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_results_fd = 1


def plain(text: str) -> str:
    """The text, with a visible escape in place of each character that a terminal would act on."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def say(text: str) -> None:
    # Nobody may be reading any more, and that must not keep a stack from stopping cleanly.
    with suppress(OSError):
        sys.stderr.write(plain(text) + "\n")
        sys.stderr.flush()


def write_text(text: str) -> None:
    _write_result(plain(text))


def write_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    _write_result(_ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _write_result(text: str) -> None:
    with open(_results_fd, "wb", closefd=False) as results:
        results.write(text.encode() + b"\n")


def reserve_stdout() -> None:
    """Send to stderr whatever else this process and its children print, such as a rig file's own prints."""
    global _results_fd
    _results_fd = os.dup(1)
    os.dup2(2, 1)
    sys.stdout = _PlainStream(1)


def guard_stderr() -> None:
    """Also what libraries and imported agents write stays text. Only `sys.__stderr__` can draw."""
    sys.stderr = _PlainStream(2)


class _PlainStream(io.TextIOWrapper):
    def __init__(self, descriptor: int) -> None:
        raw = io.BufferedWriter(io.FileIO(descriptor, "w", closefd=False))
        super().__init__(raw, errors="backslashreplace", line_buffering=True)

    def write(self, text: str, /) -> int:
        super().write(plain(text))
        return len(text)


def describe(error: BaseException) -> str:
    """An unexpected error in a line. Python's development mode, PYTHONDEVMODE=1, gives the traceback."""
    if sys.flags.dev_mode:
        return "".join(traceback.format_exception(error)).rstrip()
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "".join(traceback.format_exception_only(error)).rstrip()


def show_logs(*, service: bool) -> None:
    """A service tells what it does, with the time. Other commands tell only what goes wrong."""
    handler = _LogLines()
    layout = "%(asctime)s %(levelname)s %(message)s" if service else "%(message)s"
    handler.setFormatter(_LogFormat(layout, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("openrig").setLevel(logging.INFO if service else logging.WARNING)


class _LogFormat(logging.Formatter):
    def formatException(self, ei: tuple[object, BaseException | None, object]) -> str:
        return describe(ei[1]) if ei[1] else ""


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Indented, so that a line break in a message cannot pass for another log line.
        say(self.format(record).replace("\n", "\n  "))
