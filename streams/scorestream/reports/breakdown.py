"""Quality, cost and speed for each value of a field, in plain means over the traces that match."""

from typing import Annotated, cast

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.matching import Filters, Matching, scan_in_parallel
from scorestream.reports.query import Limit, OnScale, Reply, SuccessTraces
from scorestream.reports.scales import scales_across_tenants
from scorestream.scores.store.stand_ins import OF_TRACES
from scorestream_client.filters import RUN, FieldName, described_as
from scorestream_schemas.fields import Id

_SQL = statements(__file__)

_NEWEST_TAGGED = 2_000
_TAG_KEYS = 500


class BreakdownQuery(Filters):
    by: FieldName = Field(description="Break down by task_type, model, another field, category:NAME or tag:KEY.")
    metric: Id | None = described_as("metric", "Rank by this metric. Only bounds on it leave traces out.")
    limit: Limit = Field(100, description="How many of the busiest slices to give.")


class MetricMean(OnScale):
    metric: str
    value: float | None
    traces: int


class Spending(Reply):
    traces: int
    composite: float | None
    failures: int
    cost_usd: Annotated[float | None, Field(description="The sum, as the tokens are.")]
    priced_traces: Annotated[int, Field(description="The traces that have a cost. `cost_usd` lacks the others.")]
    input_tokens: int | None
    output_tokens: int | None


class SliceFigures(Spending):
    tenant_id: str
    field: str
    value: Annotated[str | None, Field(description="Null for the traces that lack the field.")]
    scored_traces: Annotated[int, Field(description="The traces that have a composite.")]
    correctness: float | None
    completeness: float | None
    efficiency: float | None
    satisfaction: float | None
    success_rate: float | None
    success_traces: SuccessTraces
    error_rate: Annotated[float, Field(description="Failures among all traces.")]
    mean_cost_usd: Annotated[float | None, Field(description="Of the traces that have a cost.")]
    median_duration_ms: float | None
    p95_duration_ms: float | None
    metric: MetricMean | None


class BreakdownReply(Reply):
    slices: list[SliceFigures]
    left_out: Annotated[int, Field(description="How many slices lie beyond `limit`.")]


def breakdown(connection: Connection, tenant_id: str | None, query: BreakdownQuery) -> BreakdownReply:
    """The busiest `slices`, best first, and how many slices are `left_out`.

    Each slice has the mean of the filters' metric. Without bounds that metric leaves no trace out, or `error_rate`
    would lose the crashes, which nobody rates.
    """
    metric, field = query.metric, query.by
    with snapshot(connection):
        scan_in_parallel(connection)
        filters = query if query.has_metric_bounds else query.changed(metric=None)
        matching = Matching(connection, tenant_id, filters, with_offline=field == RUN)
        score = "NULL::float8" if metric is None else matching.metric(metric)
        parts = _slicing(matching, query) | OF_TRACES
        rows = matching.dicts(_SQL["slices"], METRIC=score, LIMIT=str(query.limit), **parts)
        scales = scales_across_tenants(connection, {(row["tenant_id"], metric) for row in rows} if metric else ())
    rank = "metric_score" if metric else "composite"
    rows.sort(key=lambda row: (row[rank] is None, -(row[rank] or 0)))
    left_out = rows[0]["slices"] - len(rows) if rows else 0
    for row in rows:
        del row["slices"]
        mean, traces = row.pop("metric_score"), row.pop("metric_traces")
        row.update(field=field, metric=None)
        if metric:
            scale = scales[row["tenant_id"], metric]
            row["metric"] = scale.described() | {"value": None if mean is None else scale.value(mean), "traces": traces}
    return {"slices": cast(list[SliceFigures], rows), "left_out": left_out}


def _slicing(matching: Matching, query: BreakdownQuery) -> dict[str, str]:
    """The SQL for a slice's value, and for the row that has its cost and tokens.

    A run is in the slice of each model that it used, with what that model spent. A filter on the model keeps only its
    own slice, since the others would be parts of their models' traces.
    """
    if query.by != "model":
        return {"FIELD": matching.field(query.by), "SPENT": "t", "JOINED": ""}
    kept = "spent.model IS NULL" if "model" in (query.missing or ()) else "true"
    if query.model is not None:
        kept = f"spent.model = {matching.bind(query.model)}"
    return {"FIELD": "spent.model", "SPENT": "spent", "JOINED": _SQL["each_model"].decode().format(kept=kept)}


def tag_keys(connection: Connection, tenant_id: str) -> list[str]:
    """The keys of the newest traces' tags, for a form's choices. The form takes any other key as text."""
    matching = Matching(connection, tenant_id, Filters())
    return [key for (key,) in matching.tuples(_SQL["tag_keys"], NEWEST=str(_NEWEST_TAGGED), LIMIT=str(_TAG_KEYS))]
