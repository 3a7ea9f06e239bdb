"""A trace's spans as a tree. It is the same for any order of the spans, and with any of them repeated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scorestream.spans.convention import Kind, Reading
from scorestream.spans.reading import has_type, kind_of, reading_of
from scorestream.spans.span import Span, packed
from scorestream_client.json_bytes import canonical

_NOTHING = Reading()


@dataclass(slots=True, eq=False)
class Node:
    """An AI span. Its parent is the nearest AI span above it, whatever other spans lie between."""

    span: Span
    kind: Kind
    reading: Reading
    parent: "Node | None"
    in_agent: bool
    in_tool: bool


def by_start(node: Node) -> tuple[int, int, str]:
    return node.span.start_ns, node.span.end_ns, node.span.span_id


def by_end(node: Node) -> tuple[int, int, str]:
    return node.span.end_ns, node.span.start_ns, node.span.span_id


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans: list[Span] = []
        """All the spans but those of judges, outermost first, and at one depth by their start."""
        self.nodes: list[Node] = []
        """The AI spans, in the same order."""
        self.children: dict[Node | None, list[Node]] = {}
        """It is kept apart from the nodes, since a cycle would hold a trace's text until the collector next runs."""
        nearest: dict[str | None, Node | None] = {}
        judging: set[str] = set()
        for span in _outermost_first(_distinct(spans)):
            kind = kind_of(span)
            if kind is Kind.JUDGE or span.parent_id in judging:
                judging.add(span.span_id)
                continue
            self.spans.append(span)
            nearest[span.span_id] = parent = nearest.get(span.parent_id)
            if kind:
                in_agent = parent is not None and (parent.in_agent or parent.kind is Kind.AGENT)
                in_tool = parent is not None and (parent.in_tool or parent.kind is Kind.TOOL)
                reading = _NOTHING if kind is Kind.OTHER else reading_of(span, kind)
                nearest[span.span_id] = node = Node(span, kind, reading, parent, in_agent, in_tool)
                self.nodes.append(node)
                self.children.setdefault(parent, []).append(node)
        for node in self.nodes:
            # Usage makes a span with no type look like a model call. Around several calls, it is their run.
            if node.kind is Kind.MODEL and len(self.children.get(node, ())) > 1 and not has_type(node.span):
                node.kind, node.reading = Kind.WORKFLOW, reading_of(node.span, Kind.WORKFLOW)

    def of_kind(self, kind: Kind) -> list[Node]:
        return sorted((node for node in self.nodes if node.kind is kind), key=by_start)


def _distinct(spans: Iterable[Span]) -> dict[str, Span]:
    """One span for each id, with its log records among its events. Of two that differ, the later to end stands."""
    found: dict[str, Span] = {}
    logs: dict[str, dict[bytes, Span]] = {}
    for span in spans:
        if span.is_log:
            known, content = logs.setdefault(span.span_id, {}), canonical([tuple(event) for event in span.events])
            known[content] = min(known.get(content, span), span, key=lambda log: (log.end_ns, log.start_ns))
        elif (other := found.get(span.span_id)) is None or (span.end_ns, packed(span)) > (other.end_ns, packed(other)):
            found[span.span_id] = span
    for span_id in logs.keys() & found.keys():
        # A log record's start is its place in its request, which orders the records that share a time.
        ordered = sorted(logs[span_id].items(), key=lambda each: (each[1].end_ns, each[1].start_ns, each[0]))
        events = (event for _, log in ordered for event in log.events)
        found[span_id] = found[span_id]._replace(events=(*found[span_id].events, *events))
    return found


def _outermost_first(spans: dict[str, Span]) -> Iterator[Span]:
    """Spans whose parents form a circle come last, as if the earliest of them had no parent."""
    ordered = sorted(spans.values(), key=lambda span: (span.start_ns, span.span_id))
    children: dict[str | None, list[Span]] = {}
    for span in ordered:
        children.setdefault(span.parent_id if span.parent_id in spans else None, []).append(span)
    seen: set[str] = set()
    for level in (children.get(None, []), *([span] for span in ordered)):
        while level := [span for span in level if span.span_id not in seen]:
            seen.update(span.span_id for span in level)
            yield from level
            level = [child for span in level for child in children.get(span.span_id, ())]
            level.sort(key=lambda span: (span.start_ns, span.span_id))
        if len(seen) == len(spans):
            return
