"""The page of one trace."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from scorestream.reports.browsing import traces_meant_by
from scorestream.reports.expired import may_have_expired
from scorestream.reports.ratings import rating_of
from scorestream.reports.trace import explain_trace, scales_of
from scorestream.reports.trace_query import TraceQuery
from scorestream.web.dashboard.rendering import link, render
from scorestream.web.dashboard.runs import run_view
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()
_UNKNOWN = "This tenant has no such trace. It may not be scored yet, or it may have been erased."


@router.get("/trace")
def trace(request: Request, service: Shared, visit: Visitor) -> Response:
    """`urn` may also be the short id that the grid shows."""
    query = TraceQuery.read(dict(request.query_params))
    urn, page = query.urn, query.page(heaviest_first=True)
    with service.pool.use() as connection:
        if found := explain_trace(connection, visit.tenant_id, urn, page):
            scales = scales_of(connection, found)
            feedback = [dict(row) for row in (*found["records"], *found["raw_feedback"]) if row["step_id"]]
            view = found["outcome"] and run_view(found["outcome"], [rating_of(row, scales) for row in feedback])
            return render(request, "trace.html", trace=found, view=view, scales=scales, page=page)
        meant = [urn for _, urn in traces_meant_by(connection, visit.tenant_id, urn.strip())]
        if not meant:
            raise HTTPException(404, _UNKNOWN + may_have_expired(connection, visit.tenant_id))
    if len(meant) > 1:
        return render(request, "trace/choice.html", urns=meant)
    return RedirectResponse(link("/trace", tenant=visit.tenant_id, urn=meant[0]), 303)
