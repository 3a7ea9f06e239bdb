"""`why` on the real servers: the command, the API and the page."""

import random
from datetime import UTC, datetime, timedelta
from statistics import fmean
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from scorestream.postgres.database import database, snapshot
from scorestream.reports.why.causes import find_causes
from scorestream.reports.why.figures import Figure
from scorestream.reports.why.periods import read_bounds
from scorestream.reports.why.query import WhyReply
from scorestream.reports.why.summing import Summer
from scorestream_client.filters import TraceFilters
from tests.support.browser import chromium, watched_page
from tests.support.reports import checked
from tests.support.serving import client_of, make_key

NOW = datetime.now(UTC)
BROKE_AT = NOW - timedelta(hours=16)
ODD = """50%s $x {y} '"<b>"""


def traffic():
    """In `support` a model gets worse. In `search` a tag goes missing, and in `chat` a new tag comes."""
    chance = random.Random(0)
    for number in range(3_000):
        time, agent = (
            NOW - timedelta(hours=47.5 * chance.random()),
            ("support", "support", "search", "chat")[number % 4],
        )
        model, tags = chance.choice(("large", "large", "small-2")), {"request": str(number), "index": "warm"}
        is_hit = time > BROKE_AT and (model == "small-2" if agent == "support" else chance.random() < 0.5)
        if is_hit and agent != "support":
            tags = {"request": str(number)} if agent == "search" else tags | {ODD: ODD}
        status = "success" if chance.random() < (0.2 if is_hit else 0.9) else "failure"
        trace = {"trace_urn": f"t{number}", "tenant_id": "shop", "timestamp": time.isoformat()}
        rating = {"feedback_source": "USER_RATING", "metric": "rudeness", "value": 4 if is_hit else 2, "scale": [1, 5]}
        yield trace | {"agent": agent, "model": model, "tags": tags, "status": status}, trace | rating


@pytest.fixture(scope="module")
def stack(make_module_site):
    site = make_module_site("[metrics.rudeness]\nscale = [1, 5]\nhigher_is_better = false")
    worker, server = site.start("worker"), site.start("serve", "--port", 0)
    outcomes, signals = zip(*traffic(), strict=True)
    site.send("outcomes", *outcomes, {"trace_urn": "other", "tenant_id": "bank", "agent": "chat", "status": "success"})
    site.send("signals", *signals)
    site.wait()
    worker.stop()
    key = make_key(site, "read", "shop")
    with client_of(server, key) as client:
        yield SimpleNamespace(site=site, server=server, key=key, client=client)


def ask(stack, **query):
    reply = stack.client.get("/v1/tenants/shop/why", params=query)
    return checked(WhyReply, reply.json())


def test_the_command_names_the_model_that_got_worse_and_when_it_began(stack):
    found = stack.site.json("why", "--agent", "support", "--since", "24h")
    (cause,) = found["causes"]
    assert (cause["field"], cause["value"], cause["kind"]) == ("model", "small-2", "worse")
    assert abs(datetime.fromisoformat(cause["since"]) - BROKE_AT) < timedelta(hours=1)
    assert cause["contribution"] + found["rest"] == pytest.approx(found["after"]["mean"] - found["before"]["mean"])
    for side in (found["before"], found["after"]):
        query = "SELECT composite FROM trace_scores WHERE agent = 'support' AND timestamp >= %s AND timestamp < %s"
        scores = [row["composite"] for row in stack.site.sql(query, side["since"], side["until"])]
        assert (side["traces"], side["mean"]) == (len(scores), pytest.approx(fmean(scores)))

    first, second, *others = stack.site.run("why", "--agent", "support").stdout.splitlines()
    assert first.startswith(f"support fell from {found['before']['mean']:.2f} to {found['after']['mean']:.2f} (")
    assert second.startswith(f"  {cause['contribution']:.2f}  model = small-2 got worse: ")
    assert "rudeness: 2.00 to 2." in others[0]
    assert others[2].endswith(found["worst"][0]["trace_urn"])


@pytest.mark.parametrize(("figure", "sign"), [("success_rate", -1), ("error-rate", 1), ("Rudeness", 1)])
def test_each_figure_moves_on_its_own_scale_and_worse_follows_its_direction(stack, figure, sign):
    found = ask(stack, agent="support", figure=figure)
    assert (found["causes"][0]["value"], found["causes"][0]["kind"]) == ("small-2", "worse")
    assert sign * found["causes"][0]["contribution"] > 0.1
    usual = {"success_rate": 0.9, "error-rate": 0.1, "Rudeness": 2}[figure]
    assert found["before"]["mean"] == pytest.approx(usual, abs=0.04)


