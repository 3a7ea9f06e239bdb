"""Requests that wait for their rewards."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool

from scorestream.postgres.pool import Pool
from scorestream.rewards.requests import frozen_rewards
from scorestream.web.messages import RETRY_SOON
from scorestream_schemas import Reward

_MOST_WAITING = 50_000
"""How many rewards of one tenant may be waited for at once."""
_SHORTEST_PAUSE_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.25


class RewardWaits:
    """It belongs to one event loop. A waiting request holds no thread and no connection between its looks."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._turn = asyncio.Lock()
        """Requests look one at a time, so any number of them takes one connection."""
        self._waiting: Counter[str] = Counter()

    def require_room(self, tenant_id: str, rewards: int) -> None:
        """Raises 503."""
        if self._waiting[tenant_id] + rewards > _MOST_WAITING:
            raise HTTPException(503, f"Over {_MOST_WAITING:,} rewards would be waited for: try again.", RETRY_SOON)

    async def wait(
        self, tenant_id: str, urns: Collection[str], seconds: float, has_left: Callable[[], Awaitable[bool]]
    ) -> dict[str, Reward]:
        """The rewards that come in time, or before the caller has left. Raises Unavailable."""
        found: dict[str, Reward] = {}
        began_at = time.monotonic()
        self._waiting[tenant_id] += len(urns)
        try:
            while missing := [urn for urn in urns if urn not in found]:
                waited_seconds = time.monotonic() - began_at
                is_last = waited_seconds >= seconds
                async with self._turn:
                    found |= await run_in_threadpool(self._look, tenant_id, missing, is_last)
                if len(found) == len(urns) or is_last or await has_left():
                    break
                # The pauses grow with the wait, so a quick judge's reward is seen at once and a slow one costs little.
                pause_seconds = min(_SHORTEST_PAUSE_SECONDS + waited_seconds / 16, _LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(min(pause_seconds, seconds - waited_seconds))
        finally:
            self._waiting -= Counter({tenant_id: len(urns)})
        return found

    def _look(self, tenant_id: str, urns: list[str], is_last: bool) -> dict[str, Reward]:
        """The request needs them all, so until its last look the rest are read only once one of them has come."""
        with self._pool.use() as connection:
            if not is_last and len(urns) > 1 and not frozen_rewards(connection, tenant_id, urns[-1:]):
                return {}
            return frozen_rewards(connection, tenant_id, urns)
