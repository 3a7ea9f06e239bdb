"""How far each partition has been stored, and of which topic."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream_client.kafka.topics import Partition

_SQL = statements(__file__)


class StoredOffset(NamedTuple):
    next_offset: int
    topic_id: str
    moved_at: datetime


class OfAnotherTopic(Exception):
    """A stored offset does not have the topic's id."""


def stored_offsets(connection: Connection) -> dict[Partition, StoredOffset]:
    return {Partition(topic, number): StoredOffset(*rest) for topic, number, *rest in connection.tuples(_SQL["all"])}


def stored_through(stored: Mapping[Partition, StoredOffset], topic_ids: Mapping[str, str]) -> dict[Partition, int]:
    """The offsets that belong to the topics with these ids. A partition that is left out is stored up to 0."""
    return {at: one.next_offset for at, one in stored.items() if topic_ids.get(at.topic) == one.topic_id}


def take_without_id(connection: Connection) -> dict[Partition, int]:
    """Delete and return the offsets that release 0.1 stored, which name no topic id."""
    return {Partition(topic, number): offset for topic, number, offset in connection.tuples(_SQL["take_without_id"])}


def advance(connection: Connection, topic: str, topic_id: str, ends: Mapping[int, int]) -> dict[int, int]:
    """Move a topic's offsets forward, and return where they were. A partition never stored was at 0.

    Raises OfAnotherTopic, which must end the transaction.
    """
    rows = connection.tuples(_SQL["advance"], (*columns(sorted(ends.items()), 2), topic, topic_id))
    if any(of_another for _, _, of_another in rows):
        raise OfAnotherTopic
    return {partition: before for partition, before, _ in rows}


def lock(connection: Connection) -> None:
    """Wait for the running batches, and hold back new ones until the transaction ends."""
    connection.execute(_SQL["lock"])


def note_rewind(connection: Connection) -> None:
    """Call it, outside the batch's transaction, before reading again what a restore lost."""
    connection.execute(_SQL["note_rewind"])


def put(connection: Connection, topic: str, topic_id: str, offsets: Mapping[Partition, int]) -> None:
    """Set the offsets of all a topic's partitions, forward or back."""
    numbers, values = columns([(at.partition, offset) for at, offset in offsets.items()], 2)
    connection.execute(_SQL["put"], {"topic": topic, "id": topic_id, "partitions": numbers, "offsets": values})
