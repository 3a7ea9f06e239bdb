"""The application: its routes, its headers, and how errors become replies."""

import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scorestream.web.api import (
    changes,
    exploring,
    langfuse,
    langsmith,
    links,
    operating,
    otlp,
    publishing,
    reading,
    review,
    rewards,
    runs,
)
from scorestream.web.api.openapi import REFUSALS, add_event_schemas
from scorestream.web.dashboard import assets, pages, sessions
from scorestream.web.dashboard.rendering import PAGES, error_page
from scorestream.web.dashboard.status import router as status_router
from scorestream.web.links import VOTE_PATH
from scorestream.web.messages import RETRY_SOON, Json, fault
from scorestream.web.readers import PacedReplies
from scorestream.web.service import Service
from scorestream_client.errors import Unavailable
from scorestream_client.query_errors import NotFound, QueryError
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream.serve")

# The hash is that of an empty <style>, which the chart library fills through the DOM.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_LOG_EVERY_SECONDS = 10


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
                if scope["path"].startswith(VOTE_PATH):  # A page must be able to read a refusal too.
                    message["headers"].append((b"access-control-allow-origin", b"*"))
            await send(message)

        await self._app(scope, receive, send_with_headers)


def _refuse(request: Request, status: int, detail: Any, headers: Mapping[str, str] | None = None) -> Response:
    path = request.scope["path"]
    if path in otlp.PATHS:
        return otlp.refusal(request, status, detail, headers)
    if path in PAGES:
        return error_page(request, status, detail, headers)
    if status == 404 and not path.startswith("/v1/") and "text/html" in request.headers.get("accept", ""):
        return error_page(request, status, "No page has this address. The API is described at /openapi.json.", headers)
    return Json({"detail": detail}, status, headers)


def _query_fault(error: QueryError) -> dict[str, Any]:
    return fault(str(error), "query", *filter(None, [error.at]))


def _fault(found: Mapping[str, Any]) -> dict[str, Any]:
    """One of pydantic's faults, without the input."""
    if isinstance(cause := found.get("ctx", {}).get("error"), QueryError):
        return _query_fault(cause)
    return {"loc": found["loc"], "msg": found["msg"].removeprefix("Value error, "), "type": found["type"]}


def _handle_errors(app: FastAPI) -> None:
    next_log = 0.0

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return _refuse(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return _refuse(request, 422, list(map(_fault, error.errors())))

    @app.exception_handler(QueryError)
    async def unanswerable(request: Request, error: QueryError) -> Response:
        return _refuse(request, 422, [_query_fault(error)])

    @app.exception_handler(NotFound)
    async def not_found(request: Request, error: NotFound) -> Response:
        return _refuse(request, 404, str(error))

    @app.exception_handler(Unavailable)
    async def unavailable(request: Request, error: Unavailable) -> Response:
        """The error names internal servers, so it goes to the log and not to the caller."""
        nonlocal next_log
        if time.monotonic() > next_log:
            next_log = time.monotonic() + _LOG_EVERY_SECONDS
            log.warning("Answering 503. %s", error)
        detail = "Kafka or Postgres cannot take the work now: try again. The server's log has the cause."
        return _refuse(request, 503, detail, RETRY_SOON)


def create_app(settings: Settings, may_be_open: bool = False) -> FastAPI:
    """`may_be_open` lets callers in while no key exists. Pass it only for a server that listens on loopback."""
    service = Service(settings, may_be_open)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.pool.close()
        service.quick_pool.close()

    app = FastAPI(
        title="scorestream",
        version=version("scorestream"),
        summary="Publish outcomes and signals, and read the scores.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's two viewers load their scripts from the internet.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for routes in (publishing, rewards, links, reading, exploring, runs, changes, review):
        # A tenant's id may hold a slash.
        app.include_router(routes.router, prefix="/v1/tenants/{tenant_id:path}", responses=REFUSALS)
    for router in (links.votes, operating.router, otlp.router, langfuse.router, langsmith.router):
        app.include_router(router)
    for router in (pages.router, sessions.router, status_router):
        app.include_router(router, include_in_schema=False)
    assets.mount(app)
    add_event_schemas(app)
    _handle_errors(app)
    app.add_middleware(_Headers)
    app.add_middleware(PacedReplies)
    return app
