"""Forms that the real SDKs send, but not in the scripted runs of tests/tracers."""

import json

import pytest

from scorestream.spans.assembly import assemble
from scorestream.spans.reading import is_root
from scorestream.spans.span import Event
from tests.fuzz.spans import check_trace
from tests.support.spans import TRACE, agent, call, span

ASKED, ANSWERED = {"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}


def langfuse(kind, **own):
    named = {"type": kind} | own
    return {f"langfuse.observation.{k}": v if isinstance(v, str) else json.dumps(v) for k, v in named.items()}


def langsmith(kind, given, returned):
    return {"langsmith.span.kind": kind, "gen_ai.prompt": json.dumps(given), "gen_ai.completion": json.dumps(returned)}


def langchain(kind, text):
    return {"lc": 1, "type": "constructor", "kwargs": {"type": kind, "content": text}}


def test_a_graphs_state_gives_its_last_question_and_answer():
    state = [{"type": "human", "content": "Why?"}, {"type": "ai", "data": {"content": "Because."}}]
    outcome = assemble([span(1, None, 1, 9, langsmith("chain", {"messages": state[:1]}, {"messages": state}))])
    assert (outcome["input"], outcome["output"]) == ("Why?", "Because.")


@pytest.mark.parametrize(
    "attributes",
    [
        langsmith(
            "llm",
            {"messages": [[langchain("human", "Why?")]]},
            {"generations": [[{"message": langchain("ai", "Because.")}]]},
        ),
        langfuse(
            "generation", input=[ASKED, {"role": "tool", "content": {"function": {"name": "f"}}}], output=ANSWERED
        ),
        langfuse("generation", input="Why?", output="Because."),
        {
            "llm.request.type": "chat",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Why?",
            "gen_ai.completion.0.content": "Because.",
        },
        {"openinference.span.kind": "LLM", "input.value": "Why?", "output.value": "Because."},
    ],
)
def test_each_form_of_a_model_call_gives_the_same_conversation(attributes):
    assert assemble([span(1, None, 1, 9, attributes)])["data"]["messages"] == [ASKED, ANSWERED]


@pytest.mark.parametrize(
    "attributes",
    [
        {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": "Oslo"},
        langsmith("retriever", {}, {"documents": [{"kwargs": {"page_content": "Oslo"}}]}),
        langfuse("retriever", output="Oslo"),
    ],
)
def test_retrieved_documents_are_text(attributes):
    assert assemble([span(1, None, 1, 9, attributes)])["data"]["contexts"] == ["Oslo"]


@pytest.mark.parametrize(
    "judge",
    [
        langfuse("evaluator"),
        {"openinference.span.kind": "EVALUATOR"},
        {"ai.observability.span_type": "eval_root", "ai.observability.eval.target_record_id": "r"},
    ],
)
def test_a_judges_model_calls_are_no_part_of_a_run(judge):
    judging = [span(3, 1, 5, 8, judge), span(4, 3, 6, 7, call(tokens=(500, 5)), error="down")]
    alone = [span(1, None, 1, 9, agent()), span(2, 1, 2, 4, call())]
    assert assemble(alone + judging) == assemble(alone)
    assert assemble(judging) is None


def test_a_langsmith_prompt_template_is_no_model_call():
    template = langsmith("prompt", {}, {}) | {"gen_ai.operation.name": "chat"}
    assert assemble([span(1, None, 1, 4, call()), span(2, None, 5, 6, template)])["model"] == "small"


def test_langfuses_parts_of_a_usage_and_a_cost_are_summed():
    usage, cost = {"input": 7, "input_cache_read": 3, "output": 2, "total": 12}, {"input": 0.25, "output": 0.5}
    outcome = assemble([span(1, None, 1, 9, langfuse("generation", usage_details=usage, cost_details=cost))])
    assert (outcome["input_tokens"], outcome["output_tokens"], outcome["cost_usd"]) == (10, 2, 0.75)


def test_a_run_without_an_agent_or_a_service_is_named_for_its_workflow():
    observed = langfuse("span", level="ERROR") | {"langfuse.environment": "staging", "langfuse.release": "v2"}
    outcome = assemble([span(1, None, 1, 9, observed, name="answer", resource={"service.name": "unknown_service"})])
    assert [outcome[name] for name in ("agent", "variant", "environment", "status")] == [
        "answer",
        "v2",
        "staging",
        "failure",
    ]


def test_tags_hold_nothing_of_a_person_or_of_the_tracer():
    metadata = {"plan": "pro", "seats": 3, "customer_email": "a@example.com", "userName": "A", "ls_x": 1, "deep": {}}
    chain = {"openinference.span.kind": "CHAIN", "metadata": json.dumps(metadata), "tag.tags": ["seq:step:1"]}
    assert assemble([span(1, None, 1, 9, chain)])["tags"] == {"plan": "pro", "seats": "3"}


def test_a_root_whose_parent_is_never_sent_is_known():
    assert is_root(span(2, 1, 1, 9, {"langfuse.internal.is_app_root": True}))
    assert is_root(span(2, int(TRACE[:16], 16), 1, 9, langsmith("chain", {}, {})))
    assert not is_root(span(2, 1, 1, 9, langsmith("chain", {}, {})))


def test_an_absurd_token_count_costs_the_outcome_only_that_field():
    outcome = check_trace([span(1, None, 1, 9, call(tokens=(1e308, 2)))])
    assert (outcome.input_tokens, outcome.output_tokens) == (None, 2)


@pytest.mark.parametrize("kind", ["agent", "generation", "tool", "retriever"])
def test_json_text_of_any_depth_gives_an_outcome(kind):
    for depth in (200, 254, 1_000, 5_000):
        deep = '{"a":' * depth + "1" + "}" * depth
        assert check_trace([span(1, None, 1, 9, langfuse(kind, input=deep, output=deep))]).agent


def test_a_slow_langsmith_run_that_crashed_is_a_failure_though_its_status_stayed_ok():
    thrown = Event("exception", 9, {"exception.type": "Exception", "exception.message": "KeyError('order')"})
    outcome = assemble([span(1, None, 1, 9, langsmith("chain", {"question": "Hi"}, {}), events=(thrown,))])
    assert (outcome["status"], outcome["error"]["type"]) == ("failure", "KeyError")
