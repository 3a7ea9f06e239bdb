"""The routes that look into one tenant's traces: slices, metrics' trends, comments and sessions."""

from typing import Annotated

from fastapi import APIRouter, Query

from scorestream.reports.breakdown import BreakdownQuery, BreakdownReply, breakdown
from scorestream.reports.comments import CommentQuery, CommentReply, worst_comments
from scorestream.reports.metric_trends import MetricSeries, MetricTrendQuery, metric_trends
from scorestream.reports.session import NO_SESSION, SessionQuery, SessionReply, session_turns
from scorestream.web.access import ReadTenant
from scorestream.web.api.answers import answer
from scorestream.web.api.models import Refusal
from scorestream.web.messages import Json
from scorestream.web.service import Shared

router = APIRouter(tags=["Read"])


@router.get("/breakdown", response_model=BreakdownReply)
def get_breakdown(service: Shared, tenant_id: ReadTenant, query: Annotated[BreakdownQuery, Query()]) -> Json:
    """Quality, cost and speed for each value of a field, in plain means. The best comes first."""
    return answer(service, breakdown, tenant_id, query)


@router.get("/metric-trends", response_model=list[MetricSeries])
def list_metric_trends(service: Shared, tenant_id: ReadTenant, query: Annotated[MetricTrendQuery, Query()]) -> Json:
    """A series of plain means for each metric. A step without traces has no point."""
    return answer(service, metric_trends, tenant_id, query)


@router.get("/comments", response_model=CommentReply)
def list_comments(service: Shared, tenant_id: ReadTenant, query: Annotated[CommentQuery, Query()]) -> Json:
    """The comments on the traces that match, lowest score first."""
    return answer(service, worst_comments, tenant_id, query)


@router.get("/session", response_model=SessionReply, responses={404: {"model": Refusal, "description": NO_SESSION}})
def get_session(service: Shared, tenant_id: ReadTenant, query: Annotated[SessionQuery, Query()]) -> Json:
    """One session's turns, oldest first."""
    return answer(service, session_turns, tenant_id, query)
