"""The stored periods and horizons, and how far pruning has come."""

from datetime import datetime
from typing import NamedTuple

from scorestream.postgres import locks
from scorestream.postgres.connection import Conflict, Connection
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import Horizons
from scorestream_client.retention_settings import Retention

_SQL = statements(__file__)


class StoredRetention(NamedTuple):
    horizons: Horizons
    changed_at: datetime
    pruned_at: datetime | None
    """All that had expired by this time, under these periods, has gone."""
    now: datetime

    @property
    def behind_seconds(self) -> float:
        return max(0.0, (self.now - (self.pruned_at or self.changed_at)).total_seconds())


def stored_retention(connection: Connection) -> StoredRetention | None:
    """None while no period is set."""
    for text, *times in connection.tuples(_SQL["read"]):
        if (horizons := Horizons.model_validate_json(text)).retention.is_on:
            return StoredRetention(horizons, *times)
    return None


def store_periods(connection: Connection, retention: Retention) -> None:
    """It moves no horizon, so until something is pruned the change can be taken back."""
    with locks.shared(connection):
        connection.execute(_SQL["begin"])
        horizons = Horizons.model_validate_json(connection.value(_SQL["lock"]))
        connection.execute(_SQL["change"], (horizons.under(retention).model_dump_json(),))


def move_horizons(connection: Connection, seen: StoredRetention, now: datetime) -> Horizons:
    """Store and return the horizons as of a time. Raises Conflict if the periods are no longer those that were seen."""
    with locks.shared(connection):
        horizons = Horizons.model_validate_json(connection.value(_SQL["lock"]))
        if horizons.retention != seen.horizons.retention:
            raise Conflict("The periods of [retention] have just been changed: try again.")
        moved = horizons.moved(now)
        connection.execute(_SQL["move"], (moved.model_dump_json(),))
    return moved


def note_pruned(connection: Connection, seen: StoredRetention, now: datetime) -> None:
    with locks.shared(connection):
        connection.execute(_SQL["pruned"], (now, seen.changed_at))
