"""Kinds of span that are easily misread, each in several conventions."""

import json
import random

import pytest

from scorestream.spans.assembly import assemble
from scorestream.spans.cutting import cut_span
from scorestream.spans.span import Event
from tests.fuzz.spans import check_trace
from tests.support.spans import agent, call, run, said, span, tool

ASKED, ANSWERED = {"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}
CHAT = call([said("user", "Why?")], [said("assistant", "Because.")])
OPENINFERENCE = {"llm.model_name": "small", "llm.token_count.prompt": 10, "llm.token_count.completion": 2}
LANGFUSE = {"langfuse.observation.model.name": "small", "langfuse.observation.usage_details": '{"input":10,"output":2}'}
LLM = {"openinference.span.kind": "LLM"}


def raised(kind, message=""):
    return {"error": "", "events": (Event("exception", 1, {"exception.type": kind, "exception.message": message}),)}


def asking(*names):
    calls = [{"type": "tool_call", "id": f"c{n}", "name": name, "arguments": {"n": n}} for n, name in enumerate(names)]
    return {"role": "assistant", "parts": calls}


def endings(name):
    """How tracers say that a run ended in an exception of this type."""
    return [
        span(1, None, 1, 9, agent(), **raised(name)),
        span(1, None, 1, 9, agent(), error=f"{name}: "),
        span(1, None, 1, 9, agent() | {"error.type": f"some.module.{name}"}),
        span(1, None, 1, 9, {"langsmith.span.kind": "chain"}, **raised("Exception", f"{name}()\n\nTraceback")),
        span(
            1,
            None,
            1,
            9,
            {
                f"langfuse.observation.{k}": v
                for k, v in [("type", "agent"), ("level", "ERROR"), ("status_message", name)]
            },
        ),
    ]


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("GeneratorExit", "unknown"),
        ("GraphInterrupt", "unknown"),
        ("CancelledError", "cancelled"),
        ("ClientDisconnect", "cancelled"),
        ("KeyError", "failure"),
    ],
)
def test_control_flow_is_no_crash(name, status):
    for ended in endings(name):
        outcome = check_trace([ended, span(2, 1, 2, 8, CHAT)])
        assert (outcome.status, outcome.output) == (status, None if status == "failure" else "Because.")
        assert outcome.error["type"].endswith(name) if status == "failure" else outcome.error is None


@pytest.mark.parametrize(
    ("kind", "message", "status"),
    [
        ("20", "This operation was aborted", "cancelled"),
        ("ABORT_ERR", "The operation was aborted", "cancelled"),
        ("Error", "Request was aborted.", "cancelled"),
        (None, "This operation was aborted", "cancelled"),
        ("*fmt.wrapError", 'Post "https://model.example": context canceled', "cancelled"),
        ("System.Threading.Tasks.TaskCanceledException", "A task was canceled.", "cancelled"),
        ("TaskCanceledException", "The request was canceled due to the configured HttpClient.Timeout", "failure"),
        ("23", "The operation was aborted due to timeout", "failure"),
        ("20", "No such order", "failure"),
        ("OrderError", "Aborted", "failure"),
    ],
)
def test_other_languages_cancellations_are_told_from_their_timeouts(kind, message, status):
    assert assemble([span(1, None, 1, 9, agent(), **raised(kind, message))])["status"] == status


def test_a_crash_has_its_type_and_message_from_the_span_that_names_them():
    crash = {"type": "ValueError", "message": "no order"}
    assert assemble(run(error="ValueError: no order"))["error"] == crash
    outcome = assemble([span(1, None, 1, 9, agent(), error=""), span(2, 1, 2, 8, CHAT, **raised(*crash.values()))])
    assert outcome["error"] == outcome["model_calls"][0]["error"] == crash


def test_a_timeout_that_cancels_the_agent_is_a_failure():
    spans = [span(1, None, 1, 9, **raised("TimeoutError")), span(2, 1, 2, 8, agent(), **raised("CancelledError"))]
    assert assemble(spans)["error"] == {"type": "TimeoutError"}


