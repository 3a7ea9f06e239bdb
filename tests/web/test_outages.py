"""The dashboard in a browser, behind a proxy that ends TLS, while each server is away and comes back.

Servers that hang take long to be given up, so those cases are in tests/faults/dashboard.py.
"""

import re
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, sign_in, watched_page
from tests.support.certificates import make_certificates
from tests.support.relay import Relay
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually

PAGES = ("/", "/traces", "/trace?urn=first", "/patterns", "/compare")
SELECT = "part => getSelection().selectAllChildren(part)"


@pytest.fixture(scope="module")
def stack(make_module_site):
    site = make_module_site('[kafka]\nsession_timeout = "120s"', partitions=1)
    keys = {"admin": make_key(site, "admin")} | {name: make_key(site, "read", name) for name in ("default", "other")}
    make_certificates(site.folder, "password")
    address = urlsplit(site.database_url)
    with closing(Relay(address.port)) as postgres, chromium() as browser:
        relayed = site.database_url.replace(f":{address.port}/", f":{postgres.port}/")
        server = site.start("serve", "--port", 0, env={"SCORESTREAM_DATABASE_URL": relayed})
        worker = site.start("worker")
        site.send("outcomes", {"trace_urn": "first", "status": "success"})
        site.send("signals", {"trace_urn": "refused", "feedback_source": "USER_RATING", "value": 4})
        site.wait()
        with closing(Relay(urlsplit(server.url).port, site.folder / "server.pem")) as proxy:
            servers = {"postgres": postgres, "proxy": proxy, "server": server, "worker": worker}
            yield SimpleNamespace(site=site, keys=keys, browser=browser, **servers)


@pytest.fixture
def page(stack):
    """An admin's, on a clock that the test can move on."""
    with client_of(stack.server) as client:
        eventually(lambda: client.get("/status").json() == {"troubles": []})
    url = f"https://127.0.0.1:{stack.proxy.port}"
    with watched_page(stack.browser, url, stack.keys["admin"], ignore_https_errors=True) as page:
        page.clock.install()
        yield page
    for relay in (stack.postgres, stack.proxy):
        relay.turn("carry")


def soon(page, selector, pattern):
    """Moves the page's clock on a second at a time, until the text is there."""

    def is_there():
        page.clock.run_for(1_000)
        page.wait_for_timeout(150)
        return re.search(pattern, " ".join(page.locator(selector).all_inner_texts()))

    eventually(is_there, what=f"{pattern} in {selector}")


def test_a_page_refreshes_around_an_open_letter_a_focused_link_and_selected_text(stack, page):
    page.goto("/operations")
    summary = page.locator("#dead-letters summary")
    summary.press("Enter")
    page.locator("#backlog td").first.evaluate(SELECT)
    stack.site.send("signals", {"trace_urn": "again", "feedback_source": "USER_RATING", "value": 5})
    stack.site.wait()
    soon(page, "#dead-letters td.number b", "2")
    expect(page.locator("#dead-letters pre").last).to_be_visible()
    expect(summary).to_be_focused()
    assert page.evaluate("String(getSelection())") == "Waiting, for an evaluator, a provider or a retry"
    expect(page.locator("#backlog")).to_have_attribute("data-held", re.compile(r"selected · \d\d+ s old"))
    expect(page.locator("main .card h2")).to_have_text(["Lag by partition", "Evaluation backlog", "Dead letters"])
    expect(page.locator("#clock")).to_contain_text("Live")

    page.evaluate("getSelection().removeAllRanges()")
    page.clock.fast_forward(15_000)
    expect(page.locator("[data-held]")).to_have_count(0)


