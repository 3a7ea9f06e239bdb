"""From spans to an outcome, with no server."""

import gc
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.spans.assembly import assemble
from scorestream.spans.span import Event, packed, unpacked
from tests.support.spans import TRACE, agent, call, run, said, span, tool

WORKFLOW = {"gen_ai.operation.name": "invoke_workflow"}
MODEL = {"gen_ai.operation.name": "chat"}
ANSWERED = {"gen_ai.output.messages": json.dumps([said("assistant", "Sorry.")])}
CONVERSATION = [
    {"role": "user", "content": "Where is order 7?"},
    {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"type": "function", "function": {"name": "find", "arguments": {"n": 7}}}],
    },
    {"role": "tool", "name": "find", "content": "found"},
    {"role": "assistant", "content": "In Oslo."},
]


def test_a_run_gives_every_field():
    detail = {"id": f"{4:016x}", "name": "find", "args": {"n": 7}, "result": "found", "error": None, "duration_ms": 15}
    calls = [
        {"id": f"{3:016x}", "input_tokens": 10, "output_tokens": 2, "start_ms": 10, "duration_ms": 10},
        {"id": f"{5:016x}", "input_tokens": 20, "output_tokens": 3, "start_ms": 40, "duration_ms": 30},
    ]
    assert assemble(run()) == {
        "trace_urn": TRACE,
        "agent": "support",
        "variant": "7",
        "status": "unknown",
        "timestamp": datetime(2026, 1, 1, 0, 0, 0, 90_000, UTC),
        "duration_ms": 80,
        "steps": ["find"],
        "step_details": [detail | {"start_ms": 20}],
        "model_calls": [each | {"model": "small"} for each in calls],
        "input": "Where is order 7?",
        "output": "In Oslo.",
        "data": {"messages": CONVERSATION},
        "model": "small",
        "input_tokens": 30,
        "output_tokens": 5,
        "session_id": "s1",
    }


@given(st.data())
def test_any_order_and_any_repeats_give_the_same_outcome(data):
    spans = [*run(), span(6, 2, 30, 45, tool("tied")), span(4, 2, 30, 45, tool("same id")), span(7, 8, 5, 6, tool("a"))]
    spans.append(span(8, 7, 5, 6, tool("its own grandparent")))
    sent = data.draw(st.permutations(spans + data.draw(st.lists(st.sampled_from(spans)))))
    assert assemble(unpacked(packed(each)) for each in sent) == assemble(spans)
    assert len(assemble(spans)["steps"]) == 4


def test_a_trace_with_no_ai_span_has_no_outcome():
    assert assemble([span(1, None, 1, 9, {"scorestream.agent": "a"}), span(2, 1, 2, 3, error="timeout")]) is None


@pytest.mark.parametrize(
    ("status", "spans"),
    [
        ("failure", [(1, None, 9, {}, None), (2, 1, 8, agent(), "")]),
        ("failure", [(1, None, 9, WORKFLOW | ANSWERED, None), (2, 1, 7, agent(), "boom"), (3, 1, 8, MODEL, None)]),
        ("failure", [(1, None, 9, WORKFLOW, "boom"), (2, 1, 8, agent(), None)]),
        ("failure", [(1, None, 9, WORKFLOW, None), (2, 1, 8, MODEL, "429")]),
        ("failure", [(1, None, 9, agent(), None), (2, 1, 8, agent("inner"), "boom")]),
        ("failure", [(1, None, 9, {}, None), (2, 1, 8, MODEL, "429")]),
        ("failure", [(1, None, 9, {}, "boom"), (2, 1, 8, MODEL, None)]),
        ("failure", [(1, None, 9, {}, None), (2, 1, 5, agent(), None), (3, 1, 8, agent(), "boom")]),
        ("unknown", [(1, None, 9, {}, None), (2, 1, 5, agent(), "boom"), (3, 1, 8, agent(), None)]),
        ("unknown", [(1, None, 9, agent(), None), (2, 1, 5, tool("a"), "boom"), (3, 1, 8, MODEL, None)]),
        ("unknown", [(1, None, 9, agent(), None), (2, 1, 5, tool("a"), "boom")]),
        ("unknown", [(1, None, 9, agent(), None), (2, 1, 5, MODEL, "429"), (3, 1, 8, MODEL, None)]),
        ("unknown", [(1, None, 9, agent() | ANSWERED, None), (2, 1, 8, MODEL, "429")]),
        ("unknown", [(1, None, 9, {}, "client went away"), (2, 1, 8, agent(), None)]),
    ],
)
def test_a_run_fails_only_if_it_ended_in_an_error(status, spans):
    made = [span(number, parent, 1, end, attributes, error=error) for number, parent, end, attributes, error in spans]
    assert assemble(made)["status"] == status


def test_a_failed_run_has_no_output():
    assert "output" not in assemble(run(error="boom"))


def test_a_call_that_two_tracers_wrap_counts_once():
    outcome = assemble([span(1, None, 1, 9, call()), span(2, 1, 2, 8, call())])
    assert (outcome["agent"], outcome["input_tokens"]) == ("shop", 10)


def test_a_model_call_inside_a_tool_costs_tokens_but_is_not_the_answer():
    inner = [span(6, 2, 81, 89, tool("sum_up")), span(7, 6, 82, 88, call([], [said("assistant", "inner")]))]
    outcome = assemble(run() + inner)
    assert (outcome["output"], outcome["input_tokens"]) == ("In Oslo.", 40)


@pytest.mark.parametrize("as_logs", [False, True])
def test_messages_are_read_from_span_events_and_from_log_records(as_logs):
    calls = [{"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"n": 7}'}}]
    bodies = [
        ("gen_ai.user.message", {"content": "Where is order 7?"}),
        ("gen_ai.assistant.message", {"tool_calls": calls}),
        ("gen_ai.tool.message", {"id": "c", "content": "found"}),
        ("gen_ai.choice", {"index": 0, "message": {"content": "In Oslo."}}),
    ]
    if as_logs:
        events = [Event(name, 5, {"body": body}) for name, body in bodies]
        logs = [span(1, None, place, 5, events=(event,), is_log=True) for place, event in enumerate(events)]
        spans = [*reversed(logs), span(1, None, 1, 9, MODEL), *logs]
    else:
        spans = [span(1, None, 1, 9, MODEL, events=tuple(Event(name, 5, body) for name, body in bodies))]
    assert assemble(spans)["data"] == {"messages": CONVERSATION}


def test_an_attribute_of_ours_sets_its_field_from_text_too():
    stated = {"status": "success", "variant": "12", "cost_usd": "0.5", "tags.plan": "pro", "data": '{"truth": 1}'}
    stated |= {"expected_steps": ["find"], "trace_urn": "other", "tenant_id": "other"}
    outcome = assemble(run(root={f"scorestream.{name}": value for name, value in stated.items()}))
    assert outcome == assemble(run()) | {
        "status": "success",
        "variant": "12",
        "cost_usd": 0.5,
        "tags": {"plan": "pro"},
        "data": {"messages": CONVERSATION, "truth": 1},
        "expected_steps": ["find"],
    }


def test_assembly_leaves_no_cycle_to_hold_the_text_since_a_worker_seldom_collects():
    gc.collect()
    gc.disable()
    try:
        assemble(run(error="boom"))
        assert gc.collect() == 0
    finally:
        gc.enable()
