"""The page of one session."""

from fastapi import APIRouter, Request, Response

from scorestream.reports.session import SessionQuery, session_turns
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()


@router.get("/session")
def session(request: Request, service: Shared, visit: Visitor) -> Response:
    query = SessionQuery.read(dict(request.query_params))
    with service.pool.use() as connection:
        found = session_turns(connection, visit.tenant_id, query)
    return render(request, "session.html", session=found)
