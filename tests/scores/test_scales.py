"""The rule that gives a metric its scale and direction."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.scores.metrics import read_value
from scorestream.scores.scales import Sent, scale_of
from scorestream_client.rules import Metric

JUDGE, ADDED, STARS = Sent("EVALUATOR", None), Sent("EVALUATOR", (0, 1)), Sent("USER_RATING", (1, 5))
SENT = st.sets(st.sampled_from([JUDGE, ADDED, STARS, Sent("USER_RATING", None), Sent("USER_RETRY", None)]))
DECLARED = st.builds(Metric, scale=st.sampled_from([None, (1, 5)]), higher_is_better=st.booleans())


@given(SENT, DECLARED, st.booleans(), st.booleans())
def test_nothing_that_is_sent_or_declared_changes_a_judges_scale(sent, declared, judged, stated):
    assert scale_of("m", declared, {JUDGE, *sent}, judged, stated)[1:4] == (0, 1, judged)


@given(st.sampled_from(["USER_RATING", "EVALUATOR", "PATTERN_MATCH"]), st.floats(1, 5), DECLARED, st.booleans())
def test_a_score_is_shown_as_the_value_that_was_sent(source, value, declared, stated):
    scale = scale_of("m", declared, {Sent(source, (1, 5)), Sent(source, None)}, None, stated)
    assert scale.value(read_value(source, value, (1, 5), declared)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("sent", "judged", "stated", "expected"),
    [
        ([], False, True, (0, 1, False)),
        ([JUDGE], None, False, (0, 1, False)),
        ([JUDGE], None, True, (0, 1, True)),
        ([STARS], False, True, (1, 5, False)),
        ([STARS, Sent("USER_RATING", (0, 10))], None, True, (-1, 1, True)),
        ([Sent("PATTERN_MATCH", None)], None, True, (0, 0.5, True)),
    ],
)
def test_an_undeclared_metric_takes_the_scale_on_which_it_was_sent(sent, judged, stated, expected):
    assert scale_of("m", Metric(), sent, judged, stated)[1:4] == expected
