"""The routes that say why a figure moved, and which alerts fire."""

from typing import Annotated

from fastapi import APIRouter, Query

from scorestream.alerts.listing import ListedAlert, alert_states
from scorestream.reports.query import Parameters
from scorestream.reports.why.query import WhyQuery, WhyReply
from scorestream.reports.why.report import why
from scorestream.web.access import ReadTenant
from scorestream.web.api.answers import answer
from scorestream.web.messages import Json
from scorestream.web.service import Shared

router = APIRouter(tags=["Read"])


@router.get("/why", response_model=WhyReply)
def explain_change(service: Shared, tenant_id: ReadTenant, query: Annotated[WhyQuery, Query()]) -> Json:
    """Compare a period with the one before it, and name the slices in which the change lies."""
    return answer(service, why, tenant_id, query)


@router.get("/alerts", response_model=list[ListedAlert])
def list_alerts(service: Shared, tenant_id: ReadTenant, _: Annotated[Parameters, Query()]) -> Json:
    """The state of each alert for each agent. Those that fire come first."""
    with service.pool.use() as connection:
        return Json(alert_states(connection, service.settings.alerts, tenant_id))
