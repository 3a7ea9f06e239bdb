"""What a set of changed traces does to the roll-ups and trends. Sums are whole numbers, as weights.py explains."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from operator import attrgetter, itemgetter
from typing import NamedTuple

import orjson

from scorestream.scores.figures import TraceRow
from scorestream.scores.weights import ONE, weigh
from scorestream_schemas.fields import EPOCH

_HOUR = timedelta(hours=1)
_PARTS_HELD = 256
_ROOT_OF_ONE = 2.0**32
_place_of_metrics = attrgetter("tenant_id", "timestamp", "agent", "variant", "offline_run")

_MEANS = ("composite", "correctness", "completeness", "efficiency", "satisfaction", "success", "error")
SUMS = (
    "weight",
    *(f"{mean}_{part}" for mean in _MEANS for part in ("weight", "total")),
    *("composite_square_total", "partial_weight"),
    *(
        "composite_judged_weight",
        "composite_judged_total",
        "composite_judged_square_total",
        "composite_unscored_weight",
    ),
    *("correctness_judged_weight", "correctness_judged_total", "correctness_unscored_weight"),
)
"""The columns that follow `traces` in a roll-up's cell and in a trend's, where every weight is 1.

A `judged` sum is the stand-ins' part of the figure's sum. The `unscored` are the `unknown` traces that lack the figure.
"""
SQUARED = {"composite_square_weight": "composite_weight", "composite_judged_square_weight": "composite_judged_weight"}
"""A roll-up's sums of squared weights, each with the sum whose traces it is over."""
COUNTS = {
    "success_traces": "success_weight",
    **{
        f"{of}_traces": f"{of}_weight"
        for of in ("composite", "composite_unscored", "correctness", "correctness_unscored")
    },
}
"""A roll-up's plain counts, each with the trend's sum that equals it."""
ROLLUP_SUMS = (*SUMS, *SQUARED, *COUNTS, "successes")
_counts_of_trend = itemgetter(*(1 + SUMS.index(name) for name in COUNTS.values()))

Group = tuple[str, str, str, str, int]
"""(tenant_id, agent, variant, pattern_id or metric, era or hour), with "" for a name that is absent."""
_Verdict = tuple[str | None, bool | None, bool | None]
"""A trace's status, `composite_judged` and `correctness_judged`, which decide the sums that it counts in."""


class Changes(NamedTuple):
    rollups: dict[Group, list[int]]
    """The columns `traces` and ROLLUP_SUMS. A group has a variant or a pattern, never both."""
    trends: dict[Group, list[int]]
    """The columns `traces` and SUMS."""
    metrics: dict[Group, list[int]]
    """The columns `traces`, `weight` and `total`."""
    metric_trends: dict[Group, list[int]]
    """The same columns by hour, with every weight 1."""


def weigh_hour(hour: int, half_life: timedelta | None) -> tuple[int, int]:
    """The (era, weight) of the middle of an hour."""
    return weigh(EPOCH + hour * _HOUR + _HOUR / 2, 1.0, half_life)


