"""A report has one query and one reply, whether a command, a route or a page asks it."""

import html
import json
import re
from unittest.mock import ANY

import pytest
import typer.main

from scorestream.cli.main import build
from scorestream.postgres.database import database
from scorestream.reports import leaderboards
from scorestream.reports.breakdown import BreakdownReply
from scorestream.reports.comments import CommentReply
from scorestream.reports.compare import CompareReply
from scorestream.reports.leaderboards import LeaderboardQuery, RankedRollup, ranked_rollups
from scorestream.reports.listing import ListingReply
from scorestream.reports.matching import Filters
from scorestream.reports.metric_trends import MetricSeries
from scorestream.reports.patterns import RankedPattern
from scorestream.reports.session import SessionReply
from scorestream.reports.trace_query import TraceReply
from scorestream.reports.trends import TrendSeries
from scorestream_client.query_errors import QueryError
from tests.support.fleet import CONFIG, Fleet
from tests.support.reports import checked
from tests.support.serving import client_of
from tests.support.waiting import eventually

FLEET = Fleet()
for outcome in FLEET.outcomes:
    outcome |= {"backfill": False, "reward_window_seconds": 0, "task_id": outcome["session_id"], "steps": ["a", "b"]}
SIDES = {"a": "sales", "b": "support", "by": "agent"}
EVERY_FILTER = {
    **dict.fromkeys(Filters.model_fields, "x"),
    **dict.fromkeys(("min_score", "max_score", "min_value", "max_value"), "1"),
} | {
    "status": "success",
    "evaluation": "failed",
    "tag": "a:b",
    "category": "a:b",
    "counted_in": "satisfaction",
    "missing": "model",
    "since": "9d",
    "until": "now",
}


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    FLEET.publish(site)
    eventually(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == 2 * len(FLEET.outcomes))
    return site


@pytest.fixture(scope="module")
def client(site):
    with client_of(site.server) as client:
        yield client


@pytest.fixture(scope="module")
def api(client):
    return lambda path, **query: client.get(f"/v1/tenants/acme/{path}", params=query)


def flag(name):
    return "--" + name.replace("_", "-")


def flags(query):
    return [word for name, value in query.items() for word in (flag(name), value)]


@pytest.mark.parametrize(
    "name", ["traces", "top", "trend", "comments", "why", "compare", "passes", "export", "calibrate"]
)
def test_a_command_that_selects_traces_has_every_filter(name):
    options = {each for parameter in typer.main.get_command(build()).commands[name].params for each in parameter.opts}
    assert options >= set(map(flag, Filters.model_fields))


@pytest.mark.parametrize(
    ("path", "own"),
    [
        *((path, {}) for path in ("traces", "trends", "metric-trends", "comments", "why")),
        ("breakdown", {"by": "model"}),
        ("calibrate", {"against": "stars"}),
    ],
)
def test_a_route_runs_with_every_filter_at_once(api, path, own):
    assert api(path, **EVERY_FILTER, **own).status_code == 200


@pytest.mark.parametrize("path", ["/traces", "/explore", "/trends", "/comments", "/why", "/calibrate", "/compare"])
def test_a_pages_form_keeps_every_filter_that_its_address_has(client, path):
    asked = EVERY_FILTER | ({**SIDES, "agent": ""} if path == "/compare" else {})
    page = client.get(path, params={"tenant": "acme"} | asked)
    assert page.status_code == 200
    assert set(re.findall(r'<(?:input|select)[^>]* name="(\w+)"', page.text)) >= {n for n in asked if asked[n]}


@pytest.mark.parametrize(
    ("path", "query", "reply"),
    [
        ("traces", {}, ListingReply),
        ("trace", {"urn": next(iter(FLEET.comments))}, TraceReply),
        ("trace", {"urn": "run-001", "limit": 1}, TraceReply),
        ("rollups", {}, list[RankedRollup]),
        ("rollups", {"scope": "pattern", "limit": 5}, list[RankedRollup]),
        ("trends", {}, list[TrendSeries]),
        ("patterns", {}, list[RankedPattern]),
        ("compare", SIDES | {"paired": True}, CompareReply),
        ("breakdown", {"by": "model", "metric": "stars"}, BreakdownReply),
        ("metric-trends", {}, list[MetricSeries]),
        ("comments", {}, CommentReply),
        ("session", {"session_id": "s1"}, SessionReply),
    ],
)
def test_a_reply_has_just_the_fields_of_its_type(api, path, query, reply):
    assert checked(reply, api(path, **query).json())


@pytest.mark.parametrize(
    ("typed", "in_command", "in_route", "on_page"),
    [
        ({"tag": "plan"}, "--tag: must be KEY:VALUE", "must be KEY:VALUE", "Tag: must be KEY:VALUE"),
        (
            {"min_score": "1", "max_score": "0"},
            "--min-score must not be above --max-score",
            "min_score must not be above max_score",
            "Score from must not be above Score to",
        ),
    ],
)
def test_an_error_names_a_parameter_as_its_user_met_it(site, client, api, typed, in_command, in_route, on_page):
    assert in_command in site.run("traces", *flags(typed), status=2).stderr
    (fault,) = api("traces", **typed).json()["detail"]
    assert (fault["loc"][:2], fault["msg"]) == (["query", next(iter(typed))], in_route)
    for path in ("/traces", "/why", "/compare"):
        assert f">{on_page}<" in client.get(path, params={"tenant": "acme", **SIDES, **typed}).text


