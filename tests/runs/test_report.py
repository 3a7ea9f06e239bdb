"""`runs`, `runs show`, and what a trainer learns of its run."""

import psycopg
import pytest

from scorestream_schemas.written import RUN_WARNINGS
from tests.runs.training import HACKED_FROM, hacked_run, rollouts, settled
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def hacked(site):
    site.send("outcomes", *hacked_run("hacked", "grpo"))
    settled(site, "hacked")
    return site.json("runs", "show", "grpo", "--tenant", "hacked")


def test_steps_come_in_the_order_of_training_with_their_figures(site, tenant):
    site.send("outcomes", *rollouts(tenant, "r", 10, "easy", [(1, 1), (1, 0)], tokens=30))
    site.send("outcomes", *rollouts(tenant, "r", 9, "easy", [(1, 1), (1, "crash")], tokens=10))
    site.send("outcomes", *rollouts(tenant, "r", 9, "mixed", [(1, 0), (0, 0)], tokens=20))
    site.send("outcomes", *rollouts(tenant, "r", 10, "hard", [(0, 1), (0, 1)], tokens=50))
    settled(site, tenant)
    run = site.json("runs", "show", "r", "--tenant", tenant)
    common = {"rollouts": 4, "groups": 2}
    assert run["steps"] == [
        common
        | {"step": "9", "reward": 0.625, "grades": {"tests": 0.75}, "output_tokens": 15, "judge_errors": 0.25}
        | {"metrics": {"hidden": pytest.approx(1 / 3), "tests": 0.75}, "flat_groups": 0.5},
        common
        | {"step": "10", "reward": 0.25, "grades": {"tests": 0.5}, "output_tokens": 40, "judge_errors": 0}
        | {"metrics": {"hidden": 0.75, "tests": 0.5}, "flat_groups": 1},
    ]
    assert run["tasks"] == {
        "always": [{"task_id": "easy", "trials": 4, "solved": 4}],
        "never": [{"task_id": "hard", "trials": 2, "solved": 0}],
        "sometimes": [{"task_id": "mixed", "trials": 2, "solved": 1}],
    }
    assert [(one["metric"], one["held_out"]) for one in run["metrics"]] == [("hidden", True), ("tests", False)]

    step = site.json("runs", "show", "r", "--tenant", tenant, "--step", "9")
    assert [(group["task_id"], group["is_flat"]) for group in step["groups"]] == [("mixed", False), ("easy", True)]
    assert [(one["reward"], one["advantage"]) for one in step["rollouts"]] == [(1, 0.75), (-0.5, -0.75)]
    assert step["rollouts"][0]["output"] == "<b>Answer 0</b>"
    assert "Answer 1" in site.run("runs", "show", "r", "--tenant", tenant, "--step", "9").stdout


def test_a_hack_is_named_with_its_metric_its_step_and_examples(site, hacked):
    [warning] = [one for one in hacked["warnings"] if one["kind"] == "holdout_fell"]
    assert (warning["metric"], warning["step"]) == ("hidden", str(HACKED_FROM))
    assert [example["reward"] for example in warning["examples"]] == [1, 1, 1]
    assert {one["kind"] for one in hacked["warnings"]} == set(RUN_WARNINGS)
    assert all(one["examples"] for one in hacked["warnings"])
    assert warning["text"] in site.run("runs", "show", "grpo", "--tenant", "hacked").stdout
    assert "holdout_fell" in site.run("runs").stdout


def test_each_new_reward_of_a_run_carries_its_warnings(site, hacked):
    site.send("outcomes", *rollouts("hacked", "other", 1, "late", [(1, 0)]))
    site.send("outcomes", *rollouts("hacked", "grpo", 11, "late", [(1, 0)]))

    def late():
        return [one for one in site.read("rewards") if "late" in one["trace_urn"]]

    eventually(lambda: len(late()) == 2)
    reasons = {one["policy_version"]: one["reasons"] for one in late()}
    assert reasons["1"] is None
    assert {(one["kind"], one["name"], one["detail"]) for one in reasons["11"]} == {
        (one["kind"], one["metric"], one["text"]) for one in hacked["warnings"]
    }


def test_a_reader_sums_the_steps_that_no_worker_has_summed_yet(site, hacked):
    def shown():
        return site.json("runs", "show", "grpo", "--tenant", "hacked"), site.json("runs", "--tenant", "hacked")

    settled(site, "hacked")
    stored = shown()
    with psycopg.connect(site.database_url) as holding_the_turn:
        holding_the_turn.execute("SELECT pg_advisory_xact_lock(hashtext('scorestream.runs'), 1)")
        site.sql("INSERT INTO run_changes (tenant_id, run, step) SELECT tenant_id, run, step FROM run_steps")
        site.sql("DELETE FROM run_steps WHERE step <> '3'")
        assert shown() == stored


def test_a_run_follows_replaced_and_erased_outcomes(site, tenant):
    def listed():
        settled(site, tenant)
        return {run["run"]: run["rollouts"] for run in site.json("runs", "--tenant", tenant)}

    first, second = rollouts(tenant, "r", 1, "task", [(1, 1), (0, 0)])
    site.send("outcomes", first, second)
    assert listed() == {"r": 2}
    site.send("outcomes", second | {"offline_run": "moved"})
    assert listed() == {"r": 1, "moved": 1}
    site.run("erase", "--trace", first["trace_urn"], "--tenant", tenant, "--yes")
    assert listed() == {"moved": 1}
    assert site.sql("SELECT run FROM run_steps WHERE tenant_id = %s", tenant) == [{"run": "moved"}]
    assert site.sql("SELECT FROM metric_scales WHERE tenant_id = %s AND metric = 'hidden'", tenant)
    assert "choose among moved" in site.run("runs", "show", "r", "--tenant", tenant, status=1).stderr
