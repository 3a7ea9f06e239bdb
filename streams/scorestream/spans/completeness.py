"""Whether a trace's run is over, judged by the set of its spans alone."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from scorestream.spans.convention import RUNS, Kind
from scorestream.spans.reading import ROOT_ATTRIBUTE, is_root, kind_of
from scorestream.spans.span import Span

ANY_SPAN = "*"
"""What a trace awaits if any new span may complete it."""

_CLOCK_SLACK_NS = 2_000_000
"""JavaScript's SDK rounds each span's start to a millisecond, so a child can seem to end just after its parent."""
_SERVED = (Kind.TOOL, Kind.RETRIEVAL)


class _Chain(NamedTuple):
    """What is known of a span together with its ancestors that have arrived."""

    awaited: str
    """The span without which the chain cannot change."""
    has_root: bool = False
    ends_ns: int = -1
    """The last end of an agent's span, a workflow's span or a root in the chain."""


def awaited_span(spans: Iterable[Span]) -> str | None:
    """None for a complete trace. Otherwise the id of a span without which it cannot be complete, or ANY_SPAN.

    A trace is complete when every AI span lies under a root, and under an agent, a workflow or a root that ended no
    earlier. A span counts as lying under itself.
    """
    ordered, kinds = _parents_first(spans)
    with_run = _with_run_beneath(ordered, kinds)
    chains: dict[str | None, _Chain] = {}
    awaited = None
    for span in ordered:
        kind, chain = kinds[span.span_id], chains.get(span.parent_id) or _Chain(span.parent_id or span.span_id)
        if is_root(span) and (span.span_id in with_run or not _was_called(span)):
            chain = chain._replace(has_root=True, ends_ns=max(chain.ends_ns, span.end_ns))
        else:
            if kind in RUNS:
                chain = chain._replace(ends_ns=max(chain.ends_ns, span.end_ns))
            if _was_called(span) and kind not in _SERVED:  # A model call beneath it would still make it a root.
                chain = chain._replace(awaited=ANY_SPAN)
        chains[span.span_id] = chain
        if kind and not (chain.has_root and span.end_ns < chain.ends_ns + _CLOCK_SLACK_NS):
            awaited = chain.awaited
            if awaited != ANY_SPAN:
                break
    return awaited


def _was_called(span: Span) -> bool:
    """Whether another process began the span's trace, and the user did not mark the span as the root."""
    is_marked = span.attributes.get(ROOT_ATTRIBUTE) in (True, "true")
    return span.has_remote_parent and span.parent_id is not None and not is_marked


def _parents_first(spans: Iterable[Span]) -> tuple[list[Span], dict[str, Kind | None]]:
    """One span for each id, and their kinds. Judges' spans and the spans beneath them are left out."""
    by_id = {span.span_id: span for span in sorted(spans, key=attrgetter("end_ns")) if not span.is_log}
    kinds = {span_id: kind_of(span) for span_id, span in by_id.items()}
    children: dict[str | None, list[Span]] = {}
    for span in by_id.values():
        if kinds[span.span_id] is not Kind.JUDGE:
            children.setdefault(span.parent_id if span.parent_id in by_id else None, []).append(span)
    ordered = children.get(None, [])
    for span in ordered:  # The list grows as it is read.
        ordered.extend(children.get(span.span_id, ()))
    return ordered, kinds


def _with_run_beneath(parents_first: list[Span], kinds: Mapping[str, Kind | None]) -> set[str | None]:
    """The ids of the spans at or beneath which is an agent, a workflow or a model call, with no tool in between.

    Many tracers give any function's span a workflow's type, so a called one around only tools is a tool server's.
    """
    found: set[str | None] = set()
    serving: set[str | None] = set()
    for span in reversed(parents_first):
        kind = kinds[span.span_id]
        if kind in _SERVED or span.span_id in serving:
            serving.add(span.parent_id)
        is_server = kind is Kind.WORKFLOW and span.span_id in serving and _was_called(span)
        if kind in _SERVED:
            found.discard(span.span_id)
        elif (kind in (*RUNS, Kind.MODEL) and not is_server) or span.span_id in found:
            found.update((span.span_id, span.parent_id))
    return found
