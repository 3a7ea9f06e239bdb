"""A metric's scale, direction and dimension, and how a value on that scale is read as a score."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Metric, Rules
from scorestream_schemas import Dimension
from scorestream_schemas.enums import SOURCES
from scorestream_schemas.fields import Scale, clamped

UNIT_SCALE = (0.0, 1.0)
_THUMBS = {"up": 1.0, "down": 0.0}


class Undeclared(Metric):
    """The rules of a metric that has no section, and of a signal that names no metric."""

    default_scale: Scale | None = None


@lru_cache(maxsize=8)
def _undeclared(default_scale: tuple[float, float] | None) -> Undeclared:
    return Undeclared(default_scale=default_scale)


def folded(name: str) -> str:
    """What the spellings of one metric's name have in common: letter case and outer spaces do not count."""
    return name.strip().casefold()


def declared_name(rules: Rules, metric: str) -> str:
    """The name under which `[metrics]` declares this metric, or else its own. The exact spelling comes first."""
    if not rules.metrics or metric in rules.metrics:
        return metric
    return _by_folded_name(tuple(rules.metrics)).get(folded(metric), metric)


@lru_cache(maxsize=8)
def _by_folded_name(names: tuple[str, ...]) -> dict[str, str]:
    """The names are sorted so that, of two spellings, the same one wins whatever their order in the file."""
    return {folded(name): name for name in sorted(names)}


def metric_rules(rules: Rules, metric: str | None) -> Metric:
    declared = None if metric is None or not rules.metrics else rules.metrics.get(declared_name(rules, metric))
    return declared or _undeclared(rules.scoring.default_scale)


def number_scale(metric: Metric) -> tuple[float, float] | None:
    """The scale of a number that is sent without one. A section that names no scale means 0 to 1."""
    return metric.default_scale if isinstance(metric, Undeclared) else metric.scale or UNIT_SCALE


def dimension_of(source: str, metric: str | None, rules: Rules) -> Dimension:
    declared = metric_rules(rules, metric).dimension if rules.metrics else None
    return declared or SOURCES[source].dimension


def unscored_metrics(rules: Rules, names: Iterable[str]) -> list[str]:
    """Those of the names that count in no dimension, as they are spelled there, for a statement to compare."""
    return [name for name in names if metric_rules(rules, name).dimension is Dimension.NONE]


def is_thumb(value: object) -> bool:
    return isinstance(value, str) and value.casefold() in _THUMBS


def read_value(
    source: str, value: bool | float | str, scale: Sequence[float] | None, metric: Metric, falling: bool = False
) -> float:
    """A `falling` value is read downwards whatever the metric's direction. Raises InvalidEvent."""
    if metric.categories:
        raise InvalidEvent(f"value: must be one of this metric's categories: {', '.join(metric.categories)}")
    fraction = _fraction(value, scale, metric)
    if falling or not metric.higher_is_better:
        fraction = 1 - fraction
    rule = SOURCES[source]
    return rule.low + fraction * (rule.high - rule.low)


def _fraction(value: bool | float | str, scale: Sequence[float] | None, metric: Metric) -> float:
    """How far up its scale a value lies."""
    if isinstance(value, bool):
        return float(value)
    if isinstance(value, str):
        word = value.casefold()
        for label, number in metric.labels.items():
            if label.casefold() == word:
                return _fraction(number, None, metric)
        if word not in _THUMBS:
            raise InvalidEvent("value: is neither up, down nor a label that [metrics] declares for this metric")
        return _THUMBS[word]
    if not (scale := scale or number_scale(metric)):
        raise InvalidEvent(
            'value: needs a scale, since 1 may be the best or the worst: send one, such as "scale": [1, 5], or set '
            "`scale` for its metric or `default_scale` under [scoring]"
        )
    low, high = scale
    value = clamped(value, low, high)
    if not low <= value <= high:
        raise InvalidEvent(f"value: is off the scale {low:g} to {high:g}")
    return (value - low) / (high - low)
