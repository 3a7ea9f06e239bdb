"""The callers whom `/metrics` still answers while Postgres, which holds the keys, is away."""

import threading
import time

from scorestream.upkeep.keys import token_hash

LAPSE_SECONDS = 300


class Scrapers:
    """A thread-safe record of recent scrapers' token hashes. None stands for a caller while no key exists.

    A token lapses when it goes unused, so one that was revoked since its last scrape does not come back in an outage.
    """

    def __init__(self) -> None:
        self._last_seen: dict[bytes | None, float] = {}
        self._lock = threading.Lock()

    def admit(self, token: str | None) -> None:
        with self._lock:
            self._last_seen[_hash(token)] = time.monotonic()

    def forget(self, token: str | None) -> None:
        with self._lock:
            self._last_seen.pop(_hash(token), None)

    def readmit(self, token: str | None) -> bool:
        """Whether this token was let in lately. If so, that counts as its latest scrape."""
        key, now = _hash(token), time.monotonic()
        with self._lock:
            if key not in self._last_seen or now - self._last_seen[key] > LAPSE_SECONDS:
                return False
            self._last_seen[key] = now
            return True


def _hash(token: str | None) -> bytes | None:
    return None if token is None else token_hash(token)
