"""A JSON value reaches a judge and an export as it was published, by every way in, and through an erasure."""

import csv
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorestream import Client, InvalidEvent
from scorestream.postgres.database import database
from scorestream.reports.exports.export import export
from scorestream.reports.exports.kinds import Kind
from scorestream.reports.exports.selection import ExportQuery
from tests.client.test_mending import HOSTILE, check_shape, completion
from tests.outcomes.test_descriptive_fields import MISFITS
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually

JUDGE = """
import json

from scorestream import Feedback

# The meta is text, so that nothing after the judge can change what it saw.
echo = Feedback(lambda data: (1, json.dumps(data)), "echo", selectors={"data": "$.data"}, when={"task_type": "echo"})
"""
WAYS = ("client", "kafka", "http", "jsonl", "json", "csv")
AWKWARD = [
    *(-0.0, 1.0, 1e16, 1e22, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, 2**53 + 1, 2**63, 2**64, -(2**63) - 1, 10**30),
    *(-(10**400), {"answer": [math.factorial(25)]}),
    *(math.nan, -math.inf, "NaN", "null", "007", "1e5", "", " a ", "\0", "\\u0000", "\r\n", "\u2028", "\ufeff", "=1"),
    *("['a' 'b']", "2026-01-31T09:30:00Z", "e\u0301", "\U0001f600", {}, [], {"": None}, {"b": 1, "aa": 2, "B": [True]}),
]
texts = st.text(st.characters(codec="utf-8"), max_size=12)
values = st.recursive(
    st.sampled_from(AWKWARD) | st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=8,
)


def promised(value):
    """The value with the changes that docs/events.md lists."""
    if isinstance(value, dict):
        return {promised(key): promised(item) for key, item in value.items()}
    if isinstance(value, list):
        return [promised(item) for item in value]
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def examples(strategy, count):
    """They are published together, since a trip for each would take minutes."""
    drawn = []
    settings(max_examples=count, database=None)(given(strategy)(lambda value: drawn.append(value)))()
    return drawn


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[rewards]\nwindow = 0\n[evaluations]\nmodules = ["echo"]', init=False)
    (site.folder / "echo.py").write_text(JUDGE)
    site.env["PYTHONPATH"] = str(site.folder)
    site.run("init")
    site.start("worker")
    site.api = client_of(site.start("serve", "--port", 0), make_key(site, "admin"))
    return site


def publish(site, way, outcomes):
    if way == "client":
        with Client(settings=site.settings) as client:
            for outcome in outcomes:
                client.outcome(outcome)
    elif way == "kafka":
        site.send("outcomes", *outcomes)
    elif way == "http":
        reply = site.api.post(f"/v1/tenants/{way}/outcomes", content=json.dumps(outcomes))
        assert reply.json() == {"accepted": len(outcomes)}
    else:
        with open(path := site.folder / f"outcomes.{way}", "w", newline="") as file:
            if way == "csv":
                csv.writer(file).writerow(outcomes[0])
                for outcome in outcomes:
                    csv.writer(file).writerow(v if isinstance(v, str) else json.dumps(v) for v in outcome.values())
            else:
                file.write(json.dumps(outcomes) if way == "json" else "\n".join(map(json.dumps, outcomes)))
        site.run("publish", "outcomes", path)


def exported(site, kind, tenant, **options):
    with database(site.settings) as connection:
        export(connection, tenant, ExportQuery(kind=kind, **options), site.folder / "out.jsonl", lambda *_: None)
    return [json.loads(line) for line in (site.folder / "out.jsonl").read_bytes().splitlines()]


def chat(role, content, **more):
    return [{"role": role, "content": content, **more}]


@pytest.mark.parametrize("way", WAYS)
def test_a_value_reaches_a_judge_and_an_export_as_it_was_published(site, way):
    sent = [*AWKWARD, *examples(values, 100)]
    said = [value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in sent]
    run = {"tenant_id": way, "status": "success", "task_type": "echo", "input": chat("user", "?")}
    outcomes = [
        run | {"trace_urn": f"t{n:03}", "data": [value], "output": chat("assistant", said[n])}
        for n, value in enumerate(sent)
    ]
    publish(site, way, outcomes)
    query = "SELECT calls FROM feedback_results WHERE tenant_id = %s AND status = 'done' ORDER BY trace_urn"
    eventually(lambda: len(site.sql(query, way)) == len(sent))
    # As text, 1 differs from 1.0 and from true.
    seen = [row["calls"][0]["meta"] for row in site.sql(query, way)]
    assert seen == [json.dumps([promised(value)], sort_keys=True) for value in sent]
    rows = sorted(exported(site, Kind.KTO, way), key=lambda row: row["trace_urn"])
    assert [row["completion"][0]["content"] for row in rows] == promised(said)


