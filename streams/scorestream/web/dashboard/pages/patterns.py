"""The patterns, ranked for routing."""

from fastapi import APIRouter, Request, Response

from scorestream.reports.patterns import PatternQuery, ranked_patterns
from scorestream.web.dashboard.rendering import render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()

_PATTERNS_SHOWN = 200


@router.get("/patterns")
def patterns(request: Request, service: Shared, visit: Visitor) -> Response:
    query = PatternQuery.read({**request.query_params, "limit": _PATTERNS_SHOWN + 1})
    with service.pool.use() as connection:
        ranked = ranked_patterns(connection, visit.tenant_id, query)
    return render(request, "patterns.html", query=query, patterns=ranked, shown=_PATTERNS_SHOWN)
