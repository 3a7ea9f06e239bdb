"""Crashes always have a score, and other runs only sometimes. Every report must give the same true mean."""

import time

import pytest
from playwright.sync_api import expect

from scorestream.postgres.database import database
from scorestream.upkeep.vitals import read_vitals
from tests.support.browser import chromium, watched_page
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually

CONFIG = """
[metrics]
guard.dimension = "none"
tests.dimension = "none"

[rubrics.gated]
gate = "tests"

[alerts.quality]
below = 0.5
min_traces = 10
tenant = "shop"
"""
DAY = 86_400
JUDGED = {"feedback_source": "EVALUATOR", "metric": "helpful", "score": 0.8}
RETRIED = {"feedback_source": "USER_RETRY"}
# Each agent's crashes, the signals on each of its `unknown` runs, its other statuses, and its composite.
AGENTS = {
    "all": (10, [[JUDGED]] * 90, [], 0.62),
    "tenth": (10, [[JUDGED]] * 9 + [[]] * 81, [], 0.62),
    "rated": (10, [[{"feedback_source": "USER_RATING", "score": 0.8}]] * 9 + [[]] * 81, [], 0.62),
    "few": (10, [[JUDGED]] * 2 + [[]] * 88, [], (-10 + 40 * 0.8) / 50),
    "none": (10, [[]] * 90, [], None),
    "broken": (99, [[]], [], -1),
    "partial": (10, [[]] * 89, ["partial"], -9.5 / 11),
    "retried": (10, [[RETRIED, JUDGED | {"metric": "guard"}]] * 5 + [[]] * 85, [], None),
    "mixed": (10, [[RETRIED]] * 10 + [[JUDGED]] * 8 + [[]] * 72, [], (-10 - 3 + 80 * 0.8) / 100),
}
COMPOSITES = {agent: world[3] for agent, world in AGENTS.items()}
SUCCESS_RATES = dict.fromkeys(AGENTS) | {"broken": 0, "partial": 0}


def publish(site, tenant, name, crashes, signals, statuses=(), at=None, **fields):
    """The signals are sent first, so that a reward counts them."""
    runs = [("failure", [])] * crashes + [("unknown", own) for own in signals] + [(each, []) for each in statuses]
    stamp = {"tenant_id": tenant, "timestamp": at or site.now}
    traces = [stamp | {"trace_urn": f"{name}-{number}"} for number in range(len(runs))]
    site.send("signals", *(trace | signal for trace, (_, own) in zip(traces, runs, strict=True) for signal in own))
    outcome = {"agent": name, "reward_window_seconds": 0, "session_id": name} | fields
    ended = enumerate(zip(traces, runs, strict=True))
    site.send("outcomes", *(trace | outcome | {"status": run[0], "task_id": f"t{n}"} for n, (trace, run) in ended))


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG, partitions=1)
    site.now = time.time()
    for agent, world in AGENTS.items():
        publish(site, "shop", agent, *world[:3])
    site.start("worker")
    site.server = site.start("serve", "--port", 0)
    site.wait()
    return site


@pytest.fixture(scope="module")
def ask(site):
    with client_of(site.server, make_key(site, "read", "shop")) as api:
        yield lambda route, **query: api.get(f"/v1/tenants/shop/{route}", params=query).raise_for_status().json()


def test_rollups_trends_and_breakdowns_give_the_true_mean_however_many_runs_are_judged(site, ask):
    view = site.sql("SELECT * FROM rollup_scores WHERE tenant_id = 'shop' AND scope = 'agent'")
    reports = {
        "view": {row["agent"]: row for row in view},
        "page": {row["agent"]: row for row in ask("rollups", limit=20)},
        "trends": {row["agent"]: row["points"][0] for row in ask("trends", scope="agent")},
        "filtered": {row["agent"]: row["points"][0] for row in ask("trends", scope="agent", task_type="default")},
        "breakdown": {row["value"]: row for row in ask("breakdown", by="agent")["slices"]},
    }
    for report, rows in reports.items():
        for figure, true in (("composite", COMPOSITES), ("correctness", COMPOSITES), ("success_rate", SUCCESS_RATES)):
            assert {agent: row[figure] for agent, row in rows.items()} == pytest.approx(true), (report, figure)
        assert (rows["tenth"]["error_rate"], rows["tenth"]["scored_traces"]) == (pytest.approx(0.1), 19), report
    board = reports["page"]
    assert list(board)[3:] == ["mixed", "few", "partial", "broken", "none", "retried"]
    assert board["tenth"]["low"] < board["all"]["low"] < 0.62 < board["all"]["high"] < board["tenth"]["high"]
    assert (board["none"]["low"], board["few"]["high"] > 0.62) == (None, True)


def test_a_session_the_gauges_and_a_dry_run_give_it_too(site, ask):
    assert ask("session", session_id="tenth")["composite"] == pytest.approx(0.62)
    with database(site.settings) as connection:
        gauges = read_vitals(connection).quality
    assert {row["agent"]: row["recent"] for row in gauges if row["tenant_id"] == "shop"} == pytest.approx(COMPOSITES)
    tried = site.json("rescore", "--dry-run")["leaderboard"]
    assert {row["agent"]: row["composite"] for row in tried if row["tenant_id"] == "shop"} == pytest.approx(COMPOSITES)


