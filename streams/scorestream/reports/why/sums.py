"""The sums that Postgres makes for `why`, which are all that its statistics need."""

from collections.abc import Callable, Mapping
from math import sqrt
from operator import add, sub
from typing import NamedTuple, Self

from scorestream.scores.stand_ins import ScoreSums


class Sums(NamedTuple):
    """The number of some traces, and the sums of their figure and of its square."""

    n: int = 0
    total: float = 0.0
    squares: float = 0.0
    unscored: int = 0
    """How many of the traces count at the others' mean. Where the figure is null, that is all of them."""
    doubt: float = 0.0
    """What those traces add to the variance of `total`."""

    @property
    def traces(self) -> int:
        """How many traces the mean rests on."""
        return self.n - self.unscored

    @property
    def mean(self) -> float | None:
        return self.total / self.n if self.traces else None

    @property
    def variance(self) -> float:
        return max(0.0, self.squares - self.total**2 / self.n) / (self.n - 1) if self.n > 1 else 0.0

    def noise(self, least: float = 0.0) -> float:
        """The variance of the mean, times `n`. The traces' own variance counts as `least` where it is less."""
        return max(least, self.variance) + (max(0.0, self.doubt) / self.n if self.n else 0.0)

    @property
    def standard_error(self) -> float:
        return sqrt(self.noise() / self.n) if self.n else 0.0

    def plus(self, other: "Sums") -> Self:
        return type(self)(*map(add, self, other))

    def minus(self, other: "Sums") -> Self:
        return type(self)(*map(sub, self, other))


def of_scored(sums: ScoreSums, growth: float | None) -> Sums:
    """The sums that leave the unscored out."""
    return Sums(sums.scored, sums.total, sums.squares, sums.scored if growth is None else 0)


def with_unscored(sums: ScoreSums, growth: float | None, usual_mean: float = 0.0, usual_growth: float = 1.0) -> Sums:
    """The sums with each unscored trace at the mean, so that slices still add up to their true shares of the traffic.

    The usual mean and growth are those of all traffic. They serve a slice that has no mean or no stand-in of its own.
    """
    if not sums.unscored:
        return of_scored(sums, growth)
    n = sums.scored + sums.unscored
    if growth is None:
        return Sums(n, n * usual_mean, n * usual_mean**2, n, n**2)
    mean, mean_square, weight = sums.mean(growth), sums.mean_square(growth), sums.weight(growth)
    if sums.judged:
        # Stand-ins that carry all the unscored have a fixed weight together, so only their own spread matters.
        centre = sums.judged_total / sums.judged if weight > n - 0.5 else mean
        squares = sums.judged_squares - 2 * centre * sums.judged_total + sums.judged * centre**2
        # Two made-up scores, -1 and 1, keep a few alike stand-ins from passing for certainty.
        sampling = growth * (growth - 1) * sums.judged * (squares + 2 + 2 * centre**2) / (sums.judged + 1)
    else:
        sampling = min(sums.unscored, usual_growth) ** 2
    variance = max(0.0, mean_square - mean**2)
    doubt = (n / weight) ** 2 * (weight * variance + sampling) - n * variance
    return Sums(n, n * mean, n * mean_square, sums.unscored, doubt)


class Periods(NamedTuple):
    before: Sums = Sums()
    after: Sums = Sums()

    @property
    def both(self) -> Sums:
        return self.before.plus(self.after)

    def plus(self, other: "Periods") -> Self:
        return type(self)(self.before.plus(other.before), self.after.plus(other.after))

    def minus(self, other: "Periods") -> Self:
        return type(self)(self.before.minus(other.before), self.after.minus(other.after))


class Slice(NamedTuple):
    """The traces that have one value of one field. The value None stands for those that lack the field."""

    field: str
    value: str | None


ALL = Slice("", None)
"""The slice that holds every trace."""

Split = Callable[[Slice], Mapping[Slice, Periods]]
"""Splits the traces of one slice by every field. The answer has their sums for `ALL` too."""

Tallied = tuple[ScoreSums, ScoreSums]
"""A slice's sums in the earlier and the later period, before the stand-ins have grown."""


def grown_slices(
    slices: Mapping[Slice, Tallied], every: Tallied, growths: Mapping[ScoreSums, float | None]
) -> dict[Slice, Periods]:
    """Each slice has stand-ins of its own, since judges may see more of one slice than of another.

    `every` is all the traffic, and `growths` must cover it and the slices.
    """
    if not any(period.judged for period in every):
        return {each: Periods(*(of_scored(own, growths[own]) for own in both)) for each, both in slices.items()}
    usual = [(whole.mean(growth), growth) if (growth := growths[whole]) else (0.0, 1.0) for whole in every]
    return {
        each: Periods(*(with_unscored(own, growths[own], *its) for own, its in zip(both, usual, strict=True)))
        for each, both in slices.items()
    }