def test_so_does_an_error_that_the_report_finds(site, client, api):
    versions = {"a": "v1", "b": "v2", "by": "policy_version"}
    said = site.run("compare", "v1", "v2", "--by", "policy_version", "--tenant", "acme", status=1).stderr
    assert "(sales, support): set --agent to" in said
    assert api("compare", **versions).json()["detail"] == [{"loc": ["query", "agent"], "msg": ANY, "type": ANY}]
    page = client.get("/compare", params=versions | {"tenant": "acme", "policy_version": "v1"}).text
    assert "do not name a third with Policy version." in html.unescape(page)


@pytest.mark.parametrize("live", [False, True])
def test_compare_counts_only_the_traces_that_match(site, api, live):
    filters = {"model": "small-2", "since": "2026-03-02", "task_type": "faq"}
    found = api("compare", **SIDES, **filters, live=live).json()
    wanted = [o for o in FLEET.outcomes[39:] if (o.get("model"), o["task_type"]) == ("small-2", "faq")]
    for side in (found["a"], found["b"]):
        assert side["n"] + sum(side["left_out"].values()) == sum(o["agent"] == side["name"] for o in wanted) > 0
    command = ("compare", "sales", "support", "--by", "agent", "--tenant", "acme", *(["--live"] if live else []))
    assert site.json(*command, *flags(filters)) == found
    assert "passes the filters" in api("compare", **SIDES, model="none").json()["detail"]


@pytest.mark.parametrize("kind", ["scores", "rewards", "groups"])
def test_an_export_has_only_the_traces_that_match(site, tmp_path, kind):
    filters = {"tag": "plan:pro", "task_type": "faq", "tenant": "acme"}
    site.run("export", kind, "--out", tmp_path / "f.jsonl", *flags(filters))
    rows = list(map(json.loads, (tmp_path / "f.jsonl").read_text().splitlines()))
    urns = {urn for row in rows for urn in row.get("trace_urns") or [row["trace_urn"]]}
    wanted = FLEET.urns(lambda o: o.get("tags", {}).get("plan") == "pro" and o["task_type"] == "faq")
    if kind == "groups":  # A group's row has only the members with a reward.
        wanted -= {row["trace_urn"] for row in site.sql("SELECT trace_urn FROM rewards WHERE reward IS NULL")}
    assert urns == wanted != set()


def test_bounds_on_the_score_of_exported_rewards_are_on_the_rewards(site, tmp_path):
    site.run("export", "rewards", "--out", tmp_path / "f.jsonl", "--min-score", "0.5")
    rewards = [json.loads(line)["reward"] for line in (tmp_path / "f.jsonl").read_text().splitlines()]
    assert sorted(rewards) == sorted(r["reward"] for r in site.sql("SELECT reward FROM rewards WHERE reward >= 0.5"))


@pytest.mark.parametrize(
    ("path", "own"),
    [("metric-trends", {}), *(("trends", {"scope": scope}) for scope in ("tenant", "agent", "variant", "pattern"))],
)
def test_a_trend_is_the_same_from_the_traces_as_from_the_cells(api, path, own):
    period = {"step": "day", "since": "2026-03-02T10:00:00Z", "until": "2026-03-03T01:00:00Z"}
    from_cells, from_traces = (api(path, **own, **period, **more).json() for more in ({}, {"missing": "tag:none"}))
    assert from_cells
    assert from_traces == [each | {"points": list(map(pytest.approx, each["points"]))} for each in from_cells]


def test_a_filtered_trend_counts_only_the_traces_that_match(api):
    (series,) = api("metric-trends", metric="stars", model="small-2").json()
    wanted = FLEET.urns(lambda o: o.get("model") == "small-2" and "stars" in FLEET.values[o["trace_urn"]])
    assert sum(point["traces"] for point in series["points"]) == len(wanted)


def test_a_long_leaderboard_needs_a_limit_on_the_web_and_none_in_a_command(site, api, monkeypatch):
    monkeypatch.setattr(leaderboards, "MOST_ROWS", 1)
    with database(site.settings) as connection:
        with pytest.raises(QueryError, match=r"has 2 rows.*set limit"):
            ranked_rollups(connection, "acme", LeaderboardQuery())
        for paged in ({"limit": 1}, {"offset": 1}):
            assert len(ranked_rollups(connection, "acme", LeaderboardQuery(**paged))) == 1
    assert api("rollups", limit=10_001).status_code == 422
    for limit in ((), ("--limit", 10_001)):
        assert len(site.json("top", "--tenant", "acme", *limit)) == 2
