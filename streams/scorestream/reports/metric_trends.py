"""The trend of each metric."""

from itertools import groupby
from typing import Annotated, cast

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.query import OnScale, Reply, StepStart
from scorestream.reports.scales import metric_scales
from scorestream.reports.steps import SteppedFilters, Steps
from scorestream_client.filters import described_as
from scorestream_schemas.fields import Id

_SQL = statements(__file__)


class MetricTrendQuery(SteppedFilters):
    metric: Id | None = described_as("metric", "Only this metric's series.")


class MetricPoint(Reply):
    time: StepStart
    traces: int
    mean: Annotated[float, Field(description="The mean score. Higher is better.")]
    value: Annotated[float, Field(description="The same on the metric's own scale.")]


class MetricSeries(OnScale):
    metric: str
    points: list[MetricPoint]


def metric_trends(
    connection: Connection,
    tenant_id: str,
    query: MetricTrendQuery,
    *,
    step_hours: int | None = None,
    among: list[str] | None = None,
) -> list[MetricSeries]:
    """A series for the query's metric, or else for each. Raises QueryError for too many points.

    A page fits its drawing with a `step_hours` of any length, and with `among`, the metrics that it has room for.
    """
    filters = query if query.has_metric_bounds else query.changed(metric=None)
    with snapshot(connection):
        steps = Steps(connection, tenant_id, filters, step_hours or query.step_hours, ("agent", "variant"))
        rows = steps.points(_SQL[steps.source], metrics=among if query.metric is None else [query.metric])
        series = {name: list(points) for name, points in groupby(rows, lambda row: row.pop("metric"))}
        scales = metric_scales(connection, tenant_id, series)
    described = [
        scale.described() | {"points": [point | {"value": scale.value(point["mean"])} for point in series[name]]}
        for name, scale in scales.items()
    ]
    return cast(list[MetricSeries], described)
