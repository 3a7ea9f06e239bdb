"""A tenant that has put a run's id in `agent`, `metric` and `task_type`, beside ordinary agents and another tenant."""

import time

import pytest

from scorestream.alerts.checking import TOO_FEW_LISTED, Checker
from scorestream.postgres.database import database
from scorestream.reports.browsing import variants_by_agent
from scorestream.reports.leaderboards import (
    METRICS_OFFERED,
    leaderboard,
    metric_leaderboard,
    metric_means,
    metric_names,
)
from scorestream.reports.patterns import PatternQuery, ranked_patterns
from scorestream.reports.ranking import ranking
from scorestream.reports.trends import TrendQuery, busiest_trends, trends
from scorestream.runtime.health import Health
from scorestream.upkeep.names import name_warnings
from scorestream_schemas.fields import EPOCH
from tests.support.serving import client_of

RUNS = 1_100
STATUSES = ("success", "failure", "partial", "unknown")
YEAR_SECONDS = 365 * 86_400


@pytest.fixture(scope="module")
def site(make_module_site):
    site, now = make_module_site("[alerts.low]\nbelow = -0.9\nmin_traces = 2"), time.time()
    fields = [{"agent": f"run-{n:04}", "task_type": f"run-{n:04}", "expected_steps": ["a"]} for n in range(RUNS)]
    # These lie in several eras, and sort after the runs.
    fields += [
        {"tenant_id": tenant, "agent": "support", "variant": f"v{n % 3}", "timestamp": now - n % 5 * YEAR_SECONDS / 4}
        for tenant in ("acme", "other")
        for n in range(31)
    ]
    traces = [{"tenant_id": own.get("tenant_id", "acme"), "trace_urn": f"t{n}"} for n, own in enumerate(fields)]
    site.send("outcomes", *({"status": STATUSES[n % 4]} | traces[n] | own for n, own in enumerate(fields)))
    rated = [(n, own.get("task_type", "useful")) for n, own in enumerate(fields) if n % 16 != 3]
    rating = {"feedback_source": "USER_RATING"}
    site.send("signals", *(traces[n] | rating | {"metric": metric, "score": n % 7 / 8} for n, metric in rated))
    worker = site.start("worker")
    site.wait()
    worker.stop()
    return site


@pytest.fixture
def connection(site):
    with database(site.settings) as connection:
        yield connection


def comparable(rows):
    """The evidence decays between two readings."""
    return [row | {"evidence": pytest.approx(row["evidence"], rel=1e-3)} for row in rows]


@pytest.mark.parametrize("scope", ["tenant", "agent", "variant", "pattern"])
@pytest.mark.parametrize("tenant", [None, "acme"])
def test_the_pages_of_a_leaderboard_make_up_the_whole(connection, scope, tenant):
    whole = leaderboard(connection, scope, tenant)
    paged = [row for offset in (0, 500, 1_000) for row in leaderboard(connection, scope, tenant, 500, offset)]
    assert whole

    def in_order(rows):
        return sorted(
            rows, key=lambda row: [row[name] or "" for name in ("tenant_id", "agent", "variant", "pattern_id")]
        )

    assert in_order(paged) == comparable(in_order(whole))
    assert [row["composite"] for row in paged] == pytest.approx([row["composite"] for row in whole], abs=2e-12)


def test_worst_first_keeps_each_rank_and_leaves_unknown_composites_last(connection):
    best = ranking(connection, "agent", "acme", 2_000)
    worst = ranking(connection, "agent", "acme", 2_000, worst_first=True)
    known = sum(row["composite"] is not None for row in best.rows)
    assert 0 < known < best.length == RUNS + 1
    assert worst.ranks == [*range(known, 0, -1), *range(RUNS + 1, known, -1)]
    assert [row["agent"] for row in worst.rows] == [best.rows[rank - 1]["agent"] for rank in worst.ranks]


def test_the_first_patterns_are_those_of_the_whole_ranking(connection):
    whole = ranked_patterns(connection, None, PatternQuery(limit=10_000))
    assert len(whole) == RUNS
    assert ranked_patterns(connection, None, PatternQuery(limit=5)) == comparable(whole[:5])
    assert [row["task_type"] for row in ranked_patterns(connection, None, PatternQuery(task_type="run-0007"))] == [
        "run-0007"
    ]


def test_run_ids_crowd_no_busy_name_out_of_a_form_or_a_chart(connection):
    offered = metric_names(connection, "acme", METRICS_OFFERED)
    assert (len(offered), offered[-1]) == (METRICS_OFFERED, "useful")
    assert variants_by_agent(connection, "other", 1) == {"support": ["v0"]}
    (series,), left_out = busiest_trends(connection, "acme", "agent", 24, EPOCH, 1)
    assert (series["agent"], left_out) == ("support", RUNS)
    whole = trends(connection, "acme", TrendQuery(step="day"))[-1]["points"]
    assert [{name: point[name] for name in whole[0]} for point in series["points"]] == whole


def test_a_pages_metric_means_are_those_of_the_metrics_leaderboard(connection):
    rows = [
        row for of in ("tenant", "agent", "variant") for row in metric_leaderboard(connection, "useful", "acme", of)
    ]
    found = metric_means(connection, "acme", ["useful"], rows)
    assert len(rows) == 5
    assert {(row["agent"], row["variant"]): row["mean"] for row in found} == {
        (row["agent"], row["variant"]): row["mean"] for row in rows
    }


def test_an_alert_judges_every_agent_with_enough_traces_and_lists_only_so_many_others(site, connection):
    site.sql("UPDATE alerts SET checked_at = NULL")  # The worker may just have had its turn.
    Checker(site.settings, Health()).check(connection, "low")
    counts = site.sql("SELECT state, count(*) FROM alert_states GROUP BY 1 ORDER BY 1")
    assert counts == [{"state": "ok", "count": 2}, {"state": "too_few", "count": TOO_FEW_LISTED}]


def test_doctor_names_each_field_that_holds_run_ids(connection):
    warnings = name_warnings(connection)
    assert [warning.split("`")[1] for warning in warnings] == ["agent", "metric", "task_type"]
    assert all("in tenant 'acme', such as 'run-" in warning for warning in warnings)


def test_the_api_the_overview_and_top_give_a_long_leaderboard_in_parts(site):
    with client_of(site.start("serve", "--port", 0)) as client:
        whole = [row["agent"] for row in client.get("/v1/tenants/acme/rollups").json()]
        page = client.get("/v1/tenants/acme/rollups?limit=3&offset=1099").json()
        assert (len(whole), [row["agent"] for row in page]) == (RUNS + 1, whole[-2:])
        assert "Page 23 of 23" in client.get(f"/?tenant=acme&page={10**30}").text
    printed = site.run("top", "--tenant", "acme")
    assert "These are the best 1,000" in printed.stderr
    assert printed.stdout.count("run-") + printed.stdout.count("support") == 1_000
