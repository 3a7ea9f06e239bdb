"""The Runs pages, the routes and the alert, on one run that is hacked."""

import pytest
from playwright.sync_api import expect

from scorestream.runs.query import ListedRun, RunReply, RunStepReply
from tests.runs.conftest import CONFIG
from tests.runs.training import hacked_run, rollouts, settled
from tests.support.browser import chromium, watched_page
from tests.support.receiver import Receiver
from tests.support.reports import checked
from tests.support.serving import client_of
from tests.support.waiting import eventually

RUN = "grpo/<i>1"


@pytest.fixture(scope="module")
def hook():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def site(make_module_site, hook):
    alerts = f'[alerts.hacks]\nfigure = "run_warnings"\nwebhook = "{hook.url}"\n'
    site = make_module_site(f"{CONFIG}\n{alerts}\n[alerts.quality]\nbelow = 0.99\nmin_traces = 1\n")
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    site.send("outcomes", *hacked_run("only", RUN), *rollouts("only", "short", 3, "task", [(1, 1), (0, 0)]))
    settled(site, "only")
    return site


def test_the_routes_give_what_the_commands_do(site):
    with client_of(site.server) as client:
        for path, query, reply, command in (
            ("runs", {}, list[ListedRun], ()),
            ("run", {"run": RUN}, RunReply, ("show", RUN)),
            ("run-step", {"run": RUN, "step": "7"}, RunStepReply, ("show", RUN, "--step", "7")),
        ):
            found = client.get(f"/v1/tenants/only/{path}", params=query).json()
            checked(reply, found)
            assert found == site.json("runs", *command)
        assert client.get("/v1/tenants/other/run", params={"run": RUN}).status_code == 404
        assert client.get("/run-step", params={"run": RUN, "step": "99"}).status_code == 404


def test_a_replayed_sessions_figures_link_to_that_runs_traces(site):
    [outcome] = rollouts("only", "short", 3, "task", [(1, 1)])
    site.send("outcomes", outcome | {"session_id": "s"})
    settled(site, "only")
    with client_of(site.server) as client:
        assert "session_id=s&amp;run=short" in client.get("/session", params={"session_id": "s"}).text


def test_a_point_on_a_curve_leads_to_a_groups_rollouts(site):
    with chromium() as browser, watched_page(browser, site.server.url) as page:
        page.goto("/runs")
        page.get_by_role("link", name=RUN, exact=True).click()
        expect(page.locator("[data-kind=holdout_fell]")).to_contain_text("From step 6")
        page.get_by_label("Against").select_option("short")
        reward = page.get_by_role("group", name="Reward by step")
        expect(reward.locator(".second circle")).to_have_count(1)
        reward.locator(".first circle").nth(2).click()
        expect(page.locator("#prompt")).to_contain_text("Solve task-0.")
        expect(page.locator(".rollouts .card")).to_have_count(3)
        expect(page.locator(".rollouts .card").first).to_contain_text("+1.00")
        expect(page.locator(".rollouts .card").first).to_contain_text("<b>Answer 0</b>")


def test_an_alert_tells_of_a_runs_warnings_and_no_alert_of_production_sees_the_run(site, hook):
    def told():
        return [post.message for post in hook.posts]

    eventually(lambda: any("hidden, which the rubric does not name" in message["text"] for message in told()))
    assert {(message["run"], message["state"]) for message in told()} == {(RUN, "firing")}
    states = {(row["alert"], row["agent"]): row["state"] for row in site.json("alerts")}
    assert states == {("hacks", RUN): "firing", ("hacks", "short"): "ok", ("quality", None): "too_few"}
    with client_of(site.server) as client:
        assert "Open the run" in client.get("/alerts").text

    site.sql("UPDATE offline_runs SET last_at = now() - interval '2 hours'")
    site.sql("UPDATE alerts SET checked_at = now() - interval '10 seconds'")
    eventually(lambda: told()[-1]["state"] == "resolved")
