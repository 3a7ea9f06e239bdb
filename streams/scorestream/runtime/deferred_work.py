"""The loop that stores deferred events, and gives other heavy work its turns."""

from collections.abc import Callable, Mapping

from scorestream.postgres import locks
from scorestream.postgres.connection import Connection, Link
from scorestream.runtime import deferred, outbox
from scorestream.runtime.barrier import POLL_SECONDS, explained, outputs_scored
from scorestream.runtime.batches import Effects
from scorestream.runtime.health import Health
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Topic

StoreDeferred = Callable[[list[bytes]], Effects]
Prepare = Callable[[Connection, list[bytes]], StoreDeferred]
"""Does the long computing for some payloads outside any transaction, and returns what stores them inside one."""

_PART = "deferred"
_IDLE_SECONDS = 0.5
_TURN_SECONDS = 0.5
"""How much of one tenant's estimated work is done before the next tenant's."""


class DeferredWork:
    def __init__(
        self,
        cluster: Cluster,
        health: Health,
        prepare: Mapping[Topic, Prepare],
        wakeups: Wakeups,
        other_turn: Callable[[Connection], bool],
    ) -> None:
        """`other_turn` begins each round, and returns whether it had work."""
        self._other_turn = other_turn
        self._cluster, self._health, self._prepare, self._wakeups = cluster, health, prepare, wakeups
        self._link = Link(cluster.settings)
        self._turn, self._taken, self._at_once = ("", ""), list[int](), 0

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat(_PART, self._round, self._wakeups.deferred.rest)

    def _round(self) -> float:
        with self._link.use() as connection:
            was_busy = self._other_turn(connection)
            self._wakeups.wake_for(connection)
            if not self._taken:
                self._turn, self._taken = deferred.take(connection, self._turn, _TURN_SECONDS)
                self._at_once = len(self._taken)
            if not self._taken:
                return 0 if was_busy else _IDLE_SECONDS
            # Records are made no faster than the sink stores them, or other tenants' would queue behind them.
            self._health.wait_out(_PART, explained(outputs_scored(self._cluster, connection)), POLL_SECONDS)
            ids = self._taken[: self._at_once]
            self._at_once = (len(ids) + 1) // 2  # If this attempt fails, the next takes half as many.
            store = self._prepare[Topic(self._turn[1])](connection, deferred.read(connection, ids))
            with locks.shared(connection):
                effects = store(deferred.remove(connection, ids))
                outbox.post(connection, effects.messages)  # No replay would write them again.
        self._taken, self._at_once = self._taken[len(ids) :], len(ids)
        self._wakeups.wake_for(connection)
        self._wakeups.evaluations.set()
        if effects.awaited:
            self._wakeups.note_waiting_trainer()
        for count in effects.after_delivery:
            count()
        return 0