@pytest.mark.parametrize("way", ["client", "kafka", "http", "jsonl"])
def test_a_hostile_argument_changes_only_itself_on_the_way_to_the_api(site, way):
    run = {"tenant_id": way, "status": "success", "backfill": True, "data": {"answer": 10**400}}
    publish(site, way, [run | {"trace_urn": f"odd{n}", "output": completion(odd)} for n, odd in enumerate(HOSTILE)])
    site.wait()
    for n, odd in enumerate(HOSTILE):
        stored = site.api.get(f"/v1/tenants/{way}/trace", params={"urn": f"odd{n}"}).json()["outcome"]
        check_shape(stored["output"], odd)
        assert stored["data"] == run["data"]


def test_erasing_a_trace_changes_nothing_else_in_the_outcomes_that_named_it(site):
    def run(urn, status="success", day=1, **more):
        said = {"input": chat("user", urn[0]), "output": chat("assistant", status, numbers=[1e22, 1e-7, -0.0])}
        stamp = {"tenant_id": "erased", "timestamp": f"2026-01-0{day}T00:00:00Z"}
        return {"trace_urn": urn, "status": status, "group_id": urn[0], **said, **stamp, **more}

    def bodies():
        rows = site.sql("SELECT trace_urn, body::text FROM standing_outcomes WHERE tenant_id = 'erased'")
        return {row["trace_urn"]: row["body"] for row in rows}

    named = {"a": {"retry_of": "gone"}, "b": {"used_traces": ['k"ept', "gone", "z"]}, "c": {"used_traces": ["gone"]}}
    named |= {"d": {"retry_of": "kept", "used_traces": ["gone"]}, "e": {}, "f": {}}
    site.send("outcomes", *(run(urn, **more) for urn, more in named.items()), run("gone"))
    site.send("outcomes", *(run(f"{urn}-worst", "failure") for urn in named))
    eventually(lambda: len(site.sql("SELECT 1 FROM rewards WHERE tenant_id = 'erased'")) == 13)
    before = bodies()
    site.run("erase", "--trace", "gone", "--tenant", "erased", "--yes")
    del before["gone"]
    assert bodies() == {
        urn: body.replace('"retry_of":"gone",', "").replace('"gone",', "").replace('"gone"', "")
        for urn, body in before.items()
    }

    named["f"] = {"output": chat("assistant", "another answer")}
    site.send("outcomes", *(run(urn, day=2, **more) for urn, more in named.items()))
    site.wait()
    assert [row["prompt"][0]["content"] for row in exported(site, Kind.DPO, "erased", frozen=True)] == list("abcde")


def test_erasing_an_actor_leaves_the_body_that_a_replay_would_store(site):
    run = {"tenant_id": "stripped", "status": "success", "actor_urn": "al", "input": "secret", "cost_usd": 1e-7}
    run |= {"timestamp": "2026-01-01T00:00:00Z", "tags": {"b": "", "aa": ""}}
    site.send("outcomes", run | {"trace_urn": "before"})
    site.wait()
    site.run("erase", "--actor", "al", "--tenant", "stripped", "--yes")
    site.send("outcomes", run | {"trace_urn": "replayed"})
    site.wait()
    rows = site.sql("SELECT replace(body::text, trace_urn, '') FROM standing_outcomes WHERE tenant_id = 'stripped'")
    assert rows[0] == rows[1] and "secret" not in str(rows)


def test_the_api_refuses_a_misfit_and_names_the_keys_that_are_no_fields(site):
    run = {"trace_urn": "fits", "status": "success"}
    refused = site.api.post("/v1/tenants/misfits/outcomes", json=[run | {name: MISFITS[name]} for name in MISFITS])
    assert [fault["loc"][2] for fault in refused.json()["detail"]] == list(MISFITS)
    reply = site.api.post("/v1/tenants/misfits/outcomes", json=[run, *[run | {"TaskType": "a", "task_typ": "b"}] * 2])
    reason = "task_typ: is not a field of ExecutionOutcome; did you mean task_type?"
    assert reply.json() == {
        "accepted": 3,
        "left_out": [{"field": "task_typ", "events": 2, "index": 1, "reason": reason}],
    }


def test_the_client_leaves_a_generator_to_its_caller(site):
    chunks = (chunk for chunk in "ab")
    with Client(settings=site.settings) as client, pytest.raises(InvalidEvent, match=r"^output: holds a generator"):
        client.outcome("streamed", status="success", output=chunks)
    assert list(chunks) == ["a", "b"]
