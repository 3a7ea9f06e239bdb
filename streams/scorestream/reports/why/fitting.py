"""Least squares on columns of ones and zeros, worked out from sums alone."""

from math import sqrt
from operator import mul
from typing import NamedTuple

from scorestream.reports.why.sums import ALL, Periods, Slice, Split, Sums

_LEAST_VARIANCE = 1e-6
"""Where a fit is perfect, this keeps rounding errors from looking like evidence."""
_LEAST_LENGTH = 1e-4
"""A column that has less than this left of its squared length, beside the others, is a sum of them."""


class Term(NamedTuple):
    """A column that is 1 on the traces of a slice. A step is 1 only on those of the later period."""

    slice: Slice
    is_step: bool = False

    def among(self, periods: Periods) -> Sums:
        return periods.after if self.is_step else periods.both


class Fit(NamedTuple):
    """The figure as a sum of terms. `split` is called for the slices of all terms but the last, so cache it."""

    split: Split
    terms: tuple[Term, ...] = ()
    factor: tuple[tuple[float, ...], ...] = ()
    """The rows of the Cholesky factor of the columns' products."""
    lengths: tuple[float, ...] = ()
    """The figure's length along each column, once the earlier columns are taken out of that column."""

    def plus(self, *terms: Term) -> "Fit":
        """A fit with these terms too, except those that add nothing."""
        fit = self
        for term in terms:
            fit = fit._extended(term)
        return fit

    def without(self, term: Term) -> "Fit":
        return Fit(self.split).plus(*(each for each in self.terms if each != term))

    @property
    def explained(self) -> float:
        return sum(length * length for length in self.lengths)

    @property
    def variance(self) -> float:
        """The variance of what the fit leaves."""
        every = self.split(ALL)[ALL].both
        return max(_LEAST_VARIANCE, (every.squares - self.explained) / max(1, every.n - len(self.terms)))

    def coefficients(self) -> dict[Term, float]:
        found = list(self.lengths)
        for at in reversed(range(len(found))):
            found[at] /= self.factor[at][at]
            for earlier in range(at):
                found[earlier] -= self.factor[at][earlier] * found[at]
        return dict(zip(self.terms, found, strict=True))

    def _extended(self, term: Term) -> "Fit":
        own = term.among(self.split(ALL)[term.slice])
        row: list[float] = []
        for other, its_row in zip(self.terms, self.factor, strict=True):
            row.append((self._overlap(other, term) - sum(map(mul, row, its_row))) / its_row[-1])
        left = own.n - sum(map(mul, row, row))
        if left < _LEAST_LENGTH:
            return self
        length = (own.total - sum(map(mul, row, self.lengths))) / sqrt(left)
        return Fit(self.split, (*self.terms, term), (*self.factor, (*row, sqrt(left))), (*self.lengths, length))

    def _overlap(self, earlier: Term, later: Term) -> int:
        if earlier.slice == later.slice:
            shared = self.split(ALL)[later.slice]
        elif earlier.slice.field == later.slice.field != "model":  # Only of models can a run have several.
            shared = Periods()
        elif later.slice == ALL:
            shared = self.split(ALL)[earlier.slice]
        else:
            shared = self.split(earlier.slice).get(later.slice, Periods())
        return shared.after.n + (0 if earlier.is_step or later.is_step else shared.before.n)
