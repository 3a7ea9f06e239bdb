"""The commit order, which every stage's batches go through."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from scorestream import monitoring
from scorestream.kafka.publisher import Publisher
from scorestream.postgres import locks
from scorestream.postgres.connection import Conflict, Connection, Link
from scorestream.runtime import offsets
from scorestream.runtime.batches import Batch, Effects, Rewrite, Store
from scorestream.runtime.health import Health
from scorestream.runtime.topic_ids import TopicId, start_over
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.errors import Unavailable
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Topic

log = logging.getLogger("scorestream")


class Behind(Exception):
    """Postgres has not stored all that comes before a batch, as after a restore. Read again from `offsets`."""

    def __init__(self, offsets: dict[int, int]) -> None:
        self.offsets = offsets


class Committer:
    """One stage's thread, connection and producer."""

    def __init__(
        self,
        cluster: Cluster,
        topic: Topic,
        store: Store,
        health: Health,
        wakeups: Wakeups,
        rewrite: Rewrite | None = None,
    ) -> None:
        settings = cluster.settings
        self._topic, self._name, self._store, self._health = topic, topic.named(settings), store, health
        self._cluster, self._wakeups, self._rewrite = cluster, wakeups, rewrite
        self._link, self._publisher = Link(settings), Publisher(settings)
        self._publisher.connect()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=topic)
        self._reported_through: dict[int, int] = {}
        self._topic_id = TopicId(cluster, topic)
        self._read_from: str | None = None
        """The id that the topic had at the last batch."""
        self._stage_began = False
        """Whether the last attempt to store a batch got as far as the stage's own work."""

    async def commit(self, batch: Batch, acknowledge: Callable[[], Awaitable[object]]) -> None:
        """Store the batch with its offsets, deliver what it yields, and only then acknowledge it.

        A crash at any point leads to a replay, which changes no row and delivers the same again. It waits out a
        missing server, and raises Behind or Stopping.
        """
        counts = await asyncio.wrap_future(self._thread.submit(self._store_and_deliver, batch))
        await acknowledge()
        if batch.ends != batch.follows:
            self._wakeups.note_progress()
        monitoring.MESSAGES.labels(self._topic).inc(sum(map(len, batch.by_partition.values())))
        for count in counts:
            count()

    def _store_and_deliver(self, batch: Batch) -> list[Callable[[], object]]:
        """Returns the updates of metrics."""
        pieces, counts = [batch.rewritten(self._rewrite) if self._rewrite else batch], []
        while pieces:
            effects = self._health.keep_trying(self._topic, partial(self._store_next, pieces))
            self._health.keep_trying(self._topic, partial(self.deliver, effects))
            counts += effects.after_delivery
        return counts

    def _store_next(self, pieces: list[Batch]) -> Effects:
        """Store the last of a batch's pieces and remove it. One that fails is halved, as it may be too much work."""
        self._stage_began = False
        try:
            effects = self.store(pieces[-1])
        except Conflict:
            monitoring.CONFLICTS.labels(self._topic).inc()
            raise
        except Unavailable:
            if self._stage_began and len(pieces[-1].messages) > 1:
                pieces += reversed(pieces.pop().halves())
            raise
        if pieces.pop().by_partition:
            monitoring.BATCHES.labels(self._topic).inc()
        return effects

    def store(self, batch: Batch) -> Effects:
        with self._link.use() as connection:
            try:
                try:
                    effects = self._store_under(self._topic_id.recent(), connection, batch)
                except offsets.OfAnotherTopic:
                    start_over(self._cluster, connection)
                    effects = self._store_under(self._topic_id.ask(), connection, batch)
            except offsets.OfAnotherTopic:
                raise Unavailable(f"The id of {self._name} keeps changing: check the brokers.") from None
            except Behind:
                offsets.note_rewind(connection)
                raise
        if effects.awaited:
            self._wakeups.note_waiting_trainer()
        if batch.by_partition and self._topic is Topic.OUTCOMES:
            self._wakeups.evaluations.set()
        self._wakeups.wake_for(connection)
        effects.write_dead_letters(batch, self._name)
        return effects

    def _store_under(self, topic_id: str, connection: Connection, batch: Batch) -> Effects:
        with locks.shared(connection):
            stored = offsets.advance(connection, self._name, topic_id, batch.ends)
            read_from, self._read_from = self._read_from, topic_id
            if read_from not in (None, topic_id):  # The batch may be from the topic that was deleted.
                self._reported_through.clear()
                raise Behind(dict.fromkeys(batch.ends, 0))
            if behind := {at: offset for at, offset in stored.items() if offset < batch.follows[at]}:
                raise Behind(behind)
            self._report_losses(batch, stored)
            self._stage_began = True
            return self._store(connection, batch.messages) if batch.by_partition else Effects()

    def _report_losses(self, batch: Batch, stored: dict[int, int]) -> None:
        """Log what retention removed. This runs before the commit, so that no crash hides a loss."""
        for partition, gap in batch.gaps:
            # Kafka forgets an idle group's offsets, and we then start at 0. Postgres knows what was read.
            first = max(gap.start or stored[partition], self._reported_through.get(partition, 0))
            if first < gap.stop:
                self._reported_through[partition] = gap.stop
                monitoring.LOST_MESSAGES.labels(self._topic).inc(gap.stop - first)
                log.error(
                    "LOST %d messages of %s partition %d: retention removed offsets %d to %d before they were read. "
                    "Publish them again if you can, and keep topics for longer.",
                    *(gap.stop - first, self._name, partition, first, gap.stop - 1),
                )

    def deliver(self, effects: Effects) -> None:
        """Dead letters go first and apart, so that retries for an unwritable topic do not flood the other."""
        self._publisher.deliver(effects.dead_letters)
        effects.dead_letters.clear()
        self._publisher.deliver(effects.messages)
