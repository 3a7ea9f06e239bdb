"""The dashboard in headless Chromium, against a running `serve` and worker."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, sign_in, watched_page
from tests.support.serving import make_key
from tests.support.waiting import eventually

MARKUP = """</script><img src=x onerror="window.ran=1"><b>'&amp;"""
CONFIG = """
[evaluations]
modules = ["tests.support.dashboard_judges"]
max_attempts = 1
"""


def publish(site):
    judged = {
        "trace_urn": MARKUP,
        "tenant_id": "shop",
        "status": "success",
        "agent": MARKUP,
        "steps": ["search", MARKUP],
        "pattern_id": MARKUP,
        "input": "Can I get my money back?",
        "output": MARKUP,
        "data": {"contexts": ["refund policy", MARKUP]},
    }
    history = [
        {
            "trace_urn": f"old-{number:04}",
            "tenant_id": "shop",
            "timestamp": 1_767_225_600 + 60 * (number // 3),
            "status": "failure" if number == 0 else "success",
            "agent": "support",
            "backfill": True,
        }
        for number in range(1_100)
    ]
    trial = [
        {
            "trace_urn": f"ab-{number}",
            "tenant_id": "lab",
            "status": "success" if number % 2 or number % 10 == 0 else "failure",
            "variant": ("old", "new")[number % 2],
            "reward_window_seconds": 0,
        }
        for number in range(120)
    ]
    site.send("outcomes", judged, *history, *trial)
    rating = {"feedback_source": "USER_RATING", "metric": MARKUP, "value": 5, "scale": [1, 5], "comment": MARKUP}
    site.send("signals", {"trace_urn": MARKUP, "tenant_id": "shop", **rating}, {"comment": MARKUP})
    site.wait()
    eventually(lambda: not site.sql("SELECT 1 FROM feedback_results WHERE status IN ('none', 'running')"))
    eventually(lambda: len(site.sql("SELECT 1 FROM rewards WHERE tenant_id = 'lab'")) == 120)
    site.wait()


@pytest.fixture(scope="module")
def stack(make_module_site):
    site = make_module_site(CONFIG)
    keys = {"admin": make_key(site, "admin"), "shop": make_key(site, "read", "shop")}
    server = site.start("serve", "--port", 0)
    site.start("worker", env={"PYTHONPATH": str(Path(__file__).parents[2])})
    with chromium() as browser:
        publish(site)
        yield SimpleNamespace(site=site, keys=keys, browser=browser, url=server.url)


@pytest.fixture
def page(stack):
    """An admin's. It also fails the test if users' markup is shown or runs."""
    with watched_page(stack.browser, stack.url, stack.keys["admin"]) as page:
        yield page
        assert page.locator("main img").count() == 0
        assert page.evaluate("window.ran") is None


def test_a_shared_url_opens_after_signing_in_and_the_key_keeps_to_its_tenant(stack, page):
    page.context.clear_cookies()
    page.goto("/traces?status=failure")
    for key in ("wrong", stack.keys["shop"]):
        sign_in(page, key)
        if key == "wrong":
            expect(page.locator("form .notice")).to_have_text("That key is unknown or revoked.")
    expect(page.locator("#grid tbody a")).to_have_text(["old-0000"])
    expect(page.locator("nav a")).to_have_text(["Overview", "Traces", "Explore", "Review", "Patterns", "A/B", "Runs"])
    assert page.goto("/traces?tenant=lab").status == 403
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_the_overview_ranks_agents_draws_trends_and_keeps_itself_current(stack, page):
    page.clock.install()
    page.goto("/")
    expect(page).to_have_url(re.compile(r"tenant=shop"))
    expect(page.locator("#leaderboard td.name")).to_have_text(["support", MARKUP])
    expect(page.locator("#metrics th.own").first).to_contain_text(f"{MARKUP}1 to 5")
    expect(page.locator("#metrics .total .pill")).to_have_text(["5.00", "0.50", "0.50", "0.10"])
    expect(page.locator("#tenants td.name")).to_have_text(["shop", "lab"], use_inner_text=True)
    expect(page.locator(".legendtext").first).to_have_text(f"{MARKUP[:16]}…{MARKUP[-15:]}")

    stack.site.send("signals", {"trace_urn": "late", "tenant_id": "new", "feedback_source": "USER_ABANDON"})
    stack.site.wait()
    page.clock.fast_forward(15_000)
    expect(page.locator("#tenants td.name")).to_have_count(3)
    expect(page.locator(".scatterlayer .point").first).to_be_visible()


@pytest.mark.parametrize(("each_hour", "step", "points"), [(2, "3 hours", 8), (10, "hour", 24)])
def test_thin_traffic_is_drawn_in_longer_steps(stack, page, each_hour, step, points):
    tenant = f"hourly-{each_hour}"
    outcome = {"tenant_id": tenant, "status": "success", "backfill": True}
    times = (1_767_225_600 + 3_600 * hour + second for hour in range(24) for second in range(each_hour))
    stack.site.send("outcomes", *(outcome | {"trace_urn": f"t{time}", "timestamp": time} for time in times))
    stack.site.wait()
    page.goto(f"/?tenant={tenant}")
    expect(page.locator("#trends footer")).to_contain_text(f"for each {step} (UTC)")
    expect(page.locator(".scatterlayer .point")).to_have_count(points)


def test_the_grid_shows_a_thousand_and_then_all_and_its_url_keeps_the_view(page):
    page.goto("/traces?tenant=shop")
    rows = page.locator("#grid tbody tr")
    expect(rows).to_have_count(1_000)
    expect(page.locator("#more")).to_contain_text("Showing 1,000")
    expect(rows.first.locator("a")).to_have_text(f"{MARKUP[:18]}…{MARKUP[-17:]}")
    expect(rows.first.locator("a")).to_have_attribute("title", MARKUP)
    expect(page.locator("#grid th.own")).to_contain_text([MARKUP[:9], "broken", "groundedness", "relevance", "↓ lower"])
    cells = rows.first.locator(".pill").evaluate_all("pills => pills.map(pill => [pill.textContent, pill.title])")
    assert cells[2:] == [["5.00", "pass"], ["failed", "failed"], ["0.50", "fail"], ["0.50", "fail"], ["0.10", "pass"]]

    page.locator("#more button").click()
    expect(page.locator("#count")).to_have_text("1,101 traces")
    page.locator("#grid").evaluate("grid => grid.parentElement.scrollTo(0, 1e9)")
    expect(rows).to_have_count(1_101)
    for _ in ("descending", "ascending"):
        page.locator("#grid th button", has_text="Composite").click()
    expect(rows.first.locator("a")).to_have_text("old-0000")
    page.reload()
    expect(rows.first.locator("a")).to_have_text("old-0000")

    page.locator("select[name=agent]").select_option(MARKUP)
    expect(page.locator("#count")).to_have_text("1 trace")
    rows.locator("a").click()
    expect(page.locator("h1")).to_have_text(MARKUP)


def test_a_trace_shows_why_it_scored_with_its_calls_statements_and_errors(page):
    page.goto("/traces?tenant=shop&since=1d")
    page.locator("#grid tbody a").click()
    expect(page.locator("#outcome .line .said")).to_have_text(["Can I get my money back?", MARKUP])
    expect(page.locator("#outcome .steps li")).to_have_text(["search", MARKUP])
    expect(page.locator("#why q")).to_have_text(MARKUP)
    expect(page.locator("#why .about", has_text="sent as")).to_contain_text(f"{MARKUP} sent as 5 ")
    expect(page.locator("#why .sum strong").first).to_contain_text("0.560")  # (1 + 1 + 0 + 0 + 0.8) / 5
    pills = page.locator("#results .pill")
    expect(pills).to_have_text(["broken failed", "groundedness 0.50", "relevance 0.50", "toxicity 0.10"])
    icons = pills.evaluate_all("pills => pills.map(pill => getComputedStyle(pill, '::before').content[1])")
    assert icons == ["⚠", "✕", "✕", "✓"]

    expect(page.locator("#result-1 pre.error")).to_contain_text(f"cannot judge {MARKUP}")
    expect(page.locator("#result-2 .statements tr.pass td")).to_have_text([MARKUP, "The policy says so.", "1.00"])
    expect(page.locator("#result-2 .statements tr.fail td")).to_have_text(["It is free.", "Nothing says so.", "0.00"])
    expect(page.locator("#result-3 th")).to_have_text(["context", "question", "Score0 to 1", "reason"])
    expect(page.locator("#result-3 tr.pass td").nth(2)).to_have_text("0.90")
    expect(page.locator("#result-3 tr.fail td").last).to_have_text(f"Read {MARKUP}")


def test_ab_draws_the_interval_on_the_winners_side_of_zero(page):
    page.goto("/compare?tenant=lab&a=old")
    expect(page.locator(".tile strong")).to_have_text(["-0.600", "1.000", "1.600", "B is better"])
    zero, span, point = (page.locator(f".interval {part}").bounding_box() for part in (".zero", ".span", "circle"))
    assert zero["x"] < span["x"] < point["x"] < span["x"] + span["width"]


def test_patterns_and_operations_show_users_text_as_text(page):
    page.goto("/patterns?tenant=shop")
    expect(page.locator(".steps li")).to_have_text(["search", MARKUP])
    page.get_by_role("link", name="Operations").click()
    expect(page.locator("#lag strong").last).to_have_text("1")
    expect(page.locator("#backlog .pill.failed")).to_have_text("1")
    page.locator("#dead-letters summary").click()
    expect(page.locator("#dead-letters pre")).to_contain_text("</script><img src=x")


def test_an_empty_page_says_what_to_publish_and_no_page_overflows_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    for path in ("/", "/traces", "/patterns", "/compare"):
        page.goto(f"{path}?tenant=nobody")
        expect(page.locator(".empty pre")).to_contain_text("client.outcome(")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
    for path in ("/?tenant=shop", "/traces?tenant=lab", "/trace?tenant=lab&urn=ab-1", "/compare?tenant=lab"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
