"""Telling a topic from an earlier one of the same name, and starting over on one that was created again."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from confluent_kafka import TopicCollection

from scorestream import monitoring
from scorestream.postgres import locks
from scorestream.postgres.connection import Connection
from scorestream.runtime import offsets
from scorestream.runtime.offsets import StoredOffset
from scorestream_client.errors import Unavailable
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import CONSUMED, Partition, Topic, worker_group

log = logging.getLogger("scorestream")

FRESH_SECONDS = 1


def topic_ids(cluster: Cluster, topics: Iterable[Topic]) -> dict[str, str]:
    """Each topic's id, by its whole name. A broker that keeps no ids gives the same one for ever."""
    return ids_and_partitions(cluster, topics)[0]


def ids_and_partitions(cluster: Cluster, topics: Iterable[Topic]) -> tuple[dict[str, str], list[Partition]]:
    """Both come in one request, which unlike `Cluster.partitions` does not list all the cluster's other topics."""
    names = TopicCollection([topic.named(cluster.settings) for topic in topics])
    with cluster.translated():
        answers = cluster.admin.describe_topics(names, request_timeout=cluster.timeout_seconds)
        found = {name: answer.result() for name, answer in answers.items()}
    partitions = [Partition(name, partition.id) for name, topic in found.items() for partition in topic.partitions]
    return {name: str(topic.topic_id) for name, topic in found.items()}, partitions


class TopicId:
    """One topic's id, for a stage, which must not ask Kafka for every batch."""

    def __init__(self, cluster: Cluster, topic: Topic) -> None:
        self._cluster, self._topic = cluster, topic
        self._id: str | None = None
        self._asked_at = 0.0

    def ask(self) -> str:
        [self._id] = topic_ids(self._cluster, [self._topic]).values()
        self._asked_at = time.monotonic()
        return self._id

    def recent(self) -> str:
        """An old id does no harm: what is stored under it is read again once the new one is known."""
        if self._id is None:
            return self.ask()
        if time.monotonic() - self._asked_at > FRESH_SECONDS:
            with suppress(Unavailable):
                self.ask()
            self._asked_at = time.monotonic()
        return self._id


def losses(stored: Mapping[Partition, StoredOffset], ids: Mapping[str, str]) -> dict[str, str]:
    """For each of these topics that was created again since its offsets were stored, what cannot be recovered."""
    said = {}
    for name, topic_id in ids.items():
        if old := [one for at, one in stored.items() if at.topic == name and one.topic_id != topic_id]:
            last = max(one.moved_at for one in old)
            said[name] = (
                f"{name} was deleted and created again, so it is read from its start. Postgres last stored from the "
                f"old topic at {last:%Y-%m-%d %H:%M:%S %Z}, and what it had not stored by then cannot be recovered."
            )
    return said


def start_over(cluster: Cluster, connection: Connection) -> None:
    """Give every consumed topic's offsets its present id, and move back those that may be another topic's."""
    ids, partitions = topic_ids(cluster, CONSUMED), cluster.partitions(CONSUMED)
    starts = cluster.starts(partitions)
    with locks.shared(connection):
        offsets.lock(connection)
        stored = offsets.stored_offsets(connection)
        if ids != topic_ids(cluster, CONSUMED):
            raise Unavailable("Our topics are being created again: wait for `scorestream init` to end.")
        lost, trusted = losses(stored, ids), offsets.stored_through(stored, ids)
        # The events on the other topics can make again the records that the old `records` took with it.
        records_lost = Topic.RECORDS.named(cluster.settings) in lost
        kept = {at: offset for at, offset in trusted.items() if not records_lost}
        # Retention has removed what lies before a start, and the part of it that was stored is no loss.
        again = {at: min(starts[at], one.next_offset) for at, one in stored.items() if at in starts and at not in kept}
        for name, topic_id in ids.items():
            now = {at: offset for at, offset in (kept | again).items() if at.topic == name and name not in lost}
            offsets.put(connection, name, topic_id, now)
        if lost:
            offsets.note_rewind(connection)
        # These come before the commit, so that no crash hides a loss.
        for sentence in lost.values():
            monitoring.REWINDS.inc()
            log.error("LOST: %s Publish the events of that time again if you can.", sentence)


def give_offsets_ids(cluster: Cluster, connection: Connection) -> None:
    """The part of a migration that needs Kafka. An offset without a topic id stands only if Kafka agrees with it."""
    if not (old := offsets.take_without_id(connection)):
        return
    topics = (*CONSUMED, Topic.REWARDS)
    starts = cluster.starts(cluster.partitions(topics))
    expected = cluster.committed(worker_group(cluster.settings), cluster.partitions(CONSUMED))
    expected |= cluster.ends(cluster.partitions([Topic.REWARDS]))
    # Retention has removed what lies before a start, and the part of it that was stored is no loss.
    again = {at: min(starts[at], offset) for at, offset in old.items() if at in starts and offset != expected.get(at)}
    for name, topic_id in topic_ids(cluster, topics).items():
        if its := {at: offset for at, offset in (old | again).items() if at.topic == name and at in starts}:
            offsets.put(connection, name, topic_id, its)
    if again:
        log.warning(
            "The offsets that release 0.1 stored of %s are not Kafka's, so workers will read from the start. If a "
            "topic was created again, what Postgres lacks of the old one cannot be recovered.",
            ", ".join(sorted({at.topic for at in again})),
        )
