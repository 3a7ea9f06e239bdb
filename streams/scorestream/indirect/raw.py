"""Raw feedback: the indirect signals that move no score, and the settings that would make them count."""

import math
from dataclasses import dataclass
from typing import Any

import orjson

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import folded
from scorestream.scores.rule_changes import rule_name

_SQL = statements(__file__)

NEWEST = 20_000
"""How many of a tenant's raw values a chart covers, so that its cost does not grow with them."""
TO_PASTE = "\n\n"
"""What comes between a warning and the lines of its settings."""
_MOST_LABELS = 12
_MOST_BARS = 12
_MOST_METRICS = 20


@dataclass
class RawMetric:
    """The raw values of one metric that is not declared, or whose declaration cannot read them."""

    name: str
    is_declared: bool
    values: list[tuple[Any, int]]
    """Each value, with how many times it was sent."""

    @property
    def count(self) -> int:
        return sum(times for _, times in self.values)

    @property
    def numbers(self) -> list[tuple[float, int]]:
        return sorted((value, times) for value, times in self.values if not isinstance(value, str | bool))

    @property
    def words(self) -> list[tuple[str | bool, int]]:
        """The labels and booleans, the commonest first."""
        return sorted((pair for pair in self.values if isinstance(pair[0], str | bool)), key=lambda p: (-p[1], str(p)))

    @property
    def bars(self) -> list[tuple[str, int]]:
        """A count for each value. Where the numbers are many, it is for each of ten equal ranges."""
        numbers, words = self.numbers, self.words
        bars = [(f"{number:g}", times) for number, times in numbers]
        if len(numbers) > _MOST_BARS:
            low, step, counts = numbers[0][0], numbers[-1][0] / 10 - numbers[0][0] / 10, [0] * 10
            for number, times in numbers:
                counts[min(9, int((number / 2 - low / 2) / step * 2)) if step else 0] += times
            bars = [(f"{low + n * step:.3g} to {low + (n + 1) * step:.3g}", times) for n, times in enumerate(counts)]
        bars += [(word if isinstance(word, str) else _toml(word), times) for word, times in words[:_MOST_BARS]]
        others = sum(times for _, times in words[_MOST_BARS:])
        return [*bars, ("other labels", others)] if others else bars

    @property
    def settings(self) -> str:
        """A section to paste. What the values cannot show is marked for the reader to check."""
        lines = [f"[{rule_name('metrics', self.name)}]", "higher_is_better = true  # false if a high value is bad"]
        numbers, (low, high) = [number for number, _ in self.numbers], (0, 1)
        if numbers and not 0 <= numbers[0] <= numbers[-1] <= 1:
            low, high = math.floor(numbers[0]), math.ceil(numbers[-1])
            low, high = (low, high) if low < high else (min(0, low), max(0, high))
            lines.append(f"scale = [{low:.15g}, {high:.15g}]  # the range seen so far: put the whole scale")
        labels = {word.casefold(): word for word, _ in reversed(self.words) if isinstance(word, str)}
        if labels := {key: word for key, word in labels.items() if key not in ("up", "down")}:
            listed = ", ".join(f"{_toml(word)} = ?" for word in sorted(list(labels.values())[-_MOST_LABELS:]))
            lines.append(f"labels = {{ {listed} }}  # for each ?, a number from {low:.15g} to {high:.15g}")
        return "\n".join(lines)


def _toml(value: str | bool) -> str:
    return orjson.dumps(value).decode().replace("\x7f", "\\u007f")


def _metrics(rows: list[Any]) -> list[RawMetric]:
    """The commonest metrics first. Spellings of one name are put together, as `[metrics]` would read them."""
    counts: dict[str, dict[tuple[bool, Any], int]] = {}
    found: dict[str, RawMetric] = {}
    for name, reason, value, times in rows:
        found.setdefault(folded(name), RawMetric(name, reason == "unreadable", []))
        seen, key = counts.setdefault(folded(name), {}), (isinstance(value, bool), value)  # To Python, True is 1.
        seen[key] = seen.get(key, 0) + times
    for name, metric in found.items():
        metric.values = [(value, times) for (_, value), times in counts[name].items()]
    return sorted(found.values(), key=lambda metric: (-metric.count, metric.name))


def raw_metrics(connection: Connection, tenant_id: str) -> list[RawMetric]:
    """The metrics among the tenant's `NEWEST` raw values."""
    return _metrics(connection.tuples(_SQL["newest"], (tenant_id, NEWEST)))


def raw_means(connection: Connection, tenant_id: str) -> list[Row]:
    """Over the same values: each `metric`'s `mean` and `count` for each `agent`, where true is 1 and labels are out."""
    return connection.dicts(_SQL["means"], (tenant_id, NEWEST))


def undeclared_warnings(connection: Connection) -> list[str]:
    metrics = _metrics(connection.tuples(_SQL["all"], ("undeclared",)))
    warnings = [
        f"Declare the metric {metric.name!r}, and run `scorestream rescore`: until then its feedback "
        f"({metric.count:,}) moves no score.{TO_PASTE}{metric.settings}"
        for metric in metrics[:_MOST_METRICS]
    ]
    if more := len(metrics[_MOST_METRICS:]):
        warnings.append(f"Declare {more:,} more metrics: the view raw_feedback has them all.")
    return warnings


def unreadable_warnings(connection: Connection) -> list[str]:
    return [
        f"Widen `scale` or add to `labels` under [{rule_name('metrics', metric.name)}], and run `scorestream rescore`: "
        f"its feedback that does not fit ({metric.count:,}), such as {metric.values[0][0]!r}, moves no score."
        for metric in _metrics(connection.tuples(_SQL["all"], ("unreadable",)))[:_MOST_METRICS]
    ]
