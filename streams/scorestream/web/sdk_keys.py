"""What the routes for other projects' SDKs ask Postgres first: whose write key it is, and the horizons."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from anyio import to_thread
from fastapi import Depends, Request

from scorestream.scores.horizons import Horizons
from scorestream.scores.store.transactions import current
from scorestream.web.access import identify
from scorestream.web.service import Service, Shared
from scorestream_client.errors import Unavailable

T = TypeVar("T")

PATIENCE_SECONDS = 1.5
"""How long an exporter's request waits for Postgres or Kafka. The exporter has 10 s for all of its tries."""


def _token(request: Request) -> str | None:
    """A bearer token, the password of Basic, or `x-api-key`."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        try:
            return b64decode(credentials).decode().partition(":")[2]
        except ValueError:
            return None
    return request.headers.get("x-api-key")


async def _in_time(ask: Callable[[], T], what: str) -> T:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await to_thread.run_sync(ask, abandon_on_cancel=True)
    except TimeoutError:
        raise Unavailable(f"Postgres did not {what} in time: run `scorestream doctor`.") from None


def _read_horizons(service: Service) -> Horizons | None:
    with service.quick_pool.use() as connection:
        return current(connection).horizons


async def _horizons(service: Shared) -> Horizons | None:
    return await _in_time(partial(_read_horizons, service), "give the horizons")


async def _key_tenant(request: Request, service: Shared) -> str | None:
    caller = await _in_time(partial(identify, service, request, _token(request)), "check a key")
    caller.require("write", tenant_id=caller.tenant_id)
    return caller.tenant_id


KeyTenant = Annotated[str | None, Depends(_key_tenant)]
"""The tenant of the caller's write key. It is None for an admin, and while there are no keys."""
StoredHorizons = Annotated[Horizons | None, Depends(_horizons)]
