"""The selectors that begin with `@`. Each reads one value from an outcome's conversation, whichever tracer made it.

A reading is None where the outcome has no such thing.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from scorestream.evaluations.selectors import Selector
from scorestream.spans.transcript import ToolUse, Transcript, Turn, transcript_of
from scorestream.spans.unfinished import UNFINISHED
from scorestream.spans.values import as_dict

Outcome = Mapping[str, Any]

_HIDDEN = re.compile(r"(__REDACTED__|\[Scrubbed due to [^\]]*\])?")
"""All that is left of a text which a tracer hid or lost."""


def _captured(text: str | None, outcome: Outcome, field: str) -> bool:
    return field not in (outcome.get("incomplete_text") or ()) or not _HIDDEN.fullmatch(text or "")


def _question(outcome: Outcome) -> str | None:
    question = transcript_of(outcome).question
    return question if _captured(question, outcome, "input") else None


def _answer(outcome: Outcome) -> Any:
    """It is "" where the run was heard and gave no answer, and None where the answer was not captured or is to come."""
    transcript = transcript_of(outcome)
    is_to_come = as_dict(outcome.get("incomplete_text")).get("output") == UNFINISHED
    if is_to_come or not _captured(transcript.answer, outcome, "output"):
        return None
    if transcript.answer and transcript.answer.strip():
        return transcript.answer
    if calls := _final_calls(outcome, transcript):
        return [_use(call) for call in calls]
    return "" if outcome.get("output") is not None or _question(outcome) else None


def _final_calls(outcome: Outcome, transcript: Transcript) -> tuple[ToolUse, ...]:
    """The tool calls that are themselves the output, as in a rollout that is to choose a function."""
    if not (transcript.turns and outcome.get("output") and isinstance(outcome["output"], list | dict)):
        return ()
    calls = transcript.turns[-1].tools
    return calls if all(call.result is None and call.step is None for call in calls) else ()


def _conversation(outcome: Outcome) -> list[dict[str, Any]] | None:
    transcript = transcript_of(outcome)
    return _before(transcript.answer, list(transcript.turns))


def _dialogue(outcome: Outcome) -> list[dict[str, Any]] | None:
    """The conversation without this run's calls, which `@tools` has."""
    transcript = transcript_of(outcome)
    start = _start(outcome, transcript)
    own = (replace(turn, tools=()) for turn in transcript.turns[start:] if turn.text)
    return _before(transcript.answer, [*transcript.turns[:start], *own])


def _told(outcome: Outcome) -> list[dict[str, Any]] | None:
    """The agent's instructions, and the user's messages other than the question."""
    transcript = transcript_of(outcome)
    told = (turn for turn in transcript.turns if turn.role in ("system", "user") and turn.text != transcript.question)
    return list(map(_turn, told)) or None


def _before(answer: str | None, turns: list[Turn]) -> list[dict[str, Any]] | None:
    """The turns before the answer, unless they are only the question."""
    if turns and turns[-1].role == "assistant" and turns[-1].text == answer and not turns[-1].tools:
        turns.pop()
    return None if [turn.role for turn in turns] in ([], ["user"]) else list(map(_turn, turns))


def _turn(turn: Turn) -> dict[str, Any]:
    return {"role": turn.role, "text": turn.text} | ({"tools": list(map(_use, turn.tools))} if turn.tools else {})


def _use(use: ToolUse) -> dict[str, Any]:
    told = {"tool": use.name, "arguments": use.arguments, "result": use.result, "error": use.error}
    return {name: value for name, value in told.items() if value is not None}


def _tools(outcome: Outcome) -> dict[str, Any] | None:
    """The tools that were offered, and this run's calls of them."""
    transcript = transcript_of(outcome)
    calls = [_use(use) for turn in transcript.turns[_start(outcome, transcript) :] for use in turn.tools]
    return (
        {"offered": outcome.get("tools") or "not recorded", "calls": calls} if calls or outcome.get("tools") else None
    )


def _written(outcome: Outcome) -> list[Any] | None:
    """All that the agent wrote in this run: its messages, and the arguments of its calls."""
    transcript = transcript_of(outcome)
    own = [turn for turn in transcript.turns[_start(outcome, transcript) :] if turn.role == "assistant"]
    written = [*(turn.text for turn in own), *(use.arguments for turn in own for use in turn.tools)]
    if transcript.answer not in written:
        written.append(transcript.answer)
    return list(filter(None, written)) or None


def _start(outcome: Outcome, transcript: Transcript) -> int:
    """The index of this run's first turn. A chat's input repeats the session's earlier runs."""
    if outcome.get("input") is None and outcome.get("session_id") is None:
        return 0
    # An episode's user may ask the same again, within the output.
    has_messages = as_dict(outcome.get("data")).get("messages")
    turns = (transcript if has_messages else transcript_of({"input": outcome.get("input")})).turns
    asked = (at for at, turn in enumerate(turns) if (turn.role, turn.text) == ("user", transcript.question))
    return max(asked, default=0)


READINGS: dict[str, Callable[[Outcome], Any]] = {
    "@question": _question,
    "@answer": _answer,
    "@conversation": _conversation,
    "@dialogue": _dialogue,
    "@told": _told,
    "@documents": lambda outcome: list(transcript_of(outcome).contexts) or None,
    "@context": lambda outcome: transcript_of(outcome).evidence or None,
    "@tools": _tools,
    "@written": _written,
    "@error": lambda outcome: outcome.get("error"),
    "@task_type": lambda outcome: outcome.get("task_type") or "default",
}


class _ReadingSelector(Selector):
    def __init__(self, name: str) -> None:
        self.path, self.single = name, True

    def matches(self, outcome: Outcome) -> list[Any]:
        return [READINGS[self.path](outcome)]


def selector_for(path: str) -> Selector:
    """A reading, or else a JSONPath. Raises ValueError."""
    return _ReadingSelector(path) if isinstance(path, str) and path in READINGS else Selector(path)
