"""In a browser: a metric reads the same on every page, every trace and agent is in reach, and the filters hold."""

import re
import shlex
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from scorestream import Client
from tests.support.browser import chromium, watched_page
from tests.support.judged import Judged
from tests.support.waiting import eventually

LONG = "a-very-long-name-" * 25
STATEMENTS = [{"criteria": f"Claim {score}", "supporting_evidence": "A page.", "score": score} for score in (3, 2, 1)]


def publish(judged):
    site = judged.site
    judged.send("own", {"status": "success"}, toxic=[0.9], other=[0.5])
    judged.send("broken", {"status": "success"}, main=["until:never"])
    for urn, run in (("served", {}), ("trained", {"offline_run": "rl"})):
        judged.send(urn, {"tenant_id": "trainer", **run}, main=["until:never"])
    judged.send("unknown")
    judged.send("skipped", {"tenant_id": "skips"}, toxic=["skip"])
    past = {"status": "success", "backfill": True, "timestamp": "2026-01-01T00:00:00Z"}
    crowd = [past | {"trace_urn": f"c{number}", "agent": f"agent-{number:02}"} for number in range(60)]
    crowd[7] |= {"status": "failure"}
    crowd[8] |= {"variant": "only-here"}
    named = [past | {"trace_urn": LONG + end, "agent": LONG, "variant": LONG + end, "task_type": LONG} for end in "AB"]
    urns = ["urn:a:trace:ids:1", "urn:a1:trace:ids:2", "urn:b:trace:ids:2", "urn:odd", "urn:odd1:trace:ids:x:3"]
    site.send(
        "outcomes",
        *(outcome | {"tenant_id": "crowd"} for outcome in crowd),
        *(outcome | {"tenant_id": LONG, "steps": [LONG], "pattern_id": LONG} for outcome in named),
        *(past | {"trace_urn": urn, "tenant_id": "ids"} for urn in urns),
    )
    with Client(settings=site.settings) as client:
        client.add_feedback("added", name="toxic", result=0.9)
        client.add_feedback("added", name="risk", result=0.75, higher_is_better=False)
        client.signal("added", feedback_source="EVALUATOR", metric="rude", value=0.1)
        client.signal("added", feedback_source="EVALUATOR", metric="stars", value=4, scale=(1, 5))
        client.add_feedback("broken", name="main", result=0.9, actor_urn="ann")
        client.add_feedback(
            "claims", name="grounded", result=2 / 3, calls=[{"ret": 2 / 3, "meta": {"reasons": STATEMENTS}}]
        )
        client.signal("zero", feedback_source="USER_RATING", score=-0.0001, tenant_id="zero")
        client.add_feedback(LONG + "A", name=LONG, result=1, tenant_id=LONG, actor_urn=LONG)
    site.send("signals", {"trace_urn": LONG, "feedback_source": "USER_RATING", "metric": LONG, "value": 4})
    eventually(lambda: len(site.sql("SELECT 1 FROM rewards")) == 6)
    site.wait()


@pytest.fixture(scope="module")
def stack(make_module_site):
    judged = Judged(
        make_module_site, "main other toxic", "max_attempts = 1", "[metrics.rude]\nhigher_is_better = false"
    )
    server = judged.site.start("serve", "--port", 0)
    judged.site.start("worker")
    with chromium() as browser:
        publish(judged)
        yield SimpleNamespace(site=judged.site, browser=browser, url=server.url)


@pytest.fixture
def page(stack):
    with watched_page(stack.browser, stack.url) as page:
        yield page


def cell(page, urn, name):
    return page.locator("#grid tbody tr", has=page.get_by_role("link", name=urn)).locator(f"td[data-label='{name}']")


