"""Whether an agent got worse at one task, by its tries in two runs. It is pure.

Without a rubric, only the judges count. A status that the agent gives itself would otherwise hide a worse answer, and
patterns, which each run mines for itself, would move the score of an answer that has not changed.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean, median_low
from typing import Literal, NamedTuple

from scorestream.reports.paired import TIE

LOSS = -1.0
RETRIES = 5
"""How many more times a task that looks worse is tried."""

TaskVerdict = Literal["regression", "unknown", "flaky", "better", "same", "unpaired"]


class Ruling(NamedTuple):
    """One judge's finished verdict on a try."""

    definition_id: str
    score: float
    weight: float


class Try(NamedTuple):
    trace_urn: str
    rulings: Mapping[str, Ruling]
    is_lost: bool = False
    """It crashed, timed out, gave no answer or reported its own failure."""
    is_retry: bool = False
    composite: float | None = None
    """Its score, where the judges' mean is not: under a rubric, and in a run that is no experiment."""
    trouble: str | None = None
    """Why it has no score, if it is not lost."""
    is_waiting: bool = False
    """Whether a score may still come."""
    task_digest: str | None = None
    is_traced: bool = False
    cost_usd: float | None = None
    duration_ms: float | None = None


class Judged(NamedTuple):
    verdict: TaskVerdict
    why: str | None
    """Why it is `unknown` or `unpaired`."""
    before: list[float | None]
    after: list[float | None]
    """Each try's score."""


def judge_task(before: Sequence[Try], after: Sequence[Try], margin: float) -> Judged:
    """`before` has the baseline's trials, without its retries, and may be empty."""
    why_unpaired = None if before else "The other run did not try it."
    if before and len({one.task_digest for one in (*before, *after)} - {None}) > 1:
        before, why_unpaired = [], "Its input or what is expected has changed since the other run."
    answered = [one for one in (*before, *after) if not (one.is_lost or one.trouble)]
    names = set.intersection(*(set(one.rulings) for one in answered)) if answered else set()
    old, new = ([_score(one, names) for one in side] for side in (before, after))
    if why := _why_unknown(before, after, answered, names):
        return Judged("unknown", why, old, new)
    if why_unpaired:
        return Judged("unpaired", why_unpaired, old, new)
    return Judged(_verdict(before, after, _known(old), _known(new), margin), None, old, new)


def trials_mean(tries: Sequence[Try], values: Sequence[float | None]) -> float | None:
    """Retries are left out. Only a task that looks worse has them, so they would flatter its run."""
    known = _known([value for one, value in zip(tries, values, strict=True) if not one.is_retry])
    return fmean(known) if known else None


def _known(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _score(one: Try, names: set[str]) -> float | None:
    """Only the judges that ruled on every answer count, so that adding a judge makes no task better or worse."""
    if one.is_lost:
        return LOSS
    if one.trouble or one.composite is not None:
        return None if one.trouble else one.composite
    rulings = [one.rulings[name] for name in sorted(names)]
    return fmean([each.score for each in rulings], [each.weight for each in rulings]) if rulings else None


def _why_unknown(before: Sequence[Try], after: Sequence[Try], answered: list[Try], names: set[str]) -> str | None:
    if trouble := next((one.trouble for one in after if one.trouble), None):
        return trouble
    if all(one.is_lost for one in after) and not any(one.is_lost or one.is_waiting for one in before):
        return None  # It takes no judge to tell that an answer is better than none.
    if trouble := next((one.trouble for one in before if one.trouble), None):
        return f"In the other run: {trouble}"
    for name in sorted(names):
        if len({one.rulings[name].definition_id for one in answered}) > 1:
            return f"The judge {name!r} has changed since the other run: run that one again."
    if not names and any(one.composite is None for one in answered):
        return "No one judge ruled on all of its answers. If the judges have changed, run the other run again."
    return None


def _verdict(
    before: Sequence[Try], after: Sequence[Try], old: list[float], new: list[float], margin: float
) -> TaskVerdict:
    """A try is worse if it is below most of the baseline's too, since one lucky trial lifts a mean."""
    # A loss is worse than any answer, also one that has the lowest score.
    mostly_answered = 2 * sum(one.is_lost for one in before) < len(before)
    if mostly_answered and all(one.is_lost for one in after):
        return "regression"
    bar = min(fmean(old), median_low(old)) - margin - TIE
    if all(score < bar or (one.is_lost and mostly_answered) for one, score in zip(after, new, strict=True)):
        return "regression"
    change = (trials_mean(after, new) or 0.0) - fmean(old)
    if change < -margin - TIE or (any(one.is_lost for one in after) and not any(one.is_lost for one in before)):
        return "flaky"
    return "better" if change > margin + TIE else "same"
