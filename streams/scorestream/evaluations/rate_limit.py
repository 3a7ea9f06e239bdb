"""Spacing calls or requests evenly, as `calls_per_minute` asks."""

import math
import threading
import time


class RateLimit:
    """Any thread may wait. Without a rate, none has to."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap_seconds = 60 / per_minute if per_minute else 0.0
        self._lock, self._next_at = threading.Lock(), 0.0

    def wait(self, requests: int = 1, most_seconds: float = math.inf) -> bool:
        """Block until it is the turn of so many requests. Returns False at once if that is over `most_seconds` away."""
        with self._lock:
            now = time.monotonic()
            if (seconds := max(0.0, self._next_at - now)) > most_seconds:
                return False
            self._next_at = now + seconds + requests * self._gap_seconds
        if seconds:
            time.sleep(seconds)
        return True
