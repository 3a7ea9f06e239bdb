"""Labelling, through the API, the command and a browser."""

import os
from types import SimpleNamespace

from playwright.sync_api import expect

from scorestream.review.query import Sheet
from tests.support.browser import chromium, watched_page
from tests.support.reports import checked
from tests.support.reviewing import disputed_traces, judged, outcome, vote
from tests.support.serving import client_of, make_key

PHONE = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark", "has_touch": True, "is_mobile": True}


class Reviewer:
    def __init__(self, site, tenant, name):
        self.api, self.path = (
            client_of(site.server, make_key(site, "review", tenant, name)),
            f"/v1/tenants/{tenant}/review",
        )

    def next(self, **query):
        trace = checked(Sheet, self.api.get(self.path, params=query).json())["trace"]
        return trace and SimpleNamespace(**trace)

    def label(self, urn, status=202, **labels):
        reply = self.api.post(self.path, json={"trace_urn": urn, "labels": labels})
        assert reply.status_code == status, reply.text
        return reply.json()

    def work(self, count, **query):
        urns = []
        while len(urns) < count and (trace := self.next(**query)):
            self.label(trace.trace_urn, correct=True)
            urns.append(trace.trace_urn)
        return urns


def votes(site, tenant):
    site.wait()
    columns = "trace_urn, actor_urn, metric, value, metadata ->> 'review_queue', comment"
    rows = site.sql(f"SELECT {columns} FROM feedback_records WHERE tenant_id = %s AND kind = 'vote'", tenant)
    return {tuple(row.values()) for row in rows}


