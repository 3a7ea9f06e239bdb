"""The transactions that change scores. They run side by side, except with `erase` and a change of rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from scorestream.postgres import locks
from scorestream.postgres.connection import Connection, Refused
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import Horizons
from scorestream_client.rules import Rules

_SQL = statements(__file__)


@dataclass(frozen=True)
class Transaction:
    connection: Connection
    rules: Rules
    config_version: int
    now: datetime
    """The time by the database's clock, which all workers share."""
    has_tombstones: bool
    rewound_at: datetime | None
    """When Postgres was last found behind Kafka, as after a restore."""
    rescoring_from: int | None = None
    """While a `rescore` is unfinished, the oldest `config_version` that a trace may still follow."""
    reweighed_version: int | None = None
    """A trace that was scored before this `config_version` is in the decayed cells with the weight of its hour."""
    horizons: Horizons | None = None
    """None where `[retention]` has never been on."""

    @property
    def is_gated(self) -> bool:
        """False while nothing was ever erased and nothing can expire, so that the gate would pass every event."""
        return self.has_tombstones or self.horizons is not None


@lru_cache(maxsize=4)
def _rules(text: str) -> Rules:
    return Rules.model_validate_json(text)


@lru_cache(maxsize=2)
def _horizons(text: str) -> Horizons:
    return Horizons.model_validate_json(text)


def current(connection: Connection) -> Transaction:
    """Reads the rules in force. It takes no lock, so outside a locked transaction they may change at once."""
    rows = connection.tuples(_SQL["context"])
    if not rows:
        raise Refused("The database has no scoring rules: run `scorestream init`.")
    rules, *rest, horizons = rows[0]
    rest.append(horizons and _horizons(horizons))
    return Transaction(connection, _rules(rules), *rest)


@contextmanager
def shared(connection: Connection) -> Iterator[Transaction]:
    with locks.shared(connection):
        yield current(connection)


@contextmanager
def exclusive(connection: Connection) -> Iterator[Transaction]:
    with locks.exclusive(connection):
        yield current(connection)
