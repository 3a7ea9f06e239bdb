"""`decode` on arbitrary input, and at each limit."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import encode
from scorestream_schemas import ExecutionOutcome, FeedbackSignal, limits
from scorestream_schemas.export import json_schema

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

LEAST = {
    ExecutionOutcome: {"trace_urn": "t", "status": "success"},
    FeedbackSignal: {"trace_urn": "t", "feedback_source": "USER_RATING", "value": 1},
}
VALIDATORS = {model: Draft202012Validator(json_schema(model)) for model in LEAST}
AWKWARD = [
    *(None, True, 0, -0.0, 0.5, 1e11, -1e11, 2**31, 2**63, 2**64, -(2**63) - 1, 10**400, float("nan"), float("inf")),
    *("", "\0", "\ud800", "Partial", "user_retry", "urn:a:trace:b:c", "1769851800", "20260131", "2026-W05-6"),
    *("0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00", "0001-01-01", "2016-12-31t23:59:60z"),
    *([], [1, 5], [-1e308, 1e308], ["a", ""], [2**64], {"\0": 2**70}, [{"args": None, "ret": 1}], [{"ret": {"\0": 1}}]),
]
values = st.recursive(
    st.sampled_from(AWKWARD) | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def read(model, /, **fields):
    return decode(model, json.dumps(LEAST[model] | fields).encode())


def check_refused_or_round_trips(model, fields):
    try:
        event = read(model, **fields)
    except InvalidEvent as error:
        assert str(error).split(":")[0].split(".")[0] in {*model.model_fields, "message"}
        assert "\0" not in str(error)
        return
    VALIDATORS[model].validate(LEAST[model] | fields)
    written = event.model_dump_json().encode()
    assert decode(model, written) == event
    assert "\0" not in "".join(strings_in(json.loads(written)))
    assert decode(model, encode(event.model_dump())) == event


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(item)


@pytest.mark.parametrize("model", LEAST)
def test_an_awkward_value_in_any_field_is_refused_by_name_or_round_trips(model):
    for field in model.model_fields:
        for value in AWKWARD:
            check_refused_or_round_trips(model, {field: value})


@pytest.mark.parametrize("model", LEAST)
@seeded
@given(data=st.data())
def test_any_fields_are_refused_by_name_or_round_trip(model, data):
    fields = data.draw(st.dictionaries(st.sampled_from(list(model.model_fields)), values, max_size=3))
    check_refused_or_round_trips(model, fields)


@pytest.mark.parametrize("model", LEAST)
@seeded
@given(start=st.integers(0, 70), length=st.integers(0, 70), junk=st.binary(max_size=8))
def test_damaged_bytes_raise_only_invalid_event(model, start, length, junk):
    good = json.dumps(LEAST[model]).encode()
    with suppress(InvalidEvent):
        assert decode(model, good[:start] + junk + good[start + length :]).trace_urn


@pytest.mark.parametrize("payload", [None, b"", b"null", b"[]", b"\xff", b"[" * 100_000])
def test_what_is_not_an_object_is_refused_as_a_message(payload):
    with pytest.raises(InvalidEvent, match=r"^message: "):
        decode(ExecutionOutcome, payload)


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def padded(size):
    return "x" * (size - len(json.dumps(LEAST[ExecutionOutcome] | {"input": ""})))


@pytest.mark.parametrize(
    ("model", "field", "make", "limit"),
    [
        (ExecutionOutcome, "input", padded, limits.MESSAGE_BYTES),
        (ExecutionOutcome, "trace_urn", lambda size: "x" * size, limits.ID_BYTES),
        (ExecutionOutcome, "agent", lambda size: "\U0001f600" * 127 + "x" * (size - 508), limits.ID_BYTES),
        (ExecutionOutcome, "steps", lambda size: ["a"] * size, limits.LIST_ITEMS),
        (ExecutionOutcome, "expected_steps", lambda size: ["a"] * size, limits.LIST_ITEMS),
        (ExecutionOutcome, "used_traces", lambda size: ["a"] * size, limits.LIST_ITEMS),
        (ExecutionOutcome, "reward_window_seconds", int, limits.WINDOW_SECONDS),
        (FeedbackSignal, "value", lambda size: "x" * size, limits.ID_BYTES),
        (FeedbackSignal, "calls", lambda size: [{"ret": 1}] * size, limits.CALLS),
    ],
)
def test_a_limit_is_accepted_and_one_more_is_refused(model, field, make, limit):
    assert getattr(read(model, **{field: make(limit)}), field)
    with pytest.raises(InvalidEvent, match="^message" if make is padded else f"^{field}"):
        read(model, **{field: make(limit + 1)})


def test_only_the_part_that_lies_too_deep_becomes_text():
    assert read(ExecutionOutcome, data=nested(limits.NESTING_LEVELS)).data == nested(limits.NESTING_LEVELS)
    value = read(ExecutionOutcome, data=nested(limits.NESTING_LEVELS + 2)).data
    for _ in range(limits.NESTING_LEVELS):
        [value] = value
    assert value == "[[]]"


def test_a_steps_name_is_mended_and_cut_between_characters():
    assert read(ExecutionOutcome, steps=["a\0", "x" + "é" * 256]).steps == ["a\ufffd", "x" + "é" * 255]


def test_a_long_comment_is_cut_between_characters():
    fits = "x" * (limits.COMMENT_BYTES - 2) + "é"
    assert read(FeedbackSignal, comment=fits).comment == fits
    assert read(FeedbackSignal, comment="x" + fits).comment == "x" * (limits.COMMENT_BYTES - 1)


@pytest.mark.parametrize(
    "time", ["2026-01-31T09:30:00Z", "2026-01-31t10:30:00+01:00", "2026-01-31 09:30:00", 1769851800, 1769851800000]
)
def test_every_spelling_of_a_time_is_the_same_instant(time):
    assert read(ExecutionOutcome, timestamp=time).timestamp == datetime(2026, 1, 31, 9, 30, tzinfo=UTC)
