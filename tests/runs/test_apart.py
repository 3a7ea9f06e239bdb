"""Offline traces are no part of production."""

import random
from datetime import UTC, datetime, timedelta

import pytest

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


def test_a_judge_without_weight_that_no_rubric_names_holds_up_no_reward(site, tenant, tmp_path):
    path = tmp_path / "go"
    site.send("outcomes", *outcomes(tenant, "t", 1, "success", task_type="slow", data={"path": str(path)}))
    [frozen] = eventually(lambda: site.sql("SELECT reward FROM rewards WHERE tenant_id = %s", tenant))
    path.touch()
    assert frozen["reward"] == 1
    eventually(lambda: site.sql("SELECT FROM feedback_results WHERE tenant_id = %s AND status = 'done'", tenant))
