"""Messages that no replay would write again. They are stored with the change that causes them, and sent after it."""

from collections.abc import Callable, Iterable, Iterator

from psycopg.rows import TupleRow

from scorestream.postgres.connection import Connection
from scorestream.postgres.floors import Floor
from scorestream.postgres.statements import statements
from scorestream.runtime.bundles import bundled, opened
from scorestream.runtime.wakeups import note_added
from scorestream_client.kafka.topics import Outgoing, Topic

_FLOOR = Floor("outbox")
_SQL = statements(__file__, FLOOR=_FLOOR.sql)
_ROW_BYTES = 500_000


def post(connection: Connection, messages: Iterable[Outgoing]) -> None:
    """Call it in the transaction of the change. It holds little in memory, however many messages there are."""
    waiting: dict[Topic, list[Outgoing]] = {}
    size = 0
    for message in messages:
        waiting.setdefault(message.topic, []).append(message)
        size += len(message.value)
        if size >= _ROW_BYTES:
            _insert(connection, waiting)
            waiting, size = {}, 0
    _insert(connection, waiting)


def _insert(connection: Connection, waiting: dict[Topic, list[Outgoing]]) -> None:
    for topic, messages in waiting.items():
        connection.execute(_SQL["post"], (topic.value, *bundled([(key, value) for _, key, value in messages])))
        note_added(connection, "outbox")


def send_some(connection: Connection, deliver: Callable[[list[Outgoing]], None]) -> bool:
    """Deliver the oldest messages and delete them. False where there are none, or another sender is at work."""
    if newest(connection) is None:
        return False
    with connection.transaction():
        if not connection.value(_SQL["lock"]):
            return False
        rows = connection.tuples(_SQL["take"])
        deliver([message for row in sorted(rows) for message in _messages(row)])
        if rows:
            _FLOOR.raise_past(connection, max(row[0] for row in rows))
        return bool(rows)


def _messages(row: TupleRow) -> Iterator[Outgoing]:
    """A row that release 0.2 left has two arrays in place of a bundle."""
    _, name, size, bundle, keys, payloads = row
    topic = Topic(name)
    return (Outgoing(topic, *pair) for pair in (opened(size, bundle) if bundle else zip(keys, payloads, strict=True)))


def send_all(connection: Connection, deliver: Callable[[list[Outgoing]], None], pause: Callable[[], None]) -> None:
    """Block until Kafka has all that the outbox holds now. It calls `pause` while another sender is at work."""
    mark = newest(connection)
    while not sent_through(connection, mark):
        if not send_some(connection, deliver):
            pause()


def newest(connection: Connection) -> int | None:
    """The newest row's id, for `sent_through`. None if the outbox is empty."""
    mark: int | None = connection.value(_SQL["newest"])
    return mark


def age_seconds(connection: Connection) -> float:
    """How long the oldest message has waited."""
    return float(connection.value(_SQL["age"]))


def sent_through(connection: Connection, mark: int | None) -> bool:
    return mark is None or not connection.value(_SQL["any_through"], (mark,))
