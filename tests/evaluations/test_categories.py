"""A Feedback that gives a category in place of a score."""

import pytest

from scorestream import Feedback
from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.running.stand_ins import outline, stand_in

KINDS = ["refusal", "wrong_tool", "none"]


def kind(*said):
    feedback = Feedback(lambda word: word, "kind", selectors={"word": "$.data[*]"}, categories=KINDS)
    return feedback.run({"data": list(said)})


def test_a_category_is_a_done_result_without_a_score_in_its_declared_spelling():
    result = Feedback(lambda: ("Wrong tool", {"reason": "why"}), "kind", categories=KINDS).run({})
    assert (result.status, result.category, result.result) == ("done", "wrong_tool", None)
    assert [(call.category, call.ret, call.meta) for call in result.calls] == [("wrong_tool", None, {"reason": "why"})]


def test_of_several_calls_the_commonest_wins_and_then_the_first_declared():
    assert kind("refusal", "none", "none").category == "none"
    assert kind("none", None, "refusal").category == "refusal"
    assert kind(None).status == "skipped"


@pytest.mark.parametrize("returned", ["loop", 1, ["refusal"]])
def test_anything_off_the_list_fails(returned):
    result = kind(returned)
    assert result.status == "failed"
    assert "refusal, wrong_tool, none" in result.error


def test_text_from_a_feedback_without_categories_fails_and_names_the_option():
    assert "categories=" in Feedback(lambda: "refusal", "kind").run({}).error


@pytest.mark.parametrize(
    "options", [{"categories": bad} for bad in ("abc", [], [1], ["a b", "A_B"])] + [{"categories": KINDS, "agg": max}]
)
def test_bad_categories_are_refused(options):
    with pytest.raises(InvalidFeedback, match="categories"):
        Feedback(lambda: "a", "kind", **options)


def test_the_id_follows_the_categories_and_the_workers_copy_has_them():
    one, other = (Feedback(lambda: "none", "kind", categories=listed) for listed in (KINDS, ["none"]))
    assert one.feedback_definition_id != other.feedback_definition_id
    assert stand_in(outline(one)).definition == one.definition
