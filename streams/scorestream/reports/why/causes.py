"""Finding the slices that account for the change in a mean. docs/why.md describes the method.

A slice that got worse or better is a step in a linear model. A shift in the mix is the level of a slice whose share
has moved. Terms are added one at a time, so a slice that only overlaps the real cause has nothing left to explain.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import log
from statistics import NormalDist
from typing import Literal, NamedTuple

from scorestream.reports.why.fitting import Fit, Term
from scorestream.reports.why.sums import ALL, Periods, Slice, Split, Sums
from scorestream_client.filters import CATEGORY
from scorestream_schemas.categories import NO_FAILURE

LEAST_TRACES = 8
LEAST_SHARE = 0.005
"""A slice is searched if it has this many of one period's traces, and this share of them."""
MOST_CAUSES = 5

_CHANCE = 0.015
"""How often chance alone may pass the tests of steps, all together. The tests of the mix have as much again."""
_SMALLEST_PART = 0.05
"""A cause is left out if it is under this part of the largest."""
_EVERYWHERE = Term(ALL, is_step=True)
_EVERYWHERE_START = 7.0
"""A step in a slice must beat a step in all traffic by this many variances, or it would only be its largest part."""
_FOLLOWS_THE_RUN = ("pattern_id", CATEGORY)
"""A run that goes wrong takes another path and gets another category, so a shift in those is often a mere effect."""
_LIKE_COVERAGE = 0.8
"""Two periods were judged alike if the share of traces with a category in one is at least this part of the other's."""


class Cause(NamedTuple):
    slice: Slice
    kind: Literal["step", "mix"]
    contribution: float
    """Its part of the change in the mean of all traces."""
    periods: Periods

    @property
    def is_new(self) -> bool:
        return not self.periods.before.n


def bar_for(tests: int) -> float:
    """The square of the z that each of so many two-sided tests must reach, by Bonferroni's rule."""
    return NormalDist().inv_cdf(_CHANCE / 2 / max(1, tests)) ** 2


def is_clear(periods: Periods, tests: int = 1) -> bool:
    """Whether the two means differ by more than chance would make them."""
    before, after = periods
    if min(before.traces, after.traces) < LEAST_TRACES:
        return False
    gap = after.total / after.n - before.total / before.n
    variance = _noise(periods.both.variance, before, after)
    return abs(gap) > 1e-6 and gap**2 >= bar_for(tests) * variance * (1 / before.n + 1 / after.n)


def find_causes(split: Split) -> list[Cause]:
    """The causes, largest first."""
    split = cache(split)
    if min(side.traces for side in split(ALL)[ALL]) < LEAST_TRACES:
        return []
    causes = _Search(split).causes()
    largest = max((abs(cause.contribution) for cause in causes), default=0.0)
    kept = [cause for cause in causes if abs(cause.contribution) >= _SMALLEST_PART * largest]
    return sorted(kept, key=lambda cause: -abs(cause.contribution))[:MOST_CAUSES]


def onset(series: Sequence[Sums]) -> int | None:
    """The index at which a series is best cut into two means. Each item must have a trace."""
    every, head = Sums(), Sums()
    for sums in series:
        every = every.plus(sums)
    explained = {}
    for at, sums in enumerate(series[:-1], 1):
        head = head.plus(sums)
        tail = every.minus(head)
        explained[at] = head.total**2 / head.n + tail.total**2 / tail.n
    return max(explained, key=explained.__getitem__, default=None)


def _noise(least: float, one: Sums, other: Sums) -> float:
    """The variance by which to judge a gap between two means. Each side has its own, or `least` if that is more.

    With one variance for all, a few rare failures in a small slice would pass for a change.
    """
    return (one.noise(least) * other.n + other.noise(least) * one.n) / (one.n + other.n)


def _shift(part: Periods, whole: Periods) -> float:
    """The likelihood-ratio statistic for a change in the part's share of the whole."""
    statistic = 0.0
    for side in (part, whole.minus(part)):
        for seen, period in zip(side, whole, strict=True):
            if seen.n:
                statistic += 2 * seen.n * log(seen.n * whole.both.n / (side.both.n * period.n))
    return statistic


