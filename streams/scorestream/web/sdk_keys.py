"""Write keys, as other projects' SDKs send them."""

import asyncio
from base64 import b64decode
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Request

from scorestream.web.access import identify
from scorestream.web.service import Shared
from scorestream_client.errors import Unavailable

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


async def _key_tenant(request: Request, service: Shared) -> str | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            caller = await to_thread.run_sync(identify, service, request, _token(request), abandon_on_cancel=True)
    except TimeoutError:
        raise Unavailable("Postgres did not check a key in time: run `scorestream doctor`.") from None
    caller.require("write", tenant_id=caller.tenant_id)
    return caller.tenant_id


KeyTenant = Annotated[str | None, Depends(_key_tenant)]
"""The tenant of the caller's write key. It is None for an admin, and while there are no keys."""
