"""LangSmith's SDK in its OpenTelemetry mode. It adds GenAI's attributes, but their operations mislead."""

from typing import Any

from scorestream.spans.chat import exchanged
from scorestream.spans.convention import Chat, Convention, Kind, Message, Reading
from scorestream.spans.functions import function_reading, with_responses_usage
from scorestream.spans.labels import tags
from scorestream.spans.span import Span
from scorestream.spans.values import as_dict, as_text, parsed, under

_KINDS = {"chain": Kind.AGENT, "llm": Kind.MODEL, "tool": Kind.TOOL, "retriever": Kind.RETRIEVAL}
"""LangSmith has no kind for an agent. Its outermost chain is the run, and names the trace."""
_METADATA = "langsmith.metadata."
_BEFORE_SPAN_ID = "0" * 16
"""The JavaScript SDK makes a root run's id of these digits and its span's id."""


def names_a_span(run_id: str) -> bool:
    """Whether a run's id, in hex, was made of a span's id. Only that span can say which trace it names."""
    # A span's id is random, so more zeros than these are those of an id that somebody counted up by hand.
    return run_id.startswith(_BEFORE_SPAN_ID) and not run_id.startswith(_BEFORE_SPAN_ID + "0" * 8)


def _kind(span: Span) -> Kind | None:
    named = span.attributes.get("langsmith.span.kind")
    return None if named is None else _KINDS.get(as_text(named).lower(), Kind.OTHER)


def _returned(span: Span) -> Any:
    """A value that is no object is sent as `{"output": value}`, and a crash as `{"output": null}`."""
    sent = parsed(span.first("gen_ai.completion"))
    return sent["output"] if isinstance(sent, dict) and sent.keys() == {"output"} else sent or None


def _read(span: Span, kind: Kind) -> Reading:
    usage = as_dict(span.first(_METADATA + "usage_metadata"))
    details = as_dict(usage.get("input_token_details"))
    returned = _returned(span)
    reading = function_reading(kind, span.first("gen_ai.prompt"), returned)._replace(
        version=span.first(_METADATA + "revision_id"),
        model=span.first("gen_ai.response.model", _METADATA + "ls_model_name"),
        provider=span.first(_METADATA + "ls_provider"),
        input_tokens=usage.get("input_tokens"),
        cached_tokens=details.get("cache_read"),
        cache_write_tokens=details.get("cache_creation"),
        output_tokens=usage.get("output_tokens"),
        cost_usd=usage.get("total_cost"),
        # The SDK marks a run OK as it begins, and that status is final. So only this event shows a slow run's error.
        error=True if _kind(span) and any(event.name == "exception" for event in span.events) else None,
    )
    return with_responses_usage(reading, returned) if kind is Kind.MODEL else reading


def _chat(span: Span, kind: Kind) -> Chat:
    return exchanged(span.first("gen_ai.prompt"), _returned(span)) if kind is Kind.MODEL else Chat([], [])


def _answer(span: Span, kind: Kind) -> list[Message]:
    return exchanged(None, _returned(span)).answer if kind is Kind.MODEL else []


def _tags(span: Span) -> dict[str, Any]:
    if _kind(span) not in (Kind.AGENT, None):
        return {}
    return tags(under(span.attributes, _METADATA), as_text(span.first("langsmith.span.tags") or "").split(", "))


def _is_root(span: Span) -> bool:
    """Python's SDK may give a root run a parent that it never sends, whose id is the first half of the trace's."""
    has_made_up_parent = span.parent_id == span.trace_id[:16] and _kind(span) is not None
    return has_made_up_parent or span.attributes.get("langsmith.is_root") is True


def _run_id(span: Span) -> str | None:
    """Neither SDK sends a run's id. The lines in docs/tracers.md put it in the metadata."""
    if isinstance(run_id := span.attributes.get(_METADATA + "ls_run_id"), str):
        return run_id.replace("-", "").lower()
    return _BEFORE_SPAN_ID + span.span_id if span.attributes.get("langsmith.is_root") is True else None


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    answer=_answer,
    telling={
        _METADATA + "usage_metadata": Kind.MODEL,
        "gen_ai.prompt": Kind.WORKFLOW,
        "gen_ai.completion": Kind.WORKFLOW,
    },
    fields={
        "session_id": tuple(_METADATA + key for key in ("session_id", "thread_id", "conversation_id")),
        "actor_urn": (_METADATA + "user_id",),
        "environment": (_METADATA + "environment",),
    },
    tags=_tags,
    tag_attributes=("langsmith.",),
    is_root=_is_root,
    alias=_run_id,
)