def query_of(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def test_an_outside_result_reads_the_same_on_each_page(page):
    shown = [
        ("toxic", "0.90", "fail", "0 to 1 · ↓ lower is better"),
        ("risk", "0.75", "fail", "0 to 1 · ↓ lower is better"),
        ("rude", "0.10", "pass", "0 to 1 · ↓ lower is better"),
        ("stars", "4.00", "warning", "1 to 5 · ↑ higher is better"),
    ]
    page.goto("/?tenant=default")
    for name, value, grade, scale in shown:
        expect(page.locator(f"#metrics .total td[data-label='{name} · {scale}'] .{grade}")).to_have_text(value)
    page.goto("/traces?tenant=default")
    for name, value, grade, scale in shown:
        expect(page.locator(f"#grid th[title={name}] small")).to_have_text(scale)
        expect(cell(page, "added", name).locator(f".{grade}")).to_have_text(value)
    page.get_by_role("link", name="added").click()
    for name, value, grade, scale in shown:
        expect(page.locator(".result header", has_text=name)).to_have_text(f"{name} {value} {scale} · from outside")
        expect(page.locator(f"#results .{grade}", has_text=name)).to_be_visible()


def test_a_column_of_skipped_results_has_its_judges_heading(page):
    page.goto("/traces?tenant=skips")
    expect(cell(page, "skipped", "toxic")).to_have_text("skipped")
    expect(page.locator("#grid th[title=toxic] small")).to_have_text("0 to 1 · ↓ lower is better")


def test_statements_scored_from_0_to_3_are_graded_on_that_scale(page):
    page.goto("/trace?tenant=default&urn=claims")
    expect(page.locator(".statements th small")).to_have_text("0 to 3")
    expect(page.locator(".statements tbody tr")).to_have_class(["pass", "warning", "fail"])


def test_the_overview_counts_only_productions_failed_evaluations(page):
    page.goto("/?tenant=trainer")
    expect(page.locator("#failed")).to_contain_text("main on 1 trace.")
    page.get_by_role("link", name="Show them").click()
    expect(page.locator("#grid tbody a")).to_have_text(["served"])
    page.goto("/operations")
    expect(page.locator("#backlog tr", has_text="main in trainer").locator(".number")).to_have_text("2 failing")


@pytest.mark.parametrize(("start", "link"), [("/?tenant=default", "Show them"), ("/operations", "main in default")])
def test_a_failed_evaluation_is_a_click_away_and_shows_beside_an_outside_result(page, start, link):
    page.goto(start)
    page.get_by_role("link", name=link).click()
    expect(page.locator("#grid tbody a")).to_have_text(["broken"])
    expect(cell(page, "broken", "main")).to_have_text("0.90 failed")


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("tenant=default&urn=broken", "Null: the evaluation main failed for good."),
        ("tenant=default&urn=unknown", "Null: no correctness record had any weight"),
        ("tenant=default&urn=added", "No outcome has arrived"),
        ("tenant=crowd&urn=c1", "A backfill gets no reward."),
    ],
)
def test_a_missing_reward_gives_its_reason(page, query, reason):
    page.goto(f"/trace?{query}")
    expect(page.locator(".tile", has_text="Reward")).to_contain_text(reason)


def test_show_gives_a_null_rewards_reason_too(stack):
    assert "Null: the evaluation main failed for good." in stack.site.run("show", "broken").stdout


def test_the_worst_agent_of_sixty_is_in_reach(page):
    page.goto("/?tenant=crowd")
    rows = page.locator("#leaderboard tbody tr")
    expect(rows).to_have_count(50)
    page.get_by_role("link", name="Next").click()
    expect(rows.last).to_contain_text("60 agent-07")
    page.get_by_role("link", name="Worst first").click()
    expect(rows.first).to_contain_text("60 agent-07")


def test_no_page_or_command_prints_a_negative_zero(stack, page):
    texts = [stack.site.run("show", "zero").stdout, stack.site.run("top", "--scope", "tenant").stdout]
    for path in ("/?", "/traces?", "/trace?urn=zero&"):
        page.goto(f"{path}tenant=zero")
        texts.append(page.locator("main").inner_text())
    assert all("0.00" in text for text in texts)
    assert [re.findall(r".*-0\.0+\b.*", text) for text in texts] == [[]] * 5


def test_after_back_the_menus_agree_with_the_rows(page):
    page.goto("/traces?tenant=crowd")
    page.get_by_label("Since").fill("2025-01-01")
    page.locator("select[name=status]").select_option("failure")
    expect(page.locator("#count")).to_have_text("1 trace")
    page.locator("select[name=tenant]").select_option("ids")
    expect(page.locator("#count")).to_have_text("5 traces")
    page.go_back()
    expect(page.locator("select[name=tenant]")).to_have_value("crowd")
    page.go_back()
    expect(page.locator("#count")).to_have_text("60 traces")
    assert [page.locator(f"[name={name}]").input_value() for name in ("status", "since")] == ["", ""]


