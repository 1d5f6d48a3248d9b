import socket
from dataclasses import replace

from openrig.stack.discovery import announced, find_stack
from openrig.stack.settings import Settings


def test_run_starts_a_stack_for_the_duration(project):
    ran = project("run", "echo")
    assert ran.stdout == "{}\n"
    assert "echo was called" in ran.stderr
    assert project.servers() == []
    assert [run["status"] for run in project("runs", "--json").json()] == ["completed"]


def test_two_runs_at_once_share_a_data_folder(project):
    runs = {name: project.start("run", "gated", f"name={name}") for name in ("a", "b")}
    for name in runs:
        project.await_execution(name)
    project.write("a.open", "")
    runs["a"].says("main: completed")
    project.write("b.open", "")
    assert {name: run.ends(0).json() for name, run in runs.items()} == {"a": "a", "b": "b"}
    assert sorted(project.executions()) == ["a", "b"]
    assert project.servers() == []


def test_up_resumes_a_run_whose_command_was_killed(project):
    project.write("first.open", "")
    running = project.start("run", "pair")
    run_id = running.says(r"Run (\S+) of pair")[1]
    project.await_execution("second")
    running.process.kill()
    running.process.wait()
    assert project.servers() != []

    up = project.service()
    project.write("second.open", "")
    while (run := project("show", run_id, "--json").json())["status"] == "running":
        pass
    assert (run["status"], run["output"]) == ("completed", "second")
    assert project.executions() == ["first", "second", "second"]
    up.process.terminate()
    up.ends(0)
    assert project.servers() == []


def test_ctrl_c_cancels_a_run_on_its_own_stack(project):
    running = project.start("run", "pair")
    project.await_execution("first")
    running.ctrl_c()
    assert "was cancelled" in running.ends(1).stderr
    assert project.servers() == []
    assert project("runs", "--json").json()[0]["status"] == "cancelled"


def test_submit_without_a_stack_stores_the_run_for_up(project):
    arguments = ("typed", "count=2", 'tags=["a"]', "--idempotency-key", "k")
    submitted = project("submit", *arguments, "--json")
    assert "`openrig up` will run it" in submitted.stderr
    assert submitted.json()["input"] == {"count": 2, "tags": ["a"]}
    project.service()
    ran = project("run", *arguments)
    assert submitted.json()["id"] in ran.stderr
    assert ran.json() == [2, ["a"], "", False]


def test_first_signal_drains_and_second_stops_at_once(project):
    up = project.service()
    project("submit", "gated", "--lines", "-", stdin=b'{"name": "a"}\n{"name": "b"}')
    project.await_execution("a")
    project.await_execution("b")
    up.ctrl_c()
    up.says("Waiting for 2 running tasks")
    project.write("a.open", "")
    while not project("runs", "--status", "completed", "--json", OPENRIG_URL=up.url).json():
        pass
    assert up.process.poll() is None
    up.process.terminate()
    up.ends(0)
    assert project.servers() == []
    assert sorted(project.executions()) == ["a", "b"]


def test_run_says_that_no_worker_serves_it_and_goes_on_when_one_starts(project):
    serve = project.service("serve")
    running = project.start("run", "echo")
    running.says("Waiting: no worker serves agent .?echo")
    worker = project.start("worker", "--agent", "echo", "--processes", "1")
    worker.says("ready")
    assert running.ends(0).json() == {}
    for service in (worker, serve):
        service.process.terminate()
        service.ends(0)
    assert project.servers() == []


def test_worker_with_a_redis_url_starts_no_server(project, servers):
    worker = project.start("worker", OPENRIG_REDIS_URL=servers.redis_url, OPENRIG_NAMESPACE="cli-worker")
    worker.says("ready")
    assert not (project.folder / ".openrig").exists()
    worker.ctrl_c()
    worker.ends(0)


def test_agent_that_cannot_be_imported_stops_up_and_its_servers(project):
    project.write("agents.py", "import absent_module\n" + (project.folder / "agents.py").read_text())
    assert "absent_module" in project("up", "--port", "0", status=2).stderr
    assert project.servers() == []


def test_address_of_a_killed_stack_is_not_trusted(project):
    up = project.service("serve")
    up.process.kill()
    up.process.wait()
    with socket.create_server(("127.0.0.1", int(up.url.rpartition(":")[2]))):
        assert project("run", "echo").json() == {}


def test_embedded_project_never_takes_the_default_address_for_its_own(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        embedded = Settings(data_dir=tmp_path, url=f"http://127.0.0.1:{stranger.getsockname()[1]}")
        external = replace(embedded, postgres_url="postgresql:///unused", redis_url="unix:///unused")
        assert find_stack(embedded, has_rig=True) is None
        assert find_stack(embedded, has_rig=False) == embedded.url
        assert find_stack(external, has_rig=True) == embedded.url
    assert find_stack(external, has_rig=True) is None


def test_recorded_stack_is_found_only_from_its_own_namespace(tmp_path):
    settings = Settings(data_dir=tmp_path)
    with announced(settings, "http://recorded.invalid"):
        assert find_stack(settings, has_rig=True) == "http://recorded.invalid"
        assert find_stack(replace(settings, namespace="other"), has_rig=True) is None
    assert find_stack(settings, has_rig=True) is None
