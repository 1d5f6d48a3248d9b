import json
import os
import pty
import re
import socket
from contextlib import suppress

HOSTILE = "[red]x[/] :smile: \x1b]0;title\x07 \x9b2J $(id) ${{ env.HOME }}"


def is_inert(text):
    return not re.search("[\x07\x1b\x9b]", text)


def test_output_is_exact_json_and_all_else_goes_to_stderr(live):
    value = {"z": 2**64 + 1, "a": "a\0b 中文", "text": HOSTILE}
    ran = live("run", "echo", "--input", "-", stdin=json.dumps(value).encode())
    assert list(ran.json().items()) == list(value.items())
    assert is_inert(ran.stdout)
    assert "main: completed" in ran.stderr
    live.up.says("echo was called")
    assert live.up.stdout == ""


def test_pairs_take_their_types_from_the_flow_or_the_annotations(live):
    assert live("run", "counted", "count=7", "note=7").json() == {"count": 7, "note": "7"}
    assert live("run", "typed", "count=7", 'tags=["a"]', "label=7", "dry=true").json() == [
        7,
        ["a"],
        "7",
        True,
    ]
    assert "count must be a whole number" in live("run", "counted", "count=many", status=2).stderr


def test_failed_run_exits_with_1_and_its_error_stays_text(live):
    ran = live("run", "broken", f"message={HOSTILE}", status=1)
    assert ran.stdout == ""
    run_id = ran.says(r"Run (\S+) failed")[1]
    for text in (ran.stderr, live("show", run_id).stdout, live("runs", "--status", "failed").stdout):
        assert "[red]x[/] :smile:" in text
        assert is_inert(text)
    assert is_inert(live.up.stderr)


def test_failed_attempt_shows_at_once_and_ctrl_c_cancels_the_run(live):
    running = live.start("run", "flaky", "message=no quota")
    running.says("attempt 1 failed: .*no quota")
    running.says("Waiting: ")
    running.ctrl_c()
    run_id = running.ends(1).says(r"Run (\S+) was cancelled")[1]
    assert live("show", run_id, "--json").json()["status"] == "cancelled"


def test_terminal_gets_a_live_table_and_no_markup_from_agents(live):
    screen, terminal = pty.openpty()
    running = live.start("run", "broken", f"message={HOSTILE}", stderr=terminal, TERM="xterm", COLUMNS="200")
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with EIO.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    running.ends(1)
    assert re.search(rb"main +\x1b\[31mfailed", shown)
    assert re.search(rb"attempt 1 failed: .*\[red\]x\[/\] :smile:", shown)
    assert b"\x1b]0;" not in shown


def test_a_unique_prefix_names_a_run(live):
    first, second = (live("submit", "gated", "name=never").stdout.strip() for _ in range(2))
    assert live("cancel", first[:-1], "--json").json()["id"] == first
    assert "cancelled" in live("show", first[:-1]).stdout
    live("cancel", second)
    assert "No run has an id" in live("show", "no-such-run", status=2).stderr


def test_an_ambiguous_prefix_is_refused_with_its_matches(live):
    ids = live("submit", "echo", "--lines", "-", stdin=b"1\n" * 70).stdout.split()
    prefix = next(one[0] for one in ids if sum(other[0] == one[0] for other in ids) > 1)
    assert "Give more of the id" in live("cancel", prefix, status=2).stderr


def test_a_run_that_has_ended_cannot_be_cancelled(live):
    run_id = live("run", "echo").says(r"Run (\S+) of")[1]
    assert "had already completed" in live("cancel", run_id, status=1).stderr


def test_the_same_key_gives_the_same_runs(live):
    live.write("two lines.jsonl", '\ufeff{"n": 1}\r\n\r\n{"n": 1}\r\n')
    arguments = ("submit", "echo", "--lines", "two lines.jsonl", "--idempotency-key", "nightly")
    ids = live(*arguments).stdout.split()
    assert len(set(ids)) == 2
    assert [run["id"] for run in live(*arguments, "--json").json()] == ids


def test_a_wrong_line_past_the_first_batch_submits_nothing(live):
    def count():
        return len(live("runs", "--flow", "counted", "--limit", "2000", "--json").json())

    before, good = count(), "".join(f'{{"count": {n}}}\n' for n in range(1001))
    live.write("many.jsonl", good + '{"count": "x"}\n')
    assert "many.jsonl:1002" in live("submit", "counted", "--lines", "many.jsonl", status=2).stderr
    assert count() == before
    live.write("many.jsonl", good)
    assert len(set(live("submit", "counted", "--lines", "many.jsonl").stdout.split())) == 1001
    assert count() == before + 1001


def test_second_up_on_the_same_port_does_no_harm(live):
    port = live.up.url.rpartition(":")[2]
    assert f"already running at {live.up.url}" in live("up", "--port", port, status=2).stderr
    assert live("run", "echo").json() == {}


def test_url_reaches_the_stack_from_a_folder_without_a_rig(live, shell):
    assert shell("run", "echo", "a=1", OPENRIG_URL=live.up.url).json() == {"a": "1"}
    assert list(shell.folder.iterdir()) == []


def test_url_that_nothing_answers_is_an_error_and_no_other_stack_is_used(live):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert f"No OpenRig answers at {url}" in live("run", "echo", status=1, OPENRIG_URL=url).stderr
