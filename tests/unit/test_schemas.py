import pytest

from openrig.core.errors import SetupError
from openrig.core.schemas import Schema


def test_a_problem_names_its_path_and_cuts_long_values():
    schema = Schema({"properties": {"files": {"items": {"type": "integer"}}}})
    assert schema.problem({"files": [1]}) is None
    problem = schema.problem({"files": [1, "x" * 10_000]})
    assert problem.startswith('at files[1]: "xxx')
    assert problem.endswith('is not of type "integer"')
    assert len(problem) < 400


def test_big_integers_are_compared_exactly():
    schema = Schema({"type": "integer", "maximum": 2**64})
    assert schema.problem(2**64) is None
    assert "18446744073709551617" in schema.problem(2**64 + 1)


@pytest.mark.parametrize("schema", [{"type": "text"}, {"$ref": "#/nowhere"}, {"pattern": "("}, "{}", None])
def test_a_bad_schema_is_refused(schema):
    with pytest.raises(SetupError, match="the schema is not valid"):
        Schema(schema)


def test_a_reference_is_never_fetched(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(SetupError, match="fetches no"):
        Schema({"$ref": (tmp_path / "other.json").as_uri()})
