"""The loop in which a worker prunes."""

import time
from datetime import timedelta

from scorestream import monitoring
from scorestream.postgres.connection import Link
from scorestream.runtime.barrier import POLL_SECONDS, barrier, explained
from scorestream.runtime.health import Health
from scorestream.upkeep.retention.parts import PARTS, TRACES, Part, Taken
from scorestream.upkeep.retention.pruning import prune
from scorestream.upkeep.retention.stored import StoredRetention, stored_retention
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.settings import Settings

_PART = "pruning"
_LOOK_SECONDS, _OFF_SECONDS = 1, 5
_USUAL_GAP, _LONGEST_GAP = timedelta(seconds=10), timedelta(minutes=5)
_ROUNDS_A_PERIOD = 20
_GAP_TO_SEARCH = 10
"""A round passes over the old rows that must stay, and over deleted ones. This bounds that work's share of the time."""


class Pruner:
    """Every worker runs one. A round is left out where another worker has just made one."""

    def __init__(self, settings: Settings, health: Health) -> None:
        self._health, self._link, self._cluster = health, Link(settings), Cluster(settings)
        self._began = 0.0
        """When the present step began, by the monotonic clock."""
        self._searched_seconds = 0.0
        """How long the last round took over steps that found nothing to prune."""

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat(_PART, self._round)

    def _round(self) -> float:
        """Returns the seconds until the next look. It runs on one connection, which a restore cuts."""
        with self._link.use() as connection:
            seen = stored_retention(connection)
            if seen is not None and _is_due(seen, self._searched_seconds):
                # The horizons wait for a backlog, whose events were young enough when they reached Kafka.
                self._health.wait_out(_PART, explained(barrier(self._cluster, connection)), 4 * POLL_SECONDS)
                self._began, self._searched_seconds = time.monotonic(), 0.0
                prune(connection, seen, seen.now, self._pause, self._after_step, map(Part.for_workers, PARTS))
        return _OFF_SECONDS if seen is None else _LOOK_SECONDS

    def _after_step(self, part: Part, taken: list[Taken]) -> None:
        """Rest for as long as the step took, which leaves Postgres to the batches half of the time."""
        if part in TRACES:
            monitoring.PRUNED_TRACES.inc(len(taken))
        seconds = time.monotonic() - self._began
        if not taken:
            self._searched_seconds += seconds
        self._pause(min(1.0, seconds) if taken else 0)

    def _pause(self, seconds: float = POLL_SECONDS) -> None:
        self._health.pause(_PART, seconds)
        self._began = time.monotonic()


def _is_due(seen: StoredRetention, searched_seconds: float) -> bool:
    if seen.pruned_at is None:
        return True
    retention = seen.horizons.retention
    periods = (period for one in (retention, *retention.tenants.values()) for period in one.every_period)
    gap = min(_LONGEST_GAP, max(_USUAL_GAP, timedelta(seconds=_GAP_TO_SEARCH * searched_seconds)))
    return seen.now - seen.pruned_at >= min(gap, min(periods) / _ROUNDS_A_PERIOD)
