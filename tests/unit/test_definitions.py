import inspect
import sys
from pathlib import Path

import pytest

from openrig import Rig, Step
from openrig.core.errors import SetupError
from openrig.definitions.builder import definition_of
from openrig.definitions.importing import import_target
from openrig.definitions.loader import DefinitionError, load


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    yield write
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in repr(module):
            del sys.modules[name]


def next_line():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno + 1}: "


def test_the_decorator_adds_an_agent_and_returns_the_function():
    def review(change):
        """Reviews a change."""

    rig = Rig()
    rig.flow("notes", steps={"a": Step(agent=review), "b": Step(agent="scan", needs=["a"], input=None)})
    assert rig.agent(timeout="10m")(review) is review
    rig.add_agent("scan", command=[Path("scan"), 3])
    definition = definition_of(rig)
    first, second = definition.flows["notes"].steps.values()
    assert (first.agent, first.timeout_ms, second.input) == ("review", 600_000, None)
    assert definition.agents["review"].description == "Reviews a change."
    assert definition.agents["scan"].command.argv == ["scan", "3"]
    assert definition.folder == Path(__file__).parent


def test_a_mistake_names_the_callers_line_and_changes_nothing():
    rig = Rig()
    with pytest.raises(DefinitionError) as caught:  # noqa: PT012
        place = next_line()
        rig.add_agent("a", command=["x"], timeot=1)
    assert caught.value.problems == [f'{place}agent "a": unknown key "timeot". Did you mean "timeout"?']
    rig.add_agent("a", command=["x"])
    assert list(definition_of(rig).agents) == ["a"]


def test_a_missing_agent_is_reported_at_its_step_until_it_is_added():
    rig = Rig()
    place = next_line()
    step = Step(agent="later")
    rig.flow("f", steps={"s": step})
    with pytest.raises(DefinitionError) as caught:
        definition_of(rig)
    assert caught.value.problems == [f'{place}step "s" of flow "f": "later" is not an agent.']
    rig.add_agent("later", python=len)
    assert list(definition_of(rig).flows) == ["f", "later"]


def test_a_python_rig_file_can_extend_a_yaml_one_beside_it(write):
    code = "from openrig import Rig\nrig = Rig.load('base.yaml')\n@rig.agent\ndef b(x): ...\n"
    folder = write({"base.yaml": "agents: {a: {command: [x]}}", "rig.py": code, "none.py": ""})
    definition = load(folder / "rig.py")
    assert (list(definition.agents), definition.source, definition.folder) == (
        ["a", "b"],
        folder / "rig.py",
        folder,
    )
    with pytest.raises(DefinitionError, match="rig = Rig"):
        load(folder / "none.py")


def test_a_file_is_imported_once_however_it_is_named(write):
    folder = write({"one.py": "thing = object()", "two.py": "from one import thing"})
    specs = ("two.py:thing", "one.py:thing", "./one.py:thing", "one:thing")
    assert len({import_target(spec, folder) for spec in specs}) == 1


@pytest.mark.parametrize("marker", ["pack/__init__.py", "unrelated.txt"])
def test_a_file_in_a_package_can_import_relatively(write, marker):
    folder = write({marker: "", "pack/near.py": "n = 1", "pack/agent.py": "from .near import n"})
    assert import_target("pack/agent.py:n", folder) == 1


def test_agents_written_apart_may_use_the_same_file_names(write):
    for team in "ab":
        folder = write(
            {f"{team}/agent.py": "from helpers import team", f"{team}/helpers.py": f"team = '{team}'"}
        )
    assert [import_target(f"{team}/agent.py:team", folder) for team in "ab"] == ["a", "b"]


@pytest.mark.parametrize("name", ["json.py", "my agent.v2.py", "分析-1.py"])
def test_a_file_may_have_any_name(write, name):
    assert import_target(f"{name}:text", write({name: "import json\ntext = json.dumps(1)"})) == "1"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import json\njson.loads('')", "bad.py:2: cannot import bad.py: JSONDecodeError"),
        ("\n\ndef (", "bad.py:3: .*SyntaxError"),
        ("import not_installed", "bad.py:1: .*not_installed.*install it"),
        ("raise SystemExit(2)", "bad.py:1: .*__main__"),
        ("def reveiw(): ...", 'Did you mean "reveiw"'),
    ],
)
def test_a_failed_import_names_the_users_line(write, code, expected):
    with pytest.raises(SetupError, match=expected):
        import_target("bad.py:review", write({"bad.py": code}))
