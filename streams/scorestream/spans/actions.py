"""A trace's model calls and tool calls, each once, however many tracers made a span of it."""

from collections import deque
from dataclasses import dataclass

from scorestream.spans.convention import Chat, Kind, Message, Reading
from scorestream.spans.conventions.genai import MCP_CALL
from scorestream.spans.endings import Thrown, thrown_by
from scorestream.spans.flaws import CUT, flaw_of
from scorestream.spans.reading import answer_of, chat_of, merged
from scorestream.spans.tree import Node, Tree, by_start
from scorestream.spans.values import as_amount, as_text

_COMPARED = 200
"""With how many actions that are still running a span is compared. It bounds the work for a very wide trace."""
_NAME_SEPARATORS = "_-./: "


@dataclass(slots=True, eq=False)
class Action:
    nodes: list[Node]
    """Its spans. The first gives its id and its times."""
    reading: Reading
    """What they say together."""
    kept_chat: Chat | None = None

    @property
    def node(self) -> Node:
        return self.nodes[0]

    @property
    def name(self) -> str:
        return as_text(self.reading.name or self.node.span.name)

    @property
    def thrown(self) -> Thrown | None:
        return next(filter(None, map(thrown_by, self.nodes)), None)

    def chat(self) -> Chat:
        """Read anew each time unless it is kept, since a long run's prompts together are too large to keep."""
        if self.kept_chat is not None:
            return self.kept_chat
        chats = [chat_of(node.span, node.kind) for node in self.nodes]
        if len(chats) == 1:
            return chats[0]
        chats.sort(key=lambda chat: flaw_of([chat.prompt, chat.answer]) == CUT)
        prompt, answer, tools = (next(filter(None, parts), parts[0]) for parts in zip(*chats, strict=True))
        return Chat(prompt, answer, tools)

    def answer(self) -> list[Message]:
        """Of several spans, the whole chat decides whose answer is taken."""
        if self.kept_chat is None and len(self.nodes) == 1:
            return answer_of(self.node.span, self.node.kind)
        return self.chat().answer

    def add(self, node: Node) -> None:
        self.nodes.append(node)
        self.reading = merged([self.reading, node.reading])


def model_actions(tree: Tree) -> list[Action]:
    """A model span around one other is the same call. One around several, or beside them, only sums them up."""
    actions: list[Action] = []
    beneath: dict[Node | None, list[Action]] = {}
    for node in reversed(tree.nodes):
        inner = beneath.pop(node, [])
        if node.kind is Kind.MODEL and not inner:
            actions.append(Action([node], node.reading))
            inner = actions[-1:]
        elif node.kind is Kind.MODEL and len(inner) == 1:
            inner[0].add(node)
        # A call inside a tool is the tool's own. Two are enough to know that there are several.
        if node.kind is not Kind.TOOL:
            beneath[node.parent] = (beneath.get(node.parent, []) + inner)[:2]
    return _without_summary(_joined_across_branches(actions))


def tool_actions(tree: Tree) -> list[Action]:
    """A tool's span inside one of the same tool is the same call, as with an MCP call's client and server."""
    actions: list[Action] = []
    around: dict[Node | None, Action | None] = {}
    for node in tree.nodes:
        around[node] = outer = around.get(node.parent)
        if node.kind is Kind.TOOL:
            inner = Action([node], node.reading)
            is_relayed = outer and ("mcp.method.name" in node.span.attributes or _other_tracer(outer, node))
            is_same = outer and (_same_tool(outer, inner) or MCP_CALL in (outer.name, inner.name))
            if outer and is_same and (is_relayed or _agree(outer.reading.input, node.reading.input)):
                outer.add(node)
            else:
                actions.append(inner)
                around[node] = inner
        elif node.kind in (Kind.AGENT, Kind.MODEL):
            around[node] = None
    return _joined_across_branches(actions)


