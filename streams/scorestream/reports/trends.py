"""The trend of each roll-up."""

from datetime import datetime
from itertools import groupby
from string import Template
from typing import cast

from pydantic import Field

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.leaderboards import Means, RollupName, Scope
from scorestream.reports.matching import Filters
from scorestream.reports.query import StepStart
from scorestream.reports.steps import SteppedFilters, Steps
from scorestream.scores.store.stand_ins import OF_HOURS, OF_TRACES

_POINT = f"""$CELL_STEP AS "time", sum(traces)::bigint AS traces, sum(composite_weight)::bigint AS scored_traces,
    {OF_HOURS["COMPOSITE"]} AS composite, {OF_HOURS["CORRECTNESS"]} AS correctness,
    scorestream.figure(sum(completeness_weight), sum(completeness_total)) AS completeness,
    scorestream.figure(sum(efficiency_weight), sum(efficiency_total)) AS efficiency,
    {OF_HOURS["SUCCESS_RATE"]} AS success_rate, sum(success_weight)::bigint AS success_traces,
    scorestream.figure(1, sum(success_total))::bigint AS successes,
    scorestream.figure(sum(error_weight), sum(error_total)) AS error_rate,
    scorestream.figure(sum(satisfaction_weight), sum(satisfaction_total)) AS satisfaction"""
_SQL = {
    name: Template(text.decode()).safe_substitute(OF_TRACES, POINT=_POINT).encode()
    for name, text in statements(__file__).items()
}


class TrendQuery(SteppedFilters):
    scope: Scope = Field("agent", description="What each series is of.")


class TrendPoint(Means):
    time: StepStart


class TrendSeries(RollupName):
    points: list[TrendPoint]


def trends(connection: Connection, tenant_id: str, query: TrendQuery) -> list[TrendSeries]:
    """A series for each roll-up. Raises QueryError for too many points."""
    in_cells = ("pattern_id",) if query.scope == "pattern" else ("agent", "variant")
    steps = Steps(connection, tenant_id, query, query.step_hours, in_cells)
    rows = steps.points(_SQL[steps.source], scope=query.scope)
    # Taking the names out of each row leaves it as a point.
    named = groupby(rows, lambda row: {name: row.pop(name) for name in ("agent", "variant", "pattern_id")})
    series = [{"tenant_id": tenant_id, "scope": query.scope, **names, "points": list(own)} for names, own in named]
    return cast(list[TrendSeries], series)


def busiest_trends(
    connection: Connection, tenant_id: str, scope: str, step_hours: int, since: datetime, most: int
) -> tuple[list[Row], int]:
    """The series of the busiest agents or variants, in order of name, and how many others there are."""
    steps = Steps(connection, tenant_id, Filters(since=since), step_hours)
    rows = steps.points(_SQL["busiest_trends"], scope=scope, most=most)
    named = groupby(rows, lambda row: {name: row[name] for name in ("agent", "variant")})
    series = [{**names, "points": list(points)} for names, points in named]
    return series, rows[0]["rollups"] - len(series) if rows else 0


def active_hours(connection: Connection, tenant_id: str) -> tuple[datetime, datetime] | None:
    first, last = connection.tuples(_SQL["active_hours"], (tenant_id,))[0]
    return None if first is None else (first, last)
