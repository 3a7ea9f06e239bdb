"""A worker carries on from what releases since 0.2 store besides. `record.py` put it in the tenant `extra`."""

import json

import pytest

from tests.compatibility.releases import BY_HTTP, RELEASES, read_lines, settings_of
from tests.compatibility.rows import public_rows
from tests.support import spans
from tests.support.backups import restore
from tests.support.reviewing import judged, outcome, vote
from tests.support.serving import client_of, make_key


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_horizons_kept_records_rubrics_spans_placed_signals_and_labels_still_work(make_site, release):
    def finished():
        views = public_rows(site)
        return [row for rows in views.values() for row in rows if row.get("trace_urn") not in (None, "unfinished")]

    def column(name, view, urn):
        return [row[name] for row in site.sql(f"SELECT {name} FROM {view} WHERE trace_urn = %s ORDER BY 1", urn)]

    def votes_of(actor):
        query = "SELECT trace_urn, score FROM feedback_records WHERE tenant_id = 'extra' AND actor_urn = %s"
        return [tuple(row.values()) for row in site.sql(query, actor)]

    site = make_site(settings_of(release), init=False)
    restore(site, (release / "dump.sql").read_bytes())
    site.init(1)
    before = finished()
    site.start("worker")
    for topic, event in read_lines(release / "events.jsonl"):
        site.send(topic, event)
    site.wait()
    assert finished() == before
    assert [letter["reason"].partition(":")[0] for letter in site.read("dead-letters")] == ["timestamp"]
    assert (column("status", "outcomes", "expired"), column("input", "outcomes", "textless")) == ([], [None])
    assert site.sql("SELECT traces FROM rollup_scores WHERE scope = 'agent' AND agent = 'ancient'") == [{"traces": 2}]
    assert (column("reward", "rewards", "proof"), votes_of("guest")) == ([0.5], [("turn-1", 1)])
    assert column("metric", "raw_feedback", spans.TRACE) == ["undeclared"]

    late_span = spans.of_tenant("extra", [spans.span(6, 2, 46, 48, spans.tool("refund"))])
    site.send("spans", json.loads(spans.otlp_json(spans.request(late_span))))
    site.send("outcomes", outcome("extra", "turn-2", session_id="chat", timestamp="2025-06-01T00:01:00Z"))
    site.send("outcomes", outcome("extra", "first-turn", session_id="silent"))
    site.send("signals", judged("extra", "proof", "stars", 5), vote("extra", "mined", None, False, actor="voter"))
    site.run("review", "proof", "--label", "correct=no", "--tenant", "extra", "--reviewer", "reviewer")
    site.wait()
    assert column("steps", "outcomes", spans.TRACE) == [["find", "refund"]]
    assert column("status", "outcomes", spans.TRACE) == ["success"]
    assert (votes_of("guest"), votes_of("early")) == ([("turn-2", 1)], [("first-turn", 1)])
    assert (votes_of("voter"), votes_of("reviewer")) == ([("mined", -1)], [("proof", -1)])
    assert column("composite", "trace_scores", "proof") == [0.625]
    [label] = site.sql("SELECT metadata FROM feedback_records WHERE actor_urn = 'reviewer'")
    assert label["metadata"]["review_queue"] == "random"


@pytest.mark.parametrize("release", RELEASES[2:], ids=lambda release: release.name)
def test_runs_categories_costs_and_requests_for_rewards_still_work(make_site, release):
    def urns(*filters):
        return [item["trace_urn"] for item in site.json("traces", "--tenant", "extra", *filters)]

    site = make_site(settings_of(release), init=False)
    restore(site, (release / "dump.sql").read_bytes())
    site.init(1)
    site.start("worker")
    assert urns("--category", "kind:loop") == urns("--error", "TimeoutError") == ["crashed"]
    assert urns("--category", "length:short") == ["asked"]
    assert site.sql("SELECT cost_usd FROM outcomes WHERE trace_urn = 'crashed'") == [{"cost_usd": 0.01}]
    with client_of(site.start("serve", "--port", 0), make_key(site, "write", "extra")) as api:
        route = "/v1/tenants/extra/rewards"
        assert api.post(route, json=[BY_HTTP]).json()[0]["reward"] == 0.875
        assert api.post(route, json=[BY_HTTP | {"output": "answer 0"}]).status_code == 409
        late = {"trace_urn": "late", "output": "answer 0", "offline_run": "run", "policy_version": "1"}
        api.post(route, json=[BY_HTTP | late | {"group_id": "group-1"}]).raise_for_status()
    steps = site.json("runs", "show", "run", "--tenant", "extra")["steps"]
    assert [(step["rollouts"], step["flat_groups"]) for step in steps] == [(2, 0), (3, 0)]
