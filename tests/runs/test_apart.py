"""Offline traces are no part of production."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from scorestream.postgres.database import database
from scorestream.rewards import pending
from tests.support.waiting import eventually

STEPS = ["find", "fix"]


def outcomes(tenant, name, count, status, minutes_ago=30, **fields):
    at = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).isoformat()
    common = {"tenant_id": tenant, "status": status, "agent": "support", "timestamp": at}
    return [common | {"trace_urn": f"{name}-{n}", "task_id": f"task-{n}"} | fields for n in range(count)]


def ratings(sent, metric):
    common = {"feedback_source": "USER_RATING", "score": -1, "metric": metric, "comment": "Bad."}
    return [common | {"tenant_id": one["tenant_id"], "trace_urn": one["trace_urn"]} for one in sent]


@pytest.fixture(scope="module")
def mixed(site):
    """Six traces of production, and two runs. Feedback comes before some outcomes, and after others."""
    production = outcomes("mixed", "live", 6, "success", steps=STEPS, variant="a")
    production += outcomes("mixed", "canary", 2, "success", variant="b")
    first = outcomes("mixed", "first", 8, "success", offline_run="v1", variant="a", steps=["guess"], pattern_id=None)
    second = outcomes("mixed", "second", 8, "failure", offline_run="v2", variant="c", expected_steps=["ask"])
    site.send("signals", *ratings(first, "only_offline"))
    site.wait()
    site.send("outcomes", *production, *first, *second)
    site.send("signals", *ratings(second, "only_offline"))
    site.wait()
    eventually(lambda: len(site.sql("SELECT FROM rewards WHERE tenant_id = 'mixed'")) == 24)
    return lambda *arguments: site.json(*arguments, "--tenant", "mixed")


def test_no_report_of_production_counts_an_offline_trace(site, mixed):
    for scope in ("tenant", "agent"):
        assert [(row["traces"], row["success_rate"]) for row in mixed("top", "--scope", scope)] == [(8, 1)]
    assert [row["traces"] for row in mixed("top", "--by", "agent", "--since", "1d")] == [8]
    assert mixed("top", "--metric", "only_offline") == mixed("trend") == mixed("trend", "--status", "failure") == []
    assert mixed("why")["after"]["traces"] == 8
    assert [row["steps"] for row in mixed("patterns")] == [STEPS]
    assert [row["steps"] for row in site.sql("SELECT steps FROM pattern_steps WHERE tenant_id = 'mixed'")] == [STEPS]
    assert "Bad." not in str(mixed("comments"))


def test_every_report_takes_a_run(mixed):
    assert [(row["traces"], row["success_rate"]) for row in mixed("top", "--run", "v2")] == [(8, 0)]
    assert {row["value"]: row["traces"] for row in mixed("top", "--by", "run")} == {None: 8, "v1": 8, "v2": 8}
    assert [series["points"][0]["traces"] for series in mixed("trend", "--run", "v1")] == [8]
    assert mixed("why", "--run", "v1", "--figure", "only_offline")["after"]["traces"] == 8
    assert [row["steps"] for row in mixed("patterns", "--run", "v1")] == [["guess"]]
    assert "Bad." in str(mixed("comments", "--run", "v1"))


def test_traces_exports_and_passes_see_offline_traces_too(site, mixed, tmp_path):
    def exported(*filters):
        path = tmp_path / f"{''.join(filters)}rewards.jsonl"
        site.run("export", "rewards", "--tenant", "mixed", "--out", path, *filters)
        return len(path.read_text().splitlines())

    assert (exported(), exported("--run", "v1"), exported("--missing", "run")) == (24, 8, 8)
    assert "second-7" in site.run("traces", "--tenant", "mixed").stdout
    assert mixed("passes", "--agent", "support")[0]["tasks"] == 8


@pytest.mark.parametrize("live", [(), ("--live",)])
def test_compare_keeps_to_production_where_both_sides_have_some(mixed, live):
    def sizes(*arguments):
        found = mixed("compare", *arguments, *live)
        return found["a"]["n"], found["b"]["n"], "Offline traces count too" in found["summary"]

    assert sizes("a", "b") == (6, 2, False)
    assert sizes("a", "b", "--paired") == (2, 2, False)
    assert sizes("a", "c") == (14, 8, True)
    assert sizes("v1", "v2", "--by", "run") == sizes("v1", "v2", "--by", "run", "--paired") == (8, 8, False)


def test_only_the_standing_outcome_decides_where_a_trace_counts_in_any_order(site, tenant):
    to_offline = outcomes(tenant, "leaves", 6, "success", 40, steps=["old"])
    to_offline += outcomes(tenant, "leaves", 6, "success", steps=["old"], offline_run="r")
    to_production = outcomes(tenant, "joins", 5, "success", 40, steps=STEPS, offline_run="r")
    to_production += outcomes(tenant, "joins", 5, "success", steps=STEPS)
    events = [*to_offline, *to_production]
    random.Random(1).shuffle(events)
    for half in (events[:11], events[11:]):
        site.send("outcomes", *half)
        site.wait()
    assert [row["traces"] for row in site.json("top", "--tenant", tenant)] == [5]
    assert [row["steps"] for row in site.json("patterns", "--tenant", tenant)] == [STEPS]


def test_a_run_that_plays_a_session_again_has_not_retried_it(site, tenant):
    asked = {"session_id": "s", "input": "Help."}
    site.send("outcomes", *outcomes(tenant, "live", 1, "success", 31, **asked))
    site.send("outcomes", *outcomes(tenant, "again", 1, "success", 30, **asked, offline_run="r"))
    site.wait()
    assert [row["composite"] for row in site.json("top", "--tenant", tenant)] == [1]
    for options, urn in (((), "live-0"), (("--run", "r"), "again-0")):
        session = site.json("session", "s", "--tenant", tenant, *options)
        assert (session["traces"], [turn["trace_urn"] for turn in session["turns"]]) == (1, [urn])


@pytest.mark.parametrize("is_named_first", [False, True])
def test_an_offline_outcome_moves_the_traces_that_it_names_only_while_they_are_offline(site, tenant, is_named_first):
    def publish(*events):
        site.send("outcomes", *events)
        site.wait()

    def counted():
        query = "SELECT trace_urn FROM feedback_records WHERE tenant_id = %s AND kind = 'other_trace'"
        moved = site.sql("SELECT trace_urn FROM traces WHERE tenant_id = %s AND composite < 1", tenant)
        return sorted(row["trace_urn"] for row in site.sql(query, tenant)), [row["trace_urn"] for row in moved]

    named = outcomes(tenant, "live", 1, "success") + outcomes(tenant, "own", 1, "success", offline_run="r")
    naming = [
        outcomes(tenant, f"after-{urn}", 1, "success", offline_run="r", retry_of=urn, used_traces=[urn])[0]
        for urn in ("live-0", "own-0")
    ]
    for events in (named, naming) if is_named_first else (naming, named):
        publish(*events)
    assert counted() == (["own-0"] * 2, ["own-0"])
    assert [(row["traces"], row["composite"]) for row in site.json("top", "--tenant", tenant)] == [(1, 1)]
    publish(*outcomes(tenant, "live", 1, "success", 20, offline_run="r"), *outcomes(tenant, "own", 1, "success", 20))
    assert counted() == (["live-0"] * 2, ["live-0"])
    assert [(row["traces"], row["composite"]) for row in site.json("top", "--tenant", tenant)] == [(1, 1)]


def test_an_offline_retry_is_no_complaint_in_production_and_hides_no_inferred_one(site, tenant):
    asked, judged = {"session_id": "s", "input": "Help."}, {"task_type": "graded"}
    sent = outcomes(tenant, "asked", 1, "success", 31, **asked) + outcomes(tenant, "again", 1, "success", **asked)
    sent += outcomes(tenant, "graded", 1, "success", **judged) + outcomes(
        tenant, "retry", 1, "success", retry_of="graded-0"
    )
    for urn in ("asked-0", "graded-0"):
        sent += outcomes(tenant, f"after-{urn}", 2, "failure", offline_run="r", retry_of=urn)
    site.send("outcomes", *sent)
    site.wait()
    rows = {row["trace_urn"]: row for row in site.sql("SELECT * FROM traces WHERE tenant_id = %s", tenant)}
    assert rows["asked-0"]["composite"] == pytest.approx((1 - 0.3 * 0.5) / 1.5, abs=0.001)
    assert rows["graded-0"]["grades"]["COMPLAINTS"] == pytest.approx(0.7)


def test_a_judge_without_weight_that_no_rubric_names_holds_up_no_reward(site, tenant, tmp_path):
    path = tmp_path / "go"
    site.send("outcomes", *outcomes(tenant, "t", 1, "success", task_type="slow", data={"path": str(path)}))
    [frozen] = eventually(lambda: site.sql("SELECT reward FROM rewards WHERE tenant_id = %s", tenant))
    path.touch()
    assert frozen["reward"] == 1
    eventually(lambda: site.sql("SELECT FROM feedback_results WHERE tenant_id = %s AND status = 'done'", tenant))


def test_the_rewards_loop_sits_out_only_a_quick_judge_that_has_a_weight(site, tenant):
    """The rows are never committed, so the worker does not see them. They are due before any other."""
    due_at = datetime(2000, 1, 1, tzinfo=UTC)
    owe = """INSERT INTO scorestream.results (tenant_id, trace_urn, outside, record_id, version, feedback_result_id,
                 feedback_definition_id, name, status, last_ts, higher_is_better, due_at)
             SELECT %s, 't', false, name, '', name, feedback_definition_id, name, 'none', now(), true, now()
             FROM scorestream.definitions WHERE name = %s"""
    with database(site.settings) as connection, connection.transaction(force_rollback=True):
        pending.open_windows(connection, [(tenant, "t", due_at)], [])
        connection.execute(owe, (tenant, "hidden"))
        assert not pending.all_being_judged(connection, due_at)
        connection.execute(owe, (tenant, "tests"))
        assert pending.all_being_judged(connection, due_at)
        assert not pending.all_being_judged(connection, due_at + timedelta(seconds=1))
        pending.open_windows(connection, [(tenant, "unjudged", due_at)], [])
        assert not pending.all_being_judged(connection, due_at)
