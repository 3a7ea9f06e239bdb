"""In a browser: the filters hold, every figure leads to its traces, and the pages fit a phone in the dark."""

import re
from statistics import fmean

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, watched_page
from tests.support.fleet import CONFIG, Fleet

FLEET = Fleet()
PAGES = ("/explore?by=model&metric=stars", "/trends", "/comments", "/session?session_id=s7", "/traces?tag=plan:pro")


@pytest.fixture(scope="module")
def url(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    server = site.start("serve", "--port", "0")
    FLEET.publish(site)
    return server.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, url):
    with watched_page(browser, url, viewport={"width": 1280, "height": 800}) as page:
        yield page


def expect_traces(page, wanted):
    expect(page.locator("#grid a.urn")).to_have_count(len(FLEET.urns(wanted)))
    assert set(page.locator("#grid a.urn").all_inner_texts()) == FLEET.urns(wanted)


def test_a_slices_figures_lead_to_its_traces_and_keep_the_filters(page):
    page.goto("/explore?tenant=acme&by=model&metric=stars")
    page.get_by_text("More filters").click()
    page.get_by_label("Tag", exact=True).fill("plan:pro")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url(re.compile("tag=plan"))
    page.locator("#slices tbody tr", has_text="none").locator("td").first.locator("a").click()
    expect_traces(page, lambda o: "model" not in o and o.get("tags", {}).get("plan") == "pro")
    with page.expect_navigation():
        page.get_by_role("button", name="Filter").click()
    assert "tag=plan%3Apro&missing=model" in page.url

    page.goto("/explore?tenant=acme&by=tag:plan&tag=a:b:c:d&environment=prod")
    page.locator("#slices td[data-label=Errors] a").click()
    expect_traces(page, lambda o: (o["status"], o["environment"]) == ("failure", "prod") and "a:b" in o.get("tags", {}))


def test_a_heading_sorts_all_that_match_and_not_only_those_loaded(page):
    page.goto("/traces?tenant=acme&limit=5")
    with page.expect_navigation(url=re.compile("sort="), wait_until="load"):
        page.locator("#grid th button", has_text="delay").click()
    expect(page.locator("#grid td[data-label=delay]")).to_have_text(["10.00"] * 5)
    page.locator("#grid th button", has_text="Agent").click()
    page.get_by_role("button", name="Show all").click()
    expect_traces(page, lambda _: True)


def test_a_trends_point_leads_to_the_traces_whose_mean_it_is(page):
    page.goto("/trends?tenant=acme&metric=stars")
    point = page.locator(".plot a").nth(1)
    mean, count = re.search(r": (\S+) of (\d+)", point.text_content()).groups()
    point.click()
    cells = page.locator("#grid td[data-label=stars]")
    expect(cells).to_have_count(int(count))
    assert sum(map(float, cells.all_inner_texts())) / int(count) == pytest.approx(float(mean), abs=0.005)


def test_a_point_of_the_overviews_chart_leads_to_the_traces_whose_mean_it_is(page):
    page.goto("/?tenant=acme")
    for line in range(2):
        name, points = page.locator(".chart").evaluate(
            "(chart, at) => [chart.data[at].meta, JSON.parse(chart.dataset.lines)[at].points]", line
        )
        _, mean, count = points[3]
        page.locator(".scatterlayer .trace").nth(line).locator(".point").nth(3).click(force=True, delay=100)
        page.wait_for_url(re.compile(f"agent={name}"))
        expect(page.locator("#grid a.urn")).to_have_count(count)
        urns, cells = (
            page.locator(f"#grid {part}").all_inner_texts() for part in ("a.urn", "td[data-label=Composite]")
        )
        scores = {
            urn: float(x[0]) for urn, cell in zip(urns, cells, strict=True) if (x := re.search(r"-?\d\.\d\d", cell))
        }
        unknown = FLEET.urns(lambda o: o["status"] == "unknown") & set(urns)
        # The rated ones among the unknown traces stand for the unrated ones too.
        weights = [len(unknown) / len(unknown & scores.keys()) if urn in unknown else 1 for urn in scores]
        assert fmean(scores.values(), weights) == pytest.approx(mean, abs=0.005)
        page.go_back()


def test_a_tenants_figures_lead_to_its_own_traces_and_a_traces_tiles_to_their_records(page):
    page.goto("/?tenant=acme")
    page.locator("#tenants tbody tr", has_text="other").locator("td[data-label=Composite] a").click()
    expect(page.locator("#grid .status.failure")).to_have_count(len(FLEET.outcomes))
    page.locator("#grid a.urn").first.click()
    page.locator("a.tile", has_text="Correctness").click()
    expect(page.locator("tr:target")).to_contain_text("Correctness")


def test_a_comment_stays_text_and_leads_to_its_trace_and_on_to_the_session(page):
    page.goto("/comments?tenant=acme")
    page.get_by_label("Words in a comment").fill("REALLY")
    page.keyboard.press("Enter")
    said = [comment for comment in FLEET.comments.values() if "really" in comment]
    expect(page.locator("#comments .text")).to_have_text(said)
    page.locator("#comments a.urn").first.click()
    page.locator(".facts div", has_text="Session").locator("a").click()
    expect(page.locator(".turn h2 a")).to_have_text([f"Turn {number}" for number in range(1, 5)])
    expect(page.locator("blockquote", has_text="really").first).to_have_text(said[0])


def test_a_filter_that_cannot_be_read_is_named_and_stays_in_its_form(page):
    assert page.goto("/explore?tenant=acme&tag=plan").status == 422
    expect(page.locator("#problem")).to_contain_text("KEY:VALUE")
    expect(page.locator("[name=tag]").first).to_have_value("plan")


@pytest.mark.parametrize(("width", "scheme"), [(375, "dark"), (1280, "light"), (1440, "light")])
def test_no_figure_is_off_the_screen(browser, url, width, scheme):
    overflowing = """[document.documentElement, ...document.querySelectorAll('.card, .scroll:not(.tall), nav')]
        .filter(box => box.scrollWidth > box.clientWidth).map(box => box.outerHTML.slice(0, 80))"""
    with watched_page(browser, url, viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for address in PAGES if width < 1440 else ():
            page.goto(f"{address}{'&' if '?' in address else '?'}tenant=acme")
            assert page.evaluate(overflowing) == [], address
        page.goto("/?tenant=acme&scope=variant")
        expect(page.locator("#leaderboard td[data-label=Success]").first).to_contain_text("% of ")
        assert page.evaluate(overflowing) == []
