"""Three scripted runs of each SDK, as recorded. tests/integrations gives these tests the real SDKs instead."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from scorestream.web.dashboard.tracers import setups
from tests.support.environments import ROOT
from tests.support.recordings import replay
from tests.support.serving import bearer, client_of, make_key
from tests.support.spans import protobuf, run, stored_outcome
from tests.support.waiting import eventually

RECORDED = Path(__file__).parent / "recorded"
DOCUMENTS = ["Orders ship from Oslo.", "Returns take 14 days."]
LABELLED = {"session_id": "s1", "actor_urn": "u1", "tags": {"plan": "pro", "beta": "true"}}
OWN_FIELDS = {
    "openllmetry": LABELLED | {"variant": "3", "tags": {"plan": "pro"}},
    "pydantic_ai": {"session_id": "s1"},
    "openinference": LABELLED,
    "langfuse": LABELLED | {"variant": "3"},
    "langsmith": LABELLED,
    "trulens": {"variant": "3"},
}
"""What each program says of its runs, beyond what all of them do."""
each_sdk = pytest.mark.parametrize("sdk", OWN_FIELDS)


@pytest.fixture(scope="module")
def send_runs():
    """A function that sends every SDK's runs, and returns their trace ids."""

    def send(site, server, key):
        recorded = {sdk: json.loads((RECORDED / f"{sdk}.json").read_text()) for sdk in OWN_FIELDS}
        for each in recorded.values():
            replay(server, key, each["requests"])
        return {sdk: each["traces"] for sdk, each in recorded.items()}

    return send


@pytest.fixture(scope="module")
def traced(make_module_site, send_runs):
    site = make_module_site('[spans]\nsettle = "200ms"\n[metrics.city]\nscale = [0, 1]')
    key, server = make_key(site, "write", "acme"), site.start("serve", "--port", 0)
    site.start("worker")
    # A first connection to Kafka may take a busy machine longer than an exporter waits.
    headers = bearer(make_key(site, "write", "other")) | {"Content-Type": "application/x-protobuf"}
    eventually(lambda: client_of(server).post("/v1/traces", content=protobuf(run()), headers=headers).is_success)
    traces = send_runs(site, server, key)
    site.wait()

    def outcome(sdk, name):
        found = stored_outcome(site, traces[sdk][name], "acme")
        assert found is not None
        return found

    return SimpleNamespace(site=site, outcome=outcome)


def part(outcome, expected):
    return {name: outcome.get(name) for name in expected}


@each_sdk
def test_a_good_run_is_no_success_and_has_all_that_its_tracer_says(traced, sdk):
    outcome = traced.outcome(sdk, "good")
    expected = OWN_FIELDS[sdk] | {
        "status": "unknown",
        "agent": "support",
        "input": "Where is order 7?",
        "output": "In Oslo.",
        "steps": ["find_order"],
        "model": "scripted",
        "input_tokens": 20,
        "output_tokens": 6,
    }
    assert part(outcome, expected) == expected
    [step] = outcome["step_details"]
    assert (step["name"], step["args"], step["result"], step.get("error")) == ("find_order", {"n": 7}, "Oslo", None)
    assert 0 < step["duration_ms"] < outcome["duration_ms"]
    assert outcome["data"].get("contexts") == (DOCUMENTS if sdk in ("langfuse", "langsmith", "trulens") else None)


@each_sdk
def test_the_conversation_is_the_same_whichever_tracer_sent_it(traced, sdk):
    call = {"type": "function", "function": {"name": "find_order", "arguments": {"n": 7}}}
    assert traced.outcome(sdk, "good")["data"]["messages"] == [
        {"role": "system", "content": "You track orders."},
        {"role": "user", "content": "Where is order 7?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Oslo", "name": "find_order"},
        {"role": "assistant", "content": "In Oslo."},
    ]


@each_sdk
def test_a_crash_is_a_failure_without_an_output_though_the_spans_above_it_are_ok(traced, sdk):
    outcome = traced.outcome(sdk, "crash")
    expected = {"status": "failure", "agent": "support", "input": "Where is order 8?", "output": None}
    assert part(outcome, expected) == expected
    assert (outcome["steps"], outcome["input_tokens"], outcome.get("cost_usd")) == (["find_order"], 10, None)
    assert outcome["data"]["messages"][1] == {"role": "user", "content": "Where is order 8?"}
    assert "the model broke" in outcome["error"]["message"]
    assert [bool(call.get("error")) for call in outcome["model_calls"]] == [False, True]


@each_sdk
def test_a_tool_error_from_which_the_agent_recovered_is_no_failure(traced, sdk):
    outcome = traced.outcome(sdk, "recovered")
    assert (outcome["status"], outcome["output"], outcome["input_tokens"]) == ("unknown", "In Oslo.", 30)
    assert [bool(step.get("error")) for step in outcome["step_details"]] == [True, False]


@pytest.mark.parametrize("sdk", ["langfuse", "langsmith", "trulens"])
def test_an_sdks_own_score_counts_on_the_trace_of_its_run(traced, sdk):
    query = "SELECT value, feedback_source, score FROM feedback_records WHERE trace_urn = %s AND metric = 'city'"
    found = traced.site.sql(query, traced.outcome(sdk, "good")["trace_urn"])
    assert found == [{"value": 0.75, "feedback_source": "EVALUATOR", "score": 0.5}]


def test_langsmiths_feedback_on_a_child_run_finds_its_trace_and_its_step(traced):
    outcome = traced.outcome("langsmith", "good")
    found = traced.site.sql("SELECT step_id FROM raw_feedback WHERE trace_urn = %s", outcome["trace_urn"])
    assert found == [{"step_id": outcome["step_details"][0]["id"]}] * 2


def test_nothing_but_the_runs_is_a_trace_and_nothing_is_refused(traced):
    assert traced.site.sql("SELECT count(*) FROM traces WHERE tenant_id = 'acme'") == [{"count": 3 * len(OWN_FIELDS)}]
    assert traced.site.read("dead-letters") == []


def test_the_docs_have_the_lines_that_the_integrations_run():
    lines = {sdk: setup["lines"] for sdk, setup in setups("http://127.0.0.1:8000").items()}
    assert lines.keys() == {*OWN_FIELDS, "langsmith_js", "vercel_ai", "vercel_ai_6"}
    docs = (ROOT / "docs" / "tracers.md").read_text()
    assert [sdk for sdk in lines if f"\n{lines[sdk]}\n```" not in docs] == []
    assert (ROOT / "README.md").read_text().partition("```python\n")[2].startswith(lines["pydantic_ai"] + "\n```")
