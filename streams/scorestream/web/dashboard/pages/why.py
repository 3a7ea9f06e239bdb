"""The page that says why a figure moved."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from scorestream.postgres.connection import Row
from scorestream.reports.why import report
from scorestream.reports.why.figures import Figure, figure_names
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
    address, found = Address(request, WhyQuery, since=WhyQuery.model_fields["since"].default), None
    with service.pool.use() as connection:
        form = {"figures": figure_names(connection, visit.tenant_id), **filter_choices(connection, visit.tenant_id)}
        with address.noting_problems():
            found = address.query and report.why(connection, visit.tenant_id, address.query)
    shown = {"address": address, "found": found, "signed": signed}
    links = {"behind": partial(_behind, address), "comments": partial(_comments, address)}
    return render(request, "explore/why.html", address.status, **shown, **links, **form)


def _counted(address: Address[WhyQuery], found: Row, period: str, cause: Row | None) -> dict[str, Any]:
    """The filters that select just the traces on which a mean rests."""
    filters = address.within(cause["field"], cause["value"]) if cause else address.filters
    ends = {end: found[period][end].isoformat() for end in ("since", "until")}
    figure = Figure(found["figure"], found["is_metric"])
    return filters | ends | {"tenant": found["tenant_id"], "counted_in": figure.typed}


def _behind(address: Address[WhyQuery], found: Row, period: str, cause: Row | None = None) -> str:
    """The address of the traces behind a mean, with the worst first."""
    query = _counted(address, found, period, cause)
    has_column = found["is_metric"] or found["figure"] == "satisfaction"
    order = "desc" if has_column and not found["higher_is_better"] else "asc"
    return link("/traces", **query, sort=query["counted_in"] if has_column else "composite", order=order)


def _comments(address: Address[WhyQuery], found: Row, cause: Row | None = None) -> str:
    """The address of the comments on the later period's traces."""
    return link("/comments", **_counted(address, found, "after", cause))
