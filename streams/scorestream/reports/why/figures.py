"""The figures that `why` explains and alerts watch: each is a plain mean of one number for each trace."""

from collections.abc import Collection
from typing import NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.reports.figure_scores import FIGURE_SCORES
from scorestream.reports.leaderboards import METRICS_OFFERED, metric_names, sent_metric_names
from scorestream.reports.matching import Matching
from scorestream.reports.scales import scales_across_tenants
from scorestream.scores.metrics import folded
from scorestream.scores.scales import MetricScale

_METRIC = "metric:"

BUILT_IN = {
    "composite": MetricScale("composite", -1.0, 1.0),
    "success_rate": MetricScale("success_rate"),
    "error_rate": MetricScale("error_rate", higher_is_better=False),
    "satisfaction": MetricScale("satisfaction", -1.0, 1.0),
}


class Figure(NamedTuple):
    """Sums are made of scores, which rise with quality. A scale turns their mean into the figure."""

    name: str
    is_metric: bool

    @property
    def typed(self) -> str:
        """The name that the filter `counted_in` has for it."""
        return _METRIC + self.name if self.is_metric else self.name

    def score(self, matching: Matching) -> str:
        """The SQL for a trace's score, which is null where the trace does not count."""
        return matching.metric(self.name) if self.is_metric else FIGURE_SCORES[self.name]

    def columns(self, matching: Matching) -> str:
        """The SQL for the columns of `traces t` that SCORE_SUMS reads."""
        is_judged = "t.composite_judged" if self == Figure("composite", is_metric=False) else "false"
        return f"{self.score(matching)} AS score, {is_judged} AS is_judged, t.status"

    @property
    def counts(self) -> str:
        """The SQL for whether a row of those columns is summed. An unscored trace matters only to these two figures."""
        return "true" if not self.is_metric and self.name in ("composite", "success_rate") else "score IS NOT NULL"

    def scales(self, connection: Connection, tenants: Collection[str]) -> dict[str, MetricScale]:
        if not self.is_metric:
            return dict.fromkeys(tenants, BUILT_IN[self.name])
        found = scales_across_tenants(connection, [(tenant_id, self.name) for tenant_id in tenants])
        return {tenant_id: scale for (tenant_id, _), scale in found.items()}


def find_figure(connection: Connection, tenant_id: str | None, text: str, run: str | None = None) -> Figure | None:
    """The figure that someone named, in any letter case. `metric:NAME` is a metric whatever its name."""
    if (name := folded(text).replace("-", "_")) in BUILT_IN:
        return Figure(name, is_metric=False)
    name = text.removeprefix(_METRIC)
    known = metric_names(connection, tenant_id) if run is None else sent_metric_names(connection, tenant_id)
    spellings = (each for each in sorted(known, key=name.__ne__) if folded(each) == folded(name))
    return next((Figure(each, is_metric=True) for each in spellings), None)


def figure_names(connection: Connection, tenant_id: str) -> list[str]:
    """A name that `find_figure` takes for each built-in figure, and for the tenant's busiest metrics."""
    metrics = metric_names(connection, tenant_id, METRICS_OFFERED)
    return [*BUILT_IN, *(_METRIC + name if folded(name).replace("-", "_") in BUILT_IN else name for name in metrics)]


def slope(scale: MetricScale) -> float:
    """How far the figure moves when the score rises by 1."""
    return scale.value(1) - scale.value(0)
