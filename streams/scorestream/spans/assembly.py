"""The outcome that a set of spans describes."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from scorestream.spans.actions import Action, model_actions, tool_actions
from scorestream.spans.chat import conversation, last_text, message
from scorestream.spans.convention import RUNS, Chat, Kind
from scorestream.spans.endings import ending
from scorestream.spans.flaws import CutText, incomplete_text
from scorestream.spans.span import Span, milliseconds, time_of
from scorestream.spans.stated import conventional_fields, lay_stated_fields
from scorestream.spans.steps import steps
from scorestream.spans.tree import Node, Tree, by_end, by_start
from scorestream.spans.usage import usage
from scorestream.spans.values import as_list, as_text


def assemble(spans: Iterable[Span]) -> dict[str, Any] | None:
    """The outcome's fields, not yet validated and without a tenant. None for a trace that has no AI span."""
    tree = Tree(spans)
    if not tree.nodes:
        return None
    outermost = [node for node in tree.nodes if node.parent is None]
    runs = [node for node in outermost if node.kind in RUNS]
    agents = [node for node in tree.of_kind(Kind.AGENT) if not node.in_agent]
    calls = model_actions(tree)
    # A model call inside a tool is not a turn of the run's own conversation.
    own_calls = [call for call in calls if not call.node.in_tool] or calls
    for call in own_calls[-1:]:  # It is read for the steps, and again for the exchange.
        call.kept_chat = call.chat()
    # Where no model call has a span, the last run's span may have the conversation.
    last_run = [Action([node], node.reading) for node in sorted(agents or runs, key=by_end)[-1:]]
    start_ns, end_ns = min(node.span.start_ns for node in outermost), max(node.span.end_ns for node in outermost)
    # The clocks of two services may differ, so a call can seem to start before its run.
    first_ns = min((node.span.start_ns for node in tree.nodes if node.span.start_ns), default=0)
    thrown = ending(tree, runs or outermost, agents)
    readings = [each.reading for each in (*reversed(own_calls), *last_run)] + [node.reading for node in tree.nodes]
    fields = {
        "trace_urn": tree.spans[0].trace_id,
        "status": thrown.status if thrown else "unknown",
        "timestamp": time_of(end_ns) if end_ns else None,
        "duration_ms": milliseconds(start_ns, end_ns),
        "model": next((reading.model for reading in readings if reading.model), None),
        **steps(tool_actions(tree), calls or last_run, first_ns),
        **_identity(tree, agents, runs),
        **_exchange(tree, runs, agents, own_calls or last_run),
        **usage(tree, calls, first_ns),
        **conventional_fields(tree.spans),
    }
    if thrown and thrown.status == "failure":
        fields |= {"output": None, "error": thrown.as_field()}
    lay_stated_fields(fields, tree.spans)
    fields.setdefault("incomplete_text", incomplete_text(fields) or None)
    return {name: value for name, value in fields.items() if value is not None}


def _identity(tree: Tree, agents: list[Node], runs: list[Node]) -> dict[str, Any]:
    agent = agents[0] if agents else None
    run = agent or (runs[0] if runs else None)
    resource = (agent or tree.nodes[0]).span.resource
    service = resource.get("service.name")
    if isinstance(service, str) and service.startswith("unknown_service"):  # An SDK's default names nothing.
        service = None
    worked_for = next((as_text(node.reading.agent) for node in tree.nodes if node.reading.agent), None)
    return {
        "agent": (agent and _name(agent)) or worked_for or service or (run and _name(run)),
        "variant": (run and run.reading.version) or resource.get("service.version"),
    }


def _exchange(tree: Tree, runs: list[Node], agents: list[Node], speakers: list[Action]) -> dict[str, Any]:
    """The input, the output, and the conversation as the last model call saw and answered it."""
    first = [min(some, key=by_start).reading.input for some in (runs, agents) if some]
    last = [max(some, key=by_end).reading.output for some in (runs, agents) if some]
    latest = sorted(speakers, key=lambda speaker: by_end(speaker.node), reverse=True)
    chat = latest[0].chat() if latest else Chat([], [])
    was_stopped = bool(latest and latest[0].thrown)
    if not chat.prompt and was_stopped:
        # Pydantic AI sends no messages with a call that failed.
        chat = next((earlier for earlier in map(Action.chat, latest[1:]) if earlier.prompt), chat)
    questions = (each.reading.input or last_text(each.chat().prompt, "user") for each in speakers)
    asked, answered = _best(first, questions), _best(last, [last_text(chat.answer, "assistant")])
    if chat.prompt and not chat.answer and isinstance(answered, str) and not was_stopped:
        chat = chat._replace(answer=[message("assistant", answered)])
    data = {
        "messages": conversation(chat.prompt + chat.answer),
        "contexts": [each for node in tree.of_kind(Kind.RETRIEVAL) for each in as_list(node.reading.contexts)],
    }
    return {
        "input": asked,
        "output": answered,
        "data": {name: value for name, value in data.items() if value} or None,
        "tools": chat.tools,
    }


def _best(of_runs: list[Any], of_calls: Iterable[Any]) -> Any:
    """A run's own value, or else the first that a model call has. A whole value comes before one that was cut."""
    found = [value for value in of_runs if value is not None]
    if all(isinstance(value, CutText) for value in found):
        found += islice((value for value in of_calls if value is not None), 1)
    return min(found, key=lambda value: isinstance(value, CutText), default=None)


def _name(node: Node) -> str:
    return as_text(node.reading.name or node.span.name)
