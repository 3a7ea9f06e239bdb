"""The page on which people label traces."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from scorestream.reports.browsing import variants_by_agent
from scorestream.review import labelling, queues
from scorestream.review.query import ReviewQuery
from scorestream.web.dashboard.addresses import Address, PageQuery
from scorestream.web.dashboard.rendering import link, render
from scorestream.web.dashboard.sessions import Visit, Visitor, read_form
from scorestream.web.messages import invalid
from scorestream.web.reviewing import reviewer_of, send_label, skip_trace
from scorestream.web.service import Service, Shared
from scorestream_client.errors import InvalidEvent, Unavailable
from scorestream_schemas.fields import Id

router = APIRouter()

_ANSWER = "label:"
"""What the name of a form's field has before its metric."""


class _Review(ReviewQuery, PageQuery):
    model_config = PageQuery.model_config

    last: Id | None = None
    """The trace that was labelled just before, whose judges' scores are now shown."""


@router.get("/review")
def review(request: Request, service: Shared, visit: Visitor) -> Response:
    address = Address(request, _Review)
    if address.query is None:
        raise HTTPException(422, address.problem)
    return _page(request, service, visit, address.query)


def _page(
    request: Request, service: Service, visit: Visit, query: _Review, status: int = 200, **typed: Any
) -> Response:
    try:
        reviewer = reviewer_of(service, visit.caller, visit.tenant_id)
    except HTTPException as refusal:
        return render(request, "review/closed.html", refusal=refusal.detail)
    if not reviewer.metrics:
        return render(request, "review/closed.html", refusal=None)
    with service.pool.use() as connection:
        urn, last = query.urn or queues.assign(connection, reviewer, query.queue, query.filters()), None
        with suppress(labelling.UnknownTrace):
            last = labelling.trace_to_review(connection, reviewer, query.last) if query.last else None
        values = {
            "trace": urn and labelling.trace_to_review(connection, reviewer, urn),
            "questions": labelling.questions_for(connection, reviewer),
            "agents": list(variants_by_agent(connection, visit.tenant_id)),
        }
    values |= {"problem": None, "answers": None, "comment": None} | typed
    return render(request, "review/label.html", status, query=query, reviewer=reviewer.name, last=last, **values)


@router.post("/review")
async def label(
    request: Request,
    service: Shared,
    form: Annotated[dict[str, str], Depends(read_form)],
    visit: Visitor,
    query: Annotated[_Review, Query()],
) -> Response:
    """A label that cannot be sent comes back in its form, so that nothing typed is lost."""
    reviewer = reviewer_of(service, visit.caller, visit.tenant_id)
    if (urn := query.urn) is None:
        raise invalid("is required", "query", "urn")
    onward = {"tenant": visit.tenant_id, "queue": query.queue, "agent": query.agent, "run": query.run}
    onward["since"] = request.query_params.get("since") or None
    if "skip" in form:
        await skip_trace(service, reviewer, urn)
        return RedirectResponse(link("/review", **onward), 303)

    answers = {name.removeprefix(_ANSWER): value for name, value in form.items() if name.startswith(_ANSWER)}
    comment = form.get("comment", "").replace("\r\n", "\n")
    try:
        sent = dict.fromkeys(reviewer.metrics) if "retract" in form else answers
        await send_label(service, reviewer, urn, sent, comment)
        return RedirectResponse(link("/review", **onward, last=None if "retract" in form else urn), 303)
    except InvalidEvent as error:
        status, problem = 422, str(error)
    except Unavailable:
        status, problem = 503, "Kafka or Postgres is away, so the label may not have been sent. Send it again."
    typed = {"problem": problem, "answers": answers, "comment": comment}
    return await run_in_threadpool(_page, request, service, visit, query, status, **typed)
