"""How tenants share the room for bodies and the turns to read."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from fastapi import HTTPException

from scorestream.web import readers, receiving
from scorestream.web.api.otlp import OTLP_BYTES
from scorestream.web.readers import TENANT_READS, Readers
from scorestream.web.receiving import Room


def admitted(room, tenant_id, size, count):
    for number in range(count):
        try:
            room.hold((tenant_id, size, number), tenant_id, size)
        except HTTPException as refusal:
            assert (refusal.status_code, refusal.headers) == (503, {"Retry-After": "1"})
            return number
    return count


def test_a_tenant_that_floods_leaves_room_for_the_largest_body_of_another():
    room = Room()
    assert admitted(room, "flood", 10_000_000, 60) == 7
    assert admitted(room, "large", OTLP_BYTES, 2) == 1
    assert admitted(room, "small", 1_000, 100) == 100
    assert admitted(room, "late", OTLP_BYTES, 1) == 0


def test_a_request_waits_a_moment_for_room_and_then_gets_503(monkeypatch):
    async def requests():
        room = Room()
        room.hold("first", "acme", OTLP_BYTES)
        second = asyncio.create_task(room.reserve("second", "acme", OTLP_BYTES))
        await asyncio.sleep(0)
        assert not second.done()
        room.hold("first", "acme", 0)
        await second
        monkeypatch.setattr(receiving, "_ROOM_SECONDS", 0)
        with pytest.raises(HTTPException, match="503"):
            await room.reserve("third", "acme", OTLP_BYTES)

    asyncio.run(requests())


def test_a_reader_past_its_tenants_share_gets_429_and_other_tenants_read_on(monkeypatch):
    monkeypatch.setattr(readers, "_SHARE_SECONDS", 0.01)

    async def requests():
        turns = Readers()
        for _ in range(3):  # Every turn is given back, the refused one's too.
            async with AsyncExitStack() as running:
                for _ in range(TENANT_READS):
                    await running.enter_async_context(turns.turn("busy"))
                with pytest.raises(HTTPException, match="429"):
                    await running.enter_async_context(turns.turn("busy"))
                await running.enter_async_context(turns.turn("other"))

    asyncio.run(requests())
