"""OpenInference, which Arize Phoenix reads. It flattens each list into numbered attributes."""

from typing import Any

from scorestream.spans.chat import as_cut, exchanged, lost_items, message, spoken, stand_in, tool_call, tool_schemas
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.flaws import CutText, joined
from scorestream.spans.functions import function_reading, with_responses_usage
from scorestream.spans.labels import tags
from scorestream.spans.span import Span
from scorestream.spans.values import as_dict, as_list, as_text, indexed, parsed, under

_KINDS = {
    "AGENT": Kind.AGENT,
    "CHAIN": Kind.WORKFLOW,
    "LLM": Kind.MODEL,
    "TOOL": Kind.TOOL,
    "RETRIEVER": Kind.RETRIEVAL,
    "EVALUATOR": Kind.JUDGE,
}
_AGENT_NAMES = ("agent.name", "graph.node.id")
_PROMPT, _ANSWER = "llm.input_messages.", "llm.output_messages."
_TELLING = {
    "tool.name": Kind.TOOL,
    **dict.fromkeys(
        ("llm.model_name", "llm.token_count.prompt", "llm.cost.total", _PROMPT + "0.message.role"), Kind.MODEL
    ),
    "retrieval.documents.0.document.content": Kind.RETRIEVAL,
    **dict.fromkeys(("input.value", "output.value"), Kind.WORKFLOW),
}
_SMOLAGENTS = "instrumentation.smolagents"


def _kind(span: Span) -> Kind | None:
    if (named := span.attributes.get("openinference.span.kind")) is None:
        return None
    kind = _KINDS.get(as_text(named).upper(), Kind.OTHER)
    # OpenAI's Agents SDK wraps each run in a nameless AGENT span, which stays OK when the agent beneath it fails.
    if kind is Kind.AGENT and span.scope.endswith("openai_agents") and span.first(*_AGENT_NAMES) is None:
        return Kind.WORKFLOW
    return kind


def _read(span: Span, kind: Kind) -> Reading:
    if kind is Kind.RETRIEVAL and (documents := indexed(span.attributes, "retrieval.documents.")):
        return Reading(contexts=[each.get("document.content", each) for each in documents])
    reading = function_reading(kind, span.first("input.value"), span.first("output.value"))
    if kind is Kind.TOOL:
        return reading._replace(name=span.first("tool.name"), call_id=span.first("tool.id", "tool_call.id"))
    reading = reading._replace(
        name=span.first(*_AGENT_NAMES),
        model=span.first("llm.model_name"),
        provider=span.first("llm.provider", "llm.system"),
        input_tokens=span.first("llm.token_count.prompt"),
        cached_tokens=span.first("llm.token_count.prompt_details.cache_read"),
        cache_write_tokens=span.first("llm.token_count.prompt_details.cache_write"),
        output_tokens=span.first("llm.token_count.completion"),
        cost_usd=span.first("llm.cost.total"),
    )
    if kind is Kind.MODEL:
        reading = with_responses_usage(reading, span.first("output.value"))
    return _of_smolagents(span, kind, reading) if span.scope.endswith(_SMOLAGENTS) else reading


def _of_smolagents(span: Span, kind: Kind, reading: Reading) -> Reading:
    """A run that crashes never ends its agent's span, so its steps and model calls must stand in for that.

    The agent's span is named for its class unless the agent has a name, and only one class offers its model tools.
    """
    if kind is Kind.AGENT:
        return reading._replace(input=as_dict(reading.input).get("task", reading.input))
    if kind is Kind.MODEL:
        offers_tools = as_dict(span.first("input.value")).get("tools_to_call_from")
        texts = (turn["content"] for turn in _chat(span, kind).prompt if turn["role"] == "user")
        task = next((text.rpartition("New task:\n")[2] for text in texts if "New task:\n" in text), None)
        return reading._replace(agent="ToolCallingAgent.run" if offers_tools else "CodeAgent.run", input=task)
    return reading._replace(input=None, output=None)  # A step's are the agent's memory and its tools' results.


def _turn(flat: dict[str, Any]) -> Message:
    sent = under(flat, "message.")
    parts = (under(part, "message_content.") for part in indexed(sent, "contents."))
    texts = (part.get("text", stand_in(part.get("type"))) for part in parts if part.get("type") != "reasoning")
    calls = (under(call, "tool_call.") for call in indexed(sent, "tool_calls."))
    return message(
        sent.get("role", "assistant"),
        sent.get("content") or joined(list(map(as_text, texts))),
        (tool_call(call.get("function.name"), call.get("function.arguments"), call.get("id")) for call in calls),
        sent.get("name"),
        sent.get("tool_call_id"),
    )


def _chat(span: Span, kind: Kind) -> Chat:
    """The flattened messages, unless a limit has cut them and `input.value` or `output.value` has more."""
    prompt, answer = ([_turn(each) for each in indexed(span.attributes, prefix)] for prefix in (_PROMPT, _ANSWER))
    tools = tool_schemas([each.get("tool.json_schema") for each in indexed(span.attributes, "llm.tools.")])
    given, returned = span.first("input.value"), span.first("output.value")
    if kind is Kind.MODEL and (lost_items(span.attributes, _PROMPT) or not answer):
        whole = exchanged(given, returned)
        if lost_items(span.attributes, _PROMPT):
            prompt = whole.prompt if len(whole.prompt) >= len(prompt) else as_cut(prompt)
        answer, tools = answer or whole.answer, whole.tools or tools
    # An SDK's limit on a value's length shows only in JSON that ends early. Any text of that length has met it too.
    lengths = {len(turn["content"]) for turn in (*prompt, *answer)}
    for value in (given, returned):
        if isinstance(value, str) and len(value) in lengths and isinstance(parsed(value), CutText):
            prompt, answer = (
                [as_cut([turn])[0] if len(turn["content"]) == len(value) else turn for turn in turns]
                for turns in (prompt, answer)
            )
    return Chat(prompt, spoken(answer), tools)


def _tags(span: Span) -> dict[str, Any]:
    """`metadata` is too common a name to be taken from a span that has nothing else of OpenInference's."""
    is_ours = _kind(span) or not _TELLING.keys().isdisjoint(span.attributes.keys())
    return tags(as_dict(span.first("metadata")) if is_ours else {}, as_list(span.first("tag.tags")))


CONVENTION = Convention(
    kind=_kind, read=_read, chat=_chat, telling=_TELLING, tags=_tags, tag_attributes=("metadata", "tag.tags")
)