@pytest.mark.parametrize("seed", range(20))
def test_each_call_counts_once_whichever_tracers_saw_it(seed):
    chance, spans, count = random.Random(seed), [span(1, None, 1, 900, agent())], 1 + seed % 5
    for n in range(count):
        start, number = chance.choice([10, 100 * n + 10]), 10 * (n + 1)  # Some run at the same time.
        spans.append(span(number, 1, start, start + 50, CHAT, scope="genai"))
        spans.append(
            span(
                number + 1, chance.choice([1, number, None]), start + 1, start + 49, LLM | OPENINFERENCE, scope="other"
            )
        )
    outcome = check_trace(spans)
    assert (len(outcome.model_calls), outcome.input_tokens, outcome.output) == (count, 10 * count, "Because.")


def test_calls_at_one_time_with_other_response_ids_are_two():
    spans = [span(n, 9, 1, 9, CHAT | {"gen_ai.response.id": f"r{n}"}, scope=str(n)) for n in (1, 2)]
    assert assemble(spans)["input_tokens"] == 20


@pytest.mark.parametrize("parent", [1, 4])
@pytest.mark.parametrize("summary", [call(tokens=(20, 4)), agent(**{"gen_ai.usage.input_tokens": 20})])
def test_a_span_that_only_sums_up_others_adds_nothing(summary, parent):
    spans = [
        span(1, None, 1, 9, agent()),
        span(4, 1, 1, 9, summary),
        span(2, parent, 2, 3, CHAT),
        span(3, parent, 4, 5, CHAT),
    ]
    outcome = assemble(spans)
    assert (len(outcome["model_calls"]), outcome["input_tokens"]) == (2, 20)


def test_an_mcp_call_is_one_step_with_all_that_its_spans_say():
    client = span(3, 2, 3, 7, {"mcp.method.name": "tools/call"}, name="tools/call find")
    server = span(4, 3, 4, 6, tool("find", {"n": 7}) | {"mcp.method.name": "tools/call"}, has_remote_parent=True)
    framework = span(2, 1, 2, 8, {"openinference.span.kind": "TOOL", "tool.name": "shop_find"})
    [step] = assemble([span(1, None, 1, 9, agent()), framework, client, server])["step_details"]
    assert (step["name"], step["args"], step["start_ms"], step["duration_ms"]) == ("shop_find", {"n": 7}, 1, 6)


def test_a_tool_that_calls_itself_or_another_is_two_steps():
    for inner in (tool("find", {"n": 2}), tool("read", {"n": 1})):
        assert len(assemble([span(1, None, 1, 9, tool("find", {"n": 1})), span(2, 1, 2, 8, inner)])["steps"]) == 2


def test_a_service_tiers_tokens_are_part_of_the_input():
    usage = {"input": 70, "input_cache_read": 30, "input_priority": 70, "input_priority_cache_read": 30, "output": 2}
    [entry] = assemble([span(1, None, 1, 9, {"langfuse.observation.usage_details": json.dumps(usage)})])["model_calls"]
    assert (entry["input_tokens"], entry["cached_tokens"]) == (100, 30)


@pytest.mark.parametrize("typed", [{}, agent(), {"openinference.span.kind": "CHAIN"}])
@pytest.mark.parametrize(
    "figures", [OPENINFERENCE, LANGFUSE, {"gen_ai.request.model": "small", "gen_ai.usage.input_tokens": 10}]
)
def test_usage_is_taken_from_a_runs_span_or_from_one_with_no_type(typed, figures):
    for inside in ([], [span(2, 1, 2, 3, LLM)], [span(2, 1, 2, 3, LLM), span(3, 1, 4, 5, LLM)]):
        outcome = assemble([span(1, None, 1, 9, typed | figures), *inside])
        assert (outcome["input_tokens"], outcome["model"], outcome["model_calls"][0]["model"]) == (10, "small", "small")


@pytest.mark.parametrize("keys", ["{}.value", "langfuse.trace.{}", "traceloop.entity.{}"])
def test_a_vendors_input_and_output_are_taken_from_a_span_with_no_type(keys):
    root = span(1, None, 1, 9, {keys.format("input"): "In", keys.format("output"): "Out"})
    outcome = assemble([root, span(2, 1, 2, 3, CHAT)])
    assert (outcome["input"], outcome["output"]) == ("In", "Out")


