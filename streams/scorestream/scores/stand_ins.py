"""Plain means over traces of which some are stand-ins: `unknown` traces that a judge or a rating has scored.

A stand-in also carries the weight of the `unknown` traces that have no score. How much it grows is decided in one
place, the SQL function `growth`, which scores/store/stand_ins.py calls.
"""

from operator import sub
from typing import NamedTuple, Self


class ScoreSums(NamedTuple):
    """What a plain mean of one figure needs. The sums of two sets of traces add up to those of both."""

    scored: int = 0
    total: float = 0.0
    squares: float = 0.0
    judged: int = 0
    """The number of stand-ins among the scored. Their part of the two sums follows."""
    judged_total: float = 0.0
    judged_squares: float = 0.0
    unscored: int = 0
    """The number of `unknown` traces that lack the figure."""
    succeeded: int = 0
    """The number of traces that are a `success` or `partial`."""

    def minus(self, other: "ScoreSums") -> Self:
        return type(self)(*map(sub, self, other))

    @property
    def unlimited_growth(self) -> float:
        """The growth with which the stand-ins would carry all the unscored."""
        return 1 + self.unscored / self.judged if self.judged else 1.0

    def weight(self, growth: float) -> float:
        return self.scored + (growth - 1) * self.judged

    def mean(self, growth: float) -> float:
        return (self.total + (growth - 1) * self.judged_total) / self.weight(growth)

    def mean_square(self, growth: float) -> float:
        return (self.squares + (growth - 1) * self.judged_squares) / self.weight(growth)

    def effective_traces(self, growth: float) -> float:
        """Kish's number: as many traces of equal weight would give as sure a mean."""
        return self.weight(growth) ** 2 / (self.scored + (growth**2 - 1) * self.judged)
