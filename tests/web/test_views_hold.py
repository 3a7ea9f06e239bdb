"""In a browser: a count opens its traces, an address holds its view, and nothing is cut off unsaid."""

import os
import re
from datetime import UTC, datetime, timedelta
from itertools import combinations
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from scorestream.postgres.database import database
from scorestream.upkeep.dead_letters import read_standing
from scorestream.upkeep.letter_count import LetterCount
from scorestream.web.dashboard.names import short, told_apart
from scorestream_client.kafka.cluster import Cluster
from tests.support.browser import chromium, watched_page
from tests.support.reviewing import judged, outcome, vote
from tests.support.waiting import eventually

CONFIG = """
[scoring]
default_scale = [0, 1]

[alerts.pleased]
figure = "Satisfaction"
below = -0.9
window = "24h"
tenant = "shop"
"""
NOW = datetime.now(UTC)
TWINS = [f"customer-support-agent-{region}-{'with-a-very-long-name-' * 20}" for region in ("eu", "us")]
METRIC_TWINS = [f"answer_is_grounded_in_each_of_the_{age}_documents{'_that_it_found' * 3}" for age in ("old", "new")]
BURST = 6_000
FIELDS = ("trace_urn", "tenant_id", "feedback_source", "metric", "confidence", "timestamp", "actor_urn")
RARE = [vote("shop", "t000", None, "up") | {first: [], second: []} for first, second in combinations(FIELDS, 2)]
"""Signals that are each refused for a reason of their own."""
LETTERS = BURST + len(RARE) + 3


def ago(**span):
    return (NOW - timedelta(**span)).isoformat()


