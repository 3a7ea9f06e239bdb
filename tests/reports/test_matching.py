"""Each filter selects just the traces that it names, and an order runs over all of them."""

from datetime import timedelta

import pytest

from scorestream.postgres.database import database
from scorestream.reports import listing
from scorestream.reports.listing import ListingQuery, page_of_traces
from scorestream.reports.matching import Filters, select_traces
from tests.support.fleet import CONFIG, START, Fleet
from tests.support.serving import client_of

FLEET = Fleet()


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    FLEET.publish(site)
    return site


@pytest.fixture(scope="module")
def api(site):
    with client_of(site.server) as client:
        yield lambda path, tenant="acme", **query: client.get(f"/v1/tenants/{tenant}/{path}", params=query)


def value(outcome, metric):
    return FLEET.values[outcome["trace_urn"]].get(metric)


def comment(outcome):
    return FLEET.comments.get(outcome["trace_urn"], "")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ({"session_id": "s3"}, lambda o: o["session_id"] == "s3"),
        ({"actor_urn": "ann", "agent": "sales"}, lambda o: (o.get("actor_urn"), o["agent"]) == ("ann", "sales")),
        ({"environment": "prod"}, lambda o: o["environment"] == "prod"),
        ({"model": "small-2"}, lambda o: o.get("model") == "small-2"),
        ({"policy_version": "v2"}, lambda o: o["policy_version"] == "v2"),
        ({"group_id": "g7"}, lambda o: o["group_id"] == "g7"),
        ({"tag": "plan:100%'"}, lambda o: o.get("tags") == {"plan": "100%'"}),
        ({"tag": ["plan:pro", "a:b:c:d", ""]}, lambda o: "a:b" in o.get("tags", {})),
        ({"missing": ["model", "tag:a:b"]}, lambda o: "model" not in o and "a:b" not in o.get("tags", {})),
        ({"metric": "stars"}, lambda o: value(o, "stars")),
        ({"metric": "stars", "min_value": 2, "max_value": 4}, lambda o: value(o, "stars") in (2, 3, 4)),
        ({"metric": "delay", "min_value": 7}, lambda o: value(o, "delay") in (7, 8, 9, 10)),
        ({"metric": "delay", "min_value": 3, "max_value": 3}, lambda o: value(o, "delay") == 3),
        ({"comment": "refund wrong"}, lambda o: comment(o).startswith("Wrong")),
        ({"comment": "TRÈS lent"}, lambda o: comment(o).startswith("Très")),
        ({"comment": "(really?) %"}, lambda o: comment(o).startswith("100%")),
        ({"comment": "金额"}, lambda o: "金额" in comment(o)),
    ],
)
def test_a_filter_selects_just_the_traces_that_it_names(api, query, wanted):
    found = [trace["trace_urn"] for trace in api("traces", **query).json()["items"]]
    assert found == sorted(FLEET.urns(wanted), reverse=True) != []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"tag": "plan"}, "KEY:VALUE"),
        ({"tag": "a:\0"}, "KEY:VALUE"),
        ({"missing": "colour"}, "tag:KEY"),
        ({"min_value": 1}, "need a metric"),
        ({"metric": "stars", "min_value": 4, "max_value": 2}, "min_value must not be above"),
        ({"metric": "stars", "min_value": "nan"}, "finite"),
        ({"sort": "tally"}, "metric:NAME"),
    ],
)
def test_a_filter_that_cannot_be_read_is_refused_with_its_cause(api, query, cause):
    reply = api("traces", **query)
    assert (reply.status_code, cause in reply.text) == (422, True)


@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize("sort", ["time", "composite", "metric:stars", "metric:delay"])
def test_pages_in_any_order_hold_each_trace_once_with_unknown_scores_last(api, sort, order):
    traces, cursor = [], ""
    while cursor is not None:
        page = api("traces", sort=sort, order=order, limit=25, cursor=cursor).json()
        traces, cursor = traces + page["items"], page["next_cursor"]
    assert sorted(trace["trace_urn"] for trace in traces) == sorted(FLEET.values)
    keys = [t["timestamp"] if sort == "time" else t.get(sort, value(t, sort[7:])) for t in traces]
    known = sorted((key for key in keys if key is not None), reverse=order == "desc")
    assert keys == known + [None] * (len(keys) - len(known))


def test_a_cursor_of_another_sort_is_refused(api):
    cursor = api("traces", limit=1).json()["next_cursor"]
    assert "another sort" in api("traces", sort="composite", cursor=cursor).text


def test_a_match_beyond_the_nearest_traces_is_found(site, monkeypatch):
    monkeypatch.setattr(listing, "_NEAR_TRACES", 5)
    with database(site.settings) as connection:
        page = page_of_traces(connection, "acme", ListingQuery(group_id="g0", limit=2))
    rows, last = page["items"], ListingQuery(cursor=page["next_cursor"]).position()
    assert ([row["trace_urn"] for row in rows], last.trace_urn) == (["run-003", "run-002"], "run-002")


def test_selected_traces_have_their_fields_and_metrics(site):
    with database(site.settings) as connection:
        first_day = Filters(since=START, until=START + timedelta(days=1))
        rows = select_traces(connection, "acme", first_day, ["trace_urn", "model", "tag:plan", "tags"], ["stars"])
    assert sorted(rows) == [
        (
            o["trace_urn"],
            o.get("model"),
            o.get("tags", {}).get("plan"),
            o.get("tags"),
            value(o, "stars") and (value(o, "stars") - 3) / 2,
        )
        for o in FLEET.outcomes[:39]
    ]


def test_a_metric_is_found_whatever_its_name_and_its_neighbours(site):
    names = ["a", 'x"a', "a,", ":0.1,", 'b,"a', "é\\", "%s $WHERE {0}", "}", "z\n"]
    scores = {name: (place + 1) / 16 for place, name in enumerate(names)} | {"a,": 0.1, "tiny": 2**-40}
    signal = {"tenant_id": "odd", "trace_urn": "t", "feedback_source": "EVALUATOR"}
    site.send("signals", *(signal | {"metric": name, "score": score} for name, score in scores.items()))
    site.wait()
    with database(site.settings) as connection:
        assert select_traces(connection, "odd", Filters(), [], [*scores, "absent"]) == [(*scores.values(), None)]


def test_a_later_outcome_changes_the_fields_and_an_erased_actor_is_not_found(site, api):
    outcome = {"tenant_id": "later", "trace_urn": "t", "status": "success", "actor_urn": "eve", "model": "old"}
    site.send("outcomes", outcome | {"timestamp": str(START)})
    site.wait()
    site.send("outcomes", outcome | {"model": "new"})
    site.wait()
    assert [trace["model"] for trace in api("traces", "later", actor_urn="eve").json()["items"]] == ["new"]
    site.run("erase", "--actor", "eve", "--yes")
    assert api("traces", "later", actor_urn="eve").json()["items"] == []
    assert site.sql("SELECT actor_urn FROM outcomes WHERE tenant_id = 'later'") == [{"actor_urn": None}]
