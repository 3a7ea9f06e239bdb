"""Templates, and how values are written in them. Jinja escapes everything; no template marks a value as safe."""

import shlex
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

import orjson
from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from scorestream.decimals import decimals, dollars, score
from scorestream.web.dashboard.assets import map_style_ids
from scorestream.web.dashboard.calls import call_table
from scorestream.web.dashboard.grades import grade
from scorestream.web.dashboard.names import brief, label, short, told_apart
from scorestream.web.dashboard.runs import run_view, structured, words_of
from scorestream.web.dashboard.tracers import setups
from scorestream_client.filters import RUN
from scorestream_client.json_bytes import dumps

PAGES = (
    "/",
    "/traces",
    "/trace",
    "/explore",
    "/trends",
    "/comments",
    "/session",
    "/patterns",
    "/compare",
    "/runs",
    "/run",
    "/run-step",
    "/why",
    "/alerts",
    "/operations",
    "/review",
    "/labels",
    "/calibrate",
    "/sign-in",
    "/sign-out",
)
METRICS_SHOWN = 40
COOKIE = "scorestream_session"
_TITLES = {
    403: "Not allowed",
    404: "Not found",
    422: "That address has a mistake",
    429: "Busy",
    503: "A server is away",
}


def _figure(value: float | None, digits: int = 2) -> str:
    return "\N{EN DASH}" if value is None else decimals(value, digits, grouped=True)


def _score(value: float | None, digits: int = 2) -> str:
    return "\N{EN DASH}" if value is None else score(value, digits)


def _percent(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:z.0%}"


def _time(value: datetime | None) -> str:
    return "\N{EN DASH}" if value is None else value.astimezone(UTC).isoformat(" ", "seconds").removesuffix("+00:00")


def _span(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.1f} s"


def _text(value: Any) -> str:
    """Any JSON value: a string as it is, and the rest indented."""
    return value if isinstance(value, str) else dumps(value, option=orjson.OPT_INDENT_2).decode()


def _literal(text: str) -> str:
    """A string as Python code."""
    return orjson.dumps(text).decode()


def link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    return f"{path}?{given}" if given else path


def _traces_behind(visit: Any, /, **query: Any) -> str:
    """The address of a figure's traces. The grid also lists offline traces, which count only where a run is named."""
    query = {"tenant": visit.tenant_id} | query
    if not query.get("run") and (visit.has_offline_traces or query["tenant"] != visit.tenant_id):
        query["missing"] = list(dict.fromkeys([*query.get("missing", ()), RUN]))
    return link("/traces", **query)


_templates = Environment(
    loader=PackageLoader("scorestream.web.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    figure=_figure,
    score=_score,
    dollars=dollars,
    structured=structured,
    words=words_of,
    percent=_percent,
    time=_time,
    span=_span,
    text=_text,
    short=short,
    brief=brief,
    told_apart=told_apart,
    literal=_literal,
    shell=shlex.quote,
)
_templates.globals.update(
    grade=grade, label=label, call_table=call_table, run_view=run_view, map_style_ids=map_style_ids
)
_templates.policies.update({"json.dumps_function": lambda value: dumps(value).decode(), "json.dumps_kwargs": {}})


def render(
    request: Request, template: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: Any
) -> HTMLResponse:
    """In the template, `link` keeps the tenant, and `here` keeps the whole query."""
    visit = getattr(request.state, "visit", None)
    tenant = {"tenant": visit.tenant_id} if visit else {}
    page = _templates.get_template(template).render(
        visit=visit,
        path=request.scope["path"],
        asked=request.query_params,
        link=partial(link, **tenant),
        traces_behind=partial(_traces_behind, visit),
        here=partial(link, request.scope["path"], **{k: v for k, v in request.query_params.items() if v} | tenant),
        tracers=lambda: setups(str(request.base_url)),
        now=datetime.now(UTC),
        troubles=request.app.state.service.watch.troubles(),
        is_signed_in=COOKIE in request.cookies and status != 401,
        **values,
    )
    return HTMLResponse(page, status, headers)


def _with_its_parameter(fault: Mapping[str, Any]) -> str:
    """A fault's message, after the name that the address has for the parameter, unless it starts with that."""
    names = [str(name) for name in fault["loc"][1:2] if not fault["msg"].startswith(str(name))]
    return ": ".join([*names, fault["msg"]])


def error_page(request: Request, status: int, detail: Any, headers: Mapping[str, str] | None) -> HTMLResponse:
    if status == 401:
        wanted = f"{request.scope['path']}?{request.url.query}"
        return render(request, "sign_in.html", status, headers, wanted=wanted, problem=None)
    if not isinstance(detail, str):
        detail = "; ".join(map(_with_its_parameter, detail))
    if status == 503:  # Only Postgres can fail a whole page: each page does without Kafka.
        detail = "Postgres is away, or did not answer in time. This page opens by itself when it answers."
    title = _TITLES.get(status, "Refused")
    return render(request, "error.html", status, headers, title=title, detail=detail, is_outage=status in (429, 503))