def _joined_across_branches(actions: list[Action]) -> list[Action]:
    """Tracers that do not share a context put their spans of one call side by side."""
    actions.sort(key=lambda action: by_start(action.node))
    ids = [as_text(action.reading.call_id) for action in actions if action.reading.call_id]
    if len({action.node.span.scope for action in actions}) < 2 and len(set(ids)) == len(ids):
        return actions
    distinct: list[Action] = []
    running: deque[Action] = deque(maxlen=_COMPARED)
    given = {action: _input_tokens(action) for action in actions}
    for action in actions:
        while running and running[0].node.span.end_ns <= action.node.span.start_ns:
            running.popleft()
        # Calls that run side by side nearly always differ in their tokens, which are quick to compare.
        agreeing = (None, given[action])
        alike = running if given[action] is None else [each for each in running if given[each] in agreeing]
        if twin := next((each for each in alike if _are_one(each, action)), None):
            for node in action.nodes:
                twin.add(node)
            given[twin] = _input_tokens(twin)
        else:
            distinct.append(action)
            running.append(action)
    return distinct


def _input_tokens(action: Action) -> float | None:
    return as_amount(action.reading.input_tokens) if action.node.kind is Kind.MODEL else None


def _are_one(earlier: Action, later: Action) -> bool:
    first, second = earlier.node.span, later.node.span
    shared_ns = min(first.end_ns, second.end_ns) - second.start_ns
    if shared_ns <= 0 or 2 * shared_ns < min(first.end_ns - first.start_ns, second.end_ns - second.start_ns):
        return False
    one, other = earlier.reading, later.reading
    same_id = bool(one.call_id) and one.call_id == other.call_id
    if not (same_id or (_other_tracer(earlier, later.node) and _agree(one.call_id, other.call_id))):
        return False
    if later.node.kind is Kind.TOOL:
        return _same_tool(earlier, later) and (same_id or _agree(one.input, other.input))
    # One tracer may have the model that was asked for, after its provider, and the other the dated one that answered.
    names = [as_text(each.model or "").rpartition("/")[2].lower() for each in (one, other)]
    return (same_id or names[0] in names[1] or names[1] in names[0]) and all(map(_agree, tokens(one), tokens(other)))


def _same_tool(outer: Action, inner: Action) -> bool:
    """A framework may put the server's name before a tool's, and an instrumentor `.tool` after it."""
    short, long = sorted((outer.name.removesuffix(".tool"), inner.name.removesuffix(".tool")), key=len)
    return short == long or (long.endswith(short) and long[-len(short) - 1] in _NAME_SEPARATORS)


def _other_tracer(action: Action, node: Node) -> bool:
    return all(each.span.scope != node.span.scope for each in action.nodes[:_COMPARED])


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other


def tokens(reading: Reading) -> tuple[float | None, float | None]:
    return as_amount(reading.input_tokens), as_amount(reading.output_tokens)


def _without_summary(calls: list[Action]) -> list[Action]:
    """Leave out a span whose tokens are those of all the other calls together, if it spans them or has no messages."""
    if len(calls) == 2 and tokens(calls[0].reading)[0] and tokens(calls[0].reading) == tokens(calls[1].reading):
        return [call for call in calls if call.thrown or any(call.chat()[:2])] or calls
    if len(calls) < 3:
        return calls
    largest = max(calls, key=lambda call: tokens(call.reading)[0] or 0)
    others = [call for call in calls if call is not largest]
    if tokens(largest.reading) != total_tokens(others):
        return calls
    span = largest.node.span
    spans_them = all(span.start_ns <= each.node.span.start_ns <= span.end_ns for each in others)
    return others if spans_them or (not largest.chat().prompt and others[-1].chat().prompt) else calls


def total_tokens(calls: list[Action]) -> tuple[float, float]:
    counts = [tokens(call.reading) for call in calls]
    return sum(given or 0 for given, _ in counts), sum(answered or 0 for _, answered in counts)
