"""A metric takes the declared rules however its name is spelled."""

import pytest

from scorestream.scores.metrics import declared_name
from scorestream_client.rules import Rules
from tests.support.waiting import eventually

T0 = 1_767_225_600
RULES = """
[metrics.toxicity]
higher_is_better = false
[metrics.guard]
dimension = "none"
[rewards]
window = "0s"
[evaluations]
modules = ["guards"]
max_attempts = 1
"""
GUARD = """
from scorestream import Feedback

guard = Feedback(lambda: 1 / 0, "Guard")
"""


@pytest.mark.parametrize("declared", [["Tone", "tone"], ["tone", "Tone"]])
def test_the_exact_spelling_comes_first_and_the_order_of_declarations_does_not_count(declared):
    rules = Rules(metrics={name: {} for name in declared})
    found = [declared_name(rules, name) for name in ("Tone", "tone", "TONE ", "other")]
    assert found == ["Tone", "tone", "tone", "other"]


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(RULES, init=False)
    (site.folder / "guards.py").write_text(GUARD)
    site.env["PYTHONPATH"] = str(site.folder)
    site.run("init")
    site.start("worker")
    return site


def rating(urn, metric, value, **more):
    return {
        "trace_urn": urn,
        "feedback_source": "USER_RATING",
        "metric": metric,
        "value": value,
        "timestamp": T0,
    } | more


def row(site, urn):
    site.wait()
    return site.sql("SELECT * FROM trace_scores WHERE trace_urn = %s", urn)[0]


def test_another_spelling_takes_the_declared_direction_and_keeps_its_name(site):
    site.send("signals", rating("up", "Toxicity", 1))
    assert row(site, "up")["composite"] == -1
    assert site.sql("SELECT metric FROM feedback_records WHERE trace_urn = 'up'") == [{"metric": "Toxicity"}]


def test_another_spelling_of_an_unscored_metric_moves_nothing(site):
    site.send("signals", rating("late", "GUARD", 0, timestamp=T0 + 99), rating("late", "m", True))
    site.send("signals", rating("late", "m", True, id="newest", timestamp=T0 + 9))
    site.wait()
    site.send("signals", rating("late", "m", True, id="newest", timestamp=T0 + 10, retracted=True))
    found = row(site, "late")
    assert (found["composite"], found["last_feedback_at"].timestamp()) == (1, T0)


def test_a_failed_judge_with_another_spelling_of_an_unscored_metric_leaves_the_reward(site):
    site.send("outcomes", {"trace_urn": "judged", "status": "success"})
    assert eventually(lambda: site.sql("SELECT reward FROM rewards WHERE trace_urn = 'judged'")) == [{"reward": 1}]


def test_rescore_reads_again_what_release_0_1_stored_the_wrong_way_up_and_follows_a_change(site):
    site.send("signals", rating("old", "TOXICITY", 1))
    site.wait()
    site.sql("UPDATE records SET score = 1 WHERE trace_urn = 'old'")
    site.run("rescore", "--yes")
    assert row(site, "old")["composite"] == -1

    site.config.write_text(RULES.replace("false", "true"))
    assert "could move" in site.run("init", status=1).stderr
    site.run("rescore", "--yes")
    assert row(site, "old")["composite"] == 1