def test_the_input_comes_from_a_later_call_where_the_first_failed():
    outcome = assemble([span(1, 9, 1, 2, LLM, error="429"), span(2, 9, 3, 4, CHAT), span(3, 9, 5, 6, CHAT)])
    assert (outcome["input"], outcome["input_tokens"]) == ("Why?", 20)


def test_a_tool_that_was_asked_for_is_a_step_even_without_a_span():
    earlier = [said("user", "Hi"), asking("of_an_earlier_run"), said("user", "Why?")]
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "sent"}]}
    spans = [
        span(1, 9, 1, 2, call(earlier, [asking("find", "mail")])),
        span(2, 9, 3, 4, tool("find")),
        span(3, 9, 5, 6, call([*earlier, asking("find", "mail"), result], [asking("final_result")])),
    ]
    outcome = assemble(spans)
    assert sorted(outcome["steps"]) == ["find", "mail"]
    assert {"id": "c1", "name": "mail", "args": {"n": 1}, "result": "sent"} in outcome["step_details"]
    assert assemble([span(1, 9, 1, 2, call([], [asking("find")])), span(2, 9, 3, 4, tool("finder"))])["steps"] == [
        "finder"
    ]


def test_messages_may_be_pairs():
    pairs = json.dumps({"messages": [["system", "Be brief."], ["user", "Why?"]]})
    for kind in ("chain", "llm"):
        assert assemble([span(1, None, 1, 9, {"langsmith.span.kind": kind, "gen_ai.prompt": pairs})])["input"] == "Why?"


@pytest.mark.parametrize("kept", [slice(None, 125), slice(-125, None)])
def test_a_flattened_list_that_met_the_limit_gives_way_to_the_whole_request(kept):
    turns = [{"role": "user", "content": f"question {n}"} for n in range(70)]
    flat = [(f"llm.input_messages.{n}.message.{key}", turn[key]) for n, turn in enumerate(turns) for key in turn]
    response = {"choices": [{"message": ANSWERED}], "usage": {"prompt_tokens": 700, "completion_tokens": 2}}
    attributes = LLM | dict(flat[kept]) | {"output.value": json.dumps(response)}
    outcome = assemble([span(1, None, 1, 9, attributes | {"input.value": json.dumps({"messages": turns})})])
    assert (outcome["data"]["messages"], outcome.get("incomplete_text")) == ([*turns, ANSWERED], None)
    assert outcome["input_tokens"] == 700
    assert assemble([span(1, None, 1, 9, attributes | {"other": 1})])["incomplete_text"]["messages"] == "cut"


def test_steps_are_empty_only_where_every_answer_was_seen():
    assert assemble([span(1, None, 1, 9, CHAT)])["steps"] == []
    assert "steps" not in assemble([span(1, None, 1, 9, call())])
    assert "steps" not in assemble([span(1, None, 1, 9, agent())])


def test_a_sum_of_which_a_part_is_unknown_is_left_out():
    outcome = assemble([span(1, 9, 1, 2, CHAT | {"gen_ai.usage.cost": 1}), span(2, 9, 3, 4, LLM)])
    assert outcome.keys().isdisjoint(("cost_usd", "input_tokens"))


def test_the_calls_of_a_long_run_still_add_up():
    outcome = check_trace([span(n, 1, n, n + 1, call()) for n in range(2, 1_202)])
    assert (len(outcome.model_calls), outcome.model_calls[-1]["count"]) == (1_001, 200)
    assert sum(entry["input_tokens"] for entry in outcome.model_calls) == outcome.input_tokens == 12_000


@pytest.mark.parametrize(
    "form",
    [
        {"gen_ai.operation.name": "chat", "gen_ai.input.messages": None},
        LLM | {"input.value": None},
        {"langfuse.observation.type": "generation", "langfuse.observation.input": None},
        {"langsmith.span.kind": "llm", "gen_ai.prompt": None},
        {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": None},
    ],
)
def test_cut_and_stand_in_text_is_marked(form):
    def read(text):
        outcome = check_trace([span(1, None, 1, 9, {key: value or text for key, value in form.items()})])
        return outcome.input, outcome.incomplete_text

    pictured = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "Why?"}]}]
    assert read(json.dumps([ASKED])[:-4]) == ("Why", {"input": "cut", "messages": "cut"})
    assert read(json.dumps(pictured)) == ("[image]\nWhy?", {"input": "stand_in", "messages": "stand_in"})
    for prose in ("[image]", '[1] says "so', '{"a": 1'):
        assert read(json.dumps([ASKED | {"content": prose}])) == (prose, None)


