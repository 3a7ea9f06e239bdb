"""Summing up the dead letters, and sending in again those that have become valid."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from scorestream.kafka.publisher import Publisher
from scorestream.kafka.reading import read_between
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.database import database
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import TOO_OLD
from scorestream.scores.store.transactions import current
from scorestream.signals.foreign import ForeignScore, is_foreign
from scorestream.signals.values import score_of
from scorestream.spans import intake as spans
from scorestream.upkeep.refusals import example_of, tenant_of
from scorestream_client.decoding import decode, decode_what_fits
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import INPUTS, Outgoing, Topic
from scorestream_client.publishing.encoding import key_of
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings
from scorestream_schemas import DeadLetter, ExecutionOutcome, FeedbackSignal
from scorestream_schemas.fields import EPOCH

_SQL = statements(__file__)
Origin = tuple[str, int, int, datetime]
"""The refused message's topic, partition, offset and arrival."""
_EXAMPLES = 3
_PLACE = re.compile(r" at line \d+ column \d+|(?<=\.)\d+(?=[.:])")
_REPLAY_BYTES = 4_000_000


@dataclass
class Replay:
    sent: int = 0
    still_invalid: int = 0


class Standing(NamedTuple):
    """What Postgres knows of the dead letters."""

    rules: Rules
    replayed: set[Origin]


def read_standing(connection: Connection) -> Standing:
    return Standing(current(connection).rules, set(connection.tuples(_SQL["replayed"])))


class Summary:
    """The dead letters that were added, grouped by topic and reason."""

    def __init__(self, settings: Settings, rules: Rules) -> None:
        self._settings, self._rules = settings, rules
        self._reasons: dict[tuple[str, str], dict[str, Any]] = {}

    def add(self, letter: DeadLetter, payload: bytes) -> None:
        topic, reason = letter.topic, _PLACE.sub(lambda found: "N" if found[0].isdigit() else "", letter.reason)
        row = self._reasons.setdefault(
            (topic, reason),
            {"reason": reason, "topic": topic, "count": 0, "last_arrived_at": letter.arrived_at, "examples": []},
        )
        row["count"] += 1
        row["last_arrived_at"] = max(row["last_arrived_at"], letter.arrived_at)
        # Examples are described at once, since a payload may be large.
        if len(row["examples"]) < _EXAMPLES or letter.arrived_at > row["examples"][0]["arrived_at"]:
            is_valid = _if_valid(self._settings, letter, payload, self._rules) is not None
            is_input = topic in (each.named(self._settings) for each in (*INPUTS, Topic.SPANS))
            examples = [*row["examples"], example_of(letter, payload, is_input=is_input, is_valid=is_valid)]
            row["examples"] = sorted(examples, key=itemgetter("arrived_at"))[-_EXAMPLES:]

    def rows(self) -> list[dict[str, Any]]:
        """Commonest first, each with `topic`, `reason`, `count`, `last_arrived_at`, `examples` and `advice`."""
        rows = [row | {"examples": list(map(dict, row["examples"]))} for row in self._reasons.values()]
        for row in rows:
            row["advice"] = list(dict.fromkeys(example.pop("advice") for example in row["examples"]))
        return sorted(rows, key=lambda row: (-row["count"], row["reason"]))


def summarise(settings: Settings, standing: Standing, tenant_id: str | None = None) -> list[dict[str, Any]]:
    """The rows of a Summary of all letters that were not replayed. It blocks while it reads. Raises Unavailable."""
    summary = Summary(settings, standing.rules)
    for letter, payload in _letters(settings, standing, tenant_id):
        summary.add(letter, payload)
    return summary.rows()


def replay(settings: Settings, tenant_id: str | None = None) -> Replay:
    """Resend the letters that are now valid. Each keeps its first arrival, so sending it twice counts once."""
    done, publisher = Replay(), Publisher(settings)
    with database(settings) as connection:
        standing = read_standing(connection)
        waiting: list[tuple[Outgoing, Origin]] = []
        size = 0

        def send() -> None:
            arrivals = [(origin[3] - EPOCH) // timedelta(milliseconds=1) for _, origin in waiting]
            publisher.deliver([message for message, _ in waiting], arrivals)
            connection.execute(_SQL["mark"], columns((origin for _, origin in waiting), 4))
            done.sent += len(waiting)
            waiting.clear()

        for letter, payload in _letters(settings, standing, tenant_id):
            if message := _if_valid(settings, letter, payload, standing.rules):
                waiting.append((message, origin_of(letter)))
                size += len(payload)
            else:
                done.still_invalid += 1
            if size > _REPLAY_BYTES:
                send()
                size = 0
        send()
    return done


def _if_valid(settings: Settings, letter: DeadLetter, payload: bytes, rules: Rules) -> Outgoing | None:
    if letter.reason == TOO_OLD:
        return None
    with suppress(InvalidEvent):
        if letter.topic == Topic.OUTCOMES.named(settings) and not letter.truncated:
            return Outgoing(Topic.OUTCOMES, key_of(decode_what_fits(ExecutionOutcome, payload)[0]), payload)
        if letter.topic == Topic.SIGNALS.named(settings) and not letter.truncated:
            if is_foreign(payload):
                return Outgoing(Topic.SIGNALS, decode(ForeignScore, payload).id.encode(), payload)
            signal, _ = decode_what_fits(FeedbackSignal, payload)
            score_of(signal, rules)
            return Outgoing(Topic.SIGNALS, key_of(signal), payload)
        if letter.topic == Topic.SPANS.named(settings) and not letter.truncated and letter.reason != spans.TOO_MANY:
            spans.check_message(payload)
            return Outgoing(Topic.SPANS, None, payload)
    return None


def origin_of(letter: DeadLetter) -> Origin:
    return letter.topic, letter.partition, letter.offset, letter.arrived_at


def opened(message: bytes | None) -> tuple[DeadLetter, bytes] | None:
    """A letter and its payload, or None for a message that another program wrote."""
    try:
        letter = DeadLetter.model_validate_json(message or b"")
        return letter, b64decode(letter.payload)
    except ValueError:
        return None


def _letters(settings: Settings, standing: Standing, tenant_id: str | None) -> Iterator[tuple[DeadLetter, bytes]]:
    """Yield each unreplayed letter once, though a worker may have written it twice."""
    cluster, seen = Cluster(settings), set(standing.replayed)
    messages = read_between(cluster, {}, cluster.ends(cluster.partitions([Topic.DEAD_LETTERS])))
    for letter, payload in filter(None, (opened(message.value()) for message in messages)):
        named_by = spans.tenant_named if letter.topic == Topic.SPANS.named(settings) else tenant_of
        if origin_of(letter) not in seen and tenant_id in (None, tenant_id and named_by(payload)):
            seen.add(origin_of(letter))
            yield letter, payload
