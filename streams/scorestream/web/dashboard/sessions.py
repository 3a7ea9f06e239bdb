"""Signing in with a key, and the tenant that a page is about."""

from collections.abc import AsyncIterator
from concurrent.futures import wait
from typing import Annotated, NamedTuple
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from scorestream.reports.tenants import busiest_tenants, has_offline_traces
from scorestream.upkeep.keys import SESSION_LIFE, Key, close_session, key_of_token, open_session
from scorestream.web.access import Bearer, Caller, identify, require_own_origin
from scorestream.web.dashboard.rendering import COOKIE, PAGES, render
from scorestream.web.messages import read_body
from scorestream.web.service import Shared
from scorestream_client.errors import Unavailable
from scorestream_schemas.fields import Id

router = APIRouter()

_FORM_BYTES = 32_000
_TENANTS_OFFERED = 200
_STATUS_SECONDS = 0.3
"""How long a page waits for the status of the servers. Its script fetches a status that comes later."""


class Visit(NamedTuple):
    caller: Caller
    tenant_id: str
    tenants: list[str]
    """The tenants that an admin may choose from. The list is empty for a tenant's key."""
    has_offline_traces: bool = False


def _caller(request: Request, service: Shared, bearer: Bearer) -> Caller:
    session = request.cookies.get(COOKIE)
    session = None if service.sign_outs.is_owed(session) else session
    return identify(service, request, bearer.credentials if bearer else None, session)


def _visit(request: Request, service: Shared, bearer: Bearer, tenant: Id | None = None) -> Visit:
    readings, caller = service.watch.look(), _caller(request, service, bearer)
    tenants = []
    if caller.is_admin:
        with service.pool.use() as connection:
            tenants = busiest_tenants(connection, _TENANTS_OFFERED)
    # The visit is stored before the check, so that a 403 page has the menu of the caller's own tenant.
    visit = request.state.visit = Visit(caller, caller.tenant_id or tenant or [*tenants, "default"][0], tenants)
    caller.require("read", tenant_id=tenant or caller.tenant_id)
    wait(readings, _STATUS_SECONDS)
    return visit


async def _visit_in_turn(service: Shared, visit: Annotated[Visit, Depends(_visit)]) -> AsyncIterator[Visit]:
    async with service.readers.turn(visit.tenant_id):
        yield visit


def _visit_with_menu(request: Request, service: Shared, visit: Annotated[Visit, Depends(_visit_in_turn)]) -> Visit:
    """It reads traces, so it waits for the visit's turn."""
    with service.pool.use() as connection:
        visit = request.state.visit = visit._replace(has_offline_traces=has_offline_traces(connection, visit.tenant_id))
    return visit


Visitor = Annotated[Visit, Depends(_visit_with_menu)]


async def read_form(request: Request) -> dict[str, str]:
    """Raises 403 for a form that another site's page sent."""
    require_own_origin(request)
    return dict(parse_qsl((await read_body(request, _FORM_BYTES)).decode(errors="replace")))


@router.get("/signed-in", dependencies=[Depends(_caller)])
def signed_in() -> Response:
    """An open page asks this, and clears itself at a 401, as when its key was revoked."""
    return Response(status_code=204)


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return render(request, "sign_in.html", wanted="/", problem=None)


def _landing(wanted: str, key: Key) -> str:
    """The page that was asked for, if it is one of ours and the key may see it. Otherwise the key's own overview."""
    path, _, query = wanted.partition("?")
    if path not in PAGES or path.startswith("/sign-"):
        return "/"
    tenant_id = dict(parse_qsl(query)).get("tenant", key.tenant_id)
    return wanted if key.role == "admin" or (tenant_id == key.tenant_id and path != "/operations") else "/"


@router.post("/sign-in")
def sign_in(request: Request, service: Shared, form: Annotated[dict[str, str], Depends(read_form)]) -> Response:
    wanted = form.get("next", "/").removesuffix("?")

    def again(status: int, problem: str) -> Response:
        return render(request, "sign_in.html", status, wanted=wanted, problem=problem)

    try:
        with service.quick_pool.use() as connection:
            key = key_of_token(connection, form.get("key", "").strip())
            if key is None:
                return again(401, "That key is unknown or revoked.")
            if key.role == "write":
                return again(403, "That is a write key. Use a read key.")
            close_session(connection, request.cookies.get(COOKIE, ""))
            session = open_session(connection, key)
    except Unavailable:
        return again(503, "Postgres is away, so the key cannot be checked. Try again when it is back.")
    response = RedirectResponse(_landing(wanted, key), 303)
    # Behind a proxy that ends TLS, only the Origin header shows that the browser uses HTTPS.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(COOKIE, session, int(SESSION_LIFE.total_seconds()), secure=secure, httponly=True)
    return response


@router.post("/sign-out", dependencies=[Depends(read_form)])
def sign_out(request: Request, service: Shared) -> Response:
    if session := request.cookies.get(COOKIE):
        service.sign_outs.end(session)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE)
    return response
