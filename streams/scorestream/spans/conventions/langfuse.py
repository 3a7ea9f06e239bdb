"""Langfuse's SDKs, which call a span an observation."""

import math
from typing import Any

from scorestream.spans.chat import exchanged, tool_schemas
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.functions import function_reading, with_responses_usage
from scorestream.spans.labels import tags
from scorestream.spans.span import Span
from scorestream.spans.values import as_amount, as_dict, as_list, as_text, parsed, under

_KINDS = {
    "agent": Kind.AGENT,
    "span": Kind.WORKFLOW,
    "chain": Kind.WORKFLOW,
    "generation": Kind.MODEL,
    "tool": Kind.TOOL,
    "retriever": Kind.RETRIEVAL,
    "evaluator": Kind.JUDGE,
}
_OWN = "langfuse.observation."
_ROOT_MARKS = ("langfuse.internal.is_app_root", "langfuse.internal.as_root")


def _kind(span: Span) -> Kind | None:
    named = span.attributes.get("langfuse.observation.type")
    return None if named is None else _KINDS.get(as_text(named).lower(), Kind.OTHER)


def _sum(details: dict[str, Any], *words: str) -> float | None:
    """The sum of the figures that have one of the words in their names.

    LangChain's handler also sends the tokens of a service tier, as `input_priority`. Those are part of the others.
    """
    keys = [key for key in details if any(word in key for word in words) and "priority" not in key]
    parts = [amount for key in keys if (amount := as_amount(details[key])) is not None]
    return math.fsum(min(part, 1e300) for part in parts) if parts else None


def _tokens(usage: dict[str, Any], side: str, providers_total: str) -> Any:
    """A total that was sent, or else the sum of Langfuse's parts, such as `input` and `input_cache_read`."""
    if providers_total in usage:
        return usage[providers_total]
    given, answered, total = (as_amount(usage.get(key)) for key in ("input", "output", "total"))
    return (
        usage[side] if given is not None and answered is not None and given + answered == total else _sum(usage, side)
    )


def _read(span: Span, kind: Kind) -> Reading:
    own = under(span.attributes, _OWN)
    given = span.first("langfuse.trace.input", _OWN + "input")
    returned = span.first("langfuse.trace.output", _OWN + "output")
    usage, cost = as_dict(own.get("usage_details")), as_dict(own.get("cost_details"))
    details = as_dict(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    reading = function_reading(kind, given, returned)._replace(
        error=(own.get("status_message") or "error") if own.get("level") == "ERROR" else None,
        version=span.first("langfuse.version", "langfuse.release") or span.resource.get("langfuse.release"),
        model=own.get("model.name"),
        input_tokens=_tokens(usage, "input", "prompt_tokens"),
        cached_tokens=_sum(usage | details, "cache_read", "cached"),
        cache_write_tokens=_sum(usage, "cache_creation"),
        output_tokens=_tokens(usage, "output", "completion_tokens"),
        # A failed call is sent with a cost of 0, which must not make a run of unknown cost look free.
        cost_usd=(as_amount(cost["total"]) if "total" in cost else _sum(cost, "")) or None,
    )
    return with_responses_usage(reading, returned) if kind is Kind.MODEL else reading


def _chat(span: Span, kind: Kind) -> Chat:
    if kind is not Kind.MODEL:
        return Chat([], [])
    prompt, answer, tools = exchanged(span.first(_OWN + "input"), span.first(_OWN + "output"))
    # The handler for LangChain appends each tool's schema to the prompt, as a tool's message that answers no call.
    schemas = []
    while prompt and prompt[-1]["role"] == "tool" and not prompt[-1]["id"] and _is_schema(prompt[-1]["content"]):
        schemas.append(prompt.pop()["content"])
    return Chat(prompt, answer, tools or tool_schemas(schemas[::-1]))


def _answer(span: Span, kind: Kind) -> list[Message]:
    return exchanged(None, span.first(_OWN + "output")).answer if kind is Kind.MODEL else []


def _is_schema(text: str) -> bool:
    return not as_dict(text).keys().isdisjoint(("function", "parameters", "input_schema"))


def _is_root(span: Span) -> bool:
    """The SDK marks the outermost span that it sends from a process, and a tool server's is no trace's root."""
    is_marked = any(span.attributes.get(mark) is True for mark in _ROOT_MARKS)
    return is_marked and _kind(span) not in (Kind.TOOL, Kind.RETRIEVAL)


def _tags(span: Span) -> dict[str, Any]:
    metadata = {name: parsed(value) for name, value in under(span.attributes, "langfuse.trace.metadata.").items()}
    return tags(metadata, as_list(span.first("langfuse.trace.tags")))


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    answer=_answer,
    telling={
        **dict.fromkeys((_OWN + "model.name", _OWN + "usage_details", _OWN + "cost_details"), Kind.MODEL),
        **dict.fromkeys(
            (_OWN + "input", _OWN + "output", "langfuse.trace.input", "langfuse.trace.output"), Kind.WORKFLOW
        ),
    },
    fields={
        "session_id": ("langfuse.session.id",),
        "actor_urn": ("langfuse.user.id",),
        "environment": ("langfuse.environment",),
    },
    tags=_tags,
    tag_attributes=("langfuse.trace.",),
    is_root=_is_root,
)
