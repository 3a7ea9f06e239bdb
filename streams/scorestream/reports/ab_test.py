"""An A/B test that stays valid however often people look.

The interval is the asymptotic confidence sequence of Waudby-Smith et al. (2024, doi 10.1214/24-AOS2408, theorem 2.2),
put around the difference of two means.
"""

from math import log, sqrt
from typing import Literal, NamedTuple

from scorestream.decimals import decimals
from scorestream.scores.stand_ins import ScoreSums

TIGHTEST_AT = 500
"""At this many rewards a side, the sequence is closest to a fixed-sample interval."""
ERROR_SPENT = 0.6
"""The share of the allowed error that the formula gets. The rest is a margin, as the formula is asymptotic."""

Verdict = Literal["a", "b", "undecided"]


class Sample(NamedTuple):
    """One variant's rewards, each from -1 to 1."""

    n: float = 0
    """The number of rewards, or their effective number where some weigh more than others."""
    mean: float = 0.0
    squares: float = 0.0
    """The sum of squared distances from the mean."""
    lean: float = 0.0
    """How far the mean would move if the stand-ins were enough to carry all the unscored traces."""


def grown_sample(sums: ScoreSums, growth: float) -> Sample:
    mean, n = sums.mean(growth), sums.effective_traces(growth)
    return Sample(n, mean, n * max(0.0, sums.mean_square(growth) - mean**2), sums.mean(sums.unlimited_growth) - mean)


class Comparison(NamedTuple):
    difference: float | None
    """b - a. None where a side has no reward."""
    low: float | None
    high: float | None
    """Both bounds are None where a side has no reward."""
    verdict: Verdict


def half_width(a: Sample, b: Sample, confidence: float) -> float:
    """Half the interval. Means and squares may also be arrays, for many experiments of one size at once."""
    alpha = ERROR_SPENT * (1 - confidence)
    rho_squared = (-2 * log(alpha) + log(1 - 2 * log(alpha))) / TIGHTEST_AT
    time = rho_squared * 2 * a.n * b.n / (a.n + b.n)  # The harmonic mean: the smaller side sets the pace.
    standard_errors = sqrt(2 * (time + 1) / time * log(sqrt(time + 1) / alpha))
    # A small side that has missed the rare values looks too steady, so neither side goes below the pooled variance.
    pooled = (a.n * _variance(a) + b.n * _variance(b)) / (a.n + b.n)
    width: float = standard_errors * sum(_larger(_variance(side), pooled) / side.n for side in (a, b)) ** 0.5
    return width


def _larger(one: float, other: float) -> float:
    """A `max` that also takes arrays."""
    return (one + other + abs(one - other)) / 2


def _variance(sample: Sample) -> float:
    """The variance with rewards of -1 and 1 added, since a sample without failures does not rule them out."""
    return (sample.squares + 2 + 2 * sample.n * sample.mean**2 / (sample.n + 2)) / (sample.n + 1)


def compare_samples(a: Sample, b: Sample, confidence: float = 0.95) -> Comparison:
    if not (a.n and b.n):
        return Comparison(None, None, None, "undecided")
    difference, width = b.mean - a.mean, half_width(a, b, confidence)
    return leaning(difference, difference - width, difference + width, b.lean - a.lean)


def leaning(difference: float, low: float, high: float, lean: float) -> Comparison:
    """The comparison whose interval also holds wherever it would be if the difference moved by `lean`."""
    low, high = max(-2.0, low + min(0.0, lean)), min(2.0, high + max(0.0, lean))
    return Comparison(difference, low, high, verdict_of(low, high))


def verdict_of(low: float, high: float) -> Verdict:
    return "b" if low > 0 else "a" if high < 0 else "undecided"


def clearly_differ(part_a: int, whole_a: int, part_b: int, whole_b: int) -> bool:
    """Whether two shares are at least two points apart, and further apart than chance puts them 99 times in 100."""
    pooled = (part_a + part_b) / (whole_a + whole_b)
    standard_error = sqrt(pooled * (1 - pooled) * (1 / whole_a + 1 / whole_b))
    return abs(part_a / whole_a - part_b / whole_b) >= max(0.02, 2.576 * standard_error)


def in_words(name_a: str, a: Sample, name_b: str, b: Sample, confidence: float, scores: str = "rewards") -> str:
    found = compare_samples(a, b, confidence)
    words = verdict_in_words(name_a, name_b, found, confidence, "trace")
    if words is None:
        return f"Undecided: too few {scores}. {name_a} has {int(a.n):,} and {name_b} has {int(b.n):,}."
    if flat := [name for name, side in ((name_a, a), (name_b, b)) if side.n > 1 and side.squares < 1e-18 * side.n]:
        words += (
            f" The {scores} of {' and '.join(flat)} have no variance, so the interval allows for rare other values."
        )
    return words


def verdict_in_words(name_a: str, name_b: str, found: Comparison, confidence: float, unit: str) -> str | None:
    """Returns None where there is no interval yet."""
    difference, low, high, verdict = found
    if difference is None or low is None or high is None:
        return None
    sure = f"{confidence * 100:.10g}% interval"
    if verdict == "a":
        name_a, name_b, difference, low, high = name_b, name_a, -difference, -high, -low
    by, least, most, loss = (decimals(each, 4) for each in (difference, low, high, -low))
    if verdict in ("a", "b"):
        return f"{name_b} is better than {name_a}, by {by} a {unit} ({sure} {least} to {most})."
    return f"Undecided: {name_b} may be up to {loss} worse or {most} better than {name_a} ({sure})."
