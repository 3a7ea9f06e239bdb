"""Taking in request bodies in bounded memory, and fairly between tenants."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from fastapi import HTTPException, Request

from scorestream.web.messages import BODY_BYTES, RETRY_SOON, read_body, stated_bytes

T = TypeVar("T")

ROOM_BYTES = 144_000_000
"""The most that the bodies in hand may take together, once decompressed. Two of the largest fit."""
_LIGHT_BYTES = 4_000_000
"""A tenant whose other bodies take more than this may fill only half of the room, so others always find some."""
_SMALL_BYTES = 1_000_000
_ROOM_SECONDS = 1.5
_USUAL_COMPRESSION = 8


class Room:
    """Counts the bytes that each request holds. It belongs to one event loop."""

    def __init__(self) -> None:
        self._requests: Counter[object] = Counter()
        self._tenants: Counter[str | None] = Counter()
        self._total = 0
        self._freed = asyncio.Event()

    def _fits(self, request: object, tenant_id: str | None, size: int) -> bool:
        held = self._requests[request]
        limit = ROOM_BYTES if self._tenants[tenant_id] - held <= _LIGHT_BYTES else ROOM_BYTES // 2
        return size <= held or self._total - held + size <= limit

    async def reserve(self, request: object, tenant_id: str | None, size: int) -> None:
        """As `hold`, but it first waits a moment for room, which costs no memory while the body is unread."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROOM_SECONDS):
                while not self._fits(request, tenant_id, size):
                    await self._freed.wait()
        self.hold(request, tenant_id, size)

    def grow(self, request: object, tenant_id: str | None, size: int) -> None:
        if size > self._requests[request]:
            self.hold(request, tenant_id, size)

    def hold(self, request: object, tenant_id: str | None, size: int) -> None:
        """Set what the request holds. Raises 503 if that does not fit."""
        if not self._fits(request, tenant_id, size):
            raise HTTPException(503, "Too many large requests are waiting: try again.", RETRY_SOON)
        more = size - self._requests[request]
        self._requests[request] = size
        self._tenants[tenant_id] += more
        self._total += more
        if not size:
            del self._requests[request]
        if not self._tenants[tenant_id]:
            del self._tenants[tenant_id]
        if more < 0:
            self._freed.set()
            self._freed = asyncio.Event()


class Receiver:
    """Parsing takes many times a body's size, so one thread parses the large bodies, and another the small ones."""

    def __init__(self) -> None:
        self._room = Room()
        self._parsers = {is_small: ThreadPoolExecutor(1, "parser") for is_small in (True, False)}
        self._turns: WeakValueDictionary[tuple[str | None, bool], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def parsed(
        self,
        request: Request,
        tenant_id: str | None,
        parse: Callable[[bytes], T],
        limit_bytes: int = BODY_BYTES,
        encoding: str = "",
    ) -> AsyncIterator[T]:
        """What `parse` makes of the body, which keeps its room until the block ends. Raises HTTPException."""
        room, ticket = self._room, object()
        expected = stated_bytes(request, limit_bytes) * (_USUAL_COMPRESSION if encoding else 1)
        await room.reserve(ticket, tenant_id, min(expected, limit_bytes))
        try:
            body = await read_body(request, limit_bytes, encoding, partial(room.grow, ticket, tenant_id))
            room.hold(ticket, tenant_id, len(body))
            is_small = len(body) <= _SMALL_BYTES
            # Each tenant has one body in a parser's queue at most, so the tenants take turns.
            async with self._turns.setdefault((tenant_id, is_small), asyncio.Lock()):
                result = await asyncio.get_running_loop().run_in_executor(self._parsers[is_small], parse, body)
            del body
            yield result
        finally:
            room.hold(ticket, tenant_id, 0)
