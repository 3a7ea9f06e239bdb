"""In a browser, and with no worker to store it, a label lands on the trace for which it was meant."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.review.test_review import look_at, votes
from tests.support.browser import chromium, sign_in, watched_page
from tests.support.reviewing import disputed_traces
from tests.support.serving import make_key
from tests.support.waiting import eventually

CONFIG = """
[review]
metrics = ["quality", "correct"]

[scoring]
default_scale = [0, 1]

[metrics]
quality.scale = [0, 10]
"""


@pytest.fixture(scope="module")
def stack(make_module_site):
    site = make_module_site(CONFIG, partitions=1)
    worker, server = site.start("worker"), site.start("serve", "--port", 0)
    for tenant in ("back", "ended"):
        disputed_traces(site, tenant, 6)
    assert worker.stop() == 0
    with chromium() as browser:
        yield SimpleNamespace(site=site, browser=browser, url=server.url)


def press(page, keys, lands_on):
    with page.expect_navigation():
        page.keyboard.type(keys)
    expect(page.locator("#shown")).to_contain_text(f"Question {lands_on}?")


def answers(page):
    return page.locator("#label").evaluate("form => [...new FormData(form).values()]")


def test_an_ended_sign_in_keeps_the_answers_and_clears_the_other_tabs(stack):
    key = make_key(stack.site, "review", "ended", "ann")
    with watched_page(stack.browser, stack.url, key) as page:
        other = page.context.new_page()
        other.goto("/trace?urn=t1")
        page.goto("/review?queue=disagree")
        page.keyboard.type("72cHalf done")
        page.context.clear_cookies()
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_contain_text("cannot be sent")
        expect(other.locator("h1")).to_have_text("Sign in")
        with page.expect_navigation():
            sign_in(page, key)
        expect(page.locator("#unsent")).to_be_visible()
        assert answers(page) == ["7", "no", "Half done"]

        other.reload()
        expect(other.locator("main")).to_contain_text("Question t1?")
        page.get_by_role("button", name="Sign out").click()
        expect(other.locator("h1")).to_have_text("Sign in")


def test_a_revoked_key_clears_an_open_page_and_an_outage_does_not(stack):
    with watched_page(stack.browser, stack.url, make_key(stack.site, "read", "ended", "leaver")) as page:
        statuses = []
        page.clock.install()
        page.on("response", lambda reply: reply.url.endswith("/signed-in") and statuses.append(reply.status))
        page.route("/signed-in", lambda route: route.fulfill(status=503), times=1)
        page.goto("/trace?urn=t1")
        eventually(lambda: page.clock.run_for(1_000) or 204 in statuses)
        assert statuses[0] == 503 and "Question t1?" in page.locator("main").inner_text()
        [key] = stack.site.sql("SELECT id FROM api_keys WHERE name = 'leaver'")
        stack.site.run("keys", "revoke", key["id"])
        expect(page.locator("h1")).to_have_text("Sign in")


def test_going_back_shows_the_trace_and_the_answers_that_were_sent(stack):
    with watched_page(stack.browser, stack.url, make_key(stack.site, "review", "back", "ann")) as page:
        assert page.goto("/review?queue=disagree&since=teatime").status == 422
        expect(page.locator("#problem")).to_contain_text("Since (UTC): must be")
        expect(page.get_by_label("Since")).to_have_value("teatime")
        expect(page.get_by_label("Queue")).to_have_value("disagree")

        page.goto("/review?queue=disagree")
        page.keyboard.type("101cKeep this")
        page.get_by_role("radio", name="yes").focus()
        press(page, "\n", "t4")
        page.go_back()
        expect(page.locator("#shown")).to_contain_text("Question t5?")
        assert answers(page) == ["10", "yes", "Keep this"]
        press(page, "12\n", "t4")
        press(page, "s", "t3")
        press(page, "31\n", "t2")
        for urn in ("t3", "t4", "t5"):
            press(page, "b", urn)
        assert answers(page) == ["1", "no", "Keep this"]
        expect(page.locator("#unsent")).to_be_hidden()
        look_at(page, "review-back")

        other = page.context.new_page()
        other.goto("/review?urn=t5")
        expect(other.get_by_role("button", name="Send")).to_be_disabled()
        page.get_by_role("link", name="Your labels").click()
        expect(page.locator("#pending")).to_contain_text("on 2 traces")

        stack.site.start("worker")
        assert votes(stack.site, "back") == {
            ("t5", "ann", "quality", 1, "disagree", "Keep this"),
            ("t5", "ann", "correct", False, "disagree", None),
            ("t3", "ann", "quality", 3, "disagree", None),
            ("t3", "ann", "correct", True, "disagree", None),
        }
        page.reload()
        expect(page.locator("#labels tbody tr")).to_contain_text(["t3 → 3 yes", "t5 → 1 no Keep this"])
        expect(page.locator("#pending")).to_have_count(0)
        look_at(page, "labels")
        other.reload()
        expect(other.get_by_role("button", name="Send")).to_be_enabled()
        assert answers(other) == ["1", "no", "Keep this"]
