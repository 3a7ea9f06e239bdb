"""A value that says the opposite of its source is refused, and any other keeps the source's score."""

import json

import pytest

from scorestream.signals.values import score_of
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.publishing.encoding import encode
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal

RULES = Rules.model_validate(
    {"metrics": {"check": {"labels": {"pass": 1, "fail": 0}}, "errors": {"scale": [0, 9], "higher_is_better": False}}}
)


def in_the_worker(source, **fields):
    sent = {"trace_urn": "t", "feedback_source": source} | fields
    return score_of(decode(FeedbackSignal, json.dumps(sent).encode()), RULES)


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        *(("OUTCOME_SUCCESS", {"value": value}) for value in (False, 0, -1, 0.2, "down", "No", "false")),
        ("DOWNSTREAM_USE", {"value": False}),
        ("DOWNSTREAM_USE", {"value": 1, "scale": [1, 5]}),
        *((source, {"value": False}) for source in ("USER_RETRY", "USER_ABANDON", "OUTCOME_FAILURE")),
        ("USER_CORRECTION", {"value": "up"}),
        ("OUTCOME_FAILURE", {"value": 5, "scale": [1, 5]}),
    ],
)
def test_the_client_and_the_worker_refuse_it(source, fields):
    with pytest.raises(InvalidEvent, match=f"^value: contradicts {source}"):
        encode(FeedbackSignal, {"trace_urn": "t", "feedback_source": source} | fields)
    with pytest.raises(InvalidEvent, match=f"^value: contradicts {source}"):
        in_the_worker(source, **fields)


@pytest.mark.parametrize(("metric", "good", "bad"), [("check", "pass", "fail"), ("errors", 0, 9)])
def test_a_metrics_rules_say_which_values_contradict(metric, good, bad):
    assert in_the_worker("OUTCOME_SUCCESS", metric=metric, value=good) == 1
    assert in_the_worker("OUTCOME_FAILURE", metric=metric, value=bad) == -1
    for source, value in (("OUTCOME_SUCCESS", bad), ("OUTCOME_FAILURE", good)):
        with pytest.raises(InvalidEvent, match=r"^value: contradicts"):
            in_the_worker(source, metric=metric, value=value)


@pytest.mark.parametrize(
    ("source", "fields", "score"),
    [
        ("OUTCOME_SUCCESS", {"value": True}, 1),
        ("DOWNSTREAM_USE", {"value": 3}, 1),
        ("USER_RETRY", {"value": True}, -0.3),
        ("USER_RETRY", {"value": 2}, -0.3),
        ("USER_CORRECTION", {"value": "It is Oslo."}, -0.5),
        ("OUTCOME_SUCCESS", {"value": False, "score": 0.5}, 0.5),
        ("OUTCOME_SUCCESS", {"value": False, "id": "a", "retracted": True}, None),
    ],
)
def test_any_other_value_changes_nothing(source, fields, score):
    assert in_the_worker(source, **fields) == score
