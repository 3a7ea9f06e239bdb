"""What a stage is handed, and how it refuses a message."""

import logging
import time
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from itertools import chain
from typing import Protocol, TypeVar

from scorestream import monitoring
from scorestream.postgres.connection import Connection
from scorestream_client.decoding import decode_what_fits
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import encode
from scorestream_client.kafka.topics import ARRIVAL_HEADER, Outgoing, Topic
from scorestream_schemas.fields import EPOCH, TraceMessage

log = logging.getLogger("scorestream")
Event = TypeVar("Event", bound=TraceMessage)

_next_warning: dict[str, float] = {}
_PAYLOAD_BYTES = 750_000  # This is 1 MB in base64.
_LATEST_MILLISECONDS = 2e14  # A publisher may set any timestamp. This limit is past the year 8000.


class Incoming(Protocol):
    offset: int
    timestamp: int | None
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


Rewrite = Callable[[bytes], bytes]
"""A change to each message's value, made before a stage or a dead letter gets it."""


@dataclass
class _Rewritten:
    offset: int
    timestamp: int | None
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


@dataclass(frozen=True)
class Batch:
    """The messages of one topic from `follows` up to `ends`, for each partition that this worker has.

    It may be empty: transaction markers move offsets too, and an idle worker still checks them against Postgres.
    """

    topic: Topic
    by_partition: dict[int, list[Incoming]]
    follows: dict[int, int]
    ends: dict[int, int]
    gaps: Sequence[tuple[int, range]] = ()
    """Partitions, and their offsets that retention removed before they could be fetched."""

    @property
    def messages(self) -> list[Incoming]:
        return list(chain.from_iterable(self.by_partition.values()))

    def rewritten(self, rewrite: Rewrite) -> "Batch":
        def changed(message: Incoming) -> Incoming:
            value = message.value and rewrite(message.value)
            return _Rewritten(message.offset, message.timestamp, message.key, value, message.headers)

        return replace(self, by_partition={at: list(map(changed, some)) for at, some in self.by_partition.items()})

    def halves(self) -> tuple["Batch", "Batch"]:
        """Two batches that, stored one after the other, do what this one does. It needs two messages or more."""
        room, middle = len(self.messages) // 2, dict(self.ends)
        first, second = {}, {}
        for partition, messages in self.by_partition.items():
            if messages[:room]:
                first[partition] = messages[:room]
            if messages[room:]:
                second[partition] = messages[room:]
                middle[partition] = messages[room].offset
            room = max(0, room - len(messages))
        return Batch(self.topic, first, self.follows, middle, self.gaps), Batch(self.topic, second, middle, self.ends)


@dataclass
class Effects:
    """What storing a batch leaves to be done once it has committed."""

    messages: list[Outgoing] = field(default_factory=list)
    dead_letters: list[Outgoing] = field(default_factory=list)
    after_delivery: list[Callable[[], object]] = field(default_factory=list)
    """Updates of metrics, put off so that a transaction which runs twice counts once."""
    awaited: bool = False
    """Whether someone may already be waiting for what comes of the batch."""
    _reasons: dict[int, str] = field(default_factory=dict)

    def refuse(self, message: Incoming, error: InvalidEvent) -> None:
        self._reasons[id(message)] = str(error)

    def write_dead_letters(self, batch: Batch, topic_name: str) -> None:
        """Make a dead letter of each refused message. Only the batch knows their partitions."""
        for partition, messages in batch.by_partition.items() if self._reasons else ():
            for message in messages:
                if reason := self._reasons.get(id(message)):
                    payload = message.value or b""
                    letter = {
                        "reason": reason,
                        "topic": topic_name,
                        "partition": partition,
                        "offset": message.offset,
                        "arrived_at": arrival(message),
                        "payload": b64encode(payload[:_PAYLOAD_BYTES]).decode(),
                        "truncated": len(payload) > _PAYLOAD_BYTES,
                    }
                    self.dead_letters.append(Outgoing(Topic.DEAD_LETTERS, None, encode(letter)))
                    counter = monitoring.DEAD_LETTERS.labels(batch.topic, monitoring.reason_label(reason))
                    self.after_delivery.append(counter.inc)


Store = Callable[[Connection, list[Incoming]], Effects]
"""A stage's work on a batch. It may run more than once, and writes only through the connection's open transaction."""


def decode_event(model: type[Event], message: Incoming, effects: Effects) -> Event:
    """As `decode_what_fits`, and it reports each field that is left out."""
    event, left_out = decode_what_fits(model, message.value)
    for name in left_out:
        effects.after_delivery.append(partial(report_misfit, name, event.trace_urn))
    return event


def report_misfit(name: str, trace_urn: str) -> None:
    monitoring.IGNORED_FIELDS.labels(name).inc()
    if time.monotonic() >= _next_warning.get(name, 0):
        _next_warning[name] = time.monotonic() + 60
        log.warning("Scored %r without its %s, whose value does not fit. Said once a minute.", trace_urn, name)


@lru_cache(maxsize=256)
def _time(milliseconds: int) -> datetime:
    return EPOCH + timedelta(milliseconds=milliseconds)


def arrival(message: Incoming) -> datetime:
    """The message's Kafka timestamp, or for a replayed dead letter its original one."""
    milliseconds = message.timestamp
    if milliseconds is None or not 0 <= milliseconds < _LATEST_MILLISECONDS:
        return datetime.now(UTC)
    for name, value in message.headers:
        if name == ARRIVAL_HEADER and value and value.isdigit() and len(value) < 16:
            milliseconds = min(milliseconds, int(value))
    return _time(milliseconds)
