"""How a span and a run ended. Tracers mark control flow as an error too, so the exception's type tells them apart."""

import re
from typing import NamedTuple

from scorestream.spans.convention import RUNS, Kind
from scorestream.spans.span import Span
from scorestream.spans.tree import Node, Tree, by_end
from scorestream.spans.values import as_text
from scorestream_client.trimming import cut_text, plain_text

_CONTROL_FLOW = frozenset(
    (
        "GeneratorExit",  # The caller closed a stream.
        *("GraphInterrupt", "NodeInterrupt", "GraphBubbleUp", "ParentCommand"),  # LangGraph pauses or hands over.
        *("CallDeferred", "ApprovalRequired"),  # Pydantic AI waits for a result or a person.
    )
)
_CANCELLATIONS = frozenset(
    (
        *("CancelledError", "Cancelled", "KeyboardInterrupt", "CancellationException", "OperationCanceledException"),
        *("AbortError", "APIUserAbortError", "ResponseAborted", "context canceled"),
        *("ClientDisconnect", "ClientDisconnected", "ClientDisconnectedError", "WebSocketDisconnect"),
        *("TaskCanceledException", "ClientAbortException", "ABORT_ERR", "ERR_CANCELED", "CanceledError"),
    )
)
_SAYS_CANCELLED = re.compile(r"(?:(?:This|The) operation|Request) was aborted\.?|Aborted|(?:.*[:=] )?context canceled")
"""How JavaScript and Go word a cancellation. Their tracers often send no type, or one that says nothing."""
_DOM_CODES = {"20": "AbortError", "23": "TimeoutError"}
"""JavaScript's SDK sends an error's code in place of its name."""
_NAMED_IN_MESSAGE = re.compile(r"([A-Za-z_][\w.]{0,200})(?::\s|:?$|(?=\())")
_EXCEPTION_ENDINGS = ("Error", "Exception", "Exceeded", "Timeout", *_CONTROL_FLOW, *_CANCELLATIONS)
_VAGUE_TYPES = (None, "Exception", "Error", "_OTHER", "*errors.errorString", "*fmt.wrapError")
_TYPE_BYTES, _MESSAGE_BYTES = 200, 16_000


class Thrown(NamedTuple):
    """What ended a span early. The type is None, and the message empty, where the tracer does not say."""

    type: str | None
    message: str

    @property
    def status(self) -> str:
        """The status of a run that ended so."""
        name = self.type.rpartition(".")[2] if self.type else self.message
        if name in _CONTROL_FLOW:
            return "unknown"
        if self.type in _VAGUE_TYPES and _SAYS_CANCELLED.fullmatch(self.message):
            return "cancelled"
        # .NET reports a request that timed out as a cancelled task.
        return "cancelled" if name in _CANCELLATIONS and "HttpClient.Timeout" not in self.message else "failure"

    @property
    def text(self) -> str:
        return self.message or self.type or "error"

    def as_field(self, limit_bytes: int = _MESSAGE_BYTES) -> dict[str, str]:
        """An `error` of the outcome."""
        parts = {
            "type": cut_text(plain_text(self.type or ""), _TYPE_BYTES),
            "message": cut_text(self.message, limit_bytes),
        }
        return {name: text for name, text in parts.items() if text}


def thrown_by(node: Node) -> Thrown | None:
    return _thrown(node.span, node.reading.error)


def _thrown(span: Span, reported: object = None) -> Thrown | None:
    """An exception event alone is no error, since it may have been handled."""
    named = span.attributes.get("error.type")
    if span.error is None and not reported and not named:
        return None
    event = next((each.attributes for each in reversed(span.events) if each.name == "exception"), {})
    named = event.get("exception.type") or named
    kind = as_text(named) if named else None
    message = as_text(event.get("exception.message") or span.error or (reported is not True and reported) or "")
    if kind in _DOM_CODES and "aborted" in message:
        kind = _DOM_CODES[kind]
    # Tracers that keep only text begin it with the type, as in "ValueError: no order" or "GeneratorExit()".
    found = _NAMED_IN_MESSAGE.match(message)
    if found and found[1].endswith(_EXCEPTION_ENDINGS) and (kind in _VAGUE_TYPES or as_text(kind).endswith(found[1])):
        kind = found[1] if kind in _VAGUE_TYPES else kind
        message = message if message[found.end() :].startswith("(") else message[found.end() :]
    return Thrown(kind, message.partition("\n\nTraceback (most recent call last)")[0])


def _cause(tree: Tree, node: Node) -> Thrown | None:
    """A span that only passes an error on may not name it. The span inside it that ended last then does."""
    thrown = thrown_by(node)
    inner = _last(tree.children.get(node, []))
    while thrown and thrown.type is None and inner and (passed := thrown_by(inner)):
        if thrown.message and not (passed.message and passed.message in thrown.message):
            break
        thrown, inner = Thrown(passed.type, thrown.message or passed.message), _last(tree.children.get(inner, []))
    return thrown


def ending(tree: Tree, outermost: list[Node], agents: list[Node]) -> Thrown | None:
    """What ended the last run early, if anything did. It follows the spans that ended last, from the outside in."""
    root = tree.spans[0]
    node = max(agents, key=by_end) if agents else _last(outermost)
    if agents:
        above = node
        found: list[Thrown] = []
        while above is not None:
            found += [thrown] if (thrown := thrown_by(above) if found else _cause(tree, above)) else []
            above = above.parent
        if found:
            # A timeout cancels the agent and then raises an error of its own, which is the one that counts.
            if found[0].status == "cancelled" and (thrown := _thrown(root)):
                found.append(thrown)
            crashes = (each for each in found if each.status == "failure" and each.type)
            return found[0] if found[0].status == "failure" else next(crashes, found[0])
    elif (node is None or node.kind not in RUNS) and root.error is not None:
        # Without a span for the run, the program's own root is the only one that shows a crash between calls.
        thrown, inner = _thrown(root), node and _cause(tree, node)
        if root.parent_id is None or root.has_remote_parent or inner:
            return thrown if not inner or (thrown and thrown.type) else inner
        return None
    while node is not None:
        if thrown := _cause(tree, node):
            return None if node.kind in (Kind.TOOL, Kind.RETRIEVAL) and node.in_agent else thrown
        if node.kind not in RUNS or node.reading.output is not None:
            return None
        node = _last(tree.children.get(node, []))
    return None


def _last(nodes: list[Node]) -> Node | None:
    return max((node for node in nodes if node.kind is not Kind.OTHER), key=by_end, default=None)
