"""A trace under a rubric, on its page and in the API."""

from playwright.sync_api import expect

from scorestream.reports.listing import ListingReply
from scorestream.reports.trace_query import TraceReply
from tests.support.browser import chromium, watched_page
from tests.support.reports import checked
from tests.support.serving import client_of, make_key

RULES = """
[metrics]
tests = {}
leak = {}

[rubrics.coding]
gate = "tests"
vetoes = ["leak"]
shares = { "<b>style</b>" = 2, thumbs = 1, PATH = 3, BUDGET = 1, COMPLAINTS = 1 }
missing = { thumbs = 0.5 }
budget = { cost_usd = 0.05, steps = 6 }
"""


def test_the_page_and_the_api_give_each_terms_grade_and_share_and_the_case(make_site):
    site = make_site(RULES)
    key, server = make_key(site, "admin"), site.start("serve", "--port", 0)
    site.start("worker")
    path = {"steps": list("abxyc"), "expected_steps": list("abcd"), "cost_usd": 0.1}
    site.send("outcomes", {"trace_urn": "T", "status": "success", "task_type": "coding"} | path)
    judged = {"trace_urn": "T", "feedback_source": "EVALUATOR"}
    site.send("signals", judged | {"metric": "tests", "score": 1}, judged | {"metric": "<b>style</b>", "score": 0.6})
    site.wait()

    with client_of(server, key) as api:
        trace = checked(TraceReply, api.get("/v1/tenants/default/trace", params={"urn": "T"}).json())
        [listed] = checked(ListingReply, api.get("/v1/tenants/default/traces").json())["items"]
    assert (trace["rubric"]["case"], trace["rubric"]["composite"], trace["composite_terms"]) == (
        "gate",
        trace["composite"],
        [],
    )
    assert listed["grades"] == trace["grades"] == {term["term"]: term["grade"] for term in trace["rubric"]["terms"][1:]}
    assert listed["metrics"] == trace["metrics"]

    with chromium() as browser, watched_page(browser, server.url, key) as page:
        page.goto("/trace?tenant=default&urn=T")
        expect(page.locator("#rubric .answer")).to_contain_text("The gate has a grade: 1.000 x (0.5 + 0.675) - 0.5")
        expect(page.locator(".tile > span")).to_have_text(["Composite", "Gate", "Quality", "Veto", "Reward"])
        rows = [" ".join(row.split()) for row in page.locator("#terms tbody tr").all_inner_texts()]
        assert rows[:4] == [
            "leak veto not tripped",
            "tests gate 1.000 the mean of 1 record",
            "<b>style</b> share 0.800 25% the mean of 1 record",
            "thumbs share 0.500 12% missing: no evidence",
        ]
