"""The commands and their options. Each imports its work when it runs, so that `--help` is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from openrig.core.errors import InvalidValueError, OpenRigError, RefusedError, SetupError

if TYPE_CHECKING:
    from openrig.cli.project import Project

FAILED, BAD_USAGE = 1, 2

app = Typer(
    help="Run AI agents that were written apart as one durable system. Start with `openrig demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

File = Annotated[
    Path | None, Option("--file", "-f", metavar="FILE", help="The rig file. [default: rig.yaml]")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Flow = Annotated[str, Argument(metavar="FLOW", help="The name of a flow or an agent.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or a unique start of it.")]
Pairs = Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help="Keys of the input.")]
Input = Annotated[str | None, Option("--input", metavar="JSON|@FILE|-", help="The input, as JSON.")]
Key = Annotated[
    str | None, Option("--idempotency-key", metavar="KEY", help="The same key and input give the same run.")
]
Session = Annotated[str | None, Option("--session", hidden=True)]
Priority = Annotated[str, Option("--priority", hidden=True)]
Port = Annotated[
    int | None, Option(min=0, max=65535, help="0 picks a free one. [default: that of OPENRIG_URL, or 7447]")
]


@contextmanager
def _command(*, service: bool = False) -> Iterator[None]:
    """Set up the output, and turn every error into a message and an exit status."""
    from openrig.cli import terminal
    from openrig.cli.interrupts import Interrupted

    terminal.reserve_stdout()
    terminal.show_logs(service=service)
    try:
        yield
    except Exit:
        raise
    except BrokenPipeError:
        raise Exit(FAILED) from None
    except (Interrupted, KeyboardInterrupt):
        terminal.say("Interrupted.")
        raise Exit(FAILED) from None
    except OpenRigError as error:
        terminal.say(str(error))
        is_usage = isinstance(error, SetupError | RefusedError | InvalidValueError)
        raise Exit(BAD_USAGE if is_usage else FAILED) from None
    except OSError as error:
        terminal.say(f"{error.filename}: {error.strerror}." if error.filename else terminal.describe(error))
        raise Exit(FAILED) from None
    except Exception as error:
        terminal.say(f"OpenRig met an unexpected error: {terminal.describe(error)}")
        terminal.say("Please report it, with the traceback that PYTHONDEVMODE=1 gives.")
        raise Exit(FAILED) from None


def _project(file: Path | None) -> "Project":
    from openrig.cli.project import open_project

    return open_project(file)


def _refuse_unsupported(session: str | None, priority: str = "normal") -> None:
    if session is not None:
        raise RefusedError("--session is not supported yet. Leave it out.")
    if priority != "normal":
        raise RefusedError(f"--priority {priority} is not supported yet. Every run has the priority normal.")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"openrig {version('openrig')}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", is_eager=True, callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    repo: Annotated[Path, Argument(metavar="REPO", help="A git repository. It is only read.")] = Path(),
    model: Annotated[
        str | None, Option(metavar="NAME", help="Let this model of an OpenAI-compatible server write them.")
    ] = None,
) -> None:
    """Turn a git repository into release notes, with four agents."""
    with _command():
        from openrig.cli import starter

        starter.demo(repo, model)


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path()) -> None:
    """Write a starter rig. No file is ever overwritten."""
    with _command():
        from openrig.cli import starter

        starter.init(folder)


@app.command()
def check(file: File = None) -> None:
    """Validate the rig file, and import its agents."""
    with _command():
        from openrig.cli import checking

        checking.check(_project(file))


@app.command()
def run(
    flow: Flow,
    pairs: Pairs = None,
    document: Input = None,
    key: Key = None,
    session: Session = None,
    priority: Priority = "normal",
    file: File = None,
) -> None:
    """Run a flow to its end, and print its output as JSON."""
    with _command():
        _refuse_unsupported(session, priority)
        from openrig.cli import inputs, running

        running.run(_project(file), flow, inputs.read_input(pairs or [], document), key)


@app.command()
def up(port: Port = None, file: File = None) -> None:
    """Start everything: servers, API, coordinator and workers."""
    with _command(service=True):
        from openrig.cli import services

        services.up(_project(file), port)


@app.command()
def serve(
    host: Annotated[str, Option(help="Any but a loopback address needs OPENRIG_TOKEN.")] = "127.0.0.1",
    port: Port = None,
    file: File = None,
) -> None:
    """Start the API and a coordinator, without workers."""
    with _command(service=True):
        from openrig.cli import services

        services.serve(_project(file), host, port)


@app.command()
def worker(
    agents: Annotated[
        list[str] | None, Option("--agent", metavar="NAME", help="Serve only this agent. May be repeated.")
    ] = None,
    processes: Annotated[
        str, Option(metavar="N|MIN:MAX", help="Processes that run agents. A range follows the backlog.")
    ] = "2",
    concurrency: Annotated[int, Option(metavar="N", min=1, help="Tasks at once in each process.")] = 16,
    file: File = None,
) -> None:
    """Start a worker, which runs the agents' tasks."""
    with _command(service=True):
        from openrig.cli import services

        services.worker(_project(file), agents or [], processes, concurrency)