def test_what_we_cut_ourselves_is_marked():
    long = span(1, None, 1, 9, call([said("user", "y" * 2_000)] * 600, [said("assistant", "Because.")]))
    assert check_trace([long]).incomplete_text == {"messages": "cut"}
    assert assemble([cut_span(long, 20_000)])["incomplete_text"]["messages"] == "cut"


def test_a_run_of_the_vercel_ai_sdk_gives_every_field():
    own = {"ai.telemetry.functionId": "support", "ai.model.id": "small", "ai.model.provider": "openai.chat"}
    own |= {f"ai.telemetry.metadata.{k}": v for k, v in {"sessionId": "s", "userId": "u", "tags": ["beta"]}.items()}
    asked = {"type": "tool-call", "toolCallId": "c", "toolName": "find", "input": {"n": 7}}
    result = {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "Oslo"}}
    prompt = [ASKED, {"role": "assistant", "content": [asked]}, {"role": "tool", "content": [result]}]
    usage = {"ai.usage.inputTokens": 10, "ai.usage.cachedInputTokens": 4, "ai.usage.outputTokens": 2}
    model, answered = own | usage | {"ai.operationId": "ai.generateText.doGenerate"}, {"ai.response.text": "Because."}
    outcome = assemble(
        [
            span(
                1, None, 1, 9, own | answered | {"ai.operationId": "ai.generateText", "ai.prompt": '{"prompt":"Why?"}'}
            ),
            span(2, 1, 2, 3, model | {"ai.response.toolCalls": json.dumps([asked])}),
            span(
                3, 1, 4, 5, own | {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "find", "ai.toolCall.id": "c"}
            ),
            span(4, 1, 6, 7, model | answered | {"ai.prompt.messages": json.dumps(prompt)}),
        ]
    )
    expected = {"agent": "support", "session_id": "s", "actor_urn": "u", "tags": {"beta": "true"}, "steps": ["find"]}
    assert outcome.items() >= (expected | {"input": "Why?", "output": "Because.", "input_tokens": 20}).items()
    assert outcome["data"]["messages"][2] == {"role": "tool", "name": "find", "content": "Oslo"}
    assert [entry["cached_tokens"] for entry in outcome["model_calls"]] == [4, 4]


def test_a_smolagents_crash_is_its_agents_and_has_its_task():
    scope, crash = "openinference.instrumentation.smolagents", raised("AgentGenerationError", "broke")
    step = {"openinference.span.kind": "CHAIN", "input.value": '{"memory_step": "ActionStep(step_number=1)"}'}
    request = {"messages": [{"role": "user", "content": "New task:\nWhy?"}], "tools_to_call_from": ["find"]}
    model = span(3, 2, 3, 4, LLM | {"input.value": json.dumps(request)}, scope=scope, **crash)
    outcome = assemble([span(2, 1, 2, 5, step, scope=scope, **crash), model])
    assert (outcome["agent"], outcome["input"], outcome["status"]) == ("ToolCallingAgent.run", "Why?", "failure")


def generations(prompt, answer):
    """One model call, as the tracers that pass on a provider's request and response send it."""
    forms = (
        ({"langfuse.observation.type": "generation"}, "langfuse.observation.input", "langfuse.observation.output"),
        ({"langsmith.span.kind": "llm"}, "gen_ai.prompt", "gen_ai.completion"),
        (LLM, "input.value", "output.value"),
    )
    return [
        span(1, None, 1, 9, kind | {given: json.dumps(prompt), returned: json.dumps(answer)})
        for kind, given, returned in forms
    ]


GEMINI = (
    {"contents": [{"role": "user", "parts": [{"inline_data": {"data": "AA"}, "text": None}, {"text": "Why?"}]}]},
    {"candidates": [{"content": {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {"n": 7}}}]}}]},
)
BEDROCK = (
    {"messages": [{"role": "user", "content": [{"image": {"format": "png"}}, {"text": "Why?"}]}]},
    {"output": {"message": {"role": "assistant", "content": [{"toolUse": {"name": "find", "input": {"n": 7}}}]}}},
)


