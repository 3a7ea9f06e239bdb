"""Whether each part of the worker is making progress, and what it waits for."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from scorestream import monitoring
from scorestream.postgres.connection import Conflict
from scorestream_client.errors import Unavailable

T = TypeVar("T")
log = logging.getLogger("scorestream")

STALLED_AFTER_SECONDS = 60
"""A part that is silent for this long has hung, since no single wait on Kafka or Postgres takes as long."""
_REMIND_SECONDS = 60
_RECOVERED_SECONDS = 5
"""A part that goes on beating for this long after its last failure is past that failure."""
_QUIET_CONFLICTS = 10
"""An attempt that loses a race is repeated at once this many times, before its failures count as an outage."""

Rest = Callable[[float], object]
"""Blocks for this many seconds at most."""


class Stopping(Exception):
    """The worker is leaving, so the work was given up. Kafka will hand it to another worker."""


class Health:
    """Shared by the worker's threads."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._beats: dict[str, float] = {}
        self._outages: dict[str, Outage] = {}
        self._waits: dict[str, tuple[float, str]] = {}
        """For each part that waits for other parts: since when, and for what."""

    def beat(self, part: str) -> None:
        """Note that the part is alive. Waiting for a server counts, since a restart would not help."""
        self._beats[part] = time.monotonic()

    def retire(self, part: str) -> None:
        self._beats.pop(part, None)

    def stalled(self) -> list[str]:
        """The parts that have hung, which a restart would mend."""
        return [part for part, at in list(self._beats.items()) if time.monotonic() - at > STALLED_AFTER_SECONDS]

    def stuck(self) -> dict[str, str]:
        """What each part waits for that has had work, and no progress, for a minute."""
        waits = dict(self._waits) | {
            part: (outage.began_at, outage.reason)
            for part, outage in list(self._outages.items())
            if outage.reason and self._beats.get(part, 0) - outage.failed_at < _RECOVERED_SECONDS
        }
        long_ago = time.monotonic() - STALLED_AFTER_SECONDS
        hung = dict.fromkeys(self.stalled(), "It has hung: restart the process.")
        return hung | {part: reason for part, (since, reason) in waits.items() if since < long_ago}

    def outage(self, part: str) -> "Outage":
        """A new record of the part's failures, which `stuck` reads."""
        outage = self._outages[part] = Outage(part)
        return outage

    def repeat(self, part: str, one_round: Callable[[], float], rest: Rest | None = None) -> None:
        """Run a loop's rounds until the worker stops. Each round returns the seconds to rest before the next.

        A round that raises Unavailable is tried again, as in `keep_trying`. Pass a `rest` that others can cut short.
        """
        while not self.stopping.is_set():
            (rest or self.stopping.wait)(self.keep_trying(part, one_round))

    def pause(self, part: str, seconds: float, rest: Rest | None = None) -> None:
        """Rest in the middle of a round. Raises Stopping if the worker leaves meanwhile."""
        self.beat(part)
        (rest or self.stopping.wait)(seconds)
        if self.stopping.is_set():
            raise Stopping

    def wait_out(self, part: str, reasons: Iterable[str], pause_seconds: float, rest: Rest | None = None) -> None:
        """Pause after each of `reasons`, which say what is still awaited. A change of reason is progress.

        Raises Stopping if the worker leaves meanwhile.
        """
        try:
            for reason in reasons:
                if part not in self._waits or self._waits[part][1] != reason:
                    self._waits[part] = time.monotonic(), reason
                self.pause(part, pause_seconds, rest)
        finally:
            self._waits.pop(part, None)

    def keep_trying(self, part: str, attempt: Callable[[], T]) -> T:
        """Repeat an attempt while it raises Unavailable. Blocks; raises Stopping if the worker leaves meanwhile."""
        outage, conflicts = self.outage(part), 0
        while True:
            self.beat(part)
            try:
                result = attempt()
            except Conflict as error:
                conflicts += 1
                pause = outage.failed(error, self._beats[part]) if conflicts > _QUIET_CONFLICTS else 0.0
            except Unavailable as error:
                pause = outage.failed(error, self._beats[part])
            else:
                outage.ended()
                return result
            if self.stopping.wait(pause):
                raise Stopping


class Outage:
    """Logs that a part waits for a server, at most once a minute."""

    def __init__(self, part: str) -> None:
        self._part, self._failures = part, 0
        self.began_at = self.failed_at = self._said_at = 0.0
        self.reason = ""
        """The last failure, while the outage lasts."""

    def failed(self, error: object, tried_at: float | None = None) -> float:
        """Returns the seconds to pause. `tried_at` is when the failed attempt began, if it may have taken long."""
        now = self.failed_at = time.monotonic()
        self._failures += 1
        if self._failures == 1:
            self.began_at, self._said_at = tried_at or now, now
            monitoring.WAITING.labels(self._part).set(1)
            log.warning("%s: waiting. %s", self._part, error)
        elif now - self._said_at > _REMIND_SECONDS:
            self._said_at = now
            log.warning("%s: still waiting after %d tries. %s", self._part, self._failures, error)
        self.reason = str(error)
        return min(2.0, 0.1 * self._failures)

    def ended(self) -> None:
        if self._failures:
            monitoring.WAITING.labels(self._part).set(0)
            log.info("%s: going on after %.0f s", self._part, time.monotonic() - self.began_at)
            self._failures, self.reason = 0, ""


Loops = Mapping[str, Callable[[], None]]
"""Each loop blocks in a thread of its own, until `Health.stopping` is set."""
