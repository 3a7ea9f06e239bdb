"""OpenTelemetry's GenAI conventions, with the few attributes that Pydantic AI adds to them.

Messages come as attributes, as one event with the same attributes, or in the older form of an event for each.
"""

from collections.abc import Iterator
from typing import Any

from scorestream.spans.chat import last_text, message, messages, tool_schemas
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.span import NO_SPAN_ID, Event, Span, time_of
from scorestream.spans.values import as_dict, as_list, as_text, parsed
from scorestream_client.json_bytes import canonical, digest

_OPERATIONS = {
    "invoke_agent": Kind.AGENT,
    "invoke_workflow": Kind.WORKFLOW,
    "agent_step": Kind.WORKFLOW,
    "chat": Kind.MODEL,
    "text_completion": Kind.MODEL,
    "generate_content": Kind.MODEL,
    "execute_tool": Kind.TOOL,
    "retrieval": Kind.RETRIEVAL,
    "embeddings": Kind.OTHER,
    "create_agent": None,
}
_TELLING_ATTRIBUTES = {
    "gen_ai.tool.name": Kind.TOOL,
    "gen_ai.request.model": Kind.MODEL,
    "gen_ai.response.model": Kind.MODEL,
    "pydantic_ai.all_messages": Kind.AGENT,
}
"""What a span is taken for when it names no operation that we know."""
_USAGE = ("gen_ai.usage.", "gen_ai.aggregated_usage.")
_FIGURES = {
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "cached_tokens": ("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"),
    "cache_write_tokens": ("cache_creation.input_tokens", "cache_creation_input_tokens", "details.cache_write_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
}
_FIGURE_KEYS = {name: [prefix + key for prefix in _USAGE for key in keys] for name, keys in _FIGURES.items()}
MCP_CALL = "tools/call"
"""The method by which MCP calls a tool. It is also the name of a span that does not say which."""
_DETAILS_EVENT = "gen_ai.client.inference.operation.details"
_EVALUATION_EVENT = "gen_ai.evaluation.result"
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def _kind(span: Span) -> Kind | None:
    operation = span.attributes.get("gen_ai.operation.name")
    if isinstance(operation, str) and operation in _OPERATIONS:
        return _OPERATIONS[operation]
    if span.attributes.get("mcp.method.name") == MCP_CALL:
        return Kind.TOOL
    for key, kind in _TELLING_ATTRIBUTES.items():
        if key in span.attributes:
            return kind
    return None if operation is None else Kind.OTHER


def _with_details(span: Span) -> Span:
    for event in span.events:
        if event.name == _DETAILS_EVENT:
            span = span._replace(attributes={**event.attributes, **span.attributes})
    return span


def _read(span: Span, kind: Kind) -> Reading:
    span = _with_details(span)
    if kind is Kind.TOOL:
        called = span.name.removeprefix(MCP_CALL).strip() or None if "mcp.method.name" in span.attributes else None
        return Reading(
            name=span.first("gen_ai.tool.name") or called,
            call_id=span.first("gen_ai.tool.call.id"),
            input=parsed(span.first("gen_ai.tool.call.arguments", "tool_arguments")),
            output=parsed(span.first("gen_ai.tool.call.result", "tool_response")),
        )
    if kind is Kind.RETRIEVAL:
        return Reading(contexts=[_document(each) for each in as_list(span.first("gen_ai.retrieval.documents"))])
    reading = Reading(
        agent=span.first("gen_ai.agent.name"),
        call_id=span.first("gen_ai.response.id"),
        model=span.first("gen_ai.response.model", "gen_ai.request.model"),
        provider=span.first("gen_ai.provider.name", "gen_ai.system"),
        cost_usd=span.first("gen_ai.usage.cost", "operation.cost"),
        **{name: span.first(*keys) for name, keys in _FIGURE_KEYS.items()},
    )
    if kind is Kind.MODEL:
        return reading
    chat = _chat(span, kind)
    return reading._replace(
        name=span.first("gen_ai.agent.name", "agent_name", "gen_ai.workflow.name"),
        version=span.first("gen_ai.agent.version"),
        input=last_text(chat.prompt, "user"),
        output=last_text(chat.answer, "assistant") or parsed(span.first("final_result")),
    )


def _document(sent: Any) -> Any:
    return as_dict(sent).get("content") or as_dict(sent).get("text") or sent


def _chat(span: Span, kind: Kind) -> Chat:
    span = _with_details(span)
    prompt = messages(span.first("gen_ai.input.messages")) or _prompt_in_events(span)
    instructions = parsed(span.first("gen_ai.system_instructions"))
    if instructions and not any(turn["role"] == "system" for turn in prompt):
        prompt = messages({"role": "system", "content": instructions}) + prompt
    return Chat(prompt, _answer(span, kind), tool_schemas(span.first("gen_ai.tool.definitions")))


def _answer(span: Span, kind: Kind) -> list[Message]:
    said = parsed(_with_details(span).first("gen_ai.output.messages"))
    if kind is Kind.MODEL and isinstance(said, list):
        said = said[:1]  # A model's further messages are other choices for the same turn.
    return messages(said, "assistant") or _answer_in_events(span)[:1]


def _body(event: Event) -> dict[str, Any]:
    """A log record has its message in its body. A span event has it in its attributes, or in one as JSON."""
    body = parsed(event.attributes.get("body") or event.attributes.get("gen_ai.event.content") or event.attributes)
    return body if isinstance(body, dict) else {"content": body}


def _prompt_in_events(span: Span) -> list[Message]:
    prompt = []
    for event in span.events:
        if event.name in _MESSAGE_EVENTS:
            prompt += messages(_body(event), _MESSAGE_EVENTS[event.name])
        elif event.name == "gen_ai.content.prompt":
            prompt += messages(event.attributes.get("gen_ai.prompt"))
    return prompt


def _answer_in_events(span: Span) -> list[Message]:
    for event in span.events:
        if event.name == "gen_ai.choice" and not (choice := _body(event)).get("index"):
            said = parsed(choice.get("message"))
            if isinstance(said, dict):
                return messages({"tool_calls": choice.get("tool_calls")} | said, "assistant")
            return [message("assistant", said and as_text(said))]
        if event.name == "gen_ai.content.completion":
            return messages(event.attributes.get("gen_ai.completion"), "assistant")
    return []


def _evaluations(span: Span) -> Iterator[dict[str, Any]]:
    """A later result of the same name, on the same span and response, replaces an earlier one."""
    for event in span.events:
        if event.name == _EVALUATION_EVENT:
            said = event.attributes
            name, value, label, explanation = (
                said.get(f"gen_ai.evaluation.{key}") for key in ("name", "score.value", "score.label", "explanation")
            )
            error = said.get("error.type")
            # A log record does not say what kind of span it is on.
            may_be_step = span.span_id != NO_SPAN_ID if span.is_log else _kind(span) is Kind.TOOL
            yield {
                "id": digest(canonical((span.span_id, name, said.get("gen_ai.response.id")))),
                "metric": name,
                "value": value,
                "label": label,
                "comment": explanation or (error and f"The evaluation failed: {error}"),
                "step_id": span.span_id if may_be_step else None,
                "timestamp": time_of(event.time_ns or span.end_ns),
            }


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    answer=_answer,
    telling={
        **dict.fromkeys((*_FIGURE_KEYS["input_tokens"], *_FIGURE_KEYS["output_tokens"]), Kind.MODEL),
        **dict.fromkeys(("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.usage.cost"), Kind.MODEL),
    },
    fields={
        "session_id": ("session.id", "gen_ai.conversation.id"),
        "actor_urn": ("user.id", "enduser.id"),
        "environment": ("deployment.environment.name", "deployment.environment"),
    },
    log_events=("gen_ai.",),
    feedback=_evaluations,
)
