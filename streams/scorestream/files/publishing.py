"""The work of `scorestream publish`: read a file, send its good rows, and report the others."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from scorestream.files.rows import Refusal
from scorestream.upkeep.redaction import redacted_messages
from scorestream_client.errors import DeliveryError, ScorestreamError
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.publishing.encoding import TOPICS, Encoded
from scorestream_client.publishing.sender import Sender
from scorestream_client.redaction import redactor_for
from scorestream_client.settings import Settings

LISTED_REFUSALS = 1_000
_DELIVERY_SECONDS = 60.0


@dataclass
class Tally:
    accepted: int = 0
    refused: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    """Only the first LISTED_REFUSALS are kept."""

    def refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        if len(self.refusals) < LISTED_REFUSALS:
            self.refusals.append(refusal)


@contextmanager
def opened(name: str) -> Iterator[tuple[BinaryIO, int | None]]:
    """The file, or standard input for `-`, and its size in bytes where it has one. Raises ScorestreamError."""
    try:
        stream = open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-")  # noqa: SIM115
    except OSError as error:
        raise ScorestreamError(f"Cannot read {name}: {error.strerror}.") from None
    with stream:
        status = os.fstat(stream.fileno())
        yield stream, status.st_size if stat.S_ISREG(status.st_mode) else None


@contextmanager
def sending(settings: Settings, model: type) -> Iterator[Callable[[Encoded[Any]], None]]:
    """Yield a function that sends, and blocks while Kafka lags. Exit awaits every delivery. Raises Unavailable."""
    Cluster(settings).partitions([TOPICS[model]])
    redactor = redactor_for(settings.redact)
    sender = Sender(
        settings,
        max_queued=10_000,
        delivery_timeout_seconds=_DELIVERY_SECONDS,
        exit_timeout_seconds=0,
        on_failure=lambda *_: None,  # The exception below reports all failures.
    )
    try:
        yield lambda encoded: sender.send_when_there_is_room(*redacted_messages(redactor, [encoded.message]))
        sender.close(_DELIVERY_SECONDS)
    except DeliveryError as error:
        raise DeliveryError(f"{error} Then publish the file again: no row counts twice.", error.failed) from None
    finally:
        with suppress(DeliveryError):
            sender.close(0)
