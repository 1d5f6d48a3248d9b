"""What a model gets to read of a release: little enough for a small context window."""

from typing import Any

MAX_CHARACTERS = 5000
MAX_LINE = 160
# Where not all commits fit, these are the first to go.
MINOR = ("docs", "internal")


def digest(changes: dict[str, Any]) -> str:
    """List the commits that matter most, one on each line."""
    commits = sorted(changes["commits"], key=lambda one: (not one["breaking"], one["group"] in MINOR))
    lines: list[str] = []
    room = MAX_CHARACTERS
    for commit in commits:
        parts = [
            "BREAKING" if commit["breaking"] else "",
            commit["scope"],
            commit["summary"],
            commit["migration"],
        ]
        line = "- " + ": ".join(filter(None, parts))[:MAX_LINE]
        room -= len(line)
        if room < 0:
            break
        lines.append(line)
    if left_out := changes["count"] - len(lines):
        lines.append(f"Commits not listed: {left_out}")
    return "\n".join(lines)
