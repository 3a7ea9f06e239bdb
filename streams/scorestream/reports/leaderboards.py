"""Leaderboards, by the composite or by one metric."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, cast

from psycopg.rows import dict_row
from pydantic import Field

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.query import (
    MOST_ROWS,
    Dimensions,
    Limit,
    Offset,
    Parameters,
    Reply,
    SuccessTraces,
    too_many_rows,
)
from scorestream.reports.ranking import ranking
from scorestream.reports.scales import scales_across_tenants
from scorestream.reports.tenants import OF_TENANT
from scorestream_client.filters import AnyCase

_SQL = statements(__file__, OF_TENANT=OF_TENANT)

METRICS_OFFERED = 1_000
Scope = Annotated[Literal["tenant", "agent", "variant", "pattern"], AnyCase]


class LeaderboardQuery(Parameters):
    """It takes no filter, since roll-ups keep only their sums. A breakdown ranks the traces that match."""

    scope: Scope = Field("agent", description="What to rank.")
    limit: Limit | None = Field(None, description=f"At most this many. It is needed past {MOST_ROWS:,}.")
    offset: Offset = Field(0, description="How many of the best to skip.")


class RollupName(Reply):
    tenant_id: str
    scope: str
    agent: str | None
    variant: str | None
    pattern_id: str | None


class Means(Dimensions):
    traces: int
    scored_traces: Annotated[int, Field(description="The traces that have a composite.")]
    success_rate: float | None
    success_traces: SuccessTraces
    successes: int
    error_rate: Annotated[float | None, Field(description="Failures among the traces that have an outcome.")]
    satisfaction: float | None


class RankedRollup(Means, RollupName):
    evidence: float
    low: Annotated[float | None, Field(description="With `high`, a 95% interval for `composite`.")]
    high: float | None
    task_type: NotRequired[Annotated[str | None, Field(description="Only for a pattern, as `steps` is.")]]
    steps: NotRequired[list[str] | None]


def ranked_rollups(connection: Connection, tenant_id: str, query: LeaderboardQuery) -> list[RankedRollup]:
    """The leaderboard as `serve` gives it. Raises QueryError where it is too long for one reply and has no limit."""
    if query.limit is None:
        length = ranking(connection, query.scope, tenant_id, 1, query.offset).length
        if length - query.offset > MOST_ROWS:
            raise too_many_rows(f"The leaderboard has {length:,} rows")
    return cast(list[RankedRollup], leaderboard(connection, query.scope, tenant_id, query.limit, query.offset))


def leaderboard(
    connection: Connection, scope: str, tenant_id: str | None = None, limit: int | None = None, offset: int = 0
) -> list[Row]:
    """`rollup_scores` rows, highest composite first. Those of patterns have their `task_type` and `steps` too."""
    if limit is None:
        parameters = {"scope": scope, "tenant_id": tenant_id, "offset": offset}
        rows = (
            connection.cursor(row_factory=dict_row).execute(_SQL["leaderboard"], parameters, prepare=False).fetchall()
        )
    else:
        rows = ranking(connection, scope, tenant_id, limit, offset).rows
    if scope != "pattern":
        return rows
    steps = connection.dicts(_SQL["steps"], [[row[name] for row in rows] for name in ("tenant_id", "pattern_id")])
    return [row | own for row, own in zip(rows, steps, strict=True)]


def metric_leaderboard(
    connection: Connection, metric: str, tenant_id: str | None = None, scope: str = "agent"
) -> list[Row]:
    """Rows come best first. `mean` is the mean score, and `value` is that mean on the metric's own `scale`."""
    parameters = {"metric": metric, "tenant_id": tenant_id, "scope": scope}
    with snapshot(connection):
        rows = connection.dicts(_SQL["metric"], parameters)
        scales = scales_across_tenants(connection, {(row["tenant_id"], metric) for row in rows})
    for row in rows:
        scale = scales[row["tenant_id"], metric]
        value = None if row["mean"] is None else scale.value(row["mean"])
        row.update(value=value, scale=[scale.low, scale.high], higher_is_better=scale.higher_is_better)
    return rows


def metric_means(connection: Connection, tenant_id: str, metrics: Sequence[str], rollups: Sequence[Row]) -> list[Row]:
    """The `mean` score of each `metric` in these roll-ups of one tenant, which `agent` and `variant` name."""
    names = {name: [rollup[name] for rollup in rollups] for name in ("agent", "variant")}
    parameters = {"tenant_id": tenant_id, "metrics": list(metrics), **names}
    return connection.cursor(row_factory=dict_row).execute(_SQL["metric_means"], parameters, prepare=False).fetchall()


def metric_names(connection: Connection, tenant_id: str | None = None, limit: int | None = None) -> list[str]:
    """In order of name. With a limit, those that most traces have."""
    return [name for (name,) in connection.tuples(_SQL["metric_names"], {"tenant_id": tenant_id, "limit": limit})]


def sent_metric_names(connection: Connection, tenant_id: str | None) -> list[str]:
    """In order of name. Unlike `metric_names`, it has those that only offline traces have."""
    return [name for (name,) in connection.tuples(_SQL["sent_metric_names"], {"tenant_id": tenant_id})]


def metric_count(connection: Connection, tenant_id: str) -> int:
    return int(connection.value(_SQL["metric_count"], (tenant_id,)))


def tenants_with(connection: Connection, agent: str | None, limit: int, run: str | None = None) -> list[str]:
    """The first tenants by name that have this agent, or any: in production, or else in this offline run."""
    statement = _SQL["tenants_with" if run is None else "tenants_with_run"]
    return [tenant_id for (tenant_id,) in connection.tuples(statement, {"agent": agent, "limit": limit, "run": run})]
