"""Knowing that everything published before a moment has been scored, while traffic goes on."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime

from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from scorestream.postgres.connection import Connection, Link, Refused
from scorestream.postgres.schema import require_schema
from scorestream.postgres.statements import statements
from scorestream.runtime import deferred, outbox
from scorestream.runtime.offsets import stored_offsets, stored_through
from scorestream.runtime.topic_ids import FRESH_SECONDS, ids_and_partitions, losses, topic_ids
from scorestream_client.errors import ScorestreamError, Unavailable
from scorestream_client.kafka.cluster import Cluster, NoTopics
from scorestream_client.kafka.topics import INPUTS, Partition, Topic, worker_group
from scorestream_client.settings import Settings

_SQL = statements(__file__)

POLL_SECONDS = 0.05

Waiting = tuple[str, int]
"""What is awaited, and how many messages of it are left."""


def barrier(cluster: Cluster, connection: Connection) -> Iterator[Waiting]:
    """Ends once all that was published before its first step is stored and on `scores` or `dead-letters`.

    It yields while something is left; the caller decides how long to sleep. Each stage's end is noted only after the
    stage before it has passed, since that is when the stage has all of its input. Raises Unavailable.
    """
    yield from inputs_taken(cluster, connection)
    mark = deferred.newest(connection)
    while left := deferred.count_through(connection, mark):
        yield "deferred events", left
    yield from outputs_scored(cluster, connection)


def inputs_taken(
    cluster: Cluster, connection: Connection, unjoined: dict[str, datetime] | None = None
) -> Iterator[Waiting]:
    """The barrier's first part. It ends once the events that were published before it are stored or deferred.

    Given `unjoined`, it waits for no join. Instead it notes there each tenant with a trace that is about to be
    joined, and the earliest time at which such a trace fell quiet.
    """
    # Events are read again when `records` has been created again, and a worker must first move their offsets back.
    while losses(stored_offsets(connection), topic_ids(cluster, [Topic.RECORDS])):
        yield "new topics", 1
    if any(cluster.ends(cluster.partitions([Topic.SPANS])).values()):
        yield from _consumed(cluster, connection, [Topic.SPANS], "spans")
        if unjoined is None:
            yield from _joined(connection)
        else:
            unjoined.update(connection.tuples(_SQL["quiet_since"]))
        yield from _sent(connection)
    yield from _consumed(cluster, connection, INPUTS, "events")


def outputs_scored(cluster: Cluster, connection: Connection) -> Iterator[Waiting]:
    """The barrier's last part. It ends once the records of all that was stored before it are scored."""
    yield from _sent(connection)
    yield from _consumed(cluster, connection, [Topic.RECORDS], "records")


def spans_stored_through(cluster: Cluster, connection: Connection, moment: datetime) -> Iterator[Waiting]:
    """Ends once every span that reached Kafka by a past moment is stored, however many came after it."""
    return _consumed(cluster, connection, [Topic.SPANS], "spans", moment)


def _joined(connection: Connection) -> Iterator[Waiting]:
    """A trace that has no root yet, or that goes on getting spans, is still running. Nothing waits for it."""
    settled_at = connection.value(_SQL["settled_at"])
    while left := connection.value(_SQL["unjoined"], (settled_at,)):
        yield "traces", left


def _sent(connection: Connection) -> Iterator[Waiting]:
    mark = outbox.newest(connection)
    while not outbox.sent_through(connection, mark):
        yield "outbox", 1


def _ends(cluster: Cluster, partitions: Sequence[Partition], moment: datetime | None) -> dict[Partition, int]:
    """Where the partitions end, or where they ended at a past moment by Kafka's timestamps."""
    ends = cluster.ends(partitions)
    if moment is None:
        return ends
    next_millisecond = int(moment.timestamp() * 1000) + 1
    after = cluster.offsets(list(ends), OffsetSpec.for_timestamp(next_millisecond))
    return {at: end if after[at] < 0 else min(end, after[at]) for at, end in ends.items()}


def _consumed(
    cluster: Cluster, connection: Connection, topics: Sequence[Topic], what: str, moment: datetime | None = None
) -> Iterator[Waiting]:
    (ids, partitions), asked_at = ids_and_partitions(cluster, topics), time.monotonic()
    ends = _ends(cluster, partitions, moment)
    while True:
        # Kafka's offset says that the output was delivered. Postgres's lags only after a restore.
        committed = cluster.committed(worker_group(cluster.settings), ends)
        stored = stored_through(stored_offsets(connection), ids)
        left = sum(max(0, end - min(committed.get(at, 0), stored.get(at, 0))) for at, end in ends.items())
        if not left:
            return
        yield what, left
        if time.monotonic() - asked_at > FRESH_SECONDS:
            before, (ids, partitions), asked_at = ids, ids_and_partitions(cluster, topics), time.monotonic()
            if ids != before:  # A topic that was created again may never reach the old one's ends.
                ends = _ends(cluster, partitions, moment)


def explained(waits: Iterator[Waiting]) -> Iterator[str]:
    """What a barrier waits for, as `Health.wait_out` takes it."""
    for what, left in waits:
        yield (
            f"It waits for earlier messages to be scored ({what}: {left:,}): see `scorestream lag`, and look for a "
            "stuck worker or a publisher's open transaction."
        )


def wait_until_scored(
    settings: Settings,
    timeout_seconds: float | None,
    report: Callable[[Waiting], None] = lambda _: None,
    waits: Callable[[Cluster, Connection], Iterator[Waiting]] = barrier,
) -> None:
    """Blocks. It fails at once on a server that it cannot reach, but waits out one that goes away meanwhile."""
    deadline = float("inf") if timeout_seconds is None else time.monotonic() + timeout_seconds
    cluster = Cluster(settings)
    with closing(Link(settings)) as link:
        with link.use() as connection:
            require_schema(connection)
        cluster.partitions(INPUTS)
        while True:
            try:
                with link.use() as connection:
                    for waiting in waits(cluster, connection):
                        report(waiting)
                        if time.monotonic() > deadline:
                            raise ScorestreamError(
                                f"Not all scored after {timeout_seconds:g} s: check that `scorestream worker` is "
                                "running, and see `scorestream lag`."
                            )
                        time.sleep(POLL_SECONDS)
                return
            except Unavailable as error:
                if isinstance(error, Refused | NoTopics) or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
