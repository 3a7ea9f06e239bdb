"""The grid of traces."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ConfigDict, model_validator

from scorestream.decimals import dollars
from scorestream.postgres.connection import Connection, Row
from scorestream.reports import browsing
from scorestream.reports.listing import METRIC, ListingQuery, page_of_traces
from scorestream.reports.scales import metric_scales
from scorestream.web.dashboard.addresses import Address
from scorestream.web.dashboard.grades import grade
from scorestream.web.dashboard.names import told_apart
from scorestream.web.dashboard.pages.explore import filter_choices
from scorestream.web.dashboard.rendering import METRICS_SHOWN, link, render
from scorestream.web.dashboard.sessions import Visitor
from scorestream.web.messages import Json
from scorestream.web.service import Service, Shared
from scorestream_schemas.fields import check_id

router = APIRouter()

_NAME_LENGTH = 28


class _Grid(ListingQuery):
    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _own_sort(cls, sent: Any) -> Any:
        """The browser sorts by the columns of names itself. It calls a metric's column `feedback:NAME`."""
        sort = sent.get("sort") or "time"
        if sort.startswith("feedback:"):
            return sent | {"sort": METRIC + sort.removeprefix("feedback:")}
        if sort.startswith(METRIC) or sort in ("time", "composite", "satisfaction"):
            return sent
        return sent | {"sort": None, "order": None}


@router.get("/traces")
def traces(request: Request, service: Shared, visit: Visitor) -> Response:
    """A filter that cannot be read is named above the form, which keeps all that was typed."""
    if "find" in request.query_params:
        return RedirectResponse(_found_at(request, service, visit.tenant_id), 303)
    address = Address(request, _Grid)
    with service.pool.use() as connection:
        page = address.query and _grid_page(connection, visit.tenant_id, address.query)
        choices = filter_choices(connection, visit.tenant_id)
    return render(request, "traces.html", address.status, address=address, page=page, **choices)


def _found_at(request: Request, service: Service, tenant_id: str) -> str:
    """Where the search box leads: to the trace that its text names, or else to a search for its words."""
    asked = request.query_params
    text = asked["find"].strip()
    with suppress(ValueError), service.pool.use() as connection:
        if browsing.traces_meant_by(connection, tenant_id, check_id(text)):
            return link("/trace", tenant=tenant_id, urn=text)
    kept: dict[str, object] = {name: asked.getlist(name) for name in asked if name != "find"}
    return link("/traces", **kept | {"search": " ".join(text.split()) or None})


@router.get("/traces/rows")
def more_traces(service: Shared, visit: Visitor, query: Annotated[_Grid, Query()]) -> Response:
    """Returns the next page of rows to grid.js."""
    with service.pool.use() as connection:
        return Json(_grid_page(connection, visit.tenant_id, query))


def _grid_page(connection: Connection, tenant_id: str, query: ListingQuery) -> dict[str, Any]:
    """A row's `cells` hold (value, grade) for each metric, and its `unscored` the status of each result without one."""
    page = page_of_traces(connection, tenant_id, query)
    traces = cast(list[Row], page["items"])
    unscored: dict[str, dict[str, str]] = defaultdict(dict)
    for result in browsing.results_without_score(connection, tenant_id, [trace["trace_urn"] for trace in traces]):
        unscored[result["trace_urn"]][result["name"]] = result["status"]
    failed = {name for own in unscored.values() for name, status in own.items() if status == "failed"}
    names = {name for own in (*unscored.values(), *(trace["metrics"] for trace in traces)) for name in own}
    asked = query.metric, query.sort.removeprefix(METRIC)
    shown = sorted(names, key=lambda name: (name not in asked, name not in failed, name))[:METRICS_SHOWN]
    scales = metric_scales(connection, tenant_id, shown)
    rows = [
        {
            "urn": trace["trace_urn"],
            "time": trace["timestamp"].replace(tzinfo=None).isoformat(" ", "microseconds"),
            **{name: trace[name] for name in ("agent", "variant", "status", "composite", "satisfaction")},
            **{name: trace[name] for name in ("error_type", "excerpt", "cost_usd") if trace[name] is not None},
            **({} if trace["cost_usd"] is None else {"cost": dollars(trace["cost_usd"])}),
            "grades": [grade(trace["composite"], -1, 1), grade(trace["satisfaction"], -1, 1)],
            "cells": {
                name: (scales[name].value(score), grade(score, *scales[name].score_range))
                for name, score in trace["metrics"].items()
                if name in scales and score is not None
            },
            "unscored": unscored[trace["trace_urn"]],
        }
        for trace in traces
    ]
    named = {
        *scales,
        *(trace[field] for trace in traces for field in ("agent", "variant", "error_type") if trace[field]),
    }
    return {
        "rows": rows,
        "short_names": [pair for pair in told_apart(named, _NAME_LENGTH).items() if pair[0] != pair[1]],
        "columns": [scale._asdict() for scale in scales.values()],
        "columns_left_out": len(names) > len(scales),
        "next_cursor": page["next_cursor"],
    }
