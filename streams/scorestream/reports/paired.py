"""A paired A/B test that stays valid however often people look, from the first task on.

To rule out a mean difference, a gambler bets on each task's difference being above it. If that mean is the true one
the bets are fair, and by Ville's inequality the chance that the gambler's wealth ever grows k-fold is at most 1/k. The
interval holds the means that are not ruled out. Each stake is a fixed share of the wealth, so order does not matter.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import exp, floor, log
from statistics import fmean
from typing import NamedTuple, Self

from scorestream.reports.ab_test import Comparison, leaning
from scorestream.scores.stand_ins import ScoreSums

TIE = 1e-6
"""A task whose two means are closer than this is neither a win nor a loss."""
_STAKES = (0.9, 0.6, 0.3, 0.15, 0.08, 0.04, 0.02, 0.01, 0.005, 0.0025)
"""The wealth is split evenly among these stakes. Large ones find large differences, and small ones small."""
_GRID_STEPS = 50
_BISECTIONS = 24


def compare_pairs(
    differences: Sequence[float], confidence: float = 0.95, weights: Sequence[float] | None = None, lean: float = 0.0
) -> Comparison:
    """Each difference is b - a on one task, from -2 to 2.

    A task with a weight below 1 counts as that part of a task. Its bet then earns no more than a stake smaller by as
    much would, so the test stays valid.
    """
    if not differences:
        return Comparison(None, None, None, "undecided")
    weights = weights or [1.0] * len(differences)
    counts = _on_grid(zip(differences, weights, strict=True))
    low, high = _lower_bound(counts, confidence), -_lower_bound({-at: n for at, n in counts.items()}, confidence)
    return leaning(fmean(differences, weights), low, high, lean)


class Pairs(NamedTuple):
    """Both sides' means on the tasks that both have a score for."""

    a: list[float]
    b: list[float]
    weights: list[float]

    @classmethod
    def of(cls, tasks: Sequence[tuple[ScoreSums, ScoreSums]], growth_a: float, growth_b: float) -> Self:
        """A task on which a side crashed is sure to have a score, so it weighs less than one that had to be judged."""
        return cls(
            [a.mean(growth_a) for a, _ in tasks],
            [b.mean(growth_b) for _, b in tasks],
            [_weight(a, growth_a) * _weight(b, growth_b) for a, b in tasks],
        )

    @property
    def differences(self) -> list[float]:
        return [b - a for a, b in zip(self.a, self.b, strict=True)]

    def compare(self, unlimited: "Pairs", confidence: float) -> Comparison:
        """`unlimited` has the same tasks, with stand-ins that carry all the unscored traces."""
        own, other = (fmean(each.differences, each.weights) if each.weights else 0.0 for each in (self, unlimited))
        return compare_pairs(self.differences, confidence, self.weights, other - own)


def _weight(task: ScoreSums, growth: float) -> float:
    """A side's weight on a task, from 0 to 1. On average it is the same for every task, however its trials ended."""
    return 1.0 if growth == 1 else task.weight(growth) / (task.scored + task.unscored) / growth


def rules_out(counts: Mapping[float, float], mean: float, confidence: float) -> bool:
    """Whether differences that occur so many times each show that the true mean is above `mean`."""
    logs = [sum(n * log(1 + stake * (at - mean) / (2 + mean)) for at, n in counts.items()) for stake in _STAKES]
    most = max(logs)
    wealth = most + log(sum(exp(each - most) for each in logs) / len(_STAKES))
    return wealth >= log(2 / (1 - confidence))  # Each end of the interval gets half of the allowed error.


def _lower_bound(counts: Mapping[float, float], confidence: float) -> float:
    low, high = -2.0, 2.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if rules_out(counts, middle, confidence) else (low, middle)
    return low


def _on_grid(weighted: Iterable[tuple[float, float]]) -> dict[float, float]:
    """Share each difference between its two neighbours on a grid, so that many tasks cost no more to test than few.

    That keeps the mean and can only lower the wealth, so the test stays valid.
    """
    counts: defaultdict[float, float] = defaultdict(float)
    for difference, weight in weighted:
        below = floor(difference * _GRID_STEPS)
        share_above = difference * _GRID_STEPS - below
        counts[below / _GRID_STEPS] += weight * (1 - share_above)
        counts[(below + 1) / _GRID_STEPS] += weight * share_above
    return {at: n for at, n in counts.items() if n}
