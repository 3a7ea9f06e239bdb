"""OpenLLMetry, Traceloop's SDK. Its model calls follow GenAI, except that older releases flatten the messages."""

from typing import Any

from scorestream.spans.chat import as_cut, lost_items, message, messages, tool_call
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.functions import function_reading
from scorestream.spans.labels import tags
from scorestream.spans.span import Span
from scorestream.spans.values import as_list, as_text, indexed, parsed, under

_KINDS = {"agent": Kind.AGENT, "workflow": Kind.WORKFLOW, "task": Kind.WORKFLOW, "tool": Kind.TOOL}
_REQUESTS = {"chat": Kind.MODEL, "completion": Kind.MODEL}
_PROPERTIES = "traceloop.association.properties."
_PARTS = ("text", "image", "image_url", "input_audio", "file", "document")
"""A message of several such parts is sent as JSON text."""
_RESULT_EVENT = "db.query.result"


def _kind(span: Span) -> Kind | None:
    if (named := span.attributes.get("traceloop.span.kind")) is not None:
        is_agent = span.attributes.get("gen_ai.operation.name") == "invoke_agent"
        return Kind.AGENT if is_agent else _KINDS.get(as_text(named), Kind.OTHER)
    if (request := span.attributes.get("llm.request.type")) is not None:
        return _REQUESTS.get(as_text(request), Kind.OTHER)
    return Kind.RETRIEVAL if span.events and any(event.name == _RESULT_EVENT for event in span.events) else None


def _unwrapped(sent: Any, key: str) -> Any:
    """The instrumentation of LangChain puts its own arguments beside the input and the output."""
    value = parsed(sent)
    return value[key] if isinstance(value, dict) and key in value and "kwargs" in value else sent


def _read(span: Span, kind: Kind) -> Reading:
    if kind is Kind.RETRIEVAL:
        documents = (event.attributes.get("db.query.result.document") for event in span.events)
        return Reading(contexts=[each for each in documents if each])
    given = _unwrapped(span.first("traceloop.entity.input"), "inputs")
    returned = _unwrapped(_unwrapped(span.first("traceloop.entity.output"), "outputs"), "output")
    return function_reading(kind, given, returned)._replace(
        name=span.first("traceloop.entity.name"), version=span.first("traceloop.entity.version")
    )


def _turn(sent: dict[str, Any], role: str) -> Message:
    calls = (
        tool_call(each.get("name"), each.get("arguments"), each.get("id")) for each in indexed(sent, "tool_calls.")
    )
    content = sent.get("content")
    if (parts := as_list(content)) and all(isinstance(part, dict) and part.get("type") in _PARTS for part in parts):
        content = messages({"content": parts})[0]["content"]
    return message(sent.get("role", role), content, calls, call_id=sent.get("tool_call_id"))


def _chat(span: Span, kind: Kind) -> Chat:
    prompt = [_turn(each, "user") for each in indexed(span.attributes, "gen_ai.prompt.")]
    is_cut = prompt and lost_items(span.attributes, "gen_ai.prompt.")
    return Chat(as_cut(prompt) if is_cut else prompt, _answer(span, kind))


def _answer(span: Span, kind: Kind) -> list[Message]:
    return [_turn(each, "assistant") for each in indexed(span.attributes, "gen_ai.completion.")[:1]]


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    answer=_answer,
    telling={
        **dict.fromkeys(("gen_ai.prompt.0.content", "gen_ai.completion.0.content"), Kind.MODEL),
        **dict.fromkeys(("traceloop.entity.input", "traceloop.entity.output"), Kind.WORKFLOW),
    },
    fields={
        "session_id": (_PROPERTIES + "session_id", _PROPERTIES + "thread_id"),
        "actor_urn": (_PROPERTIES + "user_id",),
    },
    tags=lambda span: tags(under(span.attributes, _PROPERTIES)),
    tag_attributes=(_PROPERTIES,),
)