@pytest.mark.parametrize("fault", ["refuse", "hang", "502"])
def test_without_its_server_a_page_stops_saying_ok_and_shows_its_age(stack, page, fault):
    page.goto("/operations")
    refused = len(stack.site.messages("dead-letters"))
    expect(page.locator("#lag strong")).to_have_text(["ok", "0", "0.0 s", str(refused), "1"])
    page.locator("#dead-letters summary").click()
    page.locator("main").evaluate(SELECT)
    stack.proxy.turn(fault)
    soon(page, "#status", "server does not answer")
    expect(page.locator("#lag strong")).to_have_text(["unknown"] * 5)
    page.clock.fast_forward(180_000)
    expect(page.locator("#clock")).to_have_text(re.compile(r"As of .* · 3 min old"))
    stack.proxy.turn("carry")
    soon(page, "#clock", "Live")
    expect(page.locator("#lag strong").first).to_have_text("ok")
    expect(page.locator("#status")).to_be_hidden()


def test_an_open_page_names_postgres_and_one_first_loaded_in_the_outage_recovers(stack, page):
    page.goto("/")
    stack.postgres.turn("refuse")
    late = page.context.new_page()
    assert late.goto("/traces").status == 503
    expect(late.locator("main")).to_contain_text("Postgres is away")
    expect(page.locator("#status")).to_contain_text("Postgres is away")
    expect(page.locator("#clock")).to_contain_text("s old")
    expect(page.locator("#leaderboard")).to_contain_text("default")
    stack.postgres.turn("carry")
    expect(late.locator("#grid tbody a")).to_have_text(["first"])
    expect(page.locator("#clock")).to_contain_text("Live")


def test_signing_out_works_without_postgres_and_ends_the_session_once_it_is_back(stack, page):
    page.goto("/patterns")
    [cookie] = page.context.cookies()
    sessions = "SELECT 1 FROM dashboard_sessions WHERE token_hash = sha256(%s)"
    assert stack.site.sql(sessions, cookie["value"].encode())
    stack.postgres.turn("refuse")
    page.reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    assert page.context.cookies() == []
    sign_in(page, stack.keys["admin"])
    expect(page.locator("form .notice")).to_contain_text("Postgres is away")
    stack.postgres.turn("carry")
    eventually(lambda: not stack.site.sql(sessions, cookie["value"].encode()))


@pytest.mark.parametrize("wanted", ["/traces?tenant=default", "/operations"])
def test_a_second_sign_in_ends_the_first_and_lands_where_its_key_may_go(stack, page, wanted):
    [first] = page.context.cookies()
    page.goto("/sign-in")
    page.locator("[name=next]").evaluate("(field, wanted) => field.value = wanted", wanted)
    sign_in(page, stack.keys["other"])
    expect(page).to_have_url(re.compile(r"\d/\?tenant=other$"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    assert page.context.cookies()[0]["secure"]
    with client_of(stack.server) as client:
        assert client.get("/", headers={"Cookie": f"{first['name']}={first['value']}"}).status_code == 401


def test_every_page_tells_a_read_key_that_kafka_is_away_until_it_is_back(stack):
    with closing(Relay(int(stack.site.servers.kafka.rpartition(":")[2]), mode="refuse")) as kafka:
        server = stack.site.start("serve", "--port", 0, env={"SCORESTREAM_KAFKA": f"127.0.0.1:{kafka.port}"})
        with watched_page(stack.browser, server.url, stack.keys["default"]) as page:
            for path in PAGES:
                assert page.goto(path).ok
                expect(page.locator("#status")).to_have_text("Kafka is away, so no event can be sent or scored.")
            kafka.turn("carry")
            expect(page.locator("#status")).to_be_hidden()
        server.kill()


def test_a_page_says_when_the_workers_stop_and_counts_the_events_that_wait(stack, page):
    page.goto("/")
    assert stack.worker.stop() == 0
    soon(page, "#status", "No worker is running")
    expect(page.locator("#clock")).not_to_contain_text("Live")

    stack.site.send("outcomes", *({"trace_urn": f"late-{number}", "status": "success"} for number in range(3)))
    stack.site.send("records", b"{}", b"{}")
    page.goto("/operations")
    expect(page.locator("#lag .tile").nth(1)).to_have_text("Lag53 events wait, and 2 records not yet scored")
    stack.worker = stack.site.start("worker")
    soon(page, "#clock", "Live")
