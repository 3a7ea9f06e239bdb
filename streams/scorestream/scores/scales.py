"""The one scale and direction on which a metric is shown, wherever it is shown."""

from collections.abc import Collection
from typing import NamedTuple

from scorestream.scores.metrics import UNIT_SCALE
from scorestream_client.rules import Metric
from scorestream_schemas.enums import SOURCES

_ANY_SCORE = (-1.0, 1.0)


class Sent(NamedTuple):
    """One way in which a tenant has sent a metric."""

    source: str
    scale: tuple[float, float] | None
    """The scale of its values, or None where it sent plain scores."""


class MetricScale(NamedTuple):
    """How one metric is shown. Its stored scores always rise with quality; its own scale may fall."""

    name: str
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True
    score_range: tuple[float, float] = _ANY_SCORE

    def value(self, score: float) -> float:
        """The number on this scale that reads as the score."""
        worst, best = self.score_range
        fraction = (score - worst) / (best - worst)
        return self.low + (fraction if self.higher_is_better else 1 - fraction) * (self.high - self.low)

    def score(self, value: float) -> float:
        """The score that a number on this scale reads as."""
        worst, best = self.score_range
        fraction = (value - self.low) / (self.high - self.low)
        return worst + (fraction if self.higher_is_better else 1 - fraction) * (best - worst)

    def described(self) -> dict[str, object]:
        """The fields with which a report names a metric and its scale."""
        return {"metric": self.name, "scale": [self.low, self.high], "higher_is_better": self.higher_is_better}

    def value_of_result(self, result: float, higher_is_better: bool) -> float:
        """The same for a result, which runs from 0 to 1 in a direction of its own."""
        return self.value(2 * result - 1 if higher_is_better else 1 - 2 * result)


PLAIN_SCORE = MetricScale("", *_ANY_SCORE)
"""The scale of a record that names no metric."""


def scale_of(
    name: str, declared: Metric, sent: Collection[Sent], judged_higher: bool | None, stated_higher: bool
) -> MetricScale:
    """A Feedback of this name decides first, then `[metrics]`, and then the way in which the metric was sent.

    `judged_higher` is the Feedback's direction, if there is one. `stated_higher` is that of the tenant's outside
    results. A metric whose every result was skipped has nothing in `sent`.
    """
    sources = {each.source for each in sent} or {"EVALUATOR"}
    if judged_higher is not None and "EVALUATOR" in sources:
        return MetricScale(name, *UNIT_SCALE, judged_higher)
    ranges = {SOURCES[source][:2] for source in sources}
    if len(ranges) > 1:
        return MetricScale(name, *_ANY_SCORE)
    score_range = ranges.pop()
    scales = {declared.scale} if declared.scale else {each.scale for each in sent if each.scale}
    if not scales and "EVALUATOR" in sources:
        scales = {UNIT_SCALE}
    if len(scales) != 1:
        return MetricScale(name, *score_range, True, score_range)
    # Values are read downwards if `[metrics]` or the Feedback says so, and must be shown likewise.
    has_values = any(each.scale for each in sent)
    is_rising = declared.higher_is_better and judged_higher is not False and (has_values or stated_higher)
    return MetricScale(name, *scales.pop(), is_rising, score_range)
