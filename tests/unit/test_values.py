import dataclasses
import datetime
import enum
import json
from typing import Any

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from openrig.core.durations import format_duration, parse_duration_ms
from openrig.core.errors import InvalidValueError
from openrig.core.values import (
    MAX_VALUE_BYTES,
    check_name,
    decode_value,
    describe_exception,
    encode_value,
    parse_json,
    safe_text,
)

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10
)


class Loose(pydantic.BaseModel):
    data: Any


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@settings(derandomize=True, deadline=None, database=None)
@given(values)
def test_json_data_passes_through_unchanged(value):
    encoded = encode_value(value)
    assert repr(decode_value(encoded)) == repr(parse_json(encoded, "it")) == repr(value)


def test_encoding_is_compact_and_keeps_order_nul_and_big_integers():
    assert (
        encode_value({"z": "中\0", "a": 2**64 + 1}) == '{"z":"中\\u0000","a":18446744073709551617}'.encode()
    )


def test_typed_objects_become_their_json_form():
    @dataclasses.dataclass
    class Point:
        at: tuple

    colour = enum.Enum("Colour", {"RED": "red"})
    value = [Point((1, 2)), Loose(data=datetime.date(2026, 1, 2)), colour.RED, datetime.time(3, 4)]
    assert decode_value(encode_value(value)) == [{"at": [1, 2]}, {"data": "2026-01-02"}, "red", "03:04:00"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (float("nan"), "NaN"),
        (float("-inf"), "infinite"),
        ("\ud800", "lone surrogate"),
        ({"\ud800": 1}, "lone surrogate"),
        ({1}, "type set"),
        (b"x", "type bytes"),
        ({1: 2}, "key of type int"),
        (Loose(data=[float("nan")]), "NaN"),
        (Loose(data=object()), "cannot become JSON"),
        pytest.param(10**5000, "digits", id="long"),
    ],
)
def test_what_json_cannot_hold_is_refused_with_its_path(bad, cause):
    with pytest.raises(InvalidValueError, match=rf'^the output .*{cause}.*, at a\[1\]\["b c"\]'):
        encode_value({"a": [0, {"b c": bad}]}, "the output")


def test_depth_is_limited_and_a_cycle_is_named():
    assert encode_value(nested(128)) == b"[" * 128 + b"]" * 128
    with pytest.raises(InvalidValueError, match="more than 128 deep"):
        encode_value(nested(129))
    loop = {}
    loop["again"] = [loop]
    with pytest.raises(InvalidValueError, match=r"contains itself, at again\[0\]\.$"):
        encode_value(loop)


def test_size_is_limited_also_where_shared_parts_multiply():
    assert len(encode_value("x" * (MAX_VALUE_BYTES - 2))) == MAX_VALUE_BYTES
    bomb = ["x" * 1000]
    for _ in range(60):
        bomb = [bomb, bomb]
    for value in ("x" * (MAX_VALUE_BYTES - 1), bomb):
        with pytest.raises(InvalidValueError) as caught:
            encode_value(value)
        assert caught.value.code == "value_too_large"


def test_text_may_have_a_bom_and_crlf():
    text = '\ufeff{\r\n\t"名": 1\r\n}\r\n'
    assert parse_json(text, "it") == parse_json(text.encode(), "it") == {"名": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n "a": }', "line 2, column 7"),
        ("", "empty"),
        ("[1e999]", "too large"),
        ("NaN", "NaN"),
        ('"\\ud800"', "surrogate"),
        ('\n"中"'.encode("gbk"), "not UTF-8 text, at line 2"),
        pytest.param("[" * 100_000, "deep", id="deep"),
        pytest.param("9" * 5000, "digits", id="long"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidValueError, match=f"^in.json .*{cause}"):
        parse_json(text, "in.json")


@pytest.mark.parametrize("name", ["", "a\0", "\ud800", "中" * 171, 3])
def test_a_name_that_cannot_be_stored_is_refused(name):
    check_name("中" * 170, "the key")
    with pytest.raises(InvalidValueError, match=r"^the key "):
        check_name(name, "the key")


def test_any_error_can_be_told_and_stored():
    class MuteError(Exception):
        def __str__(self):
            raise RuntimeError

    assert describe_exception(MuteError()) == "MuteError: (its __str__ raised RuntimeError)"
    assert describe_exception(ValueError("a\0\ud800")) == "ValueError: a\0\\ud800"
    assert safe_text("abc" + "x" * 99 + "xyz", 13) == "abc [...] xyz"


@pytest.mark.parametrize(
    ("written", "ms"),
    [("500ms", 500), ("1.1s", 1100), ("5m", 300_000), ("7d", 604_800_000), (0.25, 250), ("2", 2000)],
)
def test_durations_are_read_exactly(written, ms):
    assert parse_duration_ms(written) == parse_duration_ms(format_duration(ms)) == ms


@pytest.mark.parametrize("written", ["5 minutes", "5M", "", -1, True, None, float("nan"), 1e300, "99999d"])
def test_a_wrong_duration_is_refused(written):
    with pytest.raises(ValueError, match="duration"):
        parse_duration_ms(written)
