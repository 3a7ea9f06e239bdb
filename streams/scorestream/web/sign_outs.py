"""Ending a sign-in, even while Postgres, which holds it, is away."""

import threading
import time

from scorestream.postgres.pool import Pool
from scorestream.upkeep.keys import close_session
from scorestream_client.errors import Unavailable

_MOST_OWED = 1_000
"""Past this, a sign-out in an outage only takes the cookie from its browser."""
_RETRY_SECONDS = 2


class SignOuts:
    """Thread-safe. A sign-out that Postgres cannot take holds in this process at once, and is stored when it can."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._owed: set[str] = set()
        self._lock = threading.Lock()

    def end(self, session: str) -> None:
        """Blocks for as long as a request may wait for Postgres."""
        if self._close({session}):
            return
        with self._lock:
            if not self._owed:
                threading.Thread(target=self._retry, name="sign-outs", daemon=True).start()
            if len(self._owed) < _MOST_OWED:
                self._owed.add(session)

    def is_owed(self, session: str | None) -> bool:
        return session in self._owed

    def _close(self, sessions: set[str]) -> bool:
        try:
            with self._pool.use() as connection:
                for session in sessions:
                    close_session(connection, session)
        except Unavailable:
            return False
        return True

    def _retry(self) -> None:
        while True:
            time.sleep(_RETRY_SECONDS)
            with self._lock:
                owed = set(self._owed)
            if self._close(owed):
                with self._lock:
                    self._owed -= owed
                    if not self._owed:
                        return
