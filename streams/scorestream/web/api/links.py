"""The route that makes a feedback link, and the one to which a browser sends its vote."""

import time
from datetime import UTC, datetime
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from scorestream.scores.store.transactions import current
from scorestream.signals.values import score_of
from scorestream.upkeep.keys import key_of_token
from scorestream.web.access import Bearer, WriteTenant
from scorestream.web.api.models import Accepted, Invalid, Refusal
from scorestream.web.api.openapi import REFUSALS, takes
from scorestream.web.links import VOTE_PATH, Terms, signed, terms_of
from scorestream.web.messages import invalid, read_json_body
from scorestream.web.service import Service, Shared
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.publishing.encoding import encode
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal, FeedbackSource
from scorestream_schemas.fields import Comment, Id, Number, Value, tenant_in

router = APIRouter(tags=["Publish"])
votes = APIRouter(tags=["Publish"])

_DAY_SECONDS = 86_400
_REQUEST_BYTES = 64_000
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "content-type",
    "Access-Control-Max-Age": str(_DAY_SECONDS),
}


class LinkRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    trace_urn: Id
    metric: Id | None = None
    actor_urn: Id | None = None
    expires_seconds: Annotated[Number, Field(gt=0, le=365 * _DAY_SECONDS)] = 7 * _DAY_SECONDS


class Link(BaseModel):
    url: str = Field(description="Whoever has it can cast this vote, and can read the trace, metric and actor in it.")
    expires_at: datetime


class Vote(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: Value
    comment: Comment | None = None


@router.post("/feedback-links", **takes(LinkRequest.model_json_schema()))
async def make_feedback_link(request: Request, service: Shared, bearer: Bearer, tenant_id: WriteTenant) -> Link:
    """A link to which a page on any origin can POST one vote. It ends when it expires, or this key is revoked."""
    try:
        asked = decode(LinkRequest, await read_json_body(request, _REQUEST_BYTES))
    except InvalidEvent as error:
        raise invalid(str(error), "body") from None
    if tenant_in(asked.trace_urn) not in (None, tenant_id):
        raise invalid("trace_urn: names another tenant than the tenant_id in the path", "body", "trace_urn")
    expires_at, signal_id = time.time() + asked.expires_seconds, None if asked.actor_urn else f"link:{uuid4().hex}"

    def sign() -> str | None:
        with service.quick_pool.use() as connection:
            key = key_of_token(connection, bearer.credentials) if bearer else None
            vote = asked.trace_urn, asked.metric, asked.actor_urn, signal_id
            return signed(connection, Terms(key.id if key else None, tenant_id, *vote, expires_at))

    if (token := await run_in_threadpool(sign)) is None:
        raise HTTPException(401, "The key has just been revoked.")
    url = str(request.base_url).rstrip("/") + VOTE_PATH + token
    return Link(url=url, expires_at=datetime.fromtimestamp(expires_at, UTC))


def _valid_terms(service: Service, token: str) -> tuple[Terms, Rules]:
    with service.quick_pool.use() as connection:
        terms, rules = terms_of(connection, token), current(connection).rules
    if terms is None:
        raise HTTPException(403, "This link is damaged, or the key that made it was revoked.")
    if terms.expires_at_seconds < time.time():
        raise HTTPException(410, "This link has expired.")
    return terms, rules


@votes.options(VOTE_PATH + "{token}", include_in_schema=False)
async def allow_any_page() -> Response:
    return Response(status_code=204, headers=_PREFLIGHT)


@votes.post(
    VOTE_PATH + "{token}",
    status_code=202,
    response_model_exclude_defaults=True,
    openapi_extra=takes(Vote.model_json_schema())["openapi_extra"],
    responses={
        403: {"model": Refusal, "description": "The link is damaged, or its key was revoked."},
        410: {"model": Refusal, "description": "The link has expired."},
        413: {"model": Refusal, "description": "The body is past 64 kB."},
        422: {"model": Invalid, "description": "The value cannot be read."},
        503: REFUSALS[503],
    },
)
async def vote_by_link(request: Request, service: Shared, token: str) -> Accepted:
    """The link is the only key. A later vote replaces an earlier one."""
    terms, rules = await run_in_threadpool(_valid_terms, service, token)
    try:
        vote = decode(Vote, await read_json_body(request, _REQUEST_BYTES))
        fields = terms._asdict() | {"id": terms.signal_id, "feedback_source": FeedbackSource.USER_RATING}
        encoded = encode(FeedbackSignal, fields | vars(vote))
        score_of(encoded.event, rules)
    except InvalidEvent as error:
        raise invalid(str(error), "body") from None
    await service.intake.deliver([encoded.message])
    return Accepted(accepted=1)
