"""An outcome's `steps` and `step_details`: the tools that have spans, and those that the model only asked for."""

from collections import Counter, deque
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from scorestream.spans.actions import Action
from scorestream.spans.convention import Kind, Message
from scorestream.spans.flaws import flaw_of
from scorestream.spans.span import timing
from scorestream.spans.values import as_text, parsed

_ANSWER_TOOL = "final_result"
"""How Pydantic AI names the tools by which a model gives a structured answer. Nothing runs them."""
_ID_CHARACTERS = 100


@dataclass(slots=True)
class _Request:
    """A tool call that a model asked for."""

    speaker: Action
    call_id: str | None
    name: str
    args: Any
    result: Any = None


def steps(tools: list[Action], speakers: list[Action], run_start_ns: int) -> dict[str, Any]:
    """`speakers` are the model calls by their start. The steps are known to be none only if all their answers are."""
    requests, saw_all = _requests(speakers)
    timed = [(tool.node.span.start_ns, _detail(tool, run_start_ns)) for tool in tools]
    if without_span := _without_span(requests, tools):
        _find_results(requests, speakers)
    for request in without_span:
        call_id = request.call_id if request.call_id and request.call_id.isprintable() else None
        detail = {"id": call_id and call_id[:_ID_CHARACTERS], "name": request.name, "args": request.args}
        timed.append((request.speaker.node.span.end_ns, detail | {"result": request.result}))
    details = [detail for _, detail in sorted(timed, key=lambda each: each[0])]
    return {
        "steps": [each["name"] for each in details] if details or saw_all else None,
        "step_details": details or None,
    }


def _detail(tool: Action, run_start_ns: int) -> dict[str, Any]:
    thrown = tool.thrown
    return {
        "id": tool.node.span.span_id,
        "name": tool.name,
        "args": tool.reading.input,
        "result": tool.reading.output,
        "error": thrown.text if thrown and thrown.status != "unknown" else None,
        **timing(tool.node.span, run_start_ns),
    }


def _requests(speakers: list[Action]) -> tuple[list[_Request], bool]:
    """The tool calls in the models' answers, and whether every answer was read."""
    requests: list[_Request] = []
    known: set[str] = set()
    saw_all = bool(speakers)
    for speaker, following in zip_longest(speakers, speakers[1:]):
        answer = speaker.answer()
        calls = [call for turn in answer for call in turn.get("tool_calls", ())]
        if following and not answer and not speaker.thrown:
            calls = [call for call in _last_calls(following) if call["id"] and as_text(call["id"]) not in known]
        known.update(as_text(call["id"]) for call in calls)
        for call in calls:
            name, call_id = call["function"]["name"], as_text(call["id"]) if call["id"] else None
            if name and not name.startswith(_ANSWER_TOOL):
                requests.append(_Request(speaker, call_id, name, call["function"]["arguments"]))
        if saw_all and not requests:
            is_read = any(turn["content"] or "tool_calls" in turn for turn in answer) and not flaw_of(answer)
            saw_all = speaker.node.kind is Kind.MODEL and (is_read or speaker.thrown is not None)
    return requests, saw_all


def _last_calls(speaker: Action) -> list[dict[str, Any]]:
    """The calls whose results end the prompt. The model call before this one asked for them."""
    asking = next((turn for turn in reversed(speaker.chat().prompt) if turn["role"] != "tool"), {})
    return list(asking.get("tool_calls", ()))


def _find_results(requests: list[_Request], speakers: list[Action]) -> None:
    """Give the requests the results that later turns have. It reads every prompt, which is most of a trace's text."""
    later = deque(requests)
    unanswered: dict[str, _Request] = {}
    for speaker in speakers:
        prompt, answer, _ = speaker.chat()
        _note_results(prompt, unanswered)
        while later and later[0].speaker is speaker:
            request = later.popleft()
            unanswered[request.call_id or request.name] = request
        _note_results(answer, unanswered)


def _note_results(turns: list[Message], unanswered: dict[str, _Request]) -> None:
    for turn in reversed(turns if unanswered else ()):
        if turn["role"] == "tool" and (request := unanswered.pop(as_text(turn["id"] or turn["name"]), None)):
            request.result = parsed(turn["content"])


def _without_span(requests: list[_Request], tools: list[Action]) -> list[_Request]:
    """A span answers a request with its id, or else with its name. A span that is left over answers any.

    That is because a span may be named for its function, or for a handover, and not as the model knows the tool.
    """
    ids = Counter(as_text(tool.reading.call_id) for tool in tools if tool.reading.call_id)
    asked = {request.call_id for request in requests}
    names = Counter(
        tool.name for tool in tools if not tool.reading.call_id or as_text(tool.reading.call_id) not in asked
    )
    left = []
    for request in requests:
        if request.call_id and ids[request.call_id]:
            ids[request.call_id] -= 1
        elif names[request.name]:
            names[request.name] -= 1
        else:
            left.append(request)
    return left[len(tools) - (len(requests) - len(left)) :]
