"""The loop that freezes rewards."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from scorestream import monitoring
from scorestream.kafka.publisher import Publisher
from scorestream.kafka.reading import read_between
from scorestream.postgres.connection import Connection, Link
from scorestream.rewards import freezing, pending
from scorestream.runtime import deferred, offsets, outbox
from scorestream.runtime.barrier import POLL_SECONDS, Waiting, explained, inputs_taken, outputs_scored
from scorestream.runtime.health import Health
from scorestream.runtime.topic_ids import ids_and_partitions, losses
from scorestream.runtime.wakeups import Wakeups
from scorestream.scores.rubric import paid_silence
from scorestream.scores.store import transactions
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Partition, Topic
from scorestream_client.settings import Settings
from scorestream_schemas import Reward

log = logging.getLogger("scorestream")

_PART = "rewards"
_IDLE_SECONDS = 0.2
_OTHERS_PUBLISH_SECONDS = (0, 0.005, 0.015)
"""The pauses before each look at `rewards`. Another worker stores its ends soon after it publishes, and reading its
rewards back would take a new consumer."""


class RewardCloser:
    def __init__(
        self,
        settings: Settings,
        health: Health,
        wakeups: Wakeups,
        rescore: freezing.Rescore,
        look_for_judges: Callable[[Connection, bool], None] = lambda *_: None,
    ) -> None:
        """`look_for_judges` begins each round, and is told whether a trainer waits. It may wake held rewards."""
        self._look_for_judges = look_for_judges
        self._settings, self._health, self._wakeups, self._rescore = settings, health, wakeups, rescore
        self._link, self._cluster, self._publisher = Link(settings), Cluster(settings), Publisher(settings)
        self._publisher.connect()
        self._checked_version: int | None = None
        """The `config_version` that `rewards.default` was last checked against."""

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat(_PART, self._round, self._wakeups.await_progress)

    def _round(self) -> float:
        self._close_due()
        return _IDLE_SECONDS

    def _close_due(self) -> None:
        """Freeze the due rewards, all on one connection. A restore cuts it, so no round spans a restore."""
        with self._link.use() as connection:
            self._look_for_judges(connection, self._wakeups.trainer_waits)
            while pending.any_woken(connection) and self._release_woken(connection):
                self._health.beat(_PART)
            began_at = pending.any_due(connection)
            if began_at is None or (self._wakeups.trainer_waits and pending.all_being_judged(connection, began_at)):
                return
            # Joins and deferred outcomes hold back only the rewards of their own tenant.
            unscored: dict[str, datetime] = {}
            self._wait_out(inputs_taken(self._cluster, connection, unscored))
            for tenant, its in deferred.backlog(connection, [Topic.OUTCOMES]).items():
                unscored[tenant] = min(its.since, unscored.get(tenant, its.since))
            self._wait_out(outputs_scored(self._cluster, connection))
            ids, partitions = ids_and_partitions(self._cluster, [Topic.REWARDS])
            self._read_back(connection, ids, partitions)
            more = True
            while more and not self._health.stopping.is_set():
                frozen, more = self._freeze(connection, began_at, unscored)
                self._health.beat(_PART)
                if frozen:
                    monitoring.REWARDS.inc(frozen)
                    self._publish(connection, ids, partitions)

    def _wait_out(self, waits: Iterator[Waiting]) -> None:
        self._health.wait_out(_PART, explained(waits), POLL_SECONDS, self._wakeups.await_progress)

    def _release_woken(self, connection: Connection) -> bool:
        with transactions.shared(connection):
            return pending.take_turn(connection) and pending.release_woken(connection)

    def _freeze(self, connection: Connection, scored_through: datetime, unscored: freezing.Since) -> tuple[int, bool]:
        """Returns how many rewards it froze, and whether more are due."""
        with transactions.shared(connection) as transaction:
            if not pending.take_turn(connection):
                return 0, False
            default = self._settings.rewards.default
            if transaction.config_version != self._checked_version:
                self._checked_version = transaction.config_version
                for warning in paid_silence(transaction.rules, default):
                    log.warning("%s", warning)
            frozen = freezing.freeze(transaction, self._rescore, scored_through, default, unscored)
            return frozen, freezing.more_due(connection, scored_through, unscored)

    def _publish(self, connection: Connection, ids: dict[str, str], partitions: list[Partition]) -> None:
        """Send the rewards, and store the topic's end offsets, so that `_read_back` skips these rewards."""
        outbox.send_all(connection, self._publisher.deliver, self._pause)
        self._store_ends(connection, ids, self._cluster.ends(partitions))
        self._health.beat(_PART)

    def _read_back(self, connection: Connection, ids: dict[str, str], partitions: list[Partition]) -> None:
        """After a restore the topic has rewards that the table lost. Trainers have learned from them, so they stand."""
        for pause_seconds in _OTHERS_PUBLISH_SECONDS:
            time.sleep(pause_seconds)
            # The ends are asked for last. An offset that another worker stored past them would look like a lost topic.
            stored, ends = offsets.stored_offsets(connection), self._cluster.ends(partitions)
            lost, read = losses(stored, ids), offsets.stored_through(stored, ids)
            starts = {at: offset if (offset := read.get(at, 0)) <= ends[at] else 0 for at in partitions}
            if starts == ends and not lost:
                return
        for sentence in lost.values():
            log.error("LOST: %s A reward that only the old topic had is frozen again, and may differ.", sentence)
        published, adopted = self._published(starts, ends), 0
        while some := list(islice(published, pending.AT_ONCE)):
            with transactions.shared(connection) as transaction:
                adopted += freezing.adopt(transaction, some)
            self._health.beat(_PART)
        self._store_ends(connection, ids, ends)
        if adopted:
            log.warning("Read back %d published rewards that Postgres lacked, as after a restore.", adopted)

    def _published(self, starts: dict[Partition, int], ends: dict[Partition, int]) -> Iterator[Reward]:
        for message in read_between(self._cluster, starts, ends):
            with suppress(InvalidEvent):  # scorestream did not write an invalid message.
                yield decode(Reward, message.value())

    def _store_ends(self, connection: Connection, ids: dict[str, str], ends: dict[Partition, int]) -> None:
        [(name, topic_id)] = ids.items()
        with transactions.shared(connection):  # Behind a pooler, this is what notices a restore.
            offsets.put(connection, name, topic_id, ends)

    def _pause(self) -> None:
        self._health.pause(_PART, POLL_SECONDS, self._wakeups.await_progress)
