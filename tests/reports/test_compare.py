"""`compare`'s ways to choose and count traces, with a real worker."""

import json
from pathlib import Path

import pytest

from scorestream import ScorestreamError
from scorestream.postgres.database import database
from scorestream_client.query_errors import NotFound
from tests.support.judged import Judged
from tests.support.reports import compare
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually

AGENTS = Path(__file__).parents[3] / "shared" / "data" / "tau-bench" / "tau2_airline_4agents.jsonl"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = Judged(make_module_site, "main", 'retry_failed = "10ms"').site
    site.start("worker", "--port", 0)
    return site


@pytest.fixture(scope="module")
def connection(site):
    with database(site.settings) as connection:
        yield connection


def publish(site, tenant, outcomes):
    """Returns once every reward that is due has been frozen."""
    base = {"tenant_id": tenant, "status": "success", "reward_window_seconds": 0}
    sent = [base | {"trace_urn": f"t{number}"} | outcome for number, outcome in enumerate(outcomes)]
    site.send("outcomes", *sent)
    site.wait()
    due = sum(not (outcome.get("backfill") or outcome["reward_window_seconds"]) for outcome in sent)
    query = "SELECT count(*) FROM rewards WHERE tenant_id = %s"
    eventually(lambda: site.sql(query, tenant)[0]["count"] == due, what=f"{due} rewards")


def test_a_variant_does_not_hide_its_failures_by_crashing_the_judge(site, connection):
    crashed = {"variant": "new", "status": "failure", "data": {"main": ["until:mended"]}}
    publish(site, "crash", [{"variant": "old"}] * 150 + [{"variant": "new"}] * 92 + [crashed] * 58)
    assert site.sql("SELECT count(*) FROM rewards WHERE tenant_id = 'crash' AND reward IS NULL")[0]["count"] == 58
    found = compare(connection, "old", "new", tenant_id="crash")
    assert (found["verdict"], found["left_out"], found["warning"]) == ("a", 0, None)
    assert [found["b"][name] for name in ("n", "failed_evaluations", "mean")] == [150, 58, pytest.approx(34 / 150)]
    assert "An evaluation failed on 58 traces of new" in found["summary"]

    site.sql("UPDATE results SET status = 'done', last_ts = now() WHERE tenant_id = 'crash'")  # As a rerun leaves it.
    assert compare(connection, "old", "new", tenant_id="crash") == found


def test_unequal_shares_without_a_score_draw_a_warning_and_late_evidence_counts_only_live(site, connection):
    silent = {"variant": "new", "status": "unknown"}
    publish(site, "silent", [{"variant": "old"}] * 40 + [{"variant": "new"}] * 20 + [silent] * 20)
    site.send("signals", {"tenant_id": "silent", "trace_urn": "t79", "feedback_source": "USER_RATING", "score": -1})
    site.wait()
    found = compare(connection, "old", "new", tenant_id="silent")
    assert (found["b"]["n"], found["b"]["mean"]) == (20, 1)
    assert "0% of the traces of old have no score to compare, against 50% of new" in found["warning"]
    assert found["warning"] in site.run("compare", "old", "new", "--tenant", "silent").stdout
    live = compare(connection, "old", "new", tenant_id="silent", live=True)
    assert (live["b"]["n"], live["b"]["mean"], live["left_out"]) == (21, 0, 19)


def test_agents_and_policy_versions_are_compared_across_variants(site, connection):
    outcomes = [
        {"agent": "x", "variant": "p", "policy_version": "1", "status": "failure"},
        {"agent": "x", "variant": "q", "policy_version": "1"},
        {"agent": "x", "variant": "q", "policy_version": "2"},
        {"agent": "y", "backfill": True},
        {"agent": "y", "reward_window_seconds": 3_600},
    ]
    publish(site, "by", outcomes)
    found = compare(connection, "1", "2", by="policy_version", tenant_id="by")
    assert [[found[side][name] for name in ("policy_version", "agent", "variant", "n", "mean")] for side in "ab"] == [
        ["1", "x", None, 2, 0],
        ["2", "x", None, 1, 1],
    ]
    assert found["summary"].startswith("Undecided: version 2 may be up to 2")
    frozen, live = (compare(connection, "x", "y", by="agent", tenant_id="by", live=live) for live in (False, True))
    assert (frozen["a"]["n"], frozen["b"]["n"], live["a"]["n"], live["b"]["n"]) == (3, 0, 3, 2)
    assert "Use --live to count backfill too." in frozen["summary"]
    with pytest.raises(NotFound, match="has the policy version 3: choose among 1, 2"):
        compare(connection, "1", "3", by="policy_version", tenant_id="by")
    with pytest.raises(ScorestreamError, match="do not name a third"):
        compare(connection, "x", "y", by="agent", agent="x")
    unpaired = compare(connection, "p", "q", tenant_id="by", paired=True)
    assert (unpaired["pairs"], unpaired["difference"], "Give outcomes a task_id" in unpaired["summary"]) == (
        0,
        None,
        True,
    )


