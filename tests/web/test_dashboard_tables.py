from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorestream.reports.listing import ListingQuery, Position, cursor_of
from scorestream.web.dashboard.calls import COLUMNS, call_table
from scorestream.web.dashboard.grades import grade
from scorestream_client.query_errors import QueryError

REASONS = [
    {"criteria": "It rains.", "supporting_evidence": "Wet\nstreets", "score": 1.0},
    {"criteria": "It snows.", "supporting_evidence": "None", "score": 0.0},
]
BLOCKS = (
    "STATEMENT 0:\nCriteria: It rains.\nSupporting Evidence: Wet\nstreets\nScore: 1.0\n"
    "STATEMENT 1: Criteria: It snows.\n  Supporting Evidence: None\nScore: 0\n"
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(max_size=5) | st.just(BLOCKS),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["reasons", "criteria", "…", *"abcdefghi"]), inner),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("value", "higher", "lower"),
    [
        (1, "pass", "fail"),
        (0.8, "pass", "fail"),
        (0.79, "warning", "fail"),
        (0.6, "warning", "fail"),
        (0.41, "fail", "fail"),
        (0.4, "fail", "warning"),
        (0.2, "fail", "pass"),
        (None, "unknown", "unknown"),
        (7, "unknown", "unknown"),
    ],
)
def test_grades_follow_the_direction(value, higher, lower):
    assert (grade(value), grade(value, higher_is_better=False)) == (higher, lower)


@pytest.mark.parametrize(
    "meta",
    [
        {"reasons": REASONS},
        {"explanation": REASONS},
        {"explanation": {"reasons": REASONS}},
        {"reasons": BLOCKS},
        BLOCKS,
    ],
)
def test_each_form_of_groundedness_gives_a_row_for_each_statement(meta):
    table = call_table([{"args": {}, "ret": 0.5, "meta": meta}])
    assert table.calls[0].statements == [("It rains.", "Wet\nstreets", 1.0), ("It snows.", "None", 0.0)]
    assert table.meta_names == []


@pytest.mark.parametrize(
    ("scores", "ret", "top"),
    [([1, 0], 0.5, 1), ([1, 0], 1 / 6, 3), ([3, 2], None, 3), ([2, 2], 0.2, 10), ([7, "high"], 1, 10), ([0, 0], 0, 1)],
)
def test_the_statements_scale_is_the_one_that_gives_the_calls_score(scores, ret, top):
    reasons = [{"criteria": "It rains.", "score": score} for score in scores]
    assert call_table([{"ret": ret, "meta": {"reasons": reasons}}]).statement_scale == (0, top)


@pytest.mark.parametrize(
    ("rets", "result", "scale"),
    [([1], 0, (1, 5)), ([1, 5], 0.5, (1, 5)), ([1], 1, (0, 1)), ([0.5], 0.5, (0, 1)), ([1], 0.5, (1, 5))],
)
def test_the_calls_of_a_judge_on_1_to_5_are_on_the_scale_that_gives_its_result(rets, result, scale):
    calls = [{"ret": ret, "meta": {"reasons": [{"criteria": "It rains.", "score": ret}]}} for ret in rets]
    table = call_table(calls, (1, 5), result)
    assert (table.scale, table.statement_scale, [call.score for call in table.calls]) == (scale, scale, rets)


def test_reasons_that_are_not_statements_stay_a_column():
    table = call_table([{"ret": [0.2, 0.4], "meta": {"reasons": "Too short."}}])
    assert (table.meta_names, table.calls[0].statements) == (["reasons"], [])
    assert table.calls[0].score == pytest.approx(0.3)


def test_keys_past_the_last_column_share_it():
    args = {f"k{number}": number for number in range(20)}
    table = call_table([{"args": args}])
    *own, shared = (table.calls[0].args[name] for name in table.arg_names)
    assert [*own, *shared.values()] == list(range(20))


@settings(max_examples=40)
@given(st.lists(st.fixed_dictionaries({"args": JSON, "ret": JSON, "meta": JSON}), max_size=3))
def test_any_json_makes_a_table_with_a_column_for_every_cell(calls):
    table = call_table(calls)
    assert len(table.calls) == len(calls)
    assert max(len(table.arg_names), len(table.meta_names)) <= COLUMNS
    assert all(set(c.args) <= set(table.arg_names) and set(c.meta) <= set(table.meta_names) for c in table.calls)


@given(st.datetimes(timezones=st.just(UTC)), st.text(min_size=1, max_size=100).filter(lambda urn: "\0" not in urn))
def test_a_cursor_keeps_its_position_exactly(at, urn):
    assert ListingQuery(cursor=cursor_of(Position(at, urn))).position() == Position(at, urn)


@given(st.text(min_size=1))
def test_other_text_is_no_cursor(text):
    with pytest.raises(QueryError):
        ListingQuery(cursor=text).position()
