"""A round of pruning: moving the horizons, and then taking what is past them in short transactions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from psycopg import IsolationLevel

from scorestream.postgres import locks
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import give_way, in_steps
from scorestream.runtime import deferred
from scorestream.scores.horizons import Horizons
from scorestream.scores.store import transactions
from scorestream.upkeep.retention.finding import Place, first_places, is_pruned, next_page
from scorestream.upkeep.retention.indexes import missing_indexes
from scorestream.upkeep.retention.parts import PARTS, Old, Part, Taken
from scorestream.upkeep.retention.stored import StoredRetention, move_horizons, note_pruned
from scorestream_client.errors import Unavailable
from scorestream_client.kafka.topics import INPUTS

_SQL = statements(__file__)
_LEAST_ROWS = 400

NO_INDEXES = "The indexes that pruning needs are missing: run `scorestream init`."

OnPruned = Callable[[Part, list[Taken]], None]
"""Is called after each search and each step, with the rows that it took."""


def prune(
    connection: Connection,
    seen: StoredRetention,
    now: datetime,
    pause: Callable[[], None],
    report: OnPruned,
    parts: Iterable[Part] = PARTS,
) -> None:
    """Take all that had expired by a time. `pause` is called whenever there is something to wait for.

    Raises Conflict if the periods have changed since they were seen, and Unavailable.
    """
    if missing_indexes(connection, seen.horizons):
        raise Unavailable(NO_INDEXES)
    # A deferred event was let in as it arrived, so the horizons wait for it.
    now = min([now, *(waiting.since for waiting in deferred.backlog(connection, INPUTS).values())])
    horizons = move_horizons(connection, seen, now)
    # A batch that has read the old horizons could store again what is about to be deleted.
    for _ in locks.running_batches(connection):
        pause()
    for part in parts:
        if is_pruned(horizons, part.kept):
            _prune_part(connection, part, horizons, pause, report)
    note_pruned(connection, seen, now)


def _prune_part(
    connection: Connection, part: Part, horizons: Horizons, pause: Callable[[], None], report: OnPruned
) -> None:
    with locks.shared(connection):
        places = first_places(connection, part, horizons)
    report(part, [])
    if places:
        taken: list[Taken] = []
        with _in_snapshots(connection):
            in_steps(partial(_step, connection, part, places, taken, pause), _LEAST_ROWS, partial(report, part, taken))


def _step(
    connection: Connection, part: Part, places: list[Place], taken: list[Taken], pause: Callable[[], None], size: int
) -> bool:
    """Do the next page, move `places` past it, and put its rows in `taken`. Returns whether there is more."""
    old: list[Old] = []
    followed = None
    with transactions.shared(connection) as transaction:
        if has_turn := connection.value(_SQL["take_turn"]):
            give_way(connection)
            old, left = next_page(connection, part, places, size)
            if old:
                followed = part.expire(transaction, old)
    taken[:] = [*((row[0], part.name) for row in old), *(followed or ())]
    if has_turn:
        places[:] = left
    else:
        pause()
    return bool(places)


@contextmanager
def _in_snapshots(connection: Connection) -> Iterator[None]:
    """A step deletes only the rows that it has judged. If a batch changes one meanwhile, the step runs again."""
    connection.isolation_level = IsolationLevel.REPEATABLE_READ
    try:
        yield
    finally:
        if not connection.closed:
            connection.isolation_level = IsolationLevel.READ_COMMITTED