def test_a_review_key_reads_and_labels_its_own_tenant_and_nothing_else(site):
    disputed_traces(site, "keys", 1)
    assert "--name" in site.run("keys", "create", "--role", "review", "--tenant", "keys", status=2).stderr
    token = site.run("keys", "create", "--role", "review", "--tenant", "keys", "--name", "one").stdout.strip()
    label = {"trace_urn": "t0", "labels": {"correct": "yes"}}
    with client_of(site.server, token) as api:
        assert api.get("/v1/tenants/keys/traces").status_code == 200
        assert api.post("/v1/tenants/keys/signals", json=[]).status_code == 403
        assert api.get("/v1/tenants/other/review").status_code == 403
        assert api.post("/v1/tenants/other/review", json=label).status_code == 403
        assert api.get("/operations").status_code == 403
        assert api.post("/v1/tenants/keys/review", json=label).json() == {"accepted": 1, "queue": "chosen"}
    for key in (make_key(site, "read", "keys"), make_key(site, "write", "keys"), make_key(site, "admin")):
        with client_of(site.server, key) as api:
            assert api.post("/v1/tenants/keys/review", json=label).status_code == 403
            assert api.post("/review?tenant=keys&urn=t0", data={"label:correct": "no"}).status_code == 403
    with client_of(site.server, token) as api:
        foreign = {"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}
        assert api.post("/review?urn=t0", data={"label:correct": "no"}, headers=foreign).status_code == 403
    assert votes(site, "keys") == {("t0", "one", "correct", True, "chosen", None)}


def test_a_label_keeps_its_queue_through_changes_and_hides_the_judges_until_it_is_given(site):
    disputed_traces(site, "change", 3)
    one = Reviewer(site, "change", "one")
    trace = one.next(queue="disagree")
    assert (trace.trace_urn, trace.judges, one.next(queue="disagree")) == ("t2", None, trace)
    for wrong in ({"clarity": 6}, {"clarity": "nan"}, {"clarity": True}, {"tone": "warm"}, {"other": 1}, {}):
        one.label("t2", 422, **wrong)
    one.label("absent", 404, correct=True)
    one.label("t2", correct=True, clarity=4, tone="KIND")
    assert [judge["metric"] for judge in one.next(urn="t2").judges] == ["lenient", "strict"]
    site.wait()
    site.sql("DELETE FROM review_draws WHERE tenant_id = 'change'")
    one.label("t2", correct="no", clarity=None)
    assert votes(site, "change") == {
        ("t2", "one", "correct", False, "disagree", None),
        ("t2", "one", "tone", "kind", "disagree", None),
    }
    assert one.work(9, queue="disagree") == ["t1"]
    # The random sample would be biased if it lacked the traces on which judges disagree.
    assert sorted(one.work(9)) == ["t0", "t1", "t2"]
    assert {row[4] for row in votes(site, "change") if row[2] == "correct"} == {"random"}


def test_the_random_queue_is_spread_over_the_traces_and_reviewers_share_a_few(site):
    urns = disputed_traces(site, "spread", 400)
    one, two = Reviewer(site, "spread", "one"), Reviewer(site, "spread", "two")
    first = one.work(60)
    quarters = [sum(urns.index(urn) // 100 == quarter for urn in first) for quarter in range(4)]
    assert (len(set(first)), min(quarters) >= 7) == (60, True)
    site.wait()
    site.sql("DELETE FROM review_draws WHERE tenant_id = 'spread'")
    second = two.work(30)
    assert (len(set(second)), 4 <= len(set(first) & set(second)) <= 22) == (30, True)
    assert one.next().trace_urn not in first


def test_a_trace_is_held_for_its_reviewer_and_a_skip_passes_it_on(site):
    disputed_traces(site, "skip", 3)
    one, two = Reviewer(site, "skip", "one"), Reviewer(site, "skip", "two")
    assert (one.next(queue="disagree").trace_urn, two.next(queue="disagree").trace_urn) == ("t2", "t1")
    assert one.api.post(one.path, json={"trace_urn": "t2", "skip": True}).status_code == 202
    assert (one.next(queue="disagree"), two.next(queue="disagree").trace_urn) == (None, "t2")


def test_the_command_draws_and_labels(site):
    disputed_traces(site, "command", 1)
    site.send("outcomes", {"tenant_id": "another", "trace_urn": "its-own", "status": "success"})
    site.wait()
    assert site.json("review", "its-own")["trace"]["trace_urn"] == "its-own"
    assert "--label clarity=1 | 2 | 3 | 4 | 5" in site.run("review", "--tenant", "command").stdout
    found = site.json("review", "t0", "--tenant", "command", "--label", "clarity=2", "--comment", "Vague")
    assert len(checked(Sheet, found)["trace"]["judges"]) == 2
    assert votes(site, "command") == {("t0", "local", "clarity", 2, "random", "Vague")}


def look_at(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_the_page_labels_from_the_keyboard_and_on_a_dark_phone(site):
    disputed_traces(site, "page", 4)
    key = make_key(site, "review", "page", "<b>one</b>")
    with chromium() as browser:
        with watched_page(browser, site.server.url, key) as page:
            page.goto("/review?queue=disagree")
            expect(page.locator("#shown")).to_contain_text("<i>An answer</i>")
            assert "strict" not in page.content()
            page.keyboard.type("241cIt costs 3 cents")
            page.keyboard.press("Control+Enter")
            expect(page.locator("#last")).to_contain_text("strict 0.25")
            expect(page.locator("#shown")).to_contain_text("Question t2?")
            look_at(page, "review")
            assert votes(site, "page") == {
                ("t3", "<b>one</b>", "correct", False, "disagree", "It costs 3 cents"),
                ("t3", "<b>one</b>", "clarity", 4, "disagree", None),
                ("t3", "<b>one</b>", "tone", "<b>rude</b>", "disagree", None),
            }
            with page.expect_navigation():
                page.keyboard.press("b")
            expect(page.get_by_role("radio", name="4")).to_be_checked()
            with page.expect_navigation():
                page.keyboard.type("1\n")
            assert ("t3", "<b>one</b>", "correct", True, "disagree", "It costs 3 cents") in votes(site, "page")
            page.keyboard.press("s")
            expect(page.locator("#shown")).to_contain_text("Question t1?")
            refused = page.request.post("/review?urn=t1", form={"label:clarity": "9", "comment": "Keep this"})
            assert (refused.status, "from 1 to 5" in refused.text(), "Keep this" in refused.text()) == (422, True, True)

        with watched_page(browser, site.server.url, key, **PHONE) as page:
            page.goto("/review?queue=disagree")
            for choice in ("yes", "5", "kind"):
                page.get_by_role("radio", name=choice, exact=True).tap()
            look_at(page, "review-phone")
            page.get_by_role("button", name="Send").tap()
            expect(page.locator(".empty")).to_contain_text("Nothing more to label")


def test_the_calibrate_page_shows_a_lenient_judge_and_links_to_its_worst_trace(site):
    good = {f"t{number}": number % 3 > 0 for number in range(120)}
    signals = [judged("shown", urn, "<b>lenient</b>", int(each or urn[-1] != "0")) for urn, each in good.items()]
    signals += [judged("shown", urn, "fair", 0.2 + 0.6 * each + 0.1 * (urn[-1] < "5")) for urn, each in good.items()]
    signals += [vote("shown", urn, "correct", good[urn], queue="random") for urn in list(good)[::2]]
    signals += [vote("shown", urn, "stars", int(each), "a-user") for urn, each in good.items()]
    site.send("outcomes", *(outcome("shown", urn) for urn in good))
    site.send("signals", *signals, vote("shown", "t2", "correct", False, "two", "random"))
    site.wait()
    with chromium() as browser:
        for name, options in (("calibrate", {}), ("calibrate-phone", PHONE)):
            with watched_page(browser, site.server.url, make_key(site, "read", "shown"), **options) as page:
                page.goto("/review")
                expect(page.locator(".empty")).to_contain_text("This key cannot label")
                page.get_by_role("link", name="Calibrate").press("Enter")
                expect(page.locator("#shares pre")).to_contain_text("shares = { fair = ")
                lenient = page.locator("#judges tr", has_text="<b>lenient</b>")
                expect(lenient).to_contain_text("+0.28")
                expect(page.locator("#notes li").first).to_contain_text("<b>lenient</b> is too kind")
                expect(page.locator("#judges td.name")).to_have_text(["fair", "<b>lenient</b>"])
                expect(page.locator("#shares footer")).to_contain_text("scorestream rescore")
                look_at(page, name)
                lenient.get_by_role("link", name="Trace t").first.click()
                expect(page.locator("h1.urn")).to_be_visible()
