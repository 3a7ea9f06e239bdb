"""The Vercel AI SDK's `ai.*` attributes. From release 7 it sends GenAI's, and keeps its own only for the context."""

from typing import Any

from scorestream.spans.chat import exchanged, last_text, messages, spoken, tool_schemas
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.functions import function_reading
from scorestream.spans.labels import tags
from scorestream.spans.span import Span
from scorestream.spans.values import as_list, as_text, parsed, under

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_CALLS = (".doGenerate", ".doStream")
_METADATA = ("ai.telemetry.metadata.", "ai.settings.context.")
"""Where the app's own values are: up to release 6, and from release 7."""
_SESSION_KEYS = ("sessionId", "session_id", "threadId", "conversationId", "chatId")


def _kind(span: Span) -> Kind | None:
    if (named := span.attributes.get("ai.operationId")) is None:
        return None
    operation = as_text(named)
    if operation in _RUNS:  # Without a function's id the run has no name, and the service's is a better one.
        return Kind.AGENT if "ai.telemetry.functionId" in span.attributes else Kind.WORKFLOW
    if operation == "ai.toolCall":
        return Kind.TOOL
    return Kind.MODEL if operation.startswith(_RUNS) and operation.endswith(_CALLS) else Kind.OTHER


def _read(span: Span, kind: Kind) -> Reading:
    if kind is Kind.TOOL:
        given = span.first("ai.toolCall.args", "ai.toolCall.input")
        reading = function_reading(kind, given, span.first("ai.toolCall.result", "ai.toolCall.output"))
        return reading._replace(name=span.first("ai.toolCall.name"), call_id=span.first("ai.toolCall.id"))
    reading = Reading(
        # A stream that broke off may end with this reason and no status.
        error="The model's stream ended in an error." if span.first("ai.response.finishReason") == "error" else None,
        call_id=span.first("ai.response.id"),
        model=span.first("ai.response.model", "ai.model.id"),
        provider=span.first("ai.model.provider"),
        input_tokens=span.first("ai.usage.inputTokens", "ai.usage.promptTokens"),
        cached_tokens=span.first("ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
        cache_write_tokens=span.first("ai.usage.inputTokenDetails.cacheWriteTokens"),
        output_tokens=span.first("ai.usage.outputTokens", "ai.usage.completionTokens"),
    )
    if kind is Kind.MODEL:
        return reading
    return reading._replace(
        name=span.first("ai.telemetry.functionId"),
        input=last_text(exchanged(span.first("ai.prompt"), None).prompt, "user"),
        output=span.first("ai.response.text") or parsed(span.first("ai.response.object")),
    )


def _chat(span: Span, kind: Kind) -> Chat:
    prompt = exchanged(span.first("ai.prompt.messages", "ai.prompt"), None).prompt
    return Chat(prompt, _answer(span, kind), tool_schemas(span.first("ai.prompt.tools")))


def _answer(span: Span, kind: Kind) -> list[Message]:
    said = {
        "content": span.first("ai.response.text") or span.first("ai.response.object"),
        "tool_calls": span.first("ai.response.toolCalls"),
    }
    return spoken(messages(said, "assistant"))


def _tags(span: Span) -> dict[str, Any]:
    if _kind(span) is None and span.attributes.get("gen_ai.operation.name") != "invoke_agent":
        return {}
    metadata = {name: value for prefix in _METADATA for name, value in under(span.attributes, prefix).items()}
    return tags({name: metadata[name] for name in metadata if name not in _SESSION_KEYS}, as_list(metadata.get("tags")))


def _attributes(*keys: str) -> tuple[str, ...]:
    return tuple(prefix + key for key in keys for prefix in _METADATA)


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    answer=_answer,
    telling={
        "ai.toolCall.name": Kind.TOOL,
        **dict.fromkeys(("ai.prompt.messages", "ai.usage.inputTokens", "ai.usage.promptTokens"), Kind.MODEL),
        **dict.fromkeys(("ai.prompt", "ai.response.text"), Kind.WORKFLOW),
    },
    fields={
        "session_id": _attributes(*_SESSION_KEYS),
        "actor_urn": _attributes("userId", "user_id"),
        "environment": _attributes("environment"),
    },
    tags=_tags,
    tag_attributes=_METADATA,
)