def test_a_filter_keeps_the_sort_and_show_all_and_drops_another_agents_variant(page):
    view = {"sort": "agent", "order": "desc", "all": "1", "tenant": "crowd"}
    page.goto("/traces?tenant=crowd&limit=10")
    page.locator("#more button").click()
    expect(page.locator("#count")).to_have_text("60 traces")
    page.locator("#grid th button", has_text="Agent").click()
    page.locator("[name=variant]").select_option("only-here")
    expect(page.locator("#count")).to_have_text("1 trace")
    page.locator("[name=agent]").select_option("agent-09")
    expect(page.locator("#grid tbody a")).to_have_text(["c9"])
    assert query_of(page) == view | {"agent": "agent-09"}
    page.locator("select[name=status]").select_option("cancelled")
    expect(page.locator(".empty")).to_contain_text("No trace matches")
    page.locator("select[name=status]").select_option("success")
    expect(page.locator("#count")).to_have_text("1 trace")
    page.get_by_role("link", name="Clear").click()
    expect(page.locator("#grid tbody a").first).to_have_text("c59")
    assert query_of(page) == view


def test_times_are_read_as_people_type_them_and_a_bad_one_keeps_the_form(page):
    page.goto("/traces?tenant=zero")
    for since, until in (("24 h", "now"), ("yesterday", ""), ("teatime", "now")):
        page.get_by_label("Since").fill(since)
        page.get_by_label("Until").fill(until)
        with page.expect_navigation():
            page.get_by_role("button", name="Filter").click()
        expect(page.locator("#count, #problem")).to_contain_text(
            "Since (UTC): must be" if since == "teatime" else "1 trace"
        )
    expect(page.get_by_label("Since")).to_have_value("teatime")


def test_the_id_that_the_grid_shows_opens_its_trace(page):
    for typed, heading in ((" 1 ", "urn:a:trace:ids:1"), ("x:3", "urn:odd1:trace:ids:x:3"), ("2", "Several traces")):
        page.goto("/traces?tenant=ids")
        page.get_by_role("searchbox").fill(typed)
        page.get_by_role("searchbox").press("Enter")
        expect(page.locator("h1")).to_contain_text(heading)
    expect(page.locator("main a")).to_have_text(["urn:a1:trace:ids:2", "urn:b:trace:ids:2"])
    assert page.goto("/trace?tenant=default&urn=1").status == 404


OFF_THE_SCREEN = """() => [...document.querySelectorAll("main :is(td, .pill, .tile, h1, dd), header *")]
    .filter((part) => part.getBoundingClientRect().right > innerWidth + 1).map((part) => part.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize("width", [375, 1440])
def test_long_names_keep_their_variant_and_push_no_figure_off_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    own = (
        "/traces?",
        f"/trace?urn={LONG}A&",
        f"/patterns?task_type={LONG}&",
        "/compare?live=true&",
        "/?scope=variant&",
    )
    for path in ("/trace?tenant=default&urn=own", "/operations", *(f"{path}tenant={LONG}" for path in own)):
        assert page.goto(path).ok
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
        assert page.evaluate(OFF_THE_SCREEN) == [], path
    for names in ("#leaderboard td.name", ".legendtext"):
        expect(page.locator(names)).to_have_text([re.compile(r" / .*A$"), re.compile(r" / .*B$")])


def test_an_empty_pages_snippet_publishes_to_that_pages_tenant(stack, page):
    tenant = """new "team's" \\ tenant"""
    for path in ("/patterns", "/compare", "/traces", "/"):
        page.goto(f"{path}?tenant={tenant}")
        code = page.locator(".empty pre").inner_text()
        assert r'Client(tenant_id="new \"team' in code
    assert shlex.split(code.rpartition("file: ")[2])[-1] == f"--tenant={tenant}"
    subprocess.run([sys.executable, "-c", code], env=stack.site.env, check=True)
    stack.site.wait()
    assert stack.site.sql("SELECT tenant_id FROM trace_scores WHERE trace_urn = 'run-1'") == [{"tenant_id": tenant}]
