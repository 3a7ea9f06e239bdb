"""How far a judge agrees with people, and people with each other. Every number is a grade, from 0 to 1."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Grades = NDArray[np.float64]
"""NaN stands for a judge that has no grade on a trace."""

_PASS = 0.5
_DIGITS = 9
ROUNDING = 10.0**-_DIGITS


def correlation(a: Grades, b: Grades) -> float | None:
    """Pearson's r. It is None for under three pairs, and where either side never varies."""
    if len(a) < 3 or min(np.ptp(a), np.ptp(b)) < ROUNDING:
        return None
    return float(np.corrcoef(a, b)[0, 1])


def judge_against(judge: Grades, people: Grades, is_yes_no: bool) -> dict[str, Any]:
    """The figures of one judge, on the traces that it graded."""
    graded = ~np.isnan(judge)
    judge, people = judge[graded], people[graded]
    confusion = _confusion(judge, people) if is_yes_no else None
    return {
        "n": len(judge),
        "correlation": correlation(judge, people),
        "bias": float(np.mean(judge - people)) if len(judge) else None,
        "kappa": _kappa(**confusion) if confusion else None,
        "confusion": confusion,
    }


def _confusion(judge: Grades, people: Grades) -> dict[str, int]:
    """A trace on which people are evenly split has no right answer, so it is left out."""
    decided = np.abs(people - _PASS) > ROUNDING
    passed, good = judge[decided] >= _PASS - ROUNDING, people[decided] > _PASS
    return {
        "true_pass": int(np.sum(passed & good)),
        "false_pass": int(np.sum(passed & ~good)),
        "false_fail": int(np.sum(~passed & good)),
        "true_fail": int(np.sum(~passed & ~good)),
    }


def _kappa(true_pass: int, false_pass: int, false_fail: int, true_fail: int) -> float | None:
    """Cohen's kappa. It is None where chance alone would give full agreement."""
    room = (true_pass + false_pass) * (false_pass + true_fail) + (true_pass + false_fail) * (false_fail + true_fail)
    return 2 * (true_pass * true_fail - false_pass * false_fail) / room if room else None


def widest(gaps: Grades, most: int) -> list[int]:
    """The places of the largest gaps, largest first. A gap of NaN or 0 is none."""
    return [int(at) for at in np.argsort(-gaps, kind="stable")[:most] if gaps[at] > ROUNDING]


class Reviewers(NamedTuple):
    n: int
    """How many traces have several labels."""
    agreement: float | None
    """The share of those traces on which all the labels are the same."""
    alpha: float | None
    """Krippendorff's alpha: 1 is full agreement, and 0 is what chance gives.

    It is the alpha for intervals, or the one for categories where two words have one grade.
    """


Choice = float | str
"""What a reviewer chose: a grade, or a word where the grade does not tell it from another word."""


def choices_of(labels: Sequence[Sequence[tuple[float, str | None]]]) -> list[list[Choice]]:
    """`labels` has a list for each trace, of grades with the words that they were sent as."""
    words: defaultdict[float, set[str]] = defaultdict(set)
    for grade, word in chain.from_iterable(labels):
        if word is not None:
            words[round(grade, _DIGITS)].add(word.casefold())
    alike = {word for own in words.values() if len(own) > 1 for word in own}
    return [
        [word.casefold() if word and word.casefold() in alike else round(grade, _DIGITS) for grade, word in each]
        for each in labels
    ]


def among_reviewers(choices: Sequence[Sequence[Choice]]) -> Reviewers:
    """`choices` has a list for each trace."""
    shared = [each for each in choices if len(each) > 1]
    if not shared:
        return Reviewers(0, None, None)
    every = list(chain.from_iterable(shared))
    spread = _unlike_pairs if any(isinstance(choice, str) for choice in every) else _variance
    within = sum(len(each) * spread(each) for each in shared) / len(every)
    alpha = 1 - within / spread(every) if len(set(every)) > 1 else None
    return Reviewers(len(shared), sum(len(set(each)) == 1 for each in shared) / len(shared), alpha)


def _variance(grades: Sequence[Choice]) -> float:
    return float(np.var(np.array(grades, float), ddof=1))


def _unlike_pairs(choices: Sequence[Choice]) -> float:
    """The share of all pairs in which the two choices differ."""
    return 1 - sum(n * (n - 1) for n in Counter(choices).values()) / (len(choices) * (len(choices) - 1))
