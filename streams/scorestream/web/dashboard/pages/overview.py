"""The overview: leaderboards, trends and each metric's mean."""

from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from scorestream.alerts.listing import alert_states
from scorestream.evaluations.store.results import postponed_results
from scorestream.indirect.raw import NEWEST, raw_means, raw_metrics
from scorestream.postgres.connection import Connection, Row
from scorestream.reports.browsing import failed_evaluations
from scorestream.reports.categories import commonest_categories
from scorestream.reports.leaderboards import leaderboard, metric_count, metric_means, metric_names
from scorestream.reports.ranking import Ranking, ranking
from scorestream.reports.scales import metric_scales
from scorestream.web.dashboard.addresses import PageQuery
from scorestream.web.dashboard.rendering import METRICS_SHOWN, render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.dashboard.trends import RANGE_DAYS, trend_chart
from scorestream.web.service import Shared

router = APIRouter()

_ROWS_SHOWN = 50


class _Overview(PageQuery):
    scope: Literal["agent", "variant"] = "agent"
    figure: Literal["composite", "success_rate", "satisfaction", "completeness", "efficiency"] = "composite"
    range: Literal["24h", "7d", "30d", "1y"] | None = None
    order: Literal["best", "worst"] = "best"
    page: int = Field(1, ge=1)
    tenants_page: int = Field(1, ge=1)


class _Board(NamedTuple):
    """One page of a leaderboard. Each row has its `rank`, counted from the best."""

    rows: list[Row]
    page: int
    pages: int


@router.get("/")
def overview(request: Request, service: Shared, visit: Visitor, query: Annotated[_Overview, Query()]) -> Response:
    with service.pool.use() as connection:
        board = _board(connection, query.scope, visit.tenant_id, query.order, query.page)
        tenants = _board(
            connection, "tenant", None if visit.caller.is_admin else visit.tenant_id, query.order, query.tenants_page
        )
        own = [row for row in tenants.rows if row["tenant_id"] == visit.tenant_id]
        own = own or leaderboard(connection, "tenant", visit.tenant_id)
        found = {
            "total": own[0] if own else None,
            "board": board,
            "tenants": tenants,
            "chart": trend_chart(connection, visit.tenant_id, query.scope, query.figure, query.range),
            "alerts": alert_states(connection, service.settings.alerts, visit.tenant_id),
            "failed": failed_evaluations(connection, visit.tenant_id, with_offline=False),
            "postponed": postponed_results(connection, visit.tenant_id),
            "commonest": commonest_categories(connection, visit.tenant_id),
            "raw": raw_metrics(connection, visit.tenant_id),
            "raw_means": raw_means(connection, visit.tenant_id),
            **_metric_means(connection, visit.tenant_id, board.rows + own),
        }
    return render(request, "overview.html", query=query, ranges=RANGE_DAYS, raw_limit=NEWEST, **found)


def _board(connection: Connection, scope: str, tenant_id: str | None, order: str, page: int) -> _Board:
    """A page past the end gives the last one."""

    def ranked(page: int) -> Ranking:
        offset = min((page - 1) * _ROWS_SHOWN, 2**62)
        return ranking(connection, scope, tenant_id, _ROWS_SHOWN, offset, worst_first=order == "worst")

    def pages(of: Ranking) -> int:
        return max(1, -(-of.length // _ROWS_SHOWN))

    found = ranked(page)
    if page > 1 and not found.rows:
        page = pages(ranked(1))
        found = ranked(page)
    return _Board([row | {"rank": rank} for row, rank in zip(found.rows, found.ranks, strict=True)], page, pages(found))


def _metric_means(connection: Connection, tenant_id: str, rollups: list[Row]) -> dict[str, Any]:
    """`metrics` has each scale, with its means by (agent, variant). The tenant's own is under (None, None)."""
    scales = metric_scales(connection, tenant_id, metric_names(connection, tenant_id, METRICS_SHOWN))
    values: dict[str, dict[tuple[str | None, str | None], float]] = {name: {} for name in scales}
    for row in metric_means(connection, tenant_id, list(scales), rollups):
        if row["mean"] is not None:
            values[row["metric"]][row["agent"], row["variant"]] = scales[row["metric"]].value(row["mean"])
    count = len(scales) if len(scales) < METRICS_SHOWN else metric_count(connection, tenant_id)
    return {"metrics": [(scale, values[name]) for name, scale in scales.items()], "metric_count": count}
