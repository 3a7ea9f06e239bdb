"""A summary of all the dead letters, for a page that asks for it again and again. Each letter is read once."""

import threading
import time
from typing import Any, NamedTuple

from scorestream.kafka.reading import read_between
from scorestream.upkeep.dead_letters import Origin, Standing, Summary, opened, origin_of
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Partition, Topic

_READ_SECONDS = 3.0
_MOST_REMEMBERED = 500_000
"""This bounds the memory. A worker that writes a letter twice does so within a few batches."""


class Counted(NamedTuple):
    reasons: list[dict[str, Any]]
    """The rows of `Summary`."""
    unread: int
    """How many letters are left for the next call to read."""


class LetterCount:
    """Thread-safe. It starts again after a replay or a change of the rules, and when Kafka has deleted letters."""

    def __init__(self, cluster: Cluster, read_seconds: float = _READ_SECONDS) -> None:
        self._cluster, self._read_seconds = cluster, read_seconds
        self._lock = threading.Lock()
        self._basis: tuple[Standing, dict[Partition, int]] | None = None
        """What Postgres knew, and where each partition started, when the count began."""
        self._summary: Summary | None = None
        self._positions: dict[Partition, int] = {}
        self._seen: set[int] = set()

    def count(self, standing: Standing) -> Counted:
        """Reads the new letters, for a few seconds at most. Raises Unavailable."""
        deadline, partitions = time.monotonic() + self._read_seconds, self._cluster.partitions([Topic.DEAD_LETTERS])
        with self._lock:
            starts, ends = self._cluster.starts(partitions), self._cluster.ends(partitions)
            is_recreated = any(position > ends.get(at, 0) for at, position in self._positions.items())
            if self._summary is None or is_recreated or self._basis != (standing, starts):
                self._basis, self._summary = (standing, starts), Summary(self._cluster.settings, standing.rules)
                self._positions, self._seen = dict(starts), set()
            for message in read_between(self._cluster, dict(self._positions), ends):
                if (found := opened(message.value())) and self._is_new(origin_of(found[0]), standing):
                    self._summary.add(*found)
                self._positions[Partition(message.topic() or "", message.partition() or 0)] = (
                    message.offset() or 0
                ) + 1
                if time.monotonic() > deadline:
                    break
            else:
                self._positions = dict(ends)
            return Counted(self._summary.rows(), sum(end - self._positions[at] for at, end in ends.items()))

    def _is_new(self, origin: Origin, standing: Standing) -> bool:
        # The hash of a text is keyed and evenly spread, which that of a tuple of small numbers is not.
        key = hash(str(origin))
        if key in self._seen or origin in standing.replayed:
            return False
        if len(self._seen) >= _MOST_REMEMBERED:
            self._seen.clear()
        self._seen.add(key)
        return True
