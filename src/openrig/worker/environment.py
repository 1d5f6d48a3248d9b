"""The `env` of agent settings. It remembers what was read, to keep those values out of errors and logs."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

# A shorter value is hidden only as a word of its own: "1" or "en" would otherwise shred every message.
_SHORT = 4
# What `safe_text` leaves in place of the middle of a text.
_GAP = " [...] "


class Environment(Mapping[str, str]):
    def __init__(self) -> None:
        self._read: set[str] = set()
        self._labels: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def __getitem__(self, name: str) -> str:
        value = os.environ[name]
        if value not in self._read:
            self._read.add(value)
            self._labels.update(dict.fromkeys(_spellings(value), f"[env.{name}]"))
            self._pattern = None
        return value

    def __contains__(self, name: object) -> bool:
        return name in os.environ

    def __iter__(self) -> Iterator[str]:
        return iter(os.environ)

    def __len__(self) -> int:
        return len(os.environ)

    @property
    def longest(self) -> int:
        """How many characters a stream must hold back so that no value is cut in two."""
        return max(map(len, self._labels), default=0)

    def redact(self, text: str) -> str:
        """Replace each value that was read by its name. Do it before shortening a text, not after."""
        if not self._labels:
            return text
        if self._pattern is None:
            # The labels match too, and stand for themselves, so that redacting twice changes nothing.
            known = sorted({*self._labels, *self._labels.values()}, key=len, reverse=True)
            self._pattern = re.compile(
                "|".join(re.escape(s) if len(s) >= _SHORT else rf"(?<!\w){re.escape(s)}(?!\w)" for s in known)
            )
        text = self._pattern.sub(lambda found: self._labels.get(found[0], found[0]), text)
        return self._redact_halves(text) if _GAP in text else text

    def _redact_halves(self, text: str) -> str:
        """Hide what is left of a value that was cut where a message was shortened."""
        for value, label in self._labels.items():
            for size in range(len(value) - 1, _SHORT - 1, -1):
                text = text.replace(value[:size] + _GAP, label + _GAP)
                text = text.replace(_GAP + value[-size:], _GAP + label)
        return text


def _spellings(value: str) -> set[str]:
    """The value as programs tend to print it: plain, line by line, quoted, or inside a URL."""
    raw = os.fsencode(value)
    forms = {value, *value.splitlines(), repr(value)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw)}
    forms |= {json.dumps(value, ensure_ascii=escape)[1:-1] for escape in (True, False)}
    return {form.strip() for form in forms} - {""}
