"""The tabs of Explore: a breakdown by a field, each metric's trend, and the worst comments."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from scorestream.postgres.connection import Connection, Row
from scorestream.reports.breakdown import BreakdownQuery, breakdown, tag_keys
from scorestream.reports.browsing import variants_by_agent
from scorestream.reports.categories import category_names
from scorestream.reports.comments import MOST_COMMENTS, CommentQuery, worst_comments
from scorestream.reports.leaderboards import METRICS_OFFERED, metric_names
from scorestream.reports.metric_trends import MetricTrendQuery, metric_trends
from scorestream.reports.trends import active_hours
from scorestream.web.dashboard.addresses import Address
from scorestream.web.dashboard.rendering import METRICS_SHOWN, link, render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared
from scorestream_client.filters import CATEGORY, FIELDS, TAG

router = APIRouter()

_BREAKDOWN_DAYS = 7
_TREND_DAYS = 30
_STEP_HOURS = (1, 3, 6, 24, 168, 672, 8_736)
_POINTS_DRAWN = 60


def filter_choices(connection: Connection, tenant_id: str) -> Row:
    """What the form in filters.html offers."""
    metrics = metric_names(connection, tenant_id, METRICS_OFFERED)
    return {"variants": variants_by_agent(connection, tenant_id), "metrics": metrics}


def _recent(request: Request, hours: tuple[datetime, datetime] | None, days: int) -> dict[str, str]:
    """The period of a page that was asked for none. It ends at the newest trace, so that history has a page too."""
    if hours is None or any(map(request.query_params.get, ("since", "until"))) or (hours[1] - hours[0]).days < days:
        return {}
    return {"since": (hours[1] - timedelta(days=days - 1)).date().isoformat()}


@router.get("/explore")
def slices(request: Request, service: Shared, visit: Visitor) -> Response:
    tenant_id, asked = visit.tenant_id, request.query_params
    if key := asked.get("tag_key"):
        others = {name: asked.getlist(name) for name in asked if name != "tag_key"}
        return RedirectResponse(link("/explore", **others | {"by": [TAG + key]}), 303)
    with service.pool.use() as connection:
        hours = active_hours(connection, tenant_id)
        address = Address(request, BreakdownQuery, by="task_type", **_recent(request, hours, _BREAKDOWN_DAYS))
        query = address.query
        found = query and breakdown(connection, tenant_id, query)
        categories = [CATEGORY + name for name in category_names(connection, tenant_id)]
        fields = [*FIELDS, *categories, *(TAG + key for key in tag_keys(connection, tenant_id))]
        shown = {"address": address, "found": found, "fields": fields, **filter_choices(connection, tenant_id)}
    return render(request, "explore/breakdown.html", address.status, hours=hours, **shown)


@router.get("/trends")
def trends(request: Request, service: Shared, visit: Visitor) -> Response:
    series, step_hours = [], 1
    with service.pool.use() as connection:
        hours, choices = active_hours(connection, visit.tenant_id), filter_choices(connection, visit.tenant_id)
        address = Address(request, MetricTrendQuery, **_recent(request, hours, _TREND_DAYS))
        if (query := address.query) and hours:
            span = min(query.until or hours[1], hours[1]) - max(query.since or hours[0], hours[0])
            fitting = (step for step in _STEP_HOURS if span <= timedelta(hours=step * _POINTS_DRAWN))
            step_hours = next(fitting, _STEP_HOURS[-1])
            busiest = metric_names(connection, visit.tenant_id, METRICS_SHOWN)
            with address.noting_problems():
                series = metric_trends(connection, visit.tenant_id, query, step_hours=step_hours, among=busiest)
    times = [point["time"] for each in series for point in each["points"]] or [datetime.now(UTC)]
    axis = {"first": min(times), "last": max(times), "step": timedelta(hours=step_hours), "drawn": METRICS_SHOWN}
    return render(request, "explore/trends.html", address.status, address=address, series=series, **axis, **choices)


@router.get("/comments")
def comments(request: Request, service: Shared, visit: Visitor) -> Response:
    address = Address(request, CommentQuery)
    with service.pool.use() as connection:
        query = address.query
        found = query and worst_comments(connection, visit.tenant_id, query)
        shown = {"address": address, "found": found, **filter_choices(connection, visit.tenant_id)}
    return render(request, "explore/comments.html", address.status, most=MOST_COMMENTS, **shown)
