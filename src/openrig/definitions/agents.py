"""An agent's definition. A kind is a field of `Agent` and an entry in `_KINDS`."""

import inspect
import os
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from openrig.core.agent_api import BaseAgent
from openrig.core.flow import RetryPolicy
from openrig.core.spelling import quoted
from openrig.definitions import options
from openrig.definitions.importing import split_target
from openrig.definitions.places import Place, Reader, describe, read_keys

_VARIABLES = ("input", "env", "run")


class Command(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    argv: list[str]
    stdin: Literal["json", "text"] = "json"
    stdout: Literal["json", "text"] = "json"
    env: dict[str, str] = {}
    ok_exit_codes: list[int] = [0]


class Agent(BaseModel):
    """A checked agent, as `read_agent` builds it. Exactly one kind is set."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    name: str
    # `file.py:name`, `module:name`, a callable, or a BaseAgent class or instance.
    python: Any = None
    command: Command | None = None
    description: str = ""
    input_schema: Any = None
    output_schema: Any = None
    retry: RetryPolicy = RetryPolicy()
    timeout_ms: int = options.DEFAULT_TIMEOUT_MS

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)


def read_agent(name: str, raw: Any, place: Place) -> Agent:
    """Reports its problems to the place. With any, the result only stands in while the check goes on."""
    place = place.about(f"agent {quoted(name)}")
    options.check_own_name(name, place)
    found = read_keys(raw, place, _KINDS | _OPTIONS, (*_UNSUPPORTED_KINDS, *_UNSUPPORTED_OPTIONS))
    if isinstance(raw, dict):
        kinds = [key for key in raw if key in _KINDS or key in _UNSUPPORTED_KINDS]
        if len(kinds) > 1:
            place[kinds[1]].refuse(f"it has both {quoted(kinds[0])} and {quoted(kinds[1])}. Keep one.")
        elif not kinds and raw.keys() <= {*_OPTIONS, *_UNSUPPORTED_OPTIONS}:
            place.refuse(f"it has no kind. Add one of {', '.join(map(quoted, _KINDS))}.")
    if "timeout" in found:
        found["timeout_ms"] = found.pop("timeout")
    if inspect.isroutine(target := found.get("python")):
        found.setdefault("description", inspect.cleandoc(target.__doc__ or ""))
    return Agent(name=str(name), **found)


def _python(value: Any, place: Place) -> Any:
    if isinstance(value, str):
        split_target(options.read_text(value, place))
    elif inspect.isclass(value) and not issubclass(value, BaseAgent):
        raise ValueError(f"the class {value.__name__} must extend BaseAgent")
    elif not callable(value) and not isinstance(value, BaseAgent):
        raise ValueError(f"expected file.py:name, module:name or a function, but found {describe(value)}")
    return value


def _command(value: Any, place: Place) -> Command | None:
    if not isinstance(value, dict):
        return Command(argv=_argv(value, place))
    found = read_keys(value, place, _COMMAND_KEYS)
    if "argv" not in value:
        raise ValueError('"argv" is missing. Add the program and its arguments, as in [python, scan.py]')
    return Command(**found) if "argv" in found else None


def _argv(value: Any, place: Place) -> list[str]:
    if not isinstance(value, list | tuple) or not value:
        found = "an empty list" if isinstance(value, list | tuple) else describe(value)
        raise ValueError(
            f"expected a list as in [python, scan.py], since no shell is used, but found {found}"
        )
    if value[0] == "":
        raise ValueError("the program's name is empty")
    return [_word(word, place[index]) for index, word in enumerate(value)]


def _env(value: Any, place: Place) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError(f"expected names and values, as in {{LANG: C}}, but found {describe(value)}")
    for name in value:
        if not isinstance(name, str) or not name or "=" in name or not name.isprintable():
            place[name].refuse(f"{quoted(name)} cannot be the name of an environment variable.")
    return {str(name): _word(word, place[name]) for name, word in value.items()}


def _word(value: Any, place: Place) -> str:
    if isinstance(value, os.PathLike) or type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        place.refuse(f"a command takes text, but found {describe(value)}. Put it in quotes.")
        return ""
    if "\0" in value:
        place.refuse("no argument or environment variable can hold NUL.")
    options.read_template(value, place, _VARIABLES)
    return value


def _exit_codes(value: Any, place: Place) -> list[int]:
    codes = list(value) if isinstance(value, list | tuple) else []
    if not codes or not all(type(code) is int and 0 <= code <= 255 for code in codes):
        raise ValueError("expected a list of numbers from 0 to 255, as in [0, 1]")
    return codes


_COMMAND_KEYS: dict[str, Reader] = {
    "argv": _argv,
    "stdin": options.one_of("json", "text"),
    "stdout": options.one_of("json", "text"),
    "env": _env,
    "ok_exit_codes": _exit_codes,
}
_KINDS: dict[str, Reader] = {"python": _python, "command": _command}
_OPTIONS: dict[str, Reader] = {
    "description": options.read_text,
    "input_schema": options.read_schema,
    "output_schema": options.read_schema,
    "retry": options.read_retry,
    "timeout": options.read_timeout,
}
_UNSUPPORTED_KINDS = ("http", "llm", "langgraph", "a2a", "mcp", "remote")
_UNSUPPORTED_OPTIONS = ("concurrency", "limit", "repairs")
