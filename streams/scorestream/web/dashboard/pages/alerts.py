"""The page that lists the alerts' states."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter, Request, Response

from scorestream.alerts.listing import ListedAlert, alert_states
from scorestream.reports.why.figures import Figure, find_figure
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared
from scorestream_client.alert_settings import RUN_WARNINGS_FIGURE
from scorestream_client.rules import read_duration

router = APIRouter()


@router.get("/alerts")
def alerts(request: Request, service: Shared, visit: Visitor) -> Response:
    with service.pool.use() as connection:
        states = alert_states(connection, service.settings.alerts, visit.tenant_id)
        figures = {name: find_figure(connection, visit.tenant_id, name) for name in {row["figure"] for row in states}}
    return render(request, "alerts.html", alerts=states, counted=partial(_counted, figures))


def _counted(figures: Mapping[str, Figure | None], row: ListedAlert) -> dict[str, object]:
    """The filters that select the traces which the alert's last check counted."""
    if row["figure"] == RUN_WARNINGS_FIGURE:
        return {"run": row["agent"]}
    figure, until = figures[row["figure"]], row["checked_at"] or datetime.now(UTC)
    since = row["counted_from"] or until - read_duration(row["window"])
    period = {"since": since.isoformat(), "until": until.isoformat()}
    return {**row["filters"], "agent": row["agent"], "counted_in": figure.typed if figure else None, **period}
