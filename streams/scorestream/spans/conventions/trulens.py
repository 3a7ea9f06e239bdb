"""TruLens, which calls a run a record."""

import re
from collections.abc import Iterator
from typing import Any

from scorestream.spans.chat import exchanged
from scorestream.spans.convention import Chat, Convention, Kind, Reading
from scorestream.spans.functions import document, function_reading
from scorestream.spans.span import Span
from scorestream.spans.values import as_list, as_text, parsed, under
from scorestream_client.json_bytes import canonical, digest

_OWN = "ai.observability."
_TARGET = "ai.observability.eval.target_record_id"
_PYTHON_REPR = re.compile(r"[A-Z]\w*\(\w+=")
"""How an object such as a provider's response is sent. It is not what the model said."""
_RECORDS = ("record_root", "nested_record_root")
_KINDS = {
    "record_root": Kind.AGENT,
    "nested_record_root": Kind.AGENT,
    "agent": Kind.AGENT,
    "graph_task": Kind.WORKFLOW,
    "graph_node": Kind.WORKFLOW,
    "workflow_step": Kind.WORKFLOW,
    "generation": Kind.MODEL,
    "tool": Kind.TOOL,
    "MCP": Kind.TOOL,
    "retrieval": Kind.RETRIEVAL,
}


def _kind(span: Span) -> Kind | None:
    named = span.attributes.get("ai.observability.span_type")
    if named is None:
        return None
    if _TARGET in span.attributes:
        return Kind.JUDGE
    if kind := _KINDS.get(as_text(named)):
        return kind
    return Kind.MODEL if _OWN + "cost.model" in span.attributes else None


def _read(span: Span, kind: Kind) -> Reading:
    own = under(span.attributes, _OWN)
    error = own.get("record_root.error") or own.get("call.error") or own.get("mcp.output_is_error") is True or None
    if kind is Kind.RETRIEVAL and (found := own.get("retrieval.retrieved_contexts")):
        return Reading(error=error, contexts=[document(each) for each in as_list(found) or [found]])
    arguments = {name: parsed(value) for name, value in under(own, "call.kwargs.").items()} or None
    given = own.get("record_root.input") or own.get("mcp.input_arguments") or arguments
    reading = function_reading(kind, given, own.get("record_root.output", own.get("call.return")))._replace(
        model=own.get("cost.model"),
        input_tokens=own.get("cost.num_prompt_tokens"),
        output_tokens=own.get("cost.num_completion_tokens"),
        # A model that has no price is sent with a cost of 0.
        cost_usd=(own.get("cost.cost") or None) if own.get("cost.cost_currency", "USD") == "USD" else None,
    )
    if own.get("span_type") in _RECORDS:
        return reading._replace(error=error, name=own.get("app_name"), version=own.get("app_version"))
    # A span is named for its function with the module, which differs by how the program was started.
    name = own.get("mcp.tool_name") or span.name
    return reading._replace(
        error=error, name=span.name.rpartition(".")[2] if name == own.get("call.function") else name
    )


def _chat(span: Span, kind: Kind) -> Chat:
    """A model call is one of the app's own functions, so its messages are among that function's arguments."""
    if kind is not Kind.MODEL or "messages" not in (request := under(span.attributes, _OWN + "call.kwargs.")):
        return Chat([], [])
    returned = span.first(_OWN + "call.return")
    return exchanged(request, None if _PYTHON_REPR.match(as_text(returned)) else returned)


def _record_id(span: Span) -> Any:
    return span.first(_OWN + "record_id") if span.attributes.get("ai.observability.span_type") in _RECORDS else None


def _evaluation(span: Span) -> Iterator[dict[str, Any]]:
    """An evaluation is a trace of its own, and names only the record. A later one of the same arguments replaces it."""
    if span.attributes.get("ai.observability.span_type") != "eval_root":
        return
    own = under(span.attributes, _OWN + "eval_root.")
    error = own.get("error") or span.error
    yield {
        "trace_alias": span.first(_TARGET, _OWN + "record_id") or "",
        "id": digest(canonical((own.get("metric_name"), own.get("span_group"), under(own, "args_metadata.")))),
        "metric": own.get("metric_name"),
        "value": None if error else own.get("score"),
        "comment": f"The evaluation failed: {error}" if error else own.get("explanation"),
        "metadata": under(own, "metadata.") or None,
    }


CONVENTION = Convention(
    kind=_kind,
    read=_read,
    chat=_chat,
    telling={
        _OWN + "cost.model": Kind.MODEL,
        _OWN + "mcp.tool_name": Kind.TOOL,
        **dict.fromkeys((_OWN + "record_root.input", _OWN + "record_root.output"), Kind.WORKFLOW),
    },
    alias=_record_id,
    feedback=_evaluation,
    fields={"session_id": (_OWN + "conversation_id",)},
)