class _Search:
    def __init__(self, split: Split) -> None:
        self._split, self._sums = split, split(ALL)
        self.every = self._sums[ALL]
        # Of two slices that fit alike the first wins, so growth comes before shrinking, and a column before a tag.
        self._slices = sorted(
            filter(self._is_searched, self._sums),
            key=lambda each: (self._growth(each) <= 0, each.value is None, each.field.startswith("tag:"), each),
        )
        self._bar = bar_for(len(self._slices))
        self._moved = [each for each in (ALL, *self._slices) if is_clear(self._sums[each])]
        self._shifted = [each for each in self._slices if _shift(self._sums[each], self.every) >= self._bar]

    def causes(self) -> list[Cause]:
        others = [each for each in self._shifted if not each.field.startswith(_FOLLOWS_THE_RUN)]
        found = self._explain(others)
        if others == self._shifted or any(map(self._stands_out, found)):
            return found
        return self._explain(self._shifted)

    def _stands_out(self, cause: Cause) -> bool:
        """Whether the cause is more than its part of a change in all traffic."""
        step, level = Term(cause.slice, is_step=True), Fit(self._split).plus(Term(ALL), _EVERYWHERE, Term(cause.slice))
        return cause.kind == "mix" or self._holds(level, level.plus(step), step)

    def _explain(self, shifted: list[Slice]) -> list[Cause]:
        """The causes among all steps, and the levels of these slices."""
        fit = Fit(self._split).plus(Term(ALL))
        for _ in range(MOST_CAUSES + 1):
            offers = [*self._mixes(fit, shifted), *self._steps(fit)]
            if not offers:
                break
            fit = max(offers, key=lambda offer: round(offer[0], 4))[1]
        for term in fit.terms:
            if term.is_step and not self._holds(fit.without(term), fit, term):
                fit = fit.without(term)
        steps = [term.slice for term in fit.terms if term.is_step and term != _EVERYWHERE]
        for term in fit.terms:
            if not term.is_step and term.slice not in (ALL, *steps) and self._only_mirrors(term.slice, steps):
                fit = fit.without(term)
        return [
            Cause(term.slice, "step" if term.is_step else "mix", size * self._reach(term), self._sums[term.slice])
            for term, size in fit.coefficients().items()
            if term.slice != ALL
            and (term.is_step or (term.slice in shifted and self._holds(fit.without(term), fit, term)))
        ]

    def _only_mirrors(self, level: Slice, steps: list[Slice]) -> bool:
        """Whether the slice lies mostly outside one that stepped, and there scores as the rest does.

        A step in mid-period sets apart whatever follows time, such as versions.
        """
        for step in steps:
            outside = self._sums[level].minus(self._split(step).get(level, Periods()))
            rest = self.every.minus(self._sums[step]).minus(outside)
            if 2 * outside.both.n >= self._sums[level].both.n and not is_clear(Periods(outside.both, rest.both)):
                return True
        return False

    def _steps(self, fit: Fit) -> Iterator[tuple[float, Fit]]:
        """Each step that holds, with how many variances it explains.

        The slice's own mean must have moved that way too. One that stood still while others fell is no better.
        """
        for each in self._moved:
            step, (before, after) = Term(each, is_step=True), self._sums[each]
            if step not in fit.terms:
                level, rise = fit.plus(Term(each)), after.total / after.n - before.total / before.n
                if self._holds(level, stepped := level.plus(step), step) and stepped.lengths[-1] * rise > 0:
                    start = _EVERYWHERE_START if step == _EVERYWHERE else 0.0
                    yield (stepped.explained - level.explained) / fit.variance + start, stepped

    def _mixes(self, fit: Fit, shifted: list[Slice]) -> Iterator[tuple[float, Fit]]:
        """For each field, the slice whose share moved most, of those whose level holds.

        When one slice grows the others all shrink, so a share is taken among the slices that the fit lacks.
        """
        best: dict[str, tuple[float, Fit]] = {}
        for each in shifted:
            if (level := Term(each)) in fit.terms:
                continue
            others = self.every
            for term in fit.terms:
                if term.slice.field == each.field and not term.is_step:
                    others = others.minus(self._sums[term.slice])
            if any(own.n > rest.n for own, rest in zip(self._sums[each], others, strict=True)):
                others = self.every  # The slices overlap, as those of the models of one run do.
            shift = round(_shift(self._sums[each], others), 4)
            if shift > best.get(each.field, (self._bar,))[0] and self._holds(fit, wider := fit.plus(level), level):
                best[each.field] = shift, wider
        for _, wider in best.values():
            yield (wider.explained - fit.explained) / fit.variance + _EVERYWHERE_START, wider

    def _holds(self, without: Fit, fit: Fit, term: Term) -> bool:
        """Whether the term explains more than chance would."""
        own = self._sums[term.slice]
        sides = own if term.is_step else (own.both, self.every.minus(own).both)
        bar = bar_for(1) if term == _EVERYWHERE else self._bar
        return fit.explained - without.explained >= bar * _noise(without.variance, *sides)

    def _is_searched(self, each: Slice) -> bool:
        """A slice that is all the traffic of both periods tells nothing apart."""
        own = self._sums[each]
        sizes = zip(own, self.every, strict=True)
        is_large = any(part.traces >= LEAST_TRACES and part.n >= LEAST_SHARE * whole.n for part, whole in sizes)
        if each.field.startswith(CATEGORY):
            is_named = each.value is not None and each.value.casefold() != NO_FAILURE
            return is_large and is_named and own.both.n < self.every.both.n and self._is_comparable(each.field)
        return is_large and own.both.n < self.every.both.n

    def _is_comparable(self, category: str) -> bool:
        """False where a judge was started, stopped or sampled anew, which moves the share of all its categories.

        Where people name only the failures, the traces with a category score unlike the rest, and their share tells.
        """
        lacking = self._sums.get(Slice(category, None), Periods())
        having = self.every.minus(lacking)
        low, high = sorted(own.n / whole.n for own, whole in zip(having, self.every, strict=True))
        if low >= _LIKE_COVERAGE * high or _shift(having, self.every) < bar_for(1):
            return True
        return all(is_clear(Periods(*sides)) for sides in zip(having, lacking, strict=True))

    def _growth(self, each: Slice) -> float:
        own = self._sums[each]
        return own.after.n / self.every.after.n - own.before.n / self.every.before.n

    def _reach(self, term: Term) -> float:
        """How far the mean of the term's column moved between the periods."""
        return self._sums[term.slice].after.n / self.every.after.n if term.is_step else self._growth(term.slice)
