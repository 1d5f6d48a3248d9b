"""`runs`, `show` and `cancel`: the commands about runs that exist."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from rich.cells import cell_len

from openrig.cli.connection import Connection, connect
from openrig.cli.interrupts import Interrupts, run_async
from openrig.cli.progress import duration, error_text
from openrig.cli.project import Project
from openrig.cli.terminal import one_line, say, write_json, write_text
from openrig.core.errors import OpenRigError, RefusedError
from openrig.core.states import RunStatus

PAGE_SIZE = 200
MATCHES_SHOWN = 5
VALUE_SHOWN_CHARS = 2_000


def runs(project: Project, status: str | None, flow: str | None, limit: int, as_json: bool) -> None:
    if status is not None and status not in list(RunStatus):
        raise RefusedError(f'--status must be one of {", ".join(RunStatus)}, not "{status}".')

    async def command(_: Interrupts) -> list[Any]:
        found: list[Any] = []
        cursor = None
        async with connect(project) as api:
            while True:
                size = min(limit - len(found), PAGE_SIZE)
                page = await api.get("/v1/runs", status=status, flow=flow, limit=size, cursor=cursor)
                found += page["runs"]
                cursor = page["next_cursor"]
                if cursor is None or len(found) >= limit:
                    return found

    found = run_async(command)
    if as_json:
        write_json(found)
    elif found:
        rows = [(r["id"], r["flow"], r["status"], _local(r["created_at"]), _took(r), _note(r)) for r in found]
        write_text(_columns([("RUN", "FLOW", "STATUS", "CREATED", "TOOK", ""), *rows]))
    else:
        say("No runs.")


def show(project: Project, prefix: str, as_json: bool) -> None:
    async def command(_: Interrupts) -> Any:
        async with connect(project) as api:
            return await api.get(f"/v1/runs/{await resolve(api, prefix)}")

    run = run_async(command)
    if as_json:
        write_json(run)
    else:
        write_text(_describe(run))


def cancel(project: Project, prefix: str, as_json: bool) -> None:
    async def command(_: Interrupts) -> Any:
        async with connect(project) as api:
            return await api.cancel(await resolve(api, prefix))

    run = run_async(command)
    if as_json:
        write_json(run)
    if run["status"] != RunStatus.CANCELLED:
        raise OpenRigError(f"Run {run['id']} had already {run['status']}, so there was nothing to cancel.")
    say(f"Run {run['id']} is cancelled.")


async def resolve(api: Connection, prefix: str) -> str:
    """The id of the one run that begins with `prefix`."""
    prefix = prefix.strip()
    matches = (await api.get("/v1/runs", id_prefix=prefix, limit=MATCHES_SHOWN))["runs"] if prefix else []
    if not matches:
        raise RefusedError(f'No run has an id that begins with "{prefix}". `openrig runs` lists them.')
    if len(matches) > 1:
        some = "".join(f"\n  {run['id']}  {run['flow']}" for run in matches)
        raise RefusedError(f'Several runs begin with "{prefix}". Give more of the id. Among them:{some}')
    return str(matches[0]["id"])


def _describe(run: Any) -> str:
    facts = {
        "Run": run["id"],
        "Flow": run["flow"],
        "Status": run["status"],
        "Waiting": run["waiting_for"],
        "Created": _local(run["created_at"]),
        "Took": _took(run),
    }
    steps = [(name, step["status"], str(step["attempts"])) for name, step in run["steps"].items()]
    parts = [
        _columns([(name, fact) for name, fact in facts.items() if fact]),
        _columns([("STEP", "STATUS", "ATTEMPTS"), *steps]),
    ]
    errors = {f"Error in {name}": step["error"] for name, step in run["steps"].items() if step["error"]}
    for label, error in (errors or {"Error": run["error"]}).items():
        if error:
            parts.append(f"{label}: {error_text(error)}")
    parts.append(f"Input: {_excerpt(run['input'])}")
    if run["status"] == RunStatus.COMPLETED:
        parts.append(f"Output: {_excerpt(run['output'])}")
    return "\n\n".join(parts)


def _excerpt(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return text if len(text) <= VALUE_SHOWN_CHARS else f"{text[:VALUE_SHOWN_CHARS]}\n... (--json gives all)"


def _note(run: Any) -> str:
    note = one_line(run["error"]["message"] if run["error"] else run["waiting_for"] or "")
    return note if len(note) <= 80 else note[:77] + "..."


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"


def _took(run: Any) -> str:
    if not run["finished_at"]:
        return ""
    took = datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["created_at"])
    return duration(took.total_seconds())


def _columns(rows: Sequence[Sequence[str]]) -> str:
    """Aligned, and never wrapped or cut: one line a row, for grep and for copying an id."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )
