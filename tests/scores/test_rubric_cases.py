"""Rubrics on a real worker: evaluations without a result, order, changes of the rules, and explanations."""

import os
import pty
import subprocess
import sys
from itertools import permutations

import pytest
from pytest import approx

from scorestream import Feedback
from scorestream.evaluations.store.definitions import store_definitions
from scorestream.postgres.database import database
from scorestream.reports.trace import explain_trace
from scorestream_client.errors import ScorestreamError
from scorestream_schemas import Reward, TraceScore, limits
from tests.support.backups import back_up, restore
from tests.support.judged import Judged
from tests.support.waiting import eventually

RULES = """
[metrics.stars]
scale = [1, 5]

[rubrics.coding]
gate = "Main"
vetoes = ["guard"]
shares = { other = 1 }
missing = { other = 0.5 }

[rubrics.chat]
shares = { COMPLAINTS = 1, BUDGET = 1, stars = 2 }
budget = { cost_usd = 1, duration_ms = 10, input_tokens = 10, output_tokens = 10 }
"""
CODING = {"task_type": "coding"}
CHAT = {"task_type": "chat", "cost_usd": 1, "duration_ms": 10, "input_tokens": 10, "output_tokens": 20}
STARS = {"feedback_source": "USER_RATING", "metric": "stars", "timestamp": 0}


@pytest.fixture(scope="module")
def judged(make_module_site):
    judged = Judged(make_module_site, "main other guard toxic", "max_attempts = 1", RULES)
    judged.site.start("worker")
    return judged


@pytest.fixture
def site(judged):
    """Its settings file is put back after the test."""
    before = judged.site.config.read_text()
    yield judged.site
    judged.site.config.write_text(before)


def live(site, urn):
    site.wait()
    return site.sql("SELECT * FROM trace_scores WHERE trace_urn = %s", urn)[0]


def test_an_evaluation_without_a_result_reaches_the_composite_and_the_reward(judged, site):
    crash, skip = ["until:never"], ["skip"]
    cases = {
        "all judged": ({"main": [1], "other": [0.75], "guard": [1]}, 0.75),
        "gate failed": ({"main": crash, "other": [1]}, -0.5),
        "gate skipped": ({"main": skip, "other": [1]}, -0.5),
        "gate without its input": ({"other": [1]}, -0.5),
        "share failed": ({"main": [1], "other": crash}, 0),
        "share skipped": ({"main": [1], "other": skip}, 0.5),
        "veto failed": ({"main": [1], "guard": crash}, -1),
        "veto skipped": ({"main": [1], "other": [1], "guard": skip}, 1),
        "unnamed failed": ({"main": [1], "other": [1], "toxic": crash}, 1),
    }
    for urn, (data, _) in cases.items():
        judged.send(urn.replace(" ", "-"), CODING, **data)
    for urn, (_, expected) in cases.items():
        urn = urn.replace(" ", "-")
        assert (judged.reward(urn), live(site, urn)["composite"]) == (expected, expected), urn

    expected = {"Main": 1, "other": 0.75}, {"guard": 1, "main": 1, "other": 0.5}
    reward = Reward(**judged.published("rewards", "all-judged")[0])
    score = max((TraceScore(**sent) for sent in judged.published("scores", "all-judged")), key=lambda s: s.revision)
    assert (reward.grades, reward.metrics) == (score.grades, score.metrics) == expected
    assert site.sql("SELECT grades, metrics FROM rewards WHERE trace_urn = 'all-judged'") == [
        dict(zip(("grades", "metrics"), expected, strict=True))
    ]


def test_a_retry_undoes_a_failure_at_once_and_the_frozen_reward_stands(judged, site):
    judged.send("retried", CODING, main=[1], other=[1], guard=["until:mended", "gate:finish"])
    judged.open("finish")
    assert judged.reward("retried") == -1
    (site.folder / "finish").unlink()
    site.sql("UPDATE results SET calls = '[]' WHERE trace_urn = 'retried'")
    judged.open("mended")
    site.run("evaluations", "retry", "guard")
    composite = "SELECT 1 FROM trace_scores WHERE trace_urn = 'retried' AND composite = 1 AND NOT metrics ? 'guard'"
    eventually(lambda: site.sql(composite), what="the veto is lifted while its evaluation runs")
    judged.open("finish")
    judged.result("retried", "done", "guard")
    assert (live(site, "retried")["composite"], judged.reward("retried")) == (1, -1)


@pytest.mark.parametrize(("name", "reward"), [("guard", None), ("toxic", 0.5)])
def test_a_verdict_that_was_lost_on_its_way_makes_the_reward_null_if_the_rubric_names_it(judged, site, name, reward):
    urn = f"lost-{name}"
    judged.send(urn, CODING | {"reward_window_seconds": 3_600}, main=[1], guard=[1], toxic=[0])
    eventually(lambda: len(judged.scores(urn)) == 3)
    site.sql("UPDATE results SET record_version = 'f', last_ts = 'epoch' WHERE trace_urn = %s AND name = %s", urn, name)
    site.sql("UPDATE pending_rewards SET due_at = now() WHERE trace_urn = %s", urn)
    assert judged.reward(urn) == reward


def test_retiring_the_gate_ends_its_unfinished_result_as_skipped(make_site):
    judged = Judged(make_site, "main guard", more=RULES)
    judged.site.start("worker")
    judged.send("waiting", CODING, main=["gate:never"])
    judged.result("waiting", "running")
    judged.site.run("evaluations", "retire", "main")
    assert judged.reward("waiting") == -0.5


def test_a_later_outcome_is_rid_of_the_failure_of_the_one_it_replaces(judged, site):
    judged.send("replaced", CODING, main=["until:never"])
    assert judged.reward("replaced") == -0.5
    judged.send("replaced", CODING | {"timestamp": "2026-01-02T00:00:00Z", "backfill": True})
    assert (live(site, "replaced")["composite"], live(site, "replaced")["grades"]["Main"]) == (None, None)


def test_a_retry_is_a_complaint_only_from_outside_the_group_in_any_order(site):
    orders = list(permutations(range(3)))
    for step in range(3):
        for n, order in enumerate(orders):
            trace = {"status": "success", "timestamp": 0, "backfill": True} | CHAT
            events = [
                trace | {"trace_urn": f"target {n}", "group_id": "g"},
                trace | {"trace_urn": f"sibling {n}", "group_id": "g", "retry_of": f"target {n}"},
                trace | {"trace_urn": f"user {n}", "retry_of": f"target {n}"},
            ]
            site.send("outcomes", events[order[step]])
        site.wait()
    found = site.sql("SELECT DISTINCT grades FROM trace_scores WHERE trace_urn LIKE 'target %'")
    assert [row["grades"] for row in found] == [approx({"COMPLAINTS": 0.7, "BUDGET": 0.5, "stars": 0})]

    later = {"status": "success", "timestamp": 1, "backfill": True} | CHAT
    site.send("outcomes", later | {"trace_urn": "sibling 0", "group_id": "h", "retry_of": "target 0"})
    site.send("outcomes", later | {"trace_urn": "target 1"})
    site.run("erase", "--trace", "user 2", "--yes")
    assert [live(site, f"target {n}")["grades"]["COMPLAINTS"] for n in range(3)] == approx([0.4, 0.4, 1])


def test_a_trace_without_an_outcome_keeps_the_mean(site):
    site.send("signals", STARS | {"trace_urn": "early", "value": 4})
    assert (live(site, "early")["composite"], live(site, "early")["grades"]) == (0.5, None)
    site.send("outcomes", {"trace_urn": "early", "status": "cancelled", "timestamp": 9e8} | CHAT)
    assert live(site, "early")["grades"] == {"COMPLAINTS": 1, "BUDGET": 0.5, "stars": 0.75}


def test_metrics_too_large_for_a_message_are_left_out_of_it(judged, site):
    names = [f"{n:03}" + "m" * 500 for n in range(limits.SCORES_BYTES // 500)]
    site.send("signals", *(STARS | {"trace_urn": "wide", "metric": name, "score": 1} for name in names))
    site.wait()
    judged.send("wide", CODING, main=[1])
    assert judged.reward("wide") == 0.5
    assert len(live(site, "wide")["metrics"]) == len(names) + 1
    [reward], score = judged.published("rewards", "wide"), judged.published("scores", "wide")[-1]
    assert (reward["metrics"], score["metrics"], reward["grades"]) == (None, None, {"Main": 1, "other": 0.5})


def test_show_gives_each_term_and_the_case_that_applied(judged, site):
    judged.send("shown", CODING, main=[1], other=["skip"], guard=[1])
    judged.reward("shown")
    lines = [" ".join(line.split()) for line in site.run("show", "shown").stdout.splitlines()]
    assert "guard veto - - not tripped" in lines
    assert "Main gate 1.000 - the mean of 1 record" in lines
    assert "other share 0.500 100% missing: its evaluation was skipped" in lines
    assert "The gate has a grade, so composite = 1.000 x (0.5 + 0.500) - 0.5 = 0.500" in lines
    with database(site.settings) as connection:
        for row in site.sql("SELECT * FROM trace_scores WHERE grades IS NOT NULL"):
            assert explain_trace(connection, "default", row["trace_urn"])["rubric"]["composite"] == row["composite"]


def test_rescore_applies_a_new_rubric_to_earlier_failures_and_takes_it_away_again(judged, site):
    judged.send("before", {"task_type": "old", "status": "success"}, main=[1], toxic=["until:never"])
    assert judged.reward("before") is None
    mean, text = live(site, "before"), site.config.read_text()
    site.config.write_text(text + '[rubrics."*"]\ngate = "main"\nvetoes = ["toxic"]\nshares = { sters = 1 }')
    assert 'rubrics."*" could move' in site.run("init", status=1).stderr
    foreseen, done = site.json("rescore", "--dry-run"), site.json("rescore", "--yes")
    assert foreseen["composites_moved"] == done["composites_moved"] == 1
    added = {"gate": "main", "pass_at": 1, "vetoes": ["toxic"], "shares": {"sters": 1}}
    assert done["changes"] == [{"rule": 'rubrics."*"', "before": None, "after": added}]
    assert "names 'sters', which is no known metric; the nearest name is 'stars'" in done["warnings"][0]
    assert "'sters'" in site.run("init").stderr
    assert (live(site, "before")["composite"], judged.reward("before")) == (-1, None)
    assert judged.published("scores", "before")[-1]["composite"] == -1

    site.config.write_text(text)
    assert 'rubrics."*": {"gate":"main"' in site.run("rescore", "--yes").stdout
    assert live(site, "before") | {"revision": 0} == mean | {"revision": 0}


def test_a_sampled_feedback_is_refused_in_a_rubric(site):
    def sampled(name):
        with database(site.settings) as connection:
            store_definitions(connection, [Feedback(lambda: 1, name, sample=0.5)], may_go_back=False)

    with pytest.raises(ScorestreamError, match=r"\[rubrics.coding\] names the Feedback 'other', whose sample is 0.5"):
        sampled("other")
    sampled("rare")
    site.config.write_text(site.config.read_text() + '[rubrics.new]\ngate = "rare"')
    for command in ("init", "rescore"):
        assert "[rubrics.new] names the Feedback 'rare'" in site.run(command, "--yes", status=1).stderr
    site.run("evaluations", "retire", "rare")


def test_a_feedback_that_can_give_a_rubric_no_evidence_draws_a_warning(site):
    idle = [Feedback(lambda: 1, "elsewhere", when={"task_type": "chat"}), Feedback(lambda: 1, "unsure", confidence=0)]
    with database(site.settings) as connection:
        store_definitions(connection, idle, may_go_back=False)
    site.config.write_text('[rubrics.new]\ngate = "unsure"\nvetoes = ["elsewhere"]\n[rubrics."*"]\ngate = "elsewhere"')
    assert [warning.partition(":")[0] for warning in site.json("rescore", "--dry-run")["warnings"]] == [
        "[rubrics.new] names the Feedback 'elsewhere', which never runs on its traces",
        "[rubrics.new] names the Feedback 'unsure', whose results are no evidence",
    ]


def test_a_file_changes_only_the_rule_sections_that_it_has(site):
    def stored():
        return site.sql("SELECT config_version, rules FROM current_rules")[0]

    before = stored()
    site.config.write_text('[kafka]\nretention = "7d"')
    site.run("init")
    assert "the stored rules stay" in site.run("rescore", "--yes").stderr
    assert "differ" not in site.run("doctor", status=None).stdout
    assert stored() == before

    site.config.write_text('[scoring]\nhalf_life = "1d"')
    done = site.run("rescore", "--yes")
    assert 'Rules that change:\n  scoring.half_life: "7d" -> "1d"\n' in done.stdout
    assert "The file has no [metrics] or [rubrics], so the stored ones stay" in done.stderr
    assert stored()["rules"] == before["rules"] | {"scoring": before["rules"]["scoring"] | {"half_life": "1d"}}


@pytest.mark.parametrize(("options", "typed", "status"), [((), b"n\n", 1), ((), b"y\n", 0), (("--yes",), b"n\n", 0)])
def test_at_a_terminal_rescore_asks_first(site, options, typed, status):
    def version():
        return site.sql("SELECT config_version FROM current_rules")[0]["config_version"]

    before = version()
    site.config.write_text(f'[scoring]\nhalf_life = "{100 + before}d"')
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "scorestream", "rescore", *options]
    done = subprocess.run(command, env=site.env, stdin=terminal, capture_output=True, timeout=240)
    os.close(keyboard), os.close(terminal)
    assert (done.returncode, version()) == (status, before + 1 - status)


def test_a_first_rubric_counts_records_that_were_tallied_before_it(make_site):
    site = make_site("[metrics.stars]\nscale = [1, 5]")
    site.start("worker")
    site.send("signals", *(STARS | {"trace_urn": "T", "id": f"{n}", "value": n} for n in (1, 2, 5)))
    site.wait()
    site.config.write_text('[rubrics."*"]\ngate = "stars"')
    assert site.json("init")["config_version"] == 2
    site.send("signals", STARS | {"trace_urn": "T", "id": "1", "retracted": True})
    site.wait()
    site.send("outcomes", {"trace_urn": "T", "status": "success"})
    assert live(site, "T")["grades"] == {"stars": 0.625}
    site.send("signals", STARS | {"trace_urn": "T", "id": "2", "retracted": True})
    assert live(site, "T")["composite"] == 1


def test_a_restore_loses_neither_a_retried_verdict_nor_the_grades_of_a_reward(make_site):
    judged = Judged(make_site, "main guard", "max_attempts = 1", RULES)
    site = judged.site
    worker = site.start("worker")
    judged.send("retried", CODING, main=[1], guard=["until:mended"])
    assert judged.reward("retried") == -1
    site.wait()
    backup = back_up(site)
    judged.open("mended")
    site.run("evaluations", "retry", "guard")
    judged.result("retried", "done", "guard")
    judged.send("later", CODING, main=[0.5])
    assert judged.reward("later") == -0.25
    site.wait()
    queries = ("SELECT composite, grades FROM trace_scores ORDER BY 1", "SELECT * FROM rewards ORDER BY trace_urn")
    before = [site.sql(query) for query in queries]
    assert [row["composite"] for row in before[0]] == [-0.25, 0.5]

    worker.stop()
    restore(site, backup)
    site.start("worker")
    eventually(lambda: [site.sql(query) for query in queries] == before, what="scores and rewards are as they were")
