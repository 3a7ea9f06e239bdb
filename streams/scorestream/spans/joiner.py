"""The loop that writes the outcomes of quiet traces, and the turns in which large ones get theirs."""

import time
from collections.abc import Callable
from datetime import datetime

from scorestream.postgres import locks
from scorestream.postgres.connection import Connection, Link
from scorestream.runtime.barrier import POLL_SECONDS, explained, spans_stored_through
from scorestream.runtime.batches import report_misfit
from scorestream.runtime.health import Health
from scorestream.scores.store import transactions
from scorestream.spans.store import aliases, joining, large, loading
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.settings import Settings

_PART = "joiner"
_IDLE_SECONDS = 0.25
_EXPIRY_SECONDS = 1
"""Nobody waits for spans to expire, so the joiner looks for such spans less often."""


class Joiner:
    """Every worker runs one, and they share the small traces that are due."""

    def __init__(self, settings: Settings, health: Health, wake_courier: Callable[[], None]) -> None:
        self._spans, self._health, self._wake_courier = settings.spans, health, wake_courier
        self._link, self._cluster = Link(settings), Cluster(settings)
        self._expire_at = 0.0

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat(_PART, self._round)

    def _round(self) -> float:
        """It runs on one connection, which a restore cuts, so that no round spans a restore."""
        with self._link.use() as connection:
            due_at = joining.next_due(connection)
            joined = due_at is not None and self._join(connection, due_at)
            if time.monotonic() >= self._expire_at:
                if self._expire(connection):
                    return 0
                self._expire_at = time.monotonic() + _EXPIRY_SECONDS
            return 0 if joined else _IDLE_SECONDS

    def _expire(self, connection: Connection) -> bool:
        """Nothing expires ahead of a backlog, which may hold spans that came within `keep`."""
        expired_at = joining.next_expired(connection)
        if expired_at is None or any(spans_stored_through(self._cluster, connection, expired_at)):
            return False
        with locks.shared(connection):
            aliases.expire(connection, expired_at)
            return bool(joining.seal_expired(connection, expired_at))

    def _join(self, connection: Connection, due_at: datetime) -> bool:
        """A trace was quiet only if no span that reached Kafka by `due_at` is still unread, on any partition."""
        self._health.wait_out(_PART, explained(spans_stored_through(self._cluster, connection, due_at)), POLL_SECONDS)
        any_joined = False
        while not self._health.stopping.is_set():
            with transactions.shared(connection) as transaction:
                joined = joining.join_due(transaction, due_at, self._spans)
            if not joined.traces:
                break
            any_joined = True
            self._wake_courier()
            self._health.beat(_PART)
            for name, trace_urn in joined.left_out:
                report_misfit(name, trace_urn)
        return any_joined


class LargeJoins:
    """The loop for deferred events calls it between its own turns, so that all heavy work shares one thread."""

    def __init__(self, settings: Settings, cluster: Cluster) -> None:
        self._spans, self._cluster, self._tenant = settings.spans, cluster, ""

    def take_turn(self, connection: Connection) -> bool:
        """Join one trace of the next tenant, or cut some of its spans short. Returns whether there was work to do."""
        if (taken := large.take(connection, self._tenant)) is None:
            return False
        due_at, one = taken
        self._tenant, drafted = one.tenant_id, None
        was_quiet = not any(spans_stored_through(self._cluster, connection, due_at))
        if was_quiet and not loading.shorten_some(connection, one):
            drafted = large.prepare(connection, one.trace, due_at, self._spans)
        if drafted is None:
            large.release(connection, one.trace)
            return was_quiet
        with transactions.shared(connection) as transaction:
            joined = large.store(transaction, drafted, due_at, self._spans)
        for name, trace_urn in joined.left_out:
            report_misfit(name, trace_urn)
        return True
