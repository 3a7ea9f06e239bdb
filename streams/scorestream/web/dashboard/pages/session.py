"""The page of one session."""

from fastapi import APIRouter, Request, Response

from scorestream.postgres.database import snapshot
from scorestream.reports.session import SessionQuery, first_outcomes, session_turns
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.runs import run_view
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()


@router.get("/session")
def session(request: Request, service: Shared, visit: Visitor) -> Response:
    """A page has fewer turns where their outcomes are large."""
    query = SessionQuery.read(dict(request.query_params))
    with service.pool.use() as connection, snapshot(connection):
        found = session_turns(connection, visit.tenant_id, query)
        outcomes = first_outcomes(connection, visit.tenant_id, [turn["trace_urn"] for turn in found["turns"]])
    seen: set[tuple[str, str]] = set()
    turns = [
        (turn, outcome | {"text_expired": turn["text_expired"]}, run_view(outcome, turn["ratings"], seen))
        for turn, outcome in zip(found["turns"], outcomes, strict=False)
    ]
    run = outcomes[0].get("offline_run") if outcomes else query.run
    return render(request, "session.html", session=found, turns=turns, offset=query.offset, offline_run=run)
