"""The routes of review and `calibrate`."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from scorestream.reports.calibration import report
from scorestream.reports.calibration.query import CalibrateQuery, CalibrateReply
from scorestream.review import labelling, queues
from scorestream.review.query import ReviewQuery, Sheet
from scorestream.web import reviewing
from scorestream.web.access import Bearer, ReadTenant, identify
from scorestream.web.api.answers import answer
from scorestream.web.api.labels import Label, Labelled
from scorestream.web.api.models import Refusal
from scorestream.web.api.openapi import takes
from scorestream.web.messages import Json, fault, invalid, read_body
from scorestream.web.service import Shared
from scorestream_client.errors import InvalidEvent
from scorestream_schemas.fields import Id

router = APIRouter(tags=["Review"])

_UNKNOWN: dict[int | str, dict[str, Any]] = {404: {"model": Refusal, "description": "No such trace or metric."}}
_TAKES_LABEL = takes(Label.model_json_schema())


def _reviewer(request: Request, service: Shared, bearer: Bearer, tenant_id: Annotated[Id, Path()]) -> queues.Reviewer:
    return reviewing.reviewer_of(service, identify(service, request, bearer.credentials if bearer else None), tenant_id)


Reviewer = Annotated[queues.Reviewer, Depends(_reviewer)]


@router.get("/review", response_model=Sheet, responses=_UNKNOWN)
def next_to_review(service: Shared, reviewer: Reviewer, query: Annotated[ReviewQuery, Query()]) -> Json:
    """The queue's next trace for this key, and what to ask about it. It is kept from other reviewers for 15 minutes."""
    with service.pool.use() as connection:
        urn = query.urn or queues.assign(connection, reviewer, query.queue, query.filters())
        return Json(labelling.sheet(connection, reviewer, urn))


@router.post("/review", status_code=202, **_TAKES_LABEL | {"responses": _TAKES_LABEL["responses"] | _UNKNOWN})
async def label_trace(request: Request, service: Shared, reviewer: Reviewer) -> Labelled:
    """Label a trace, as votes by the key's name. A later label replaces this one. 202 once Kafka has the votes."""
    try:
        label = Label.model_validate_json(await read_body(request))
    except ValidationError as error:
        raise RequestValidationError([fault(each["msg"], "body", *each["loc"]) for each in error.errors()]) from None
    if label.skip:
        await reviewing.skip_trace(service, reviewer, label.trace_urn)
        return Labelled(accepted=0, queue=None)
    try:
        votes = await reviewing.send_label(service, reviewer, label.trace_urn, label.labels, label.comment)
    except InvalidEvent as error:
        raise invalid(str(error), "body") from None
    return Labelled(accepted=len(votes.messages), queue=votes.origin)


@router.get("/calibrate", response_model=CalibrateReply, responses=_UNKNOWN)
def calibrate(service: Shared, tenant_id: ReadTenant, query: Annotated[CalibrateQuery, Query()]) -> Json:
    """The judges against people's labels, fitted shares, and what people would have said of all the traces."""
    return answer(service, partial(report.calibrate, asked_of_people=service.settings.review.metrics), tenant_id, query)
