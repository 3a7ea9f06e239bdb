"""When a trace's run is over."""

import random

import pytest

from scorestream.spans.completeness import ANY_SPAN, awaited_span
from tests.support.spans import agent, call, run, span, tool

REMOTE = {"has_remote_parent": True}
WEB_REQUEST = span(1, None, 1, 5)
JUDGE = {"openinference.span.kind": "EVALUATOR"}
RETRIEVAL = {"openinference.span.kind": "RETRIEVER"}
LANGFUSES_OUTERMOST = {"langfuse.observation.type": "tool", "langfuse.internal.is_app_root": True}

COMPLETE = {
    "a web request around its agent": run(),
    "a call that ends later only by rounding": [span(1, None, 1, 5, agent()), span(2, 1, 2, 6, call())],
    "a model call alone": [span(1, None, 1, 5, call())],
    "a tool call alone": [span(1, None, 1, 5, tool("find"))],
    "a background agent that has ended": [WEB_REQUEST, span(2, 1, 9, 50, agent()), span(3, 2, 10, 20, call())],
    "an agent that another service called": [span(2, 9, 1, 50, **REMOTE), span(3, 2, 2, 40, agent())],
    "a queue's consumer": [WEB_REQUEST, span(2, 1, 9, 50, **REMOTE), span(3, 2, 10, 20, call())],
    "a tool server that is marked as the root": [span(2, 9, 1, 5, tool("a") | {"scorestream.root": True}, **REMOTE)],
    "a tool server under its caller": [*run(), span(7, 4, 31, 44, tool("find"), **REMOTE)],
    "a judge that ran after the root": [*run(), span(7, 1, 200, 300, JUDGE), span(8, 7, 210, 290, call())],
    "a plain span whose parent is missing": [*run(), span(7, 99, 1, 500)],
}
RUNNING = {
    "an agent without its root": run()[:-1],
    "a tool server": [span(7, 4, 1, 9, tool("find"), **REMOTE)],
    "a tool under a server's span": [span(7, 4, 1, 9, **REMOTE), span(8, 7, 2, 8, tool("find"))],
    "a tool server that Langfuse marks": [span(7, 4, 1, 9, tool("a") | LANGFUSES_OUTERMOST)],
    "a retrieval server": [span(7, 4, 1, 9, **REMOTE), span(8, 7, 2, 8, RETRIEVAL)],
    "a tool server that calls a model": [span(7, 4, 1, 9, tool("sum up"), **REMOTE), span(8, 7, 2, 8, call())],
    "a background agent that has not ended": [WEB_REQUEST, span(3, 2, 10, 20, call())],
    "a background call under no agent": [WEB_REQUEST, span(3, 1, 10, 20, call())],
    "a remote agent whose caller runs on": [span(7, 4, 1, 9, agent(), **REMOTE), span(3, 2, 0, 1, call())],
    "a call that outlasted its agent and root": [*run(), span(7, 2, 85, 150, call())],
}


@pytest.mark.parametrize("name", COMPLETE)
def test_a_trace_is_complete_once_a_root_and_a_later_end_are_above_each_ai_span(name):
    assert awaited_span(COMPLETE[name]) is None


@pytest.mark.parametrize("name", RUNNING)
def test_a_part_of_a_run_is_not_complete(name):
    assert awaited_span(RUNNING[name]) is not None


def test_no_trace_becomes_complete_without_the_span_that_it_awaits():
    chance, completed = random.Random(1), 0
    for _ in range(1_500):
        spans = [
            span(
                n, chance.randrange(n) or None, 0, chance.randrange(9), chance.choice([{}, agent(), call(), tool("a")])
            )
            for n in range(1, 7)
        ]
        spans = [each._replace(has_remote_parent=chance.random() < 0.3) for each in chance.sample(spans, len(spans))]
        assert (awaited_span(spans) is None) == (awaited_span(spans[::-1] * 2) is None)
        if (awaited := awaited_span(spans[:3])) not in (None, ANY_SPAN) and awaited_span(spans) is None:
            completed += 1
            assert awaited in {each.span_id for each in spans[3:]}
    assert completed > 50


@pytest.mark.parametrize(
    "wrapper", [{"langfuse.observation.type": "span"}, {"traceloop.span.kind": "workflow"}, {"input.value": "7"}]
)
def test_a_tool_servers_span_is_no_root_though_its_tracer_calls_it_a_workflow(wrapper):
    served = [span(4, 3, 4, 9, wrapper, has_remote_parent=True), span(5, 4, 5, 6, tool("find"))]
    assert awaited_span(served) == ANY_SPAN
    assert awaited_span([*served, span(6, 4, 7, 8, call())]) is None
    assert awaited_span([*served, span(3, None, 1, 20, agent())]) is None