def test_waiting_rewards_are_said_first_and_shared_tasks_point_to_pairing(site, connection):
    tries = [("old", "success", f"task {n}") for n in range(15)] + [("new", "failure", f"task {n}") for n in range(15)]
    rows = [
        dict(zip(("variant", "status", "task_id"), each, strict=True)) for each in [*tries, ("odd", "success", "x")]
    ]
    publish(site, "early", [row | {"reward_window_seconds": 3_600} for row in rows])

    def summary(b="new", **options):
        return compare(connection, "old", b, tenant_id="early", **options)["summary"]

    for paired in (False, True):
        assert summary(paired=paired).startswith("30 rewards are still waiting: use --live")
        assert "task_id" not in summary(paired=paired)
        assert summary(paired=paired, live=True).startswith("old is better than new")
        assert ("--paired" in summary(paired=paired, live=True)) != paired
    assert "--paired" not in summary("odd")
    assert "The sides tried different tasks." in summary("odd", paired=True)


def test_a_paired_task_counts_once_however_often_it_was_tried(site, connection):
    tries = [("a", "won", "failure")] + [("b", "won", "success")] * 5 + [("b", "won", "failure")] * 5
    tries += [("a", "lost", "success"), ("b", "lost", "failure"), ("a", "tied", "success"), ("b", "tied", "success")]
    tries += [("a", "only a", "success"), ("a", "unscored", "success"), ("b", "unscored", "unknown")]
    tries += [("a", None, "failure"), ("b", None, "success")]
    publish(site, "pairs", [dict(zip(("variant", "task_id", "status"), each, strict=True)) for each in tries])
    found = compare(connection, "a", "b", tenant_id="pairs", paired=True)
    assert [found[name] for name in ("pairs", "wins", "losses", "difference")] == [3, 1, 1, pytest.approx(-1 / 3)]
    assert [(found[side]["n"], found[side]["mean"]) for side in "ab"] == [(3, pytest.approx(1 / 3)), (12, 0)]
    assert [found[side]["left_out"]["unpaired"] for side in "ab"] + [found["left_out"]] == [3, 1, 5]


@pytest.mark.skipif(not AGENTS.exists(), reason="the public data is not in ../shared/data")
def test_pairing_tells_apart_the_agents_that_differ_19_to_0_in_the_command_the_api_and_the_page(site):
    """tau2-bench is by Sierra Research (MIT)."""
    outcomes = [
        {name: trace[name] for name in ("agent", "task_id")}
        | {"status": "success" if trace["reward"] else "failure", "backfill": True}
        for trace in map(json.loads, AGENTS.read_text().splitlines())
    ]
    publish(site, "tau2", outcomes)
    weak, strong = "gpt-oss-120b", "button-claude-opus-4-6"
    found = site.json("compare", weak, strong, "--by", "agent", "--live", "--paired")
    assert [found[name] for name in ("verdict", "pairs", "wins", "losses")] == ["b", 50, 19, 0]
    assert [found[side]["mean"] for side in "ab"] == pytest.approx([2 * 0.38 - 1, 2 * 0.76 - 1])
    print(found["summary"])
    query = {"a": weak, "b": strong, "by": "agent", "live": "true", "paired": "true"}
    with client_of(site.start("serve", "--port", 0), make_key(site, "admin")) as api:
        assert api.get("/v1/tenants/tau2/compare", params=query).json() == found
        assert found["summary"] in api.get("/compare", params=query | {"tenant": "tau2"}).text
