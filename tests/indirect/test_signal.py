"""The rules of indirect signals, and of the fields that name a session or a step."""

import json
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.files.events import RowEncoder
from scorestream.files.rows import Row
from scorestream.indirect.raw import RawMetric
from scorestream.indirect.signal import ERASED, IndirectSignal
from scorestream.scores.metrics import read_value
from scorestream.scores.records import version_at
from scorestream.signals.changes import Change
from scorestream.signals.records import record_of
from scorestream_client.decoding import decode_what_fits
from scorestream_client.errors import InvalidEvent
from scorestream_client.publishing.encoding import encode
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal
from tests.client.test_decoding import AWKWARD

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
RATING = {"trace_urn": "t", "feedback_source": "USER_RATING", "score": 1}

some_fields = st.dictionaries(st.sampled_from(["value", "label", "comment"]), st.sampled_from([1, 2, None]))
changes = st.lists(
    st.one_of(
        st.tuples(some_fields.map(lambda fields: fields | {"timestamp": NOON}), st.just(True)),
        st.tuples(some_fields, st.just(False)),
        st.just(({}, True)),
    ),
    max_size=6,
)


def numbered(sent):
    return [Change("t", "id", version_at(NOON + timedelta(seconds=n)), *change) for n, change in enumerate(sent)]


@given(changes, st.data())
def test_changes_in_any_order_and_repeated_give_what_they_give_in_turn(sent, data):
    expected = {}
    for fields, is_whole in sent:
        expected = fields if is_whole else expected | fields
    indirect = IndirectSignal("t", "id")
    for change in data.draw(st.permutations(numbered(sent) * 2)):
        indirect.apply(change)
    assert indirect.fields == expected


@given(st.permutations(numbered([(ERASED, True), ({"comment": "private"}, False)])))
def test_no_amendment_outlives_an_erasure(sent):
    indirect = IndirectSignal("t", "id")
    for change in sent:
        indirect.apply(change)
    assert indirect.fields == ERASED


@pytest.mark.parametrize("name", ["session_id", "step_id"])
@pytest.mark.parametrize("more", [{}, {"timestamp": "2026-01-01T00:00:00Z"}, {"actor_urn": "ann"}])
def test_a_signal_on_a_trace_keeps_its_id_and_version_whatever_its_session_or_step(name, more):
    def on_kafka(fields):
        record = record_of(vars(decode_what_fits(FeedbackSignal, json.dumps(fields).encode())[0]), 1.0, NOON)
        return record["trace_urn"], record["kind"], record["id"], record["version"]

    def in_a_file(fields):
        return next(RowEncoder(FeedbackSignal).encode_all([Row(1, fields)])).event.id

    for value in ["s", 7, [], "x" * 600, *(one for one in AWKWARD if isinstance(one, int | float | list | dict))]:
        assert on_kafka(RATING | more | {name: value}) == on_kafka(RATING | more)
    assert in_a_file(RATING | more | {name: "s"}) == in_a_file(RATING | more)


def test_a_signal_needs_a_trace_or_a_session_and_is_told_its_own_fault():
    rating = {"feedback_source": "USER_RATING", "score": 1}
    for fields, fault in [
        ({}, "trace_urn: "),
        ({"session_id": []}, "session_id: "),
        ({"session_id": "s", "score": 9}, "score: "),
    ]:
        with pytest.raises(InvalidEvent, match=f"^{fault}"):
            encode(FeedbackSignal, rating | fields)


@given(
    st.text(min_size=1, max_size=8).filter(lambda name: "\0" not in name),
    st.lists(
        st.booleans() | st.floats(-1e12, 1e12) | st.sampled_from(["good", "Good", 'a "b"\x7f', "up"]),
        min_size=1,
        max_size=20,
    ),
)
def test_the_settings_to_paste_read_every_value_that_was_seen(name, values):
    metric = RawMetric(name, False, [(value, 1) for value in values])
    low = tomllib.loads(metric.settings.replace("= ?", "= 0"))["metrics"][name].get("scale", [0])[0]
    rules = Rules.model_validate(tomllib.loads(metric.settings.replace("= ?", f"= {low}")))
    assert all(-1 <= read_value("EVALUATOR", value, None, rules.metrics[name]) <= 1 for value in values)
    assert sum(times for _, times in metric.bars) == len(values)
