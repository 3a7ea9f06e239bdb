"""The page that says why a figure moved."""

from functools import partial

from fastapi import APIRouter, Request, Response

from scorestream.postgres.connection import Row
from scorestream.reports.why import report
from scorestream.reports.why.figures import figure_names
from scorestream.reports.why.query import WhyQuery
from scorestream.reports.why.wording import signed
from scorestream.web.dashboard.addresses import Address
from scorestream.web.dashboard.pages.explore import filter_choices
from scorestream.web.dashboard.rendering import link, render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.service import Shared

router = APIRouter()


@router.get("/why")
def why(request: Request, service: Shared, visit: Visitor) -> Response:
    address, found = Address(request, WhyQuery), None
    with service.pool.use() as connection:
        form = {"figures": figure_names(connection, visit.tenant_id), **filter_choices(connection, visit.tenant_id)}
        with address.noting_problems():
            found = address.query and report.why(connection, visit.tenant_id, address.query)
    shown = {"address": address, "found": found, "behind": partial(_behind, address), "signed": signed}
    return render(request, "explore/why.html", address.status, **shown, **form)


def _behind(address: Address[WhyQuery], found: Row, period: str, cause: Row | None = None) -> str:
    """The address of the traces behind a mean, with the worst first."""
    query = address.within(cause["field"], cause["value"]) if cause else dict(address.filters)
    query |= {"tenant": found["tenant_id"], "sort": "composite", "order": "asc"}
    query |= {end: found[period][end].isoformat() for end in ("since", "until")}
    if found["is_metric"]:
        query.setdefault("metric", found["figure"])
        query |= {"sort": f"metric:{found['figure']}", "order": "asc" if found["higher_is_better"] else "desc"}
    return link("/traces", **query)
