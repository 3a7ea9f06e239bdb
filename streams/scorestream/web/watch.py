"""Which of Postgres, Kafka and the workers is away. The answer names no address, tenant or figure."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from scorestream.postgres.connection import Refused
from scorestream.postgres.pool import Pool
from scorestream.rewards.counts import delays
from scorestream.runtime.stuck import stuck_processes
from scorestream.upkeep.heavy import heavy_events
from scorestream.upkeep.lag import BEHIND_SECONDS, LagMeter
from scorestream.upkeep.lag_reply import LagVerdict
from scorestream_client.errors import Unavailable
from scorestream_client.kafka.cluster import NoTopics

_REUSE_SECONDS = 2
"""A reading this young is given out again, so that any number of open pages cost as much as one."""
_KNOWN_SECONDS = 20
"""A reading older than this says nothing about now."""


class Trouble(NamedTuple):
    part: str
    """`postgres`, `kafka` or `workers`."""
    text: str


POSTGRES_AWAY = Trouble("postgres", "Postgres is away, so no figure can be read and nothing is scored.")
POSTGRES_REFUSES = Trouble("postgres", "Postgres refuses this server: an operator should run scorestream doctor.")
KAFKA_AWAY = Trouble("kafka", "Kafka is away, so no event can be sent or scored.")
KAFKA_REFUSES = Trouble("kafka", "Kafka refuses this server, or lacks its topics: run scorestream doctor.")
REWARDS_OVERDUE = Trouble("workers", "The workers leave rewards unfrozen for over a minute.")
PART_STUCK = Trouble("workers", "A worker has made no progress for a minute: run scorestream doctor.")
STUCK = (PART_STUCK, REWARDS_OVERDUE)
"""The workers' troubles that their lag does not show."""
_OF_VERDICT = {
    LagVerdict.STOPPED: Trouble("workers", "No worker is running, so new events wait to be scored."),
    LagVerdict.STALLED: Trouble("workers", "The workers make no progress, so new events wait to be scored."),
    LagVerdict.BEHIND: Trouble("workers", "The workers are behind, so the newest events are not scored yet."),
}


class Watch:
    """Thread-safe. It asks the servers in threads of its own, only while someone looks, and never blocks a caller."""

    def __init__(self, pool: Pool, meter: LagMeter) -> None:
        self._pool, self._meter = pool, meter
        self._readers = {POSTGRES_AWAY: self._postgres, KAFKA_AWAY: self._kafka}
        self._threads = ThreadPoolExecutor(len(self._readers), thread_name_prefix="watch")
        self._running: dict[Trouble, Future[None]] = {}
        self._found: dict[Trouble, tuple[float, Trouble | None]] = {}
        self._lock = threading.Lock()

    def look(self) -> list[Future[None]]:
        """Starts the readings that are due, and returns those that are under way."""
        with self._lock:
            for away, read in self._readers.items():
                is_idle = away not in self._running or self._running[away].done()
                if is_idle and not self._is_younger(away, _REUSE_SECONDS):
                    self._running[away] = self._threads.submit(self._read, away, read)
            return [reading for reading in self._running.values() if not reading.done()]

    def troubles(self, *, waited: bool = False) -> list[Trouble]:
        """What recent readings found. A caller that has `waited` for them counts a server that is silent as away."""
        found = []
        for away in self._readers:
            if self._is_younger(away, _REUSE_SECONDS * 4 if waited else _KNOWN_SECONDS):
                found.append(self._found[away][1])
            elif waited:
                found.append(away)
        troubles = [trouble for trouble in found if trouble is not None]
        # Workers cannot go on without both servers, so the cause is named and not its effect.
        causes = [trouble for trouble in troubles if trouble.part != "workers"]
        if causes:
            return causes + [trouble for trouble in troubles if trouble == _OF_VERDICT[LagVerdict.STOPPED]]
        return troubles[-1:]

    def _is_younger(self, away: Trouble, seconds: float) -> bool:
        return away in self._found and time.monotonic() - self._found[away][0] < seconds

    def _read(self, away: Trouble, read: Callable[[], Trouble | None]) -> None:
        try:
            trouble = read()
        except Refused:
            trouble = POSTGRES_REFUSES
        except NoTopics:
            trouble = KAFKA_REFUSES
        except Unavailable:
            trouble = away
        self._found[away] = time.monotonic(), trouble

    def _postgres(self) -> Trouble | None:
        with self._pool.use() as connection:
            if stuck_processes(connection):
                return PART_STUCK
            if heavy_events(connection).seconds > BEHIND_SECONDS:  # Their tenant's rewards wait for them.
                return _OF_VERDICT[LagVerdict.BEHIND]
            overdue, _, _ = delays(connection)
        return REWARDS_OVERDUE if overdue else None

    def _kafka(self) -> Trouble | None:
        return _OF_VERDICT.get(self._meter.measure(patient=False)["verdict"])
