"""Sharing the server between those who read, so that one tenant's slow requests hold up nobody else."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scorestream.web.messages import RETRY_SOON
from scorestream_client.errors import Unavailable

TENANT_READS = 3
"""How many reads of one tenant run at once."""
_ALL_READS = 4
"""The read of a large trace takes up to 100 MB, so this is what bounds the memory of the readers."""
READ_CONNECTIONS = _ALL_READS + 2
"""The two beyond the reads are for reviewers' labels and for `/v1/lag`, which take no turn."""
_SHARE_SECONDS = 2
_TURN_SECONDS = 10
_PIECE_BYTES = 256_000
_PIECE_SECONDS = 30


class Readers:
    """It belongs to one event loop. A request that waits for its turn holds no thread and no connection."""

    def __init__(self) -> None:
        self._all = asyncio.Semaphore(_ALL_READS)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, tenant_id: str) -> AsyncIterator[None]:
        """Raises 429 while the tenant's share stays taken, and Unavailable while other tenants take all the rest."""
        share = self._shares.setdefault(tenant_id, asyncio.Semaphore(TENANT_READS))
        async with AsyncExitStack() as taken:
            if not await _acquired(taken, share, _SHARE_SECONDS):
                detail = f"This tenant already has {TENANT_READS} slow requests running: try again when one has ended."
                raise HTTPException(429, detail, RETRY_SOON)
            if not await _acquired(taken, self._all, _TURN_SECONDS):
                raise Unavailable("Slow reads of several tenants take all of this server's turns: run another `serve`.")
            yield


async def _acquired(taken: AsyncExitStack, semaphore: asyncio.Semaphore, seconds: float) -> bool:
    try:
        async with asyncio.timeout(seconds):
            await taken.enter_async_context(semaphore)
    except TimeoutError:
        return False
    return True


class PacedReplies:
    """Sends a large reply no faster than its client reads, so that the reader keeps its turn until the reply is gone.

    Otherwise the server would buffer whole replies, for any number of slow clients.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_pieces(message: Message) -> None:
            body = message.get("body", b"")
            if len(body) <= _PIECE_BYTES:
                return await send(message)
            for start in range(0, len(body), _PIECE_BYTES):
                end = start + _PIECE_BYTES
                piece = {"body": body[start:end], "more_body": end < len(body) or message.get("more_body", False)}
                try:
                    async with asyncio.timeout(_PIECE_SECONDS):
                        await send({**message, **piece})
                except TimeoutError:
                    return  # The client has stopped reading. The server closes a connection whose reply is unfinished.

        await self._app(scope, receive, send_in_pieces)
