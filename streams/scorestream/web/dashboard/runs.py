"""What the pages show of one run: its crash, its conversation and the timeline of its calls."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scorestream.reports.ratings import Rating
from scorestream.spans.transcript import ToolUse, Transcript, Turn, transcript_of
from scorestream.spans.values import parsed

MOST_SHOWN = 600
"""The most lines of a conversation, and of a timeline. Past it the middle is left out, and the page says so."""
_ONE_LINE = 100
_LEVELS_LAID_OUT = 3
_WORD = re.compile(r"[^_.:/ -]*[_.:/ -]+|[^_.:/ -]+")


class Line(NamedTuple):
    """One turn's text, or one of its tool calls."""

    turn: Turn
    use: ToolUse | None
    ratings: list[Rating]


class Timed(NamedTuple):
    """A model call or a tool call."""

    call: Mapping[str, Any]
    step: int | None
    """A tool call's index in `step_details`."""
    bar: tuple[float, float] | None
    """Where it starts in the run and how long it takes, in percent. None where it has no times."""
    ratings: list[Rating]


class RunView(NamedTuple):
    lines: list[Line]
    lines_left_out: int
    repeated: int
    """How many turns are not shown because the session's earlier runs have them."""
    timeline: list[Timed]
    calls_left_out: int
    length_ms: float
    contexts: tuple[str, ...]
    has_answer: bool
    other_ratings: list[Rating]
    """Those that are on no step or model call that is shown."""


def run_view(
    outcome: Mapping[str, Any], ratings: Sequence[Rating] = (), seen: set[tuple[str, str]] | None = None
) -> RunView:
    """`seen` has the role and text of each turn that the page has shown so far, and gains this run's."""
    transcript = transcript_of(outcome)
    turns = list(transcript.turns) if seen is None else _unseen(transcript, seen)
    on_steps = defaultdict(list)
    for rating in ratings:
        if rating["step_id"]:
            on_steps[rating["step_id"]].append(rating)
    steps = outcome.get("step_details") or []
    every_line = [(turn, use) for turn in turns for use in _parts(turn)]
    lines = [
        Line(turn, use, on_steps.pop(steps[use.step].get("id"), []) if use and use.step is not None else [])
        for turn, use in _ends(every_line)
    ]
    calls = _in_order(outcome.get("model_calls") or [], steps)
    ends = ((call.get("start_ms") or 0) + (call.get("duration_ms") or 0) for call, _ in calls)
    length_ms = max((outcome.get("duration_ms") or 0, *ends))
    timeline = [
        Timed(call, step, _bar(call, length_ms), on_steps.pop(call.get("id"), [])) for call, step in _ends(calls)
    ]
    return RunView(
        lines,
        len(every_line) - len(lines),
        len(transcript.turns) - len(turns),
        timeline,
        len(calls) - len(timeline),
        length_ms,
        transcript.contexts,
        transcript.answer is not None,
        [rating for rating in ratings if not rating["step_id"] or rating["step_id"] in on_steps],
    )


def _unseen(transcript: Transcript, seen: set[tuple[str, str]]) -> list[Turn]:
    """Each run of a chat repeats the earlier ones before its own question."""
    start = transcript.latest_question_at
    history = [
        turn
        for turn in transcript.turns[:start]
        if (turn.role, turn.text) not in seen or any(use.step is not None for use in turn.tools)
    ]
    seen.update((turn.role, turn.text) for turn in transcript.turns)
    return history + list(transcript.turns[start:])


def _parts(turn: Turn) -> list[ToolUse | None]:
    return [None, *turn.tools] if turn.text or not turn.tools else list(turn.tools)


def _ends(items: list[Any]) -> list[Any]:
    return items if len(items) <= MOST_SHOWN else items[: MOST_SHOWN // 2] + items[-MOST_SHOWN // 2 :]


def _in_order(
    model_calls: Iterable[Mapping[str, Any]], steps: Iterable[Mapping[str, Any]]
) -> list[tuple[Mapping[str, Any], int | None]]:
    """The calls by their start. One without a start follows the one before it in its own list."""
    placed = []
    for calls, are_tools in ((model_calls, False), (steps, True)):
        start_ms = 0.0
        for at, call in enumerate(calls):
            start_ms = start_ms if call.get("start_ms") is None else call["start_ms"]
            placed.append((start_ms, call, at if are_tools else None))
    return [(call, step) for _, call, step in sorted(placed, key=lambda each: each[0])]


def _bar(call: Mapping[str, Any], length_ms: float) -> tuple[float, float] | None:
    if call.get("start_ms") is None or not length_ms:
        return None
    width = max(1.0, 100 * (call.get("duration_ms") or 0) / length_ms)
    return min(100 * call["start_ms"] / length_ms, 100 - width), width


def structured(value: Any) -> str | None:
    """An object or a list, also one in JSON text, laid out for reading. None for anything else, such as prose."""
    return _laid_out(value, 0) if isinstance(value := parsed(value), dict | list) else None


def _laid_out(value: Any, level: int) -> str:
    """JSON in which each part that fits on a line has just one."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= _ONE_LINE or level == _LEVELS_LAID_OUT or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        parts = [f"{_laid_out(key, level)}: {_laid_out(item, level + 1)}" for key, item in value.items()]
    else:
        parts = [_laid_out(item, level + 1) for item in value]
    indent = "\n" + "  " * level
    return line[0] + ",".join(f"{indent}  {part}" for part in parts) + indent + line[-1]


def words_of(name: str) -> list[str]:
    """The parts of a name such as `crm.find_order` between which a line may break."""
    return _WORD.findall(name)