@pytest.mark.parametrize("sent", [*generations(*GEMINI), *generations(*BEDROCK)])
def test_parts_without_a_type_are_read_as_those_with_one(sent):
    outcome = check_trace([sent])
    assert (outcome.input.endswith("]\nWhy?"), outcome.incomplete_text["input"]) == (True, "stand_in")
    assert [(step["name"], step["args"]) for step in outcome.step_details] == [("find", {"n": 7})]


def test_an_image_in_a_tools_result_is_a_stand_in_and_its_data_stays_whole():
    def read(turn):
        outcome = assemble(generations([ASKED, turn], ANSWERED)[:1])
        return outcome["data"]["messages"][1]["content"], outcome.get("incomplete_text")

    result = {"type": "tool_result", "content": [{"type": "text", "text": "Here"}, {"type": "image", "source": {}}]}
    assert read({"role": "user", "content": [result]}) == ("Here\n[image]", {"messages": "stand_in"})
    assert read({"role": "tool", "content": [{"image": "a.png"}]}) == ('[{"image":"a.png"}]', None)


def test_an_answer_that_was_hidden_or_not_sent_is_not_one_without_calls():
    for sent in generations([ASKED], ANSWERED | {"content": "__REDACTED__"}):
        assert "steps" not in assemble([sent])
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c0", "response": "sent"}]}
    later = call([said("user", "Why?"), asking("mail"), result])
    outcome = assemble([span(1, 9, 1, 2, call()), span(2, 9, 3, 4, later), span(3, 9, 5, 6, later)])
    assert outcome["step_details"] == [{"id": "c0", "name": "mail", "args": {"n": 0}, "result": "sent"}]


@pytest.mark.parametrize("parent", [1, 2])
@pytest.mark.parametrize(
    "differing",
    [{"llm.model_name": "maker/Small"}, {"llm.token_count.prompt": 0, "llm.token_count.completion": 0}],
)
def test_a_providers_prefix_or_counts_of_zero_make_no_second_call(parent, differing):
    dated = span(2, 1, 2, 8, CHAT | {"gen_ai.response.model": "small-2026"})
    other = span(3, parent, 3, 7, LLM | OPENINFERENCE | differing | {"input.value": "Why?"}, scope="other")
    outcome = assemble([span(1, None, 1, 9, agent()), dated, other])
    assert (len(outcome["model_calls"]), outcome["input_tokens"]) == (1, 10)


def test_counts_of_zero_are_unknown():
    assert assemble([span(1, None, 1, 9, call(tokens=(0, 0)))]).keys().isdisjoint(("input_tokens", "output_tokens"))


@pytest.mark.parametrize("summary", [OPENINFERENCE, LANGFUSE])
def test_a_summary_of_a_runs_only_call_adds_nothing(summary):
    assert assemble([span(1, 9, 1, 2, CHAT), span(2, 9, 3, 4, summary)])["input_tokens"] == 10


def test_an_mcp_span_that_names_no_tool_is_the_call_around_or_inside_it():
    unnamed = {"attributes": {"mcp.method.name": "tools/call"}, "name": "tools/call"}
    named = {"attributes": tool("find") | unnamed["attributes"]}
    for outer, inner in ((named, unnamed), (unnamed, named)):
        assert assemble([span(1, None, 1, 9, **outer), span(2, 1, 2, 8, **inner)])["steps"] == ["find"]


@pytest.mark.parametrize(
    "keys",
    [
        ("input.value", "output.value"),
        ("ai.prompt", "ai.response.text"),
        ("ai.observability.record_root.input", "ai.observability.record_root.output"),
    ],
)
@pytest.mark.parametrize("figures", [{}, {"ai.usage.inputTokens": 20}, {"llm.token_count.prompt": 20}])
def test_a_span_with_no_type_around_several_calls_is_their_run(keys, figures):
    root = span(1, None, 1, 9, dict(zip(keys, ("In", "Out"), strict=True)) | figures)
    outcome = assemble([root, span(2, 1, 2, 3, CHAT), span(3, 1, 4, 5, CHAT)])
    assert (outcome["input"], outcome["output"], outcome["input_tokens"]) == ("In", "Out", 20)
