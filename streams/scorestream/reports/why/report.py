"""The answer of `why`: both periods' means, the causes, the metrics that moved, and the worst traces."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import reduce
from typing import cast

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.reports.expired import expired_notes
from scorestream.reports.leaderboards import metric_names, tenants_with
from scorestream.reports.scales import metric_scales
from scorestream.reports.why import wording
from scorestream.reports.why.causes import Cause, find_causes, is_clear, onset
from scorestream.reports.why.figures import Figure, figure_names, find_figure, slope
from scorestream.reports.why.periods import Bounds
from scorestream.reports.why.query import WhyQuery, WhyReply
from scorestream.reports.why.summing import Step, Summer
from scorestream.reports.why.sums import ALL, Periods, Sums
from scorestream.scores.scales import MetricScale
from scorestream_client.errors import ScorestreamError
from scorestream_client.filters import TraceFilters
from scorestream_client.query_errors import Name, QueryError

_MOST_METRICS = 20
_WORST_TRACES = 5


def tenant_of(connection: Connection, agent: str | None, run: str | None = None) -> str:
    """The one tenant that has the agent, or any agent. Raises ScorestreamError."""
    tenants = tenants_with(connection, agent, 5, run)
    if len(tenants) > 1:
        raise QueryError(
            f"Several tenants have such traces ({', '.join(tenants)}): choose one with ", Name("tenant"), "."
        )
    if not tenants and run is not None:
        raise ScorestreamError(f"No such trace is in the run {run}: `scorestream runs` lists the runs.")
    if not tenants:
        what = f"No trace has the agent {agent}" if agent else "There are no outcomes yet"
        raise ScorestreamError(f"{what}: `scorestream top` lists the agents.")
    return tenants[0]


def why(connection: Connection, tenant_id: str, query: WhyQuery) -> WhyReply:
    """Every number is on the figure's own scale. Raises QueryError for an unknown figure."""
    bounds = query.bounds()
    with snapshot(connection):
        if (figure := find_figure(connection, tenant_id, query.figure, query.run)) is None:
            known = ", ".join(figure_names(connection, tenant_id)[:30])
            raise QueryError(f"This tenant has no figure {query.figure}: choose one of {known}.", at="figure")
        scale = figure.scales(connection, [tenant_id])[tenant_id]
        summer = Summer(connection, tenant_id, query, figure, bounds)
        every, causes = summer.large[ALL], find_causes(summer.split)
        rise = None if every.before.mean is None or every.after.mean is None else every.after.mean - every.before.mean
        has_moved = bool(causes) or is_clear(every)
        names = _other_metrics(connection, tenant_id, figure) if has_moved else []
        series = summer.series(causes, names) if causes or names else []
        metrics = _moved(metric_scales(connection, tenant_id, names), series, len(causes), rise or 0.0)
        to_blame = next((cause.slice for cause in causes if _holds_bad_traces(cause, every)), ALL)
        worst = summer.worst(to_blame, _WORST_TRACES) or summer.worst(ALL, _WORST_TRACES)
        expired = expired_notes(connection, tenant_id, bounds.before)
    untold = [wording.TOO_LITTLE_KNOWN] if summer.knows_too_little else []
    found = {
        "tenant_id": tenant_id,
        "agent": query.agent,
        "figure": figure.name,
        "is_metric": figure.is_metric,
        "scale": [scale.low, scale.high],
        "higher_is_better": scale.higher_is_better,
        "before": {"since": bounds.before, "until": bounds.since, **_side(every.before, scale)},
        "after": {"since": bounds.since, "until": bounds.until, **_side(every.after, scale)},
        "change": None if rise is None else rise * slope(scale),
        "is_clear": is_clear(every),
        "causes": [_cause(cause, every, scale, _onset(series, at)) for at, cause in enumerate(causes)],
        "rest": None if rise is None else (rise - sum(cause.contribution for cause in causes)) * slope(scale),
        "metrics": metrics,
        "worst": [{"value": scale.value(row.pop("score")), **row} for row in worst],
    }
    return cast(
        WhyReply, found | {"summary": wording.headline(found), "notes": wording.notes(found) + untold + expired}
    )


def first_cause(
    connection: Connection,
    tenant_id: str,
    filters: TraceFilters,
    figure: Figure,
    bounds: Bounds,
    before_scan: Callable[[], object],
) -> str | None:
    """The text of the first cause alone, which takes fewer scans."""
    with snapshot(connection):
        summer = Summer(connection, tenant_id, filters, figure, bounds, before_scan)
        for cause in find_causes(summer.split)[:1]:
            scale = figure.scales(connection, [tenant_id])[tenant_id]
            return str(_cause(cause, summer.large[ALL], scale, _onset(summer.series([cause], []), 0))["text"])
    return None


def _holds_bad_traces(cause: Cause, every: Periods) -> bool:
    """A good slice that shrinks does harm too, but the bad traces are then outside it."""
    has_grown = cause.periods.after.n * every.before.n > cause.periods.before.n * every.after.n
    return cause.contribution < 0 and (cause.kind == "step" or has_grown)


def _other_metrics(connection: Connection, tenant_id: str, figure: Figure) -> list[str]:
    """A metric's own change is not explained by that of another."""
    return [] if figure.is_metric else metric_names(connection, tenant_id, _MOST_METRICS)


def _side(sums: Sums, scale: MetricScale) -> Row:
    return {"mean": None if sums.mean is None else scale.value(sums.mean), "traces": sums.traces}


def _cause(cause: Cause, every: Periods, scale: MetricScale, since: datetime | None) -> Row:
    before, after = (
        _side(own, scale) | {"share": own.n / all_.n} for own, all_ in zip(cause.periods, every, strict=True)
    )
    row = {
        **cause.slice._asdict(),
        "kind": "mix" if cause.kind == "mix" else "worse" if cause.contribution < 0 else "better",
        "contribution": cause.contribution * slope(scale),
        "is_new": cause.is_new,
        "before": before,
        "after": after,
        "since": since and since.astimezone(UTC),
    }
    return row | {"text": wording.cause_text(row, scale.higher_is_better)}


def _onset(series: Sequence[Step], column: int) -> datetime | None:
    steps = [step for step in series if step.sums[column].n]
    at = onset([step.sums[column] for step in steps])
    return None if at is None else steps[at].first_at


def _moved(scales: dict[str, MetricScale], series: Sequence[Step], first_column: int, rise: float) -> list[Row]:
    """The metrics that clearly moved the way the figure did, by how much of their scale they moved."""
    found = []
    for column, (name, scale) in enumerate(scales.items(), first_column):
        before, after = (
            reduce(Sums.plus, (step.sums[column] for step in series if step.is_later == later), Sums())
            for later in (False, True)
        )
        if is_clear(Periods(before, after), len(scales)):
            old, new = before.total / before.n, after.total / after.n
            if (new - old) * rise > 0:
                reach = abs(new - old) / (scale.score_range[1] - scale.score_range[0])
                found.append((reach, {"metric": name, "before": scale.value(old), "after": scale.value(new)}))
    return [row for _, row in sorted(found, key=lambda each: -each[0])]