class RollupDelta:
    def __init__(self, half_life: timedelta | None) -> None:
        self._half_life = half_life
        # Each group, era, hour and verdict has a list for each trace, in which roll-up and trend sums alternate.
        self._parts = defaultdict[tuple[str, str, str, str, int, int, _Verdict], list[list[int]]](list)
        # Each metric's list has the traces, the roll-up's weight and total, and the trend's weight and total.
        self._metrics: defaultdict[tuple[str, str, str, str, int, int], list[int]] = defaultdict(lambda: [0] * 5)

    def add(self, row: TraceRow, sign: int = 1, by_hour: bool = False) -> None:
        """Count a trace in, or with a sign of -1 out. `by_hour` weighs it as a change of half-life does.

        An offline trace counts nowhere.
        """
        self._add(row, sign, by_hour, _metrics_of(row).items() if row.metrics else ())

    def replace(self, old: TraceRow | None, new: TraceRow | None, by_hour: bool = False) -> None:
        """Count `old` out, `by_hour` or not, and `new` in. A metric whose two parts would cancel is skipped."""
        if old and new and old.metrics and not by_hour and _place_of_metrics(old) == _place_of_metrics(new):
            before, after = _metrics_of(old).items(), _metrics_of(new).items()
            self._add(old, -1, False, before - after)
            self._add(new, 1, False, after - before)
            return
        if old:
            self.add(old, -1, by_hour)
        if new:
            self.add(new)

    def _add(self, row: TraceRow, sign: int, by_hour: bool, metrics: Iterable[tuple[str, float | None]]) -> None:
        time = row.timestamp
        if time is None or row.offline_run is not None:
            return
        hour = (time - EPOCH) // _HOUR
        era, weight = weigh_hour(hour, self._half_life) if by_hour else weigh(time, 1.0, self._half_life)
        weight *= sign
        part = [sign, sign, weight, sign]
        for figure in (row.composite, row.correctness, row.completeness, row.efficiency, row.satisfaction):
            if figure is None:
                part += (0, 0, 0, 0)
            else:
                whole = int(figure * ONE)
                part += (weight, sign, weight * whole, whole if sign > 0 else -whole)
        # The composite's interval needs the sums of squared weights and of weighted squares.
        if row.composite is None:
            part += (0, 0, 0, 0)
        else:
            square = int(row.composite * _ROOT_OF_ONE) ** 2
            part += (weight * weight * sign, 0, weight * square, square * sign)
        tenant, agent, variant = row.tenant_id, row.agent or "", row.variant or ""
        verdict = row.status, row.composite_judged, row.correctness_judged
        parts = self._parts[tenant, agent, variant, "", era, hour, verdict]
        parts.append(part)
        if len(parts) > _PARTS_HELD:
            parts[:] = [_summed(parts)]
        if row.pattern_id:
            self._parts[tenant, "", "", row.pattern_id, era, hour, verdict].append(part)
        for metric, score in metrics:
            sums = self._metrics[tenant, agent, variant, metric, era, hour]
            sums[0] += sign
            if score is not None:
                whole = int(score * ONE)
                sums[1] += weight
                sums[2] += weight * whole
                sums[3] += sign
                sums[4] += whole if sign > 0 else -whole

    def changes(self) -> Changes:
        tables: list[defaultdict[Group, list[list[int]]]] = [defaultdict(list) for _ in Changes._fields]
        rollups, trends, metrics, metric_trends = tables
        for (tenant, agent, variant, pattern, era, hour, verdict), parts in self._parts.items():
            sums = _summed(parts)
            trend, (status, is_judged, _), squared = _cell(sums[1::2], verdict), verdict, sums[-4]
            counts = (*_counts_of_trend(trend), sums[0] if status == "success" else 0)
            rollup = [*_cell(sums[0::2], verdict), squared, squared if is_judged else 0, *counts]
            rollups[tenant, agent, variant, pattern, era].append(rollup)
            trends[tenant, agent, variant, pattern, hour].append(trend)
        for (tenant, agent, variant, metric, era, hour), sums in self._metrics.items():
            metrics[tenant, agent, variant, metric, era].append(sums[:3])
            metric_trends[tenant, agent, variant, metric, hour].append([sums[0], *sums[3:]])
        return Changes._make(
            {group: sums for group, parts in table.items() if any(sums := _summed(parts))} for table in tables
        )


def _metrics_of(row: TraceRow) -> dict[str, float | None]:
    return orjson.loads(row.metrics) if row.metrics else {}


def _cell(sums: list[int], verdict: _Verdict) -> list[int]:
    """`traces` and SUMS, from the roll-up's or the trend's half of a list whose traces have one verdict."""
    status, composite_judged, correctness_judged = verdict
    _, weight, composite_weight, composite_total, correctness_weight, correctness_total, *_, square_total = sums
    is_unknown = status == "unknown"
    return [
        *sums[:-2],
        0 if status is None or is_unknown else weight,
        weight << 64 if status == "success" else 0,
        0 if status is None else weight,
        weight << 64 if status == "failure" else 0,
        square_total,
        weight if status == "partial" else 0,
        *((composite_weight, composite_total, square_total) if composite_judged else (0, 0, 0)),
        weight - composite_weight if is_unknown else 0,
        *((correctness_weight, correctness_total) if correctness_judged else (0, 0)),
        weight - correctness_weight if is_unknown else 0,
    ]


def _summed(parts: list[list[int]]) -> list[int]:
    return parts[0] if len(parts) == 1 else list(map(sum, zip(*parts, strict=True)))
