"""A signed link lets a page on any origin cast one vote, and the pages show feedback that is raw or on a step."""

import http.server
import threading

import httpx
import pytest
from playwright.sync_api import expect

from scorestream.postgres.database import database
from scorestream.upkeep.keys import key_of_token, revoke_key
from tests.support.browser import chromium, watched_page
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site("[metrics]\nstars.scale = [1, 5]")
    site.start("worker", "--port", 0)
    site.server = site.start("serve", "--port", 0)
    site.keyless_link = link(site, None, "default", trace_urn="t")
    assert vote(site.keyless_link, value="up").status_code == 202
    site.admin = make_key(site, "admin")
    return site


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def ask(site, key, tenant, **terms):
    with client_of(site.server, key) as client:
        return client.post(f"/v1/tenants/{tenant}/feedback-links", json=terms)


def link(site, key, tenant, **terms):
    return ask(site, key, tenant, **terms).raise_for_status().json()["url"]


def vote(url, **body):
    return httpx.post(url, json=body, timeout=60, trust_env=False)


def votes(site, tenant):
    site.wait()
    columns = "trace_urn, metric, actor_urn, score, comment"
    return [
        tuple(row.values()) for row in site.sql(f"SELECT {columns} FROM feedback_records WHERE tenant_id = %s", tenant)
    ]


class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_a_page_on_another_origin_votes_and_reads_a_refusal(site, browser):
    url = link(site, make_key(site, "write", "shop"), "shop", trace_urn="t", metric="stars", actor_urn="ann")
    post = """([url, body]) => fetch(url, {method: "POST", headers: {"Content-Type": "application/json"},
                                           body: JSON.stringify(body)}).then(reply => reply.status)"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Shop) as shop, browser.new_page() as page:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{shop.server_port}")
        bodies = [{"value": 1}, {"value": 4, "comment": "Quick."}, {"value": 6}]
        assert [page.evaluate(post, [url, body]) for body in bodies] == [202, 202, 422]
        shop.shutdown()
    assert votes(site, "shop") == [("t", "stars", "ann", 0.5, "Quick.")]
    assert url.rpartition(".")[2] not in site.server.log


def test_a_link_is_one_vote_even_without_an_actor_and_takes_nothing_else(site):
    url, other = (link(site, site.admin, "one", trace_urn=urn) for urn in ("t", "u"))
    assert [vote(url, value=value).status_code for value in ("up", "up", "down")] == [202] * 3
    for field in ({"trace_urn": "u"}, {"actor_urn": "bob"}, {"confidence": 0.1}, {"retracted": True}, {"value": None}):
        assert vote(url, **{"value": "up"} | field).status_code == 422
    for damaged in (
        url[:-2],
        url + "é",
        other.rpartition(".")[0] + "." + url.rpartition(".")[2],
        url.rpartition("/")[0] + "/x",
    ):
        assert vote(damaged, value="up").status_code == 403
    with client_of(site.server, url.rpartition("/")[2]) as client:
        assert client.post("/v1/tenants/one/signals", json={}).status_code == 401
    assert votes(site, "one") == [("t", None, None, -1.0, None)]


def test_only_the_tenants_write_key_makes_a_link(site):
    assert ask(site, None, "a", trace_urn="t").status_code == 401
    assert ask(site, make_key(site, "read", "a"), "a", trace_urn="t").status_code == 403
    assert ask(site, make_key(site, "write", "b"), "a", trace_urn="t").status_code == 403
    for terms in ({}, {"trace_urn": "urn:x:trace:b:1"}, {"trace_urn": "t", "expires_seconds": 0}):
        assert ask(site, site.admin, "a", **terms).status_code == 422


def test_a_link_ends_with_its_time_or_its_key(site):
    key = make_key(site, "write", "ends")
    brief, long = (link(site, key, "ends", trace_urn="t", expires_seconds=seconds) for seconds in (0.01, 600))
    eventually(lambda: vote(brief, value="up").status_code == 410, what="the link's expiry")
    assert vote(long, value="up").status_code == 202
    with database(site.settings) as connection:
        revoke_key(connection, key_of_token(connection, key).id)
    assert vote(long, value="up").status_code == vote(site.keyless_link, value="up").status_code == 403


def test_the_pages_show_raw_feedback_with_its_settings_and_feedback_beside_its_step(site, browser):
    steps = [{"id": "a", "name": "find", "args": {"order": 7}, "result": "Oslo", "duration_ms": 15}]
    steps += [{"id": "A", "name": "refund", "error": "<b>Denied</b>"}]
    on_step = {"trace_urn": "t", "step_id": "A", "feedback_source": "USER_RATING", "value": "down", "comment": "Why?"}
    scores = [{"name": "<i>tone</i>", "value": word, "observationId": "a"} for word in ("kind", "kind", "rude")]
    scores += [{"name": "latency", "value": n * n} for n in range(30)] + [{"name": "note", "comment": "Too long."}]
    with client_of(site.server, make_key(site, "write", "pages")) as client:
        client.post("/v1/tenants/pages/outcomes", json={"trace_urn": "t", "status": "success", "step_details": steps})
        client.post("/v1/tenants/pages/signals", json=on_step)
        client.post("/api/public/scores", json=[score | {"traceId": "t"} for score in scores])
    site.wait()
    with watched_page(browser, site.server.url, site.admin) as page:
        page.goto("/?tenant=pages")
        expect(page.locator("#raw")).to_contain_text('[metrics."<i>tone</i>"]')
        expect(page.locator("#raw tr", has_text="kind")).to_contain_text("2")
        page.goto("/trace?tenant=pages&urn=t")
        expect(page.locator("#outcome .line.tool", has_text="refund")).to_contain_text("Why?")
        expect(page.locator("#outcome .line.tool", has_text="refund")).to_contain_text("<b>Denied</b>")
        expect(page.locator("#outcome .line.tool", has_text="find")).to_contain_text("rude")
        expect(page.locator("#raw")).to_contain_text("Too long.")