@pytest.mark.parametrize(("agent", "field", "value"), [("chat", f"tag:{ODD}", ODD), ("search", "tag:index", None)])
def test_a_new_tag_counts_and_so_does_one_that_went_missing(stack, agent, field, value):
    (cause,) = ask(stack, agent=agent)["causes"]
    assert (cause["field"], cause["value"], cause["kind"], cause["is_new"]) == (field, value, "mix", True)


def test_filters_narrow_both_periods_and_go_on_into_the_pages_links(stack):
    assert ask(stack, agent="support", model="large")["causes"] == []
    hit = stack.site.json("why", "--agent", "support", "--model", "small-2")
    assert hit["after"]["traces"] == ask(stack, agent="support")["causes"][0]["after"]["traces"]
    page = stack.client.get("/why", params={"agent": "support", "model": "small-2"}).text
    assert "/traces?agent=support&amp;model=small-2" in page


def test_without_an_agent_every_agents_cause_is_found(stack):
    assert {cause["field"] for cause in ask(stack)["causes"]} >= {"model", "tag:index", f"tag:{ODD}"}


def test_in_large_periods_a_tag_of_ids_is_passed_over_unless_one_of_its_values_is_common(stack, monkeypatch):
    stack.site.sql(
        """INSERT INTO traces (tenant_id, trace_urn, timestamp, agent, variant, status, composite, tags, feedback_count,
                               evidence, revision, correctness_evidence)
           SELECT 'big', i, now() - i * interval '2 s', 'a', i, 'success', (NOT common OR i >= 40000)::int,
                  jsonb_build_object('request', i::text, 'user', CASE WHEN common THEN 'bot' ELSE i::text END),
                  1, 1, 1, 1
           FROM generate_series(1, 80000) i, LATERAL (SELECT mod(i, 100) = 0 AS common) c"""
    )
    bounds = read_bounds("80000s", None, None, datetime.now(UTC))
    with database(stack.site.settings) as connection, snapshot(connection):
        summer = Summer(connection, "big", TraceFilters(), Figure("composite", False), bounds)
        assert summer._id_tags == ["request"]
        assert ["agent" in summer._searched, "variant" in summer._searched] == [True, False]
        assert [cause.slice for cause in find_causes(summer.split)] == [("tag:user", "bot")]
        # A tag has the same sums whether it is summed as a column is, or among the sets of other tags.
        monkeypatch.setattr("scorestream.reports.why.summing._OWN_TAGS", 0)
        by_sets = Summer(connection, "big", TraceFilters(), Figure("composite", False), bounds)
        assert (summer._own_tags, by_sets._own_tags) == (["user"], [])
        assert by_sets.large == summer.large


def test_a_quiet_or_empty_period_says_so(stack):
    quiet = ask(stack, agent="support", since="32h", until="17h")
    assert (quiet["causes"], quiet["notes"]) == ([], ["That is within chance, and no slice stands out."])
    empty = ask(stack, agent="support", since="30d")
    assert (empty["before"]["mean"], empty["change"], "cannot be compared" in empty["summary"]) == (None, None, True)


def test_mistakes_are_named(stack):
    assert "bank, shop" in stack.site.run("why", "--agent", "chat", status=1).stderr
    for name, text in (("figure", "rude"), ("since", "soon"), ("before", "2999-01-01")):
        reply = stack.client.get("/v1/tenants/shop/why", params={name: text})
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["query", name])
    assert stack.client.get("/v1/tenants/bank/why").status_code == 403


def test_before_is_the_earlier_periods_length_or_its_start():
    now = datetime(2026, 3, 10, tzinfo=UTC)
    starts = [read_bounds("24h", None, before, now).before.day for before in (None, "7d", "2026-03-05")]
    assert starts == [8, 2, 5]


@pytest.mark.parametrize(("width", "scheme"), [(1_400, "light"), (390, "dark")])
def test_the_page_shows_the_cause_as_text_and_links_to_its_traces(stack, width, scheme):
    options = {"viewport": {"width": width, "height": 900}, "color_scheme": scheme}
    with chromium() as browser, watched_page(browser, stack.server.url, stack.key, **options) as page:
        page.goto("/why")
        page.get_by_label("Agent").select_option("chat")
        expect(page.locator("#causes h2")).to_contain_text("chat fell from")
        expect(page.locator("#causes td.name")).to_contain_text(f"tag:{ODD} = {ODD} is new, and scores lower")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        link = page.locator("#causes td.number a").last
        query = link.get_attribute("href").partition("?")[2].replace("tenant=shop&", "")
        behind = stack.client.get(f"/v1/tenants/shop/traces?{query}").json()["items"]
        expect(link).to_contain_text(f" on {len(behind)} traces")
