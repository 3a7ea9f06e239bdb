"""What a judge asks about one at a time: the statements of an answer, and the criteria of a checklist."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from scorestream.evaluations.errors import Unscorable
from scorestream.spans.values import as_text, parsed

MOST_STATEMENTS = 20
MOST_CRITERIA = 100
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d]{2}[.!?])\s+(?![a-z])|(?<=[\d)\"][.!?])\s+(?=[A-Z])|(?<=[\u3002\uff01\uff1f])|\n"
)
_SHORTEST_STATEMENT = 8
"""A shorter piece, such as the number of a list's item or "Dr.", goes with the piece after it."""


def statements_of(answer: str) -> list[str]:
    """The answer's sentences. Those of a long answer are joined into `MOST_STATEMENTS` runs, so none is left out."""
    sentences: list[list[str]] = []
    length = _SHORTEST_STATEMENT
    for piece in filter(None, map(str.strip, _SENTENCE_END.split(answer))):
        if length >= _SHORTEST_STATEMENT:
            sentences.append([])
            length = 0
        sentences[-1].append(piece)
        length += len(piece.encode())
    step = math.ceil(len(sentences) / MOST_STATEMENTS) or 1
    runs = (sentences[at : at + step] for at in range(0, len(sentences), step))
    return [" ".join(piece for sentence in run for piece in sentence) for run in runs]


class Criterion(NamedTuple):
    text: str
    points: float
    """What meeting it earns. It is negative for something that the answer should not do."""


def criteria_of(sent: Any) -> list[Criterion]:
    """Read a list of texts or of objects, or a table of texts and their points. Raises Unscorable."""
    sent = parsed(sent)
    if isinstance(sent, dict) and "criterion" not in sent:
        sent = [{"criterion": text, "points": points} for text, points in sent.items()]
    listed = sent if isinstance(sent, list) else [sent]
    if len(listed) > MOST_CRITERIA:
        raise Unscorable(f"The checklist has {len(listed):,} criteria, and the limit is {MOST_CRITERIA}.")
    return [criterion for at, one in enumerate(listed, 1) if (criterion := _criterion(at, one)).points]


def _criterion(number: int, sent: Any) -> Criterion:
    fields = sent if isinstance(sent, dict) else {"criterion": sent, "points": 1}
    text, points = fields.get("criterion", fields.get("text")), math.nan
    with suppress(TypeError, ValueError, OverflowError):
        # An object with other keys may give its points under another name, so it gets no default.
        points = float(fields.get("points", 1 if len(fields) == 1 else math.nan))
    if not (isinstance(text, str) and text.strip() and abs(points) < 1e12):
        raise Unscorable(f'Criterion {number} must be text, or an object such as {{"criterion": "...", "points": 2}}.')
    return Criterion(text, points)


def count_items(each: str | None, texts: Mapping[str, Any]) -> int:
    """How many things a call asks about, if it asks about `each` statement or criterion. It is at least 1."""
    with suppress(Unscorable):
        if each == "statement":
            return max(1, len(statements_of(as_text(texts.get("answer") or ""))))
        if each == "criterion":
            return max(1, len(criteria_of(texts.get("criteria"))))
    return 1


def checklist_score(criteria: Sequence[Criterion], met: Sequence[float]) -> float:
    """The points earned, over the most that can be. A list of only penalties starts from 1. It is never below 0."""
    earned = math.fsum(criterion.points * share for criterion, share in zip(criteria, met, strict=True))
    if most := math.fsum(criterion.points for criterion in criteria if criterion.points > 0):
        return max(0.0, earned / most)
    return 1 - earned / math.fsum(criterion.points for criterion in criteria)