@app.command()
def submit(
    flow: Flow,
    pairs: Pairs = None,
    document: Input = None,
    lines: Annotated[
        str | None, Option(metavar="FILE.jsonl|-", help="Submit one run for each line of JSON.")
    ] = None,
    key: Key = None,
    session: Session = None,
    priority: Priority = "normal",
    as_json: Json = False,
    file: File = None,
) -> None:
    """Submit a run and print its id, without waiting for it."""
    with _command():
        _refuse_unsupported(session, priority)
        from openrig.cli import inputs, submitting

        if lines is None:
            submitting.submit(_project(file), flow, inputs.read_input(pairs or [], document), key, as_json)
        elif pairs or document is not None:
            raise RefusedError("--lines gives every run its input. Leave out --input and KEY=VALUE.")
        else:
            submitting.submit_lines(_project(file), flow, inputs.read_lines(lines), key, as_json)


@app.command()
def runs(
    status: Annotated[str | None, Option(help="Only runs with this status.")] = None,
    flow: Annotated[str | None, Option(help="Only runs of this flow.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="The most runs to list.")] = 20,
    session: Session = None,
    as_json: Json = False,
    file: File = None,
) -> None:
    """List runs, newest first."""
    with _command():
        _refuse_unsupported(session)
        from openrig.cli import inspecting

        inspecting.runs(_project(file), status, flow, limit, as_json)


@app.command()
def show(run_id: RunId, as_json: Json = False, file: File = None) -> None:
    """Show a run: its status, steps, errors and output."""
    with _command():
        from openrig.cli import inspecting

        inspecting.show(_project(file), run_id, as_json)


@app.command()
def cancel(run_id: RunId, as_json: Json = False, file: File = None) -> None:
    """Cancel a run, and stop its running steps."""
    with _command():
        from openrig.cli import inspecting

        inspecting.cancel(_project(file), run_id, as_json)


@app.command()
def doctor(as_json: Json = False, file: File = None) -> None:
    """Check the servers and each agent's tasks, and say what to do. It changes nothing."""
    with _command():
        from openrig.cli import doctoring

        doctoring.doctor(_project(file), as_json)


@app.command()
def reconcile(file: File = None) -> None:
    """Send lost tasks again now. No running step is repeated."""
    with _command():
        from openrig.cli import doctoring

        doctoring.reconcile(_project(file))


@app.command()
def gc(
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would go.")] = False,
    as_json: Json = False,
    file: File = None,
) -> None:
    """Clean up now: pack ended runs, and delete what has expired."""
    with _command():
        from openrig.cli import cleaning

        cleaning.gc(_project(file), dry_run, as_json)


memory = Typer(
    help="Add to, search and delete from long-term memory.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(memory, name="memory")
Space = Annotated[str, Option(metavar="NAME", help="The space.")]
Where = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Only entries with this metadata. May be repeated.")
]


@memory.command("add")
def memory_add(
    text: Annotated[str | None, Argument(metavar="TEXT", help="What to remember.")] = None,
    pairs: Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help="Its metadata.")] = None,
    lines: Annotated[
        str | None, Option(metavar="FILE.jsonl|-", help="Add an entry for each line of JSON.")
    ] = None,
    space: Space = "default",
    as_json: Json = False,
    file: File = None,
) -> None:
    """Remember a text, and print the entry's id."""
    with _command():
        from openrig.cli import remembering

        remembering.add(_project(file), text, pairs or [], lines, space, as_json)


@memory.command("search")
def memory_search(
    query: Annotated[str, Argument(metavar="QUERY", help="What to look for, by meaning.")],
    k: Annotated[int, Option("-k", metavar="N", min=1, help="The most entries to show.")] = 5,
    where: Where = None,
    space: Space = "default",
    as_json: Json = False,
    file: File = None,
) -> None:
    """List the entries nearest in meaning."""
    with _command():
        from openrig.cli import remembering

        remembering.search(_project(file), query, k, where or [], space, as_json)


@memory.command("forget")
def memory_forget(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="The entries to delete.")] = None,
    where: Where = None,
    everything: Annotated[bool, Option("--all", help="Delete the whole space.")] = False,
    space: Space = "default",
    as_json: Json = False,
    file: File = None,
) -> None:
    """Delete entries, by id or by metadata."""
    with _command():
        from openrig.cli import remembering

        remembering.forget(_project(file), ids or [], where or [], everything, space, as_json)


@app.command()
def drill(
    runs: Annotated[int | None, Option(metavar="N", min=1, help="How many runs to submit.")] = None,
    faults: Annotated[int | None, Option(metavar="N", min=0, help="How many faults to inject.")] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="Repeat the faults of this seed.")] = None,
    as_json: Json = False,
) -> None:
    """Break a private stack on purpose, and check that no work is lost or done twice."""
    with _command():
        from openrig.cli import drilling

        drilling.drill(runs, faults, seed, as_json)
