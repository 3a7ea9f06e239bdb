"""The routes for operators. Lag and metrics span tenants, so they take an admin key. The probes take none."""

import asyncio
import time

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from scorestream.evaluations.store.results import postponed_results
from scorestream.upkeep.gauges import ANSWER_SECONDS
from scorestream.upkeep.heavy import heavy_events, with_heavy, with_postponed
from scorestream.upkeep.lag_reply import LagReport
from scorestream.web.access import Bearer, admin, require_scraper
from scorestream.web.api.openapi import REFUSALS
from scorestream.web.messages import Json
from scorestream.web.service import Shared
from scorestream_client.kafka.topics import INPUTS

router = APIRouter(tags=["Operate"])

_REFUSALS = {status: refusal for status, refusal in REFUSALS.items() if status not in (422, 429)}


@router.get("/v1/lag", response_model=LagReport, dependencies=[Depends(admin)], responses=_REFUSALS)
def get_lag(service: Shared) -> Json:
    """How far the workers are behind. Where messages wait, it watches up to 10 s for progress."""
    report = service.lag.measure()
    with service.pool.use() as connection:
        report = with_heavy(service.settings, report, heavy_events(connection))
        return Json(with_postponed(report, postponed_results(connection)))


@router.get("/metrics", response_class=PlainTextResponse, include_in_schema=False)
async def get_metrics(request: Request, service: Shared, bearer: Bearer) -> Response:
    """Uses asyncio's threads, since an outage can fill FastAPI's. The key check and the scrape share a deadline."""
    deadline = time.monotonic() + ANSWER_SECONDS
    await asyncio.to_thread(require_scraper, service, request, bearer.credentials if bearer else None)
    return Response(await asyncio.to_thread(service.gauges.scrape, deadline), media_type=CONTENT_TYPE_LATEST)


@router.api_route("/healthz", methods=["GET", "HEAD"], response_class=PlainTextResponse, include_in_schema=False)
async def get_health() -> str:
    """This probe runs on the event loop, so it answers while every thread waits for a server."""
    return "ok\n"


@router.api_route("/readyz", methods=["GET", "HEAD"], response_class=PlainTextResponse, include_in_schema=False)
def get_readiness(service: Shared) -> str:
    with service.quick_pool.use():
        pass
    service.cluster.partitions(INPUTS)
    return "ok\n"
