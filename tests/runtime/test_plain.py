"""The worker's short cut gives what `decode` gives, to the byte, or leaves the message to it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.outcomes.plain import not_null, plain_outcome
from scorestream.signals.intake import as_model, plain_signal
from scorestream_client.decoding import decode
from scorestream_client.json_bytes import canonical
from scorestream_schemas import ExecutionOutcome, FeedbackSignal, FeedbackSource, limits
from scorestream_schemas.events import ModelCall, StepDetail
from tests.client.test_decoding import AWKWARD, nested, values

LEAST = {
    ExecutionOutcome: {"trace_urn": "urn:a:trace:b:c", "status": "success"},
    FeedbackSignal: {"trace_urn": "urn:a:trace:b:c", "feedback_source": "USER_RATING", "score": 1},
}
AT_LIMITS = [
    *(1, 1.0, -1, 1.01, False, "b", "failure", "EXPLICIT", "2026-01-31T09:30:00Z", *FeedbackSource, ["\0"], [1]),
    *("\U0001f600" * 128, "\U0001f600" * 129, ["\U0001f600" * 129], "\U0001f600" * 4_000, "\U0001f600" * 4_001),
    *(["a"] * (limits.LIST_ITEMS + 1), nested(64), nested(65), limits.WINDOW_SECONDS + 1, "x" * limits.MESSAGE_BYTES),
]


def is_plain(model, payload):
    """And if so, checks it against `decode`, which must not refuse it."""
    fields = (plain_outcome if model is ExecutionOutcome else plain_signal)(payload)
    if fields is not None:
        decoded = vars(decode(model, payload))
        assert canonical(fields) == canonical(not_null(decoded) if model is ExecutionOutcome else decoded)
        if model is FeedbackSignal:
            typed = vars(as_model(fields))
            assert {name: (type(value), value) for name, value in typed.items()} == {
                name: (type(value), value) for name, value in decoded.items()
            }
    return fields is not None


@pytest.mark.parametrize("model", LEAST)
def test_an_awkward_value_in_any_field_is_read_alike(model):
    plain = {
        field
        for field in model.model_fields
        for value in [*AWKWARD, *AT_LIMITS]
        if is_plain(model, json.dumps(LEAST[model] | {field: value}).encode())
    }
    assert plain == model.model_fields.keys()


@pytest.mark.parametrize("source", FeedbackSource)
def test_an_awkward_value_or_scale_is_read_alike(source):
    least = {"trace_urn": "t", "feedback_source": source, "value": 4, "scale": [1, 5]}
    assert is_plain(FeedbackSignal, json.dumps(least).encode())
    for field in ("value", "scale", "score", "retracted"):
        for value in [*AWKWARD, "up", "x" * 513, [True, 2], ["1", 5], [5, 1], [1, 2, 3], [1, None], [0, 2**70]]:
            is_plain(FeedbackSignal, json.dumps(least | {field: value}).encode())


@pytest.mark.parametrize(("name", "item"), [("step_details", StepDetail), ("model_calls", ModelCall)])
def test_an_awkward_value_in_a_calls_details_is_read_alike(name, item):
    plain = {
        field
        for field in (*item.__annotations__, "unknown")
        for value in [*AWKWARD, *AT_LIMITS]
        if is_plain(ExecutionOutcome, json.dumps(LEAST[ExecutionOutcome] | {name: [{field: value}]}).encode())
    }
    assert plain == item.__annotations__.keys()


@pytest.mark.parametrize("model", LEAST)
@given(data=st.data())
def test_any_fields_are_read_alike_even_if_sent_twice(model, data):
    names = st.sampled_from([*model.model_fields, "unknown"])
    pairs = [*LEAST[model].items(), *data.draw(st.lists(st.tuples(names, values), max_size=3))]
    payload = "{" + ",".join(f'"{name}":{json.dumps(value)}' for name, value in pairs) + "}"
    assert is_plain(model, payload.encode()) or len(pairs) > len(LEAST[model])
