"""The queue of events that are too much work for a batch, and would hold up all that come after them."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.runtime.wakeups import note_added
from scorestream_client.kafka.topics import Topic

_SQL = statements(__file__)
_BYTE_SECONDS = 6e-8
"""An event's size counts as work too, which keeps a turn to about 8 MB."""

Turn = tuple[str, str]
"""The tenant_id and the topic whose deferred events are stored next."""


class Deferred(NamedTuple):
    tenant_id: str
    topic: Topic
    arrived_at: datetime
    work_seconds: float
    payload: bytes


class Backlog(NamedTuple):
    events: int
    since: datetime
    """When the first of them reached Kafka."""


def defer(connection: Connection, events: list[Deferred]) -> None:
    """Call it in the transaction that stores their offsets."""
    if events:
        sized = (one._replace(work_seconds=one.work_seconds + len(one.payload) * _BYTE_SECONDS) for one in events)
        connection.copy_in("deferred", Deferred._fields, sized)
        note_added(connection, "deferred")


def take(connection: Connection, after: Turn, work_seconds: float) -> tuple[Turn, list[int]]:
    """The next turn and the ids of its oldest events, which other workers then leave alone for a while."""
    rows = sorted(connection.tuples(_SQL["take"], {"tenant": after[0], "topic": after[1], "work": work_seconds}))
    return rows[0][1:] if rows else after, [row[0] for row in rows]


def read(connection: Connection, ids: list[int]) -> list[bytes]:
    return [payload for (payload,) in connection.tuples(_SQL["read"], (ids,))]


def remove(connection: Connection, ids: list[int]) -> list[bytes]:
    """Returns the payloads that were still there, in order."""
    return [payload for _, payload in sorted(connection.tuples(_SQL["remove"], (ids,)))]


def holding(connection: Connection, texts: Iterable[bytes], topic: Topic = Topic.OUTCOMES) -> list[int]:
    """The ids of the events whose payloads contain any of the texts, oldest first."""
    return [found for (found,) in connection.tuples(_SQL["holding"], (topic.value, list(texts)))]


def replace(connection: Connection, event_id: int, payload: bytes) -> None:
    connection.execute(_SQL["replace"], (payload, event_id))


def newest(connection: Connection) -> int | None:
    """The newest event's id, for `count_through`. None if there is none."""
    mark: int | None = connection.value(_SQL["newest"])
    return mark


def count_through(connection: Connection, mark: int | None) -> int:
    return 0 if mark is None else int(connection.value(_SQL["count_through"], (mark,)))


def backlog(connection: Connection, topics: Iterable[Topic]) -> dict[str, Backlog]:
    """What waits of each tenant that has anything waiting, the most first."""
    return {tenant: Backlog(*rest) for tenant, *rest in connection.tuples(_SQL["backlog"], (list(map(str, topics)),))}
