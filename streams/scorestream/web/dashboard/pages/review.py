"""The page on which people label traces, and the list of their labels."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import Field

from scorestream.reports.browsing import variants_by_agent
from scorestream.review import history, labelling, queues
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

_LABELS_SHOWN = 100
_ANSWER = "label:"
"""What the name of a form's field has before its metric."""


class _Review(ReviewQuery, PageQuery):
    model_config = PageQuery.model_config

    last: Id | None = None
    """The trace that was labelled just before, whose judges' scores are now shown."""


class _Labels(PageQuery):
    page: int = Field(1, ge=1, le=2**31)


@router.get("/review")
def review(request: Request, service: Shared, visit: Visitor) -> Response:
    return _page(request, service, visit)


def _page(request: Request, service: Service, visit: Visit, status: int = 200, **typed: Any) -> Response:
    """A trace is shown only at an address that names it, so that Back and Reload never show another in its place."""
    try:
        reviewer = reviewer_of(service, visit.caller, visit.tenant_id)
    except HTTPException as refusal:
        return render(request, "review/closed.html", refusal=refusal.detail)
    if not reviewer.metrics:
        return render(request, "review/closed.html", refusal=None)
    address = Address(request, _Review)
    values: dict[str, Any] = dict.fromkeys(("trace", "last", "problem", "answers", "comment")) | typed
    with service.pool.use() as connection:
        if query := address.query:
            if query.urn:
                values["trace"] = labelling.trace_to_review(connection, reviewer, query.urn)
                values["sent"] = history.last_sent(connection, reviewer, query.urn)
                values["questions"] = labelling.questions_for(connection, reviewer)
            elif urn := queues.assign(connection, reviewer, query.queue, query.filters()):
                return RedirectResponse(link("/review", tenant=visit.tenant_id, **address.typed | {"urn": urn}), 303)
            with suppress(labelling.UnknownTrace):
                values["last"] = query.last and labelling.trace_to_review(connection, reviewer, query.last)
        values["agents"] = list(variants_by_agent(connection, visit.tenant_id))
    status = max(status, address.status)
    return render(request, "review/label.html", status, address=address, reviewer=reviewer.name, **values)


@router.get("/labels")
def labels(request: Request, service: Shared, visit: Visitor, query: Annotated[_Labels, Query()]) -> Response:
    """The reviewer's own labels, each of which leads to its form."""
    try:
        reviewer = reviewer_of(service, visit.caller, visit.tenant_id)
    except HTTPException as refusal:
        return render(request, "review/closed.html", refusal=refusal.detail)
    with service.pool.use() as connection:
        rows = history.stored_labels(connection, reviewer, _LABELS_SHOWN + 1, (query.page - 1) * _LABELS_SHOWN)
        found = {"rows": rows[:_LABELS_SHOWN], "pending": history.pending_labels(connection, reviewer)}
        questions = labelling.questions_for(connection, reviewer)
    pager = {"page": query.page, "has_more": len(rows) > _LABELS_SHOWN}
    return render(request, "review/labels.html", reviewer=reviewer.name, questions=questions, **found, **pager)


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
    return await run_in_threadpool(_page, request, service, visit, status, **typed)
