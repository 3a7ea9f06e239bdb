"""Values that the client must not use up, refuse or misread."""

import io
import json
import math
from collections import deque
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pytest
from pydantic import BaseModel, Field

from scorestream import InvalidEvent
from scorestream.signals.values import score_of
from scorestream_client.publishing.encoding import encode
from scorestream_client.publishing.feedback import signal_fields
from scorestream_client.publishing.iterators import without_iterators
from scorestream_client.rules import Rules
from scorestream_schemas import ExecutionOutcome, FeedbackSignal

RATING = {"trace_urn": "t", "feedback_source": "USER_RATING"}
ITERATORS = {
    "generator": lambda: (line for line in ["a\n", "b"]),
    "map": lambda: map(str, ["a\n", "b"]),
    "file": lambda: io.StringIO("a\nb"),
}


@dataclass
class Reply:
    chunks: Any


class Model(BaseModel, extra="allow"):
    chunks: Any = None
    hidden: Any = Field(None, exclude=True)


def in_an_array(value):
    array = np.empty(1, dtype=object)
    array[0] = value
    return array


HOLDERS = {
    "bare": lambda it: it,
    "deep": lambda it: {"a": [1, (deque([{"b": it}]),)]},
    "set": lambda it: {it},
    "dataclass": Reply,
    "model": lambda it: Model(chunks=it),
    "extra": lambda it: Model(more=it),
    "array": in_an_array,
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", ITERATORS)
def test_an_iterator_at_any_depth_is_refused_untouched(kind, holder):
    iterator, steps = ITERATORS[kind](), iter(["a"])
    with pytest.raises(InvalidEvent, match=r"^output: holds a \w+, which sending would use up"):
        without_iterators({"steps": steps, "output": HOLDERS[holder](iterator)})
    with pytest.raises(InvalidEvent, match=r"^calls: "):
        signal_fields("t", {"name": "f", "result": 1, "calls": [{"args": {"x": HOLDERS[holder](iterator)}}]})
    assert (list(iterator), list(steps)) == (["a\n", "b"], ["a"])


def test_what_is_never_sent_may_be_an_iterator_and_a_cycle_ends():
    cycle = []
    cycle += [cycle, cycle]
    fields = {"output": Model(hidden=iter("a")), "data": cycle}
    assert without_iterators(fields) is fields


def test_a_list_field_may_be_an_iterator_and_an_endless_one_is_refused():
    assert without_iterators({"steps": map(str.lower, "AB")}) == {"steps": ["a", "b"]}
    with pytest.raises(InvalidEvent, match=r"^steps: "):
        encode(ExecutionOutcome, without_iterators({"trace_urn": "t", "status": "success", "steps": repeat("a")}))


def test_what_is_not_finite_is_sent_as_null_in_standard_json():
    odd = {"a": [math.nan, np.float32("inf"), -math.inf], "b": "NaN", "c": 2**70}
    encoded = encode(FeedbackSignal, RATING | {"score": 1, "metadata": odd})
    sent = json.loads(encoded.message.value, parse_constant=pytest.fail)
    assert sent["metadata"] == {"a": [None] * 3, "b": "NaN", "c": 2**70}
    assert encoded.event.metadata["a"] == [None] * 3


@pytest.mark.parametrize("number", [math.nan, math.inf])
@pytest.mark.parametrize("field", ["score", "value", "confidence"])
def test_what_is_not_finite_is_still_no_score(field, number):
    with pytest.raises(InvalidEvent, match=f"^{field}: "):
        encode(FeedbackSignal, RATING | {"value": 1} | {field: number})


@pytest.mark.parametrize(
    "fields",
    [
        RATING | {"score": 1.0000000000000002},
        RATING | {"value": 1.0000001, "scale": [0, 1]},
        RATING | {"value": 5.000001, "scale": [1, 5]},
        signal_fields("t", {"name": "f", "result": np.float32(1.0000001)}),
        signal_fields("t", {"name": "f", "multi_result": {"a": -1e-9}, "higher_is_better": False}),
    ],
)
def test_a_rounding_error_past_the_scale_is_clamped_on_every_way_in(fields):
    assert score_of(encode(FeedbackSignal, fields).event, Rules()) == 1


@pytest.mark.parametrize(
    "fields", [{"score": 1.00001}, {"value": 1.00001, "scale": [0, 1]}, {"value": 5.0001, "scale": [1, 5]}]
)
def test_more_than_a_rounding_error_is_refused(fields):
    with pytest.raises(InvalidEvent):
        score_of(encode(FeedbackSignal, RATING | fields).event, Rules())
