"""The rewards that are still to be frozen, each with the time at which it is due."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.floors import Floor
from scorestream.postgres.statements import statements
from scorestream.postgres.sweeps import Sweeps
from scorestream.scores.records import Trace

HELD = "'9999-01-01Z'"
"""In SQL, the due time of a reward that waits for evaluations."""
AT_ONCE = 5_000
_QUICK_JUDGING = timedelta(seconds=0.5)
_WAKES = Floor("reward_wakes")
_SQL = statements(__file__, HELD=HELD, FLOOR=_WAKES.sql)
SWEEPS = Sweeps(_SQL["poll"])


def open_windows(connection: Connection, opened: Sequence[Sequence[object]], moved: Sequence[Sequence[object]]) -> None:
    """Add a pending reward for each opened window, and update the moved ones. The rows come from `StoredOutcomes`."""
    if opened:
        connection.copy_in("pending_rewards", ("tenant_id", "trace_urn", "due_at"), opened)
    if moved:
        connection.execute(_SQL["move"], columns(moved, 5))


def any_due(connection: Connection) -> datetime | None:
    """The database's time, if a reward's window has ended by then."""
    return SWEEPS.any_due(connection)


def all_being_judged(connection: Connection, through: datetime) -> bool:
    """Whether every reward that is due by then has only just fallen due, and still waits for a judge.

    A round would pass the barrier only to hold them all. A slow judge's rewards are held once they are older.
    """
    asked = {"start": SWEEPS.start(connection), "through": through, "patience": _QUICK_JUDGING}
    return bool(connection.value(_SQL["all_being_judged"], asked))


def take_turn(connection: Connection) -> bool:
    """One worker at a time freezes rewards. The turn lasts until the transaction ends."""
    return bool(connection.value(_SQL["lock"]))


def wake_rewards(connection: Connection, traces: Collection[Trace]) -> None:
    """Store a wake for each trace, in the transaction that finishes its result. This locks nothing."""
    if traces:
        connection.execute(_SQL["wake"], columns(traces, 2))


def any_woken(connection: Connection) -> bool:
    return bool(connection.value(_SQL["any_wakes"]))


def release_woken(connection: Connection) -> bool:
    """Make the woken rewards due again, after `take_turn`. Returns whether more wakes may be left."""
    [(taken, last_id)] = connection.tuples(_SQL["take_wakes"], (AT_ONCE,))
    if taken:
        _WAKES.raise_past(connection, last_id)
    return bool(taken == AT_ONCE)