def shop():
    """On each of two days, 120 traces, of which 80 have a known status and 60 a rating. The model `b` gets worse."""
    outcomes, signals = [], []
    for number in range(240):
        urn, is_later, model = f"t{number:03}", number >= 120, "ab"[number // 2 % 2]
        fields = {"agent": "chat", "model": model, "timestamp": ago(hours=2 if is_later else 30, seconds=number)}
        status = "unknown" if number % 3 == 0 else "success"
        outcomes.append(outcome("shop", urn, status=status, tags={f"key{number % 20:02}": "x"}, **fields))
        if number % 2 == 0:
            value = "down" if is_later and model == "b" else "up"
            signals.append(vote("shop", urn, None, value) | {"comment": f"On {model}"})
        signals += [
            judged("shop", urn, f"a-judge-with-a-long-name-{at}", number / 240) for at in range(6) if number < 9
        ]
    outcomes.append(outcome("shop", "offline", agent="chat", offline_run="trial", timestamp=ago(hours=1)))
    return outcomes, signals


@pytest.fixture(scope="module")
def stack(make_module_site):
    site = make_module_site(CONFIG, partitions=1)
    server = site.start("serve", "--port", 0)
    outcomes, signals = shop()
    outcomes += [outcome("ten", f"t{number}", agent=f"agent-{number}") for number in range(10)]
    outcomes += [outcome("long", name, agent=name, steps=[name], pattern_id=name, task_type=name) for name in TWINS]
    signals += [judged("long", TWINS[0], name, 1) for name in METRIC_TWINS]
    route = {"task_type": "refund", "group_id": "one"}
    outcomes += [outcome("route", f"new{number}", steps=["ask", "pay"], **route) for number in range(30)]
    for name, expected, count in (("never", ["look", "pay"], 40), ("followed", ["call", "call", "pay"], 3)):
        fields = {"steps": ["call", "pay"], "expected_steps": expected, "task_type": "refund"}
        outcomes += [outcome("route", f"{name}{number}", **fields) for number in range(count)]
    site.send("outcomes", *outcomes, judged("shop", "t000", "lost", 1))
    broken = b'{"comment": "' + b"x" * 400 + b'", "score": oops}'
    site.send("signals", *signals, broken, outcome("shop", "lost"), *RARE, *[b"[]"] * BURST)
    site.start("worker")
    with chromium() as browser:
        site.wait()
        yield SimpleNamespace(site=site, browser=browser, url=server.url)


@pytest.fixture
def page(stack):
    with watched_page(stack.browser, stack.url, viewport={"width": 1280, "height": 800}) as page:
        yield page


def look_at(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        for width in (375, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_timeout(300)
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def query_of(page):
    return dict(parse_qsl(urlsplit(page.url).query))


@pytest.mark.parametrize(("figure", "count"), [("satisfaction", 60), ("success_rate", 80), ("error_rate", 120)])
def test_a_count_on_why_opens_just_those_traces(page, figure, count):
    page.goto(f"/why?tenant=shop&figure={figure}")
    page.locator(".tile", has_text="After").get_by_role("link", name=f"{count} traces").click()
    expect(page.locator("#count")).to_have_text(f"{count} traces")


def test_a_count_of_productions_traces_opens_no_offline_one(page):
    for address, count in (("/?", "#leaderboard td[data-label=Traces] a"), ("/explore?", "td[data-label=Traces] a")):
        page.goto(f"{address}tenant=shop")
        page.locator(count).get_by_text("240", exact=True).click()
        expect(page.locator("#count")).to_have_text("240 traces")


def test_a_cause_and_the_grid_lead_to_their_comments_which_show_the_time_that_is_filtered(page):
    page.goto("/why?tenant=shop&figure=satisfaction&until=1h")
    expect(page.get_by_label("Until")).to_have_value("1h")
    expect(page.locator("#causes td.name")).to_contain_text(re.compile(r"model = b got worse.* \d{4}-\d\d-\d\d "))
    look_at(page, "why")
    page.locator("#causes tbody").get_by_role("link", name="Comments").click()
    expect(page.locator("#comments .text")).to_have_text(["On b"] * 30)

    page.goto("/traces?tenant=shop&model=a&until=24h")
    page.get_by_role("link", name="Their comments").click()
    expect(page.locator("#comments .text")).to_have_text(["On a"] * 30)
    times = page.locator("#comments td:last-child").all_inner_texts()
    assert all(time[:16] < ago(hours=24).replace("T", " ") and "written" in time for time in times)


def test_explores_tabs_keep_the_filters_and_the_period(page):
    view = {"tenant": "shop", "model": "a", "tag": "key00:x", "since": "3d", "until": "1h"}
    page.goto("/explore?" + "&".join(map("=".join, view.items())))
    for tab in ("Trends", "Comments", "Why", "Breakdown"):
        with page.expect_navigation():
            page.locator(".tabs").get_by_role("link", name=tab).click()
        assert query_of(page) == view
        if tab in ("Comments", "Breakdown"):
            look_at(page, tab)


def test_breakdown_offers_every_tag_and_takes_one_that_is_typed(page):
    page.goto("/explore?tenant=shop&model=a")
    expect(page.locator("[name=by] option", has_text="tag:")).to_have_count(20)
    page.get_by_label("Or any tag").fill("key01")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert query_of(page) == {"tenant": "shop", "by": "tag:key01", "model": "a"}


def test_a_sort_by_a_name_after_one_by_a_score_gives_an_address_of_the_same_traces(page):
    page.goto("/traces?tenant=shop&limit=5&sort=feedback:a-judge-with-a-long-name-5")
    expect(page.locator("#grid th[aria-sort]")).to_be_in_viewport(ratio=0.95)
    look_at(page, "grid")
    with page.expect_navigation(url=re.compile("sort=agent"), wait_until="load"):
        page.locator("#grid th button", has_text="Agent").click()
    expect(page.locator("#grid a.urn").first).to_have_text("offline")
    shown = page.locator("#grid a.urn").all_inner_texts()
    page.reload()
    expect(page.locator("#grid a.urn")).to_have_text(shown)


def test_a_box_says_how_many_rows_it_hides(page):
    page.goto("/?tenant=ten")
    cue = page.locator("#leaderboard .cue")
    expect(cue).to_contain_text(re.compile(r"\d more rows? below"))
    look_at(page, "overview")
    page.locator("#leaderboard tbody tr").last.scroll_into_view_if_needed()
    expect(cue).not_to_contain_text("more")


def test_long_names_keep_apart_in_a_legend_and_none_fills_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto("/?tenant=long")
    expect(page.locator(".legendtext")).to_have_text([re.compile("-eu-"), re.compile("-us-")])
    longest = "document.querySelector('main').innerText.split(/\\s/).toSorted((a, b) => b.length - a.length)[0]"
    name = TWINS[0]
    paths = (
        "/?",
        "/traces?",
        "/explore?",
        f"/why?agent={name}&",
        f"/patterns?task_type={name}&",
        f"/trace?urn={name}&",
    )
    words = {}
    for path in (*paths, "/compare?by=agent&"):
        assert page.goto(f"{path}tenant=long").ok
        words[path[:9]] = len(page.evaluate(longest))
    assert {path: length for path, length in words.items() if length > 100} == {}


CLIPPED = """() => [...document.querySelectorAll("main :is(th, td)")]
    .filter((cell) => cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.innerText)"""


def test_long_names_that_differ_only_in_the_middle_keep_apart_and_none_is_clipped(page):
    metrics, agents = ["_new_", "_old_"], ["-eu-", "-us-"]
    for path, selector, parts in (
        ("/traces?", "#grid th.own", metrics),
        ("/traces?sort=agent&order=asc&", "#grid td[data-label=Agent]", agents),
        ("/?", "#metrics th.own", metrics),
        ("/trends?", ".plots h2", metrics),
        (f"/trace?urn={TWINS[0]}&", "#results .pill", metrics),
    ):
        page.goto(f"{path}tenant=long")
        expect(page.locator(selector)).to_contain_text(parts)
        assert page.evaluate(CLIPPED) == [], path
    page.goto("/traces?tenant=long&limit=1&all=1")
    expect(page.locator("#count")).to_have_text("2 traces")
    assert len(set(page.locator("#grid td[data-label=Agent]").all_inner_texts())) == 2


def test_short_names_differ_wherever_the_names_do():
    names = ["a" * 40 + middle + "z" * 80 for middle in ("1", "2", "b" * 70 + "1", "b" * 70 + "2")] + ["plain"]
    labels = told_apart([*names, *("x" * length for length in (70, 80, 90))])
    assert len(set(labels.values())) == len(labels)
    assert (labels["plain"], short(names[0]) == short(names[1]), "b2z" in labels[names[3]]) == ("plain", True, True)


def test_a_path_that_no_trace_took_is_never_the_best_and_a_new_one_counts_its_traces(stack, page):
    rows = stack.site.json("patterns", "--tenant", "route")
    assert [(row["steps"], row["taken"], row["traces"]) for row in (rows[0], rows[-1])] == [
        (["call", "call", "pay"], 43, 3),
        (["look", "pay"], 0, 40),
    ]
    page.goto("/patterns?tenant=route")
    expect(page.locator("tbody tr", has_text="ask").locator("td[data-label^='Took it']")).to_have_text("30")
    expect(page.locator("tbody tr").last).to_contain_text("no successful trace took these steps")
    look_at(page, "patterns")


def test_operations_counts_every_dead_letter_at_its_top_and_says_how_to_mend_each(page):
    tile = page.locator(".tile", has_text="Dead letters")
    eventually(lambda: page.goto("/operations") and "+" not in tile.inner_text())
    assert f"{LETTERS:,}\nfor 25 reasons" in tile.inner_text()
    expect(page.locator("#dead-letters td:first-child")).to_have_text(["6,000", *["1"] * 24])
    tile.click()
    page.locator("#dead-letters details").evaluate_all("all => all.slice(1).forEach(each => each.open = true)")
    for words in (
        "belongs in signals",
        "belongs in outcomes",
        re.compile(r'line 1 column 42\d, in: x+", "score": oops'),
    ):
        expect(page.locator("#dead-letters")).to_contain_text(words)
    look_at(page, "operations")


def test_a_count_that_runs_out_of_time_says_so_and_goes_on_from_there(stack):
    counter = LetterCount(Cluster(stack.site.settings), read_seconds=0)
    with database(stack.site.settings) as connection:
        standing = read_standing(connection)
    for read in (1, 2):
        reasons, unread = counter.count(standing)
        assert (sum(row["count"] for row in reasons), unread) == (read, LETTERS - read)


@pytest.mark.parametrize("path", ["/traces", "/explore", "/trends", "/comments", "/why", "/compare", "/calibrate"])
def test_a_bad_filter_is_named_by_its_label_and_stays_in_the_form(page, path):
    for name, typed, label in (("tag", "plan", "Tag: "), ("min_score", "7", "Score from: ")):
        assert page.goto(f"{path}?tenant=shop&against=x&a=a&b=b&by=model&{name}={typed}").status == 422
        expect(page.locator("main [role=alert]")).to_contain_text(label)
        expect(page.locator(f"[name={name}]").first).to_have_value(typed)


def test_a_count_on_alerts_opens_just_those_traces(stack, page):
    eventually(lambda: [row["traces"] for row in stack.site.json("alerts")] == [60], 120)
    page.goto("/alerts?tenant=shop")
    page.get_by_role("link", name="60").click()
    expect(page.locator("#count")).to_have_text("60 traces")
