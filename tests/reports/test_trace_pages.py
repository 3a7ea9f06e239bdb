"""A trace with more feedback than a page holds, in the API, on its page and in `show`."""

import re

import pytest

from tests.support.serving import client_of, make_key

RATINGS, JUDGED, COMMENTS = 230, 210, 3
LISTS = ("records", "results", "raw_feedback")


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site()
    site.start("worker")
    site.server = site.start("serve", "--port", 0)
    named = {"tenant_id": "acme", "trace_urn": "busy"}
    site.send("outcomes", named | {"status": "success", "timestamp": 1_800_000})
    said = [{"feedback_source": "USER_RATING", "score": 1, "confidence": (n + 1) / RATINGS} for n in range(RATINGS)]
    said += [
        {"feedback_source": "EVALUATOR", "metric": "tone", "value": 0.5, "scale": [0, 1], "confidence": 0.001}
    ] * JUDGED
    with client_of(site.server, make_key(site, "write", "acme")) as sdk:
        for number in range(COMMENTS):
            note = {"id": f"n{number}", "traceId": "busy", "name": "note", "value": "Words alone.", "dataType": "TEXT"}
            sdk.post("/api/public/scores", json=note).raise_for_status()
    site.send(
        "signals", *(named | {"id": f"s{n}", "timestamp": 1_800_000 + n // 7} | one for n, one in enumerate(said))
    )
    site.wait()
    return site


@pytest.fixture(scope="module")
def get(site):
    with client_of(site.server, make_key(site, "read", "acme")) as client:
        yield lambda path, **query: client.get(path, params={"urn": "busy"} | query)


def test_the_pages_add_up_to_the_whole_reply_which_has_no_field_of_theirs(get):
    whole, pages, offset = get("/v1/tenants/acme/trace").json(), [], 0
    while offset is not None:
        pages.append(get("/v1/tenants/acme/trace", limit=150, offset=offset).json())
        offset = pages[-1]["next_offset"]
    counts = {"records": 1 + RATINGS + JUDGED, "results": JUDGED, "raw_feedback": COMMENTS}
    assert (len(pages), pages[0]["counts"]) == (3, counts)
    assert pages[0].keys() - whole.keys() == {"counts", "next_offset"}
    for name in LISTS:
        assert [item for page in pages for item in page[name]] == whole[name]
    assert {page["composite"] for page in pages} == {whole["composite"]}
    assert [get("/v1/tenants/acme/trace", **bad).status_code for bad in ({"limit": 0}, {"offset": -1})] == [422, 422]


def test_the_page_starts_with_the_heaviest_and_says_what_it_leaves_out(get):
    first, last = (get("/trace", tenant="acme", offset=offset).text for offset in (0, 400))
    assert "1 to 200 of 441 records" in first and "1 to 200 of 210 results" in first
    assert (first.count("<code>USER_RATING"), first.count("<code>EVALUATOR")) == (199, 0)
    assert "401 to 441 of 441 records" in last and "Its 210 results are on earlier pages" in last
    assert re.findall(r'offset=(\d+)#why">(\w+)', first + last) == [("200", "Next"), ("200", "Previous")]


def test_show_gives_a_page_and_says_how_to_go_on(site):
    shown = site.run("show", "busy", "--limit", 2).stdout
    assert "2 of 441 records" in shown and "2 of 3 that move no score" in shown and "--offset 2." in shown
    assert [len(site.json("show", "busy", *more)["records"]) for more in ((), ("--offset", 400))] == [441, 41]


def test_past_the_longest_reply_a_request_without_a_limit_is_told_how_to_page(site, get):
    many = "INSERT INTO records SELECT (jsonb_populate_record(r, jsonb_build_object('id', 'x' || n))).*"
    copies = " FROM records r, generate_series(%s::int, %s::int) n WHERE r.ctid = (SELECT min(ctid) FROM records)"
    site.sql(many + copies, 1, 10_000 - (1 + RATINGS + JUDGED))
    assert len(get("/v1/tenants/acme/trace").json()["records"]) == 10_000
    site.sql(many + copies, 0, 0)
    refused = get("/v1/tenants/acme/trace")
    (fault,) = refused.json()["detail"]
    assert (refused.status_code, fault["loc"]) == (422, ["query", "limit"])
    assert "10,001 rows in `records`" in fault["msg"] and "set limit, and raise offset" in fault["msg"]
    assert len(get("/v1/tenants/acme/trace", limit=5, offset=9_999).json()["records"]) == 2
    site.sql("DELETE FROM records WHERE starts_with(id, 'x')")
