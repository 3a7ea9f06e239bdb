"""Finding where a curve has moved by more than its noise.

A stretch of steps is compared with an earlier one, for every place and many widths. The limits are high, since there
are thousands of such pairs and a trainer asks again after every step. tests/runs/test_warnings.py measures them.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import copysign, sqrt
from typing import NamedTuple

from scorestream.runs.steps import Moments

_SURE = 4.4
"""The standard errors by which a curve must move to count by itself."""
_LEAST_ROLLOUTS = 16
_ONSET_PART = 0.2
"""A move has begun once the curve is, for good, this part of the way to its new level."""
_TINY = 1e-12

Stretches = tuple[int, int, int, int]
"""Where an earlier stretch of steps starts and ends, and where a later one does. Places count from the first step."""


class Shift(NamedTuple):
    """A curve's move."""

    stretches: Stretches
    before: float
    after: float
    began: int

    @property
    def later(self) -> range:
        return range(*self.stretches[2:])


def _every_pair(steps: int) -> Iterator[Stretches]:
    """Half of the pairs have a gap between their stretches, in which a slow move can take place."""
    width = 1
    while width < steps:
        for gap in (0, width):
            for later in range(steps - width, gap, -(1 + width // 3)):
                yield max(0, later - gap - 2 * width), later - gap, later, later + width
        width += 1 + width // 2


class Curve:
    """One figure over a run's steps."""

    def __init__(self, steps: Sequence[Moments]) -> None:
        self._steps = steps
        # Each list has the sum over the steps before each place.
        self._n = [0, *accumulate(step.n for step in steps)]
        self._total = [0.0, *accumulate(step.total for step in steps)]
        self._squares = [0.0, *accumulate(step.squares for step in steps)]
        self._n_squares = [0, *accumulate(step.n**2 for step in steps)]

    def means(self, stretches: Stretches) -> tuple[float, float] | None:
        """The two stretches' means. None where one has too few rollouts."""
        (a, b, c, d), n, total = stretches, self._n, self._total
        n1, n2 = n[b] - n[a], n[d] - n[c]
        if n1 < _LEAST_ROLLOUTS or n2 < _LEAST_ROLLOUTS:
            return None
        return (total[b] - total[a]) / n1, (total[d] - total[c]) / n2

    def has_risen(self, stretches: Stretches, errors: float) -> bool:
        means = self.means(stretches)
        return means is not None and means[1] - means[0] >= self._noise(stretches, errors)

    def largest_shift(
        self, is_large: Callable[[float, float], bool], counts: Callable[[Stretches], bool] = lambda _: True
    ) -> Shift | None:
        """The largest sure move, less its noise. The surest move would have wide stretches, which blur it.

        `is_large` is given the means before and after.
        """
        best, most = None, 0.0
        for stretches in _every_pair(len(self._steps)):
            if (means := self.means(stretches)) and is_large(*means) and (size := abs(means[1] - means[0])) > most:
                noise = self._noise(stretches, _SURE)
                if size >= noise and size - 0.75 * noise > most and counts(stretches):
                    best, most = (stretches, *means), size - 0.75 * noise
        return best and Shift(*best, self._onset(*best))

    def _noise(self, stretches: Stretches, errors: float) -> float:
        """So many standard errors of the difference between two means. With few steps, Student's t widens them."""
        (a, b, c, d), n, total, squares, n_squares = stretches, self._n, self._total, self._squares, self._n_squares
        n1, n2 = n[b] - n[a], n[d] - n[c]
        mean = (total[b] - total[a] + total[d] - total[c]) / (n1 + n2)
        variance = (squares[b] - squares[a] + squares[d] - squares[c]) / (n1 + n2) - mean**2
        of_rollouts = max(variance, _TINY) * (1 / n1 + 1 / n2)
        step_variance, freedom = self._between_steps
        of_steps = step_variance * ((n_squares[b] - n_squares[a]) / n1**2 + (n_squares[d] - n_squares[c]) / n2**2)
        return errors * max(sqrt(of_rollouts), sqrt(of_steps) * (1 + (errors**2 + 1) / (4 * freedom)))

    @cached_property
    def _between_steps(self) -> tuple[float, float]:
        """The variance of a step's mean, and that estimate's degrees of freedom.

        Rollouts of one step share their prompts, so steps can differ by more than their rollouts suggest. That is
        measured between neighbours, without the largest jump, which may be the very move that is sought.
        """
        means = (step.total / step.n for step in self._steps if step.n)
        jumps = sorted((after - before) ** 2 for before, after in pairwise(means))[:-1]
        return sum(jumps) / max(1, 2 * len(jumps)), max(1.0, len(jumps) * 2 / 3)

    def _onset(self, stretches: Stretches, before: float, after: float) -> int:
        """The place from which the curve lies furthest beyond a mark between its two levels, summed over its steps."""
        start, *_, end = stretches
        mark, sign = before + _ONSET_PART * (after - before), copysign(1, after - before)
        return min(reversed(range(start, end)), key=lambda at: sign * (self._total[at] - mark * self._n[at]))
