"""The pure scoring core, against the formulas written out plainly."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from scorestream.scores.explain import explain_records
from scorestream.scores.figures import score_trace
from scorestream.scores.formula import composite_of
from scorestream.scores.own_records import Summary
from scorestream.scores.records import version_at
from scorestream.scores.rollups import RollupDelta
from scorestream.scores.tally import Tally
from scorestream.signals.records import record_of
from scorestream.signals.values import score_of
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal
from scorestream_schemas.enums import SOURCES

NOW = datetime(2026, 1, 1, tzinfo=UTC)
RULES = Rules.model_validate(
    {
        "scoring": {"half_life": "1h"},
        "metrics": {
            "toxicity": {"higher_is_better": False, "dimension": "none"},
            "grade": {"scale": [1, 5], "labels": {"Good": 4}, "dimension": "efficiency"},
        },
    }
)

recent = st.integers(0, 40 * 3600).map(lambda seconds: NOW - timedelta(seconds=seconds))
any_time = recent | st.datetimes(timezones=st.just(UTC))


@st.composite
def records(draw, times=any_time, least_confidence=0.0):
    source = draw(st.sampled_from(sorted(SOURCES)))
    score = draw(st.floats(SOURCES[source].low, SOURCES[source].high))
    return (
        source,
        draw(st.sampled_from([None, "toxicity", "grade"])),
        score,
        draw(st.floats(least_confidence, 1)),
        draw(times),
    )


def scored(standing, outcome=None):
    tally = Tally()
    for record in standing:
        tally.add(*record, RULES)
    return score_trace(("tenant", "T"), outcome, Tally(tally.dump(), tally.first_at, tally.last_at), RULES, 1)


def signal(**fields):
    return FeedbackSignal(**{"trace_urn": "T", "feedback_source": "USER_RATING"} | fields)


@given(st.lists(records(recent, 0.01), min_size=1))
def test_means_and_evidence_follow_the_formula(standing):
    counted = [record for record in standing if record[1] != "toxicity"]
    newest = max((record[4] for record in counted), default=NOW)
    weights = [confidence * 2 ** ((at - newest) / timedelta(hours=1)) for *_, confidence, at in counted]
    total = sum(weight * record[2] for weight, record in zip(weights, counted, strict=True))
    row = scored(standing)
    assert row.aggregate_score == (approx(total / sum(weights), abs=1e-12) if counted else None)
    assert (row.evidence, row.feedback_count) == (approx(sum(weights)), len(standing))


@given(st.lists(records()), st.randoms())
def test_any_order_gives_the_same_row_to_the_last_bit(standing, random):
    assert scored(random.sample(standing, len(standing))) == scored(standing)


@given(st.lists(records()), st.lists(records()))
def test_removing_records_leaves_the_sums_as_if_they_had_never_come(kept, removed):
    tally = Tally()
    for record in removed + kept:
        tally.add(*record, RULES)
    for record in removed:
        tally.remove(*record, RULES)
    assert tally.dump() == scored(kept).tally


@given(st.lists(records()))
def test_figures_stay_in_range_at_any_time_and_confidence(standing):
    row = scored(standing)
    assert all(-1 <= figure <= 1 for figure in (row.aggregate_score, row.correctness, row.composite) if figure)
    assert all(0 <= figure <= 1 for figure in (row.completeness, row.efficiency) if figure)
    assert 0 <= row.evidence <= len(standing)
    assert (row.composite is None) == (row.correctness is None)


@given(st.lists(records()))
def test_the_shares_that_explain_a_score_add_up_to_it(standing):
    names = "feedback_source", "metric", "score", "confidence", "timestamp"
    explained = [dict(zip(names, record, strict=True)) for record in standing]
    explain_records(explained, RULES)
    row = scored(standing)
    for dimension in ("correctness", "completeness", "efficiency"):
        parts = [record["share"] * record["counts_as"] for record in explained if record["dimension"] == dimension]
        assert sum(parts) == approx(getattr(row, dimension) or 0, abs=1e-9)


@given(st.lists(st.lists(records(), max_size=4), max_size=5))
def test_counting_traces_out_of_the_rollups_undoes_counting_them_in(traces):
    delta = RollupDelta(RULES.scoring.half_life)
    outcome = Summary(NOW, "agent", "variant", "task", None, None, "pattern", "partial", 0.25, 1.0, None)
    for sign in (1, -1):
        for standing in traces:
            delta.add(scored(standing), sign)
            delta.add(scored(standing, outcome), sign)
    assert delta.changes() == ({}, {}, {}, {})


@given(st.lists(records(), max_size=6), st.lists(records(), max_size=2), st.booleans(), st.data())
def test_replacing_a_trace_in_the_rollups_equals_counting_it_out_and_in(standing, more, by_hour, data):
    outcome = Summary(NOW, "agent", "variant", "task", None, None, "pattern", "partial", 0.25, 1.0, None)
    moves = [{}, {"agent": "b"}, {"variant": "b"}, {"offline_run": "b"}, {"timestamp": NOW.replace(year=2020)}]
    old, new = scored(standing, outcome), scored(standing[1:] + more, outcome)
    new = new._replace(**data.draw(st.sampled_from(moves)))
    delta = RollupDelta(RULES.scoring.half_life)
    delta.replace(old, new, by_hour)
    delta.add(old, 1, by_hour)
    delta.add(new, -1)
    assert delta.changes() == ({}, {}, {}, {})


@given(st.floats(-1, 0), st.floats(0, 1), st.floats(0, 1))
def test_a_trace_that_is_not_correct_gains_nothing_from_a_short_or_matching_path(correctness, matching, short):
    weights = RULES.scoring.weights
    assert composite_of(correctness, matching, short, weights) == composite_of(correctness, 0, 0, weights)


@given(any_time, any_time)
def test_versions_sort_by_time_then_retraction(one, other):
    assert (version_at(one, "f" * 32) < version_at(other, "0" * 32, retraction=True)) == (one <= other)


@pytest.mark.parametrize(
    ("fields", "score"),
    [
        ({"value": "UP"}, 1),
        ({"value": "down"}, -1),
        ({"value": 4, "scale": [1, 5]}, 0.5),
        ({"value": 4, "metric": "grade"}, 0.5),
        ({"value": "good", "metric": "grade", "scale": [0, 100]}, 0.5),
        ({"value": True, "metric": "toxicity"}, -1),
        ({"value": 0.5, "scale": [0, 1], "feedback_source": "PATTERN_MATCH"}, 0.25),
        ({"value": "nonsense", "score": 0.1}, 0.1),
        ({"feedback_source": "USER_CORRECTION"}, -0.5),
        ({"feedback_source": "USER_RETRY"}, -0.3),
        ({"feedback_source": "USER_ABANDON"}, -1),
        ({"feedback_source": "DOWNSTREAM_USE"}, 1),
        ({"feedback_source": "OUTCOME_SUCCESS"}, 1),
        ({"feedback_source": "OUTCOME_FAILURE"}, -1),
    ],
)
def test_what_a_signal_says_is_mapped_onto_its_sources_range(fields, score):
    assert score_of(signal(**fields), RULES) == score


@pytest.mark.parametrize("fields", [{"value": 1}, {"value": 0, "metric": "grade"}, {"value": "good"}, {"value": "1"}])
def test_a_value_off_its_scale_or_undeclared_is_refused(fields):
    with pytest.raises(InvalidEvent, match=r"^value:"):
        score_of(signal(**fields), RULES)


def test_a_signal_without_an_id_is_known_by_its_content_however_that_is_spelled():
    one = signal(value=1, scale=[0, 1], timestamp="2026-01-01T01:00:00+01:00", metadata={"a": 1, "b": 2})
    same = signal(
        value=1.0, scale=[0, 1], timestamp=NOW.timestamp(), metadata={"b": 2, "a": 1}, feedback_source="user_rating"
    )
    known_as = record_of(vars(one), 1, NOW)["id"]
    assert record_of(vars(same), 1, NOW + timedelta(days=1))["id"] == known_as
    assert record_of(vars(same) | {"comment": "x"}, 1, NOW)["id"] != known_as