def test_top_shows_the_error_rate_and_how_many_traces_have_a_score(site):
    lines = site.run("top", "--tenant", "shop").stdout.splitlines()
    headings, row = (next(line.split() for line in lines if word in line) for word in ("composite", "tenth"))
    assert [row[headings.index(name)] for name in ("composite", "scored", "errors")] == ["0.620", "19", "0.100"]


def test_an_alert_fires_only_for_the_agents_whose_mean_is_low(site):
    def values():
        return {row["agent"]: row["value"] for row in site.sql("SELECT * FROM alert_states WHERE traces > 0")}

    eventually(lambda: values() == pytest.approx({agent: mean for agent, mean in COMPOSITES.items() if mean}))
    firing = "SELECT agent FROM alert_states WHERE state = 'firing' AND value < 0.5 ORDER BY 1"
    assert [row["agent"] for row in site.sql(firing)] == ["broken", "few", "partial"]


@pytest.mark.parametrize("live", [True, False])
def test_compare_finds_no_difference_between_runs_that_are_judged_less(site, ask, live):
    eventually(lambda: not site.sql("SELECT 1 FROM pending_rewards WHERE tenant_id = 'shop'"))
    for paired in (False, True):
        found = ask("compare", a="all", b="tenth", by="agent", live=live, paired=paired)
        assert (found["a"]["mean"], found["b"]["mean"], found["difference"]) == pytest.approx((0.62, 0.62, 0))
        assert (found["verdict"], found["warning"], found["b"]["n"]) == ("undecided", None, 19)
        assert "9 judged traces of tenth also stand for 81 without a score" in found["summary"]
        found = ask("compare", a="all", b="none", by="agent", live=live, paired=paired)
        assert (found["b"]["mean"], found["difference"], found["verdict"]) == (None, None, "undecided")


def test_why_blames_more_crashes_and_not_fewer_verdicts(site):
    earlier = site.now - 1.5 * DAY
    for model, crashes, signals in (("steady", 10, [[JUDGED]] * 9 + [[]] * 81), ("bad", 60, [[JUDGED]] * 40)):
        fields = {"agent": "bot", "model": model, "backfill": True, "tags": {"size": model} if model == "bad" else None}
        publish(site, "lab", f"old-{model}", 10, [[JUDGED]] * 90, at=earlier, **fields)
        publish(site, "lab", f"new-{model}", crashes, signals, **fields)
    site.wait()
    found = site.json("why", "--tenant", "lab")
    assert (found["before"]["mean"], found["after"]["mean"]) == pytest.approx((0.62, (-70 + 130 * 0.8) / 200))
    [cause] = found["causes"]
    assert (cause["value"], cause["kind"], cause["after"]["share"]) == ("bad", "worse", 0.5)
    assert cause["contribution"] == pytest.approx(found["change"])
    assert site.json("why", "--tenant", "lab", "--figure", "success_rate")["after"]["mean"] is None
    unjudged = site.json("why", "--tenant", "shop", "--agent", "none")
    assert unjudged["after"]["mean"] is None and "error_rate" in " ".join(unjudged["notes"])


def test_under_a_gate_only_its_verdict_makes_a_stand_in_for_the_composite(site):
    passed = JUDGED | {"metric": "tests", "score": 1}
    publish(site, "rl", "policy", 10, [[passed]] * 9 + [[JUDGED]] * 30 + [[]] * 51, task_type="gated")
    site.wait()
    [row] = site.json("top", "--tenant", "rl")
    assert (row["composite"], row["correctness"]) == pytest.approx(((-5 + 90) / 100, 0.62))


def test_the_overview_never_gives_a_decayed_rate_as_a_share_of_a_plain_count(site):
    publish(site, "better", "old", 50, [], at=site.now - 21 * DAY, agent="bot", backfill=True)
    publish(site, "better", "new", 0, [], ["success"] * 50, agent="bot", backfill=True)
    site.wait()
    assert "0.889 50/100" in " ".join(site.run("top", "--tenant", "better").stdout.split())
    with chromium() as browser, watched_page(browser, site.server.url, make_key(site, "admin")) as page:
        page.goto("/?tenant=better")
        expect(page.locator(".tile", has_text="Success rate")).to_contain_text("89%recently; in all, 50% of 100")
        expect(page.locator("#leaderboard td[data-label=Success]")).to_have_text("89% recently; in all, 50% of 100")
        page.goto("/?tenant=shop")
        row = page.locator("#leaderboard tr", has_text="none")
        cells = [row.locator(f"td[data-label={name}]") for name in ("Success", "Errors", "Traces")]
        assert [cell.inner_text().split() for cell in cells] == [["\N{EN DASH}"], ["10%"], ["100", "10", "scored"]]


def test_a_verdict_that_comes_after_the_freeze_makes_no_frozen_reward_a_stand_in(site):
    for name in ("early", "late"):
        publish(site, "slow", name, 10, [[JUDGED]] * 8 + [[RETRIED]] * 10 + [[]] * 72)
    site.wait()
    eventually(lambda: not site.sql("SELECT 1 FROM pending_rewards WHERE tenant_id = 'slow'"))
    rating = {"tenant_id": "slow", "feedback_source": "USER_RATING", "score": -1}
    site.send("signals", *(rating | {"trace_urn": f"late-{number}"} for number in range(18, 40)))
    site.wait()
    found = site.json("compare", "early", "late", "--by", "agent", "--tenant", "slow")
    assert [found[side]["mean"] for side in "ab"] == pytest.approx([COMPOSITES["mixed"]] * 2)
