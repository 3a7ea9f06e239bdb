"""The routes that read one tenant's scores."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError

from scorestream.reports import browsing
from scorestream.reports.compare import CompareQuery, CompareReply, compare
from scorestream.reports.leaderboards import LeaderboardQuery, RankedRollup, ranked_rollups
from scorestream.reports.listing import ListingQuery, ListingReply, page_of_traces
from scorestream.reports.patterns import PatternQuery, RankedPattern, ranked_patterns
from scorestream.reports.trace import served_trace
from scorestream.reports.trace_query import TraceQuery, TraceReply
from scorestream.reports.trends import TrendQuery, TrendSeries, trends
from scorestream.web.access import ReadOrWriteTenant, ReadTenant
from scorestream.web.api import models
from scorestream.web.api.answers import answer
from scorestream.web.api.openapi import takes
from scorestream.web.messages import Json, fault, read_json_body
from scorestream.web.service import Shared
from scorestream_schemas.fields import Ids

router = APIRouter(tags=["Read"])

_URNS: TypeAdapter[list[str]] = TypeAdapter(Ids)


@router.get("/traces", response_model=ListingReply)
def list_traces(service: Shared, tenant_id: ReadTenant, query: Annotated[ListingQuery, Query()]) -> Json:
    """Traces with or without an outcome, newest first unless `sort` says otherwise."""
    return answer(service, page_of_traces, tenant_id, query)


@router.get(
    "/trace", response_model=TraceReply, responses={404: {"model": models.Refusal, "description": "No such trace."}}
)
def get_trace(service: Shared, tenant_id: ReadTenant, query: Annotated[TraceQuery, Query()]) -> Json:
    """One trace and why it scored so, with its results and their calls. `limit` or `offset` asks for a page."""
    return answer(service, served_trace, tenant_id, query)


@router.get("/rollups", response_model=list[RankedRollup])
def list_rollups(service: Shared, tenant_id: ReadTenant, query: Annotated[LeaderboardQuery, Query()]) -> Json:
    """The leaderboard: highest `composite` first."""
    return answer(service, ranked_rollups, tenant_id, query)


@router.get("/trends", response_model=list[TrendSeries])
def list_trends(service: Shared, tenant_id: ReadTenant, query: Annotated[TrendQuery, Query()]) -> Json:
    """A series of plain means for each roll-up. A step without traces has no point."""
    return answer(service, trends, tenant_id, query)


@router.get("/patterns", response_model=list[RankedPattern])
def list_patterns(service: Shared, tenant_id: ReadTenant, query: Annotated[PatternQuery, Query()]) -> Json:
    """Patterns ranked for routing: highest `lower_bound` first."""
    return answer(service, ranked_patterns, tenant_id, query)


@router.get(
    "/compare",
    response_model=CompareReply,
    responses={404: {"model": models.Refusal, "description": "No trace has `a`, or none has `b`."}},
)
def compare_variants(service: Shared, tenant_id: ReadTenant, query: Annotated[CompareQuery, Query()]) -> Json:
    """An A/B test, with an interval that holds however often you look."""
    return answer(service, compare, tenant_id, query)


async def _urns(request: Request, _: ReadOrWriteTenant) -> list[str]:
    """Reads the body's URNs. The unused tenant parameter makes FastAPI check the key before the body is read."""
    try:
        return _URNS.validate_json(await read_json_body(request))
    except ValidationError as error:
        raise RequestValidationError([fault(each["msg"], "body", *each["loc"]) for each in error.errors()]) from None


@router.post("/confidence", response_model=list[browsing.TraceConfidence], **takes(_URNS.json_schema()))
def get_confidence(service: Shared, tenant_id: ReadOrWriteTenant, urns: Annotated[list[str], Depends(_urns)]) -> Json:
    """`outcome_confidence` for a list of trace URNs, in their order."""
    with service.pool.use() as connection:
        return Json(browsing.confidences(connection, tenant_id, urns))
