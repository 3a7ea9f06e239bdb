"""The parts of the database that expire, as the tables declare them: how old rows are found, and what is done."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from scorestream.postgres.connection import columns
from scorestream.postgres.lifecycle import Edit, Expiry, Table
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import RetentionKind
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.gate import by_age
from scorestream.scores.store.tombstones import remember
from scorestream.scores.store.transactions import Transaction
from scorestream.upkeep.lifecycle.declared import TABLES, change
from scorestream.upkeep.lifecycle.forgetting import edit_traces, forget

_SQL = statements(__file__)

Old = tuple[str, str, datetime]
"""A row's tenant_id, its trace_urn or id, and its tenant's horizon."""
Taken = tuple[str, str]
"""The tenant_id of a row that went or lost its text, and the name of the part that counts it."""

_OLD_ROWS = "unnest(%b::text[], %b::text[], %b::timestamptz[]) AS h(tenant, row_key, at)"


class Part(NamedTuple):
    name: str
    kept: RetentionKind
    table: str
    time: str
    """The SQL for a row's time. The rows from before the horizon are looked at."""
    among: str
    """The SQL for the rows that the part covers, which its index holds. `expire` must take a row out of them."""
    ready: str
    """The SQL for whether the row `x` may go, given its tenant's horizon `h.at`, which as a version is `h.version`."""
    expire: Callable[[Transaction, list[Old]], list[Taken] | None]
    """It returns the rows of other parts that lost their text with these."""
    key: str = "trace_urn"
    has_own_index: bool = True
    settled: str | None = None

    def for_workers(self) -> "Part":
        return self._replace(ready=f"{self.ready} AND ({self.settled})") if self.settled else self


def _no_row(table: str, condition: str = "true") -> str:
    """Whether the trace of the row `x` has no such row in a table."""
    return f"""NOT EXISTS (
        SELECT FROM (SELECT x.tenant_id AS tenant, x.trace_urn AS urn) w, LATERAL (
            SELECT FROM scorestream.{table} x WHERE trace_urn = w.urn AND tenant_id = w.tenant AND ({condition})
            OFFSET 0) found)"""


def _forget_traces(transaction: Transaction, old: list[Old]) -> None:
    forget(transaction, Forgetting(traces=[row[:2] for row in old], expired=True))


def _forget_offline(transaction: Transaction, old: list[Old]) -> None:
    """Signals and spans do not say that their trace is offline, so the gate judges them by production's horizon.

    A trace that has any, and goes before that horizon has passed it, leaves a tombstone against a replay.
    """
    horizons = transaction.horizons
    if early := [row[:2] for row in old if not by_age(horizons, row[0], row[2] - timedelta.resolution).is_too_old]:
        signalled = transaction.connection.tuples(_SQL["with_other_events"], columns(early, 2))
        remember(transaction, "trace", signalled)
    _forget_traces(transaction, old)


def expiring(table: Table, expiry: Expiry) -> bytes:
    """The statement that makes an expiry's edit to some old rows."""
    among = f"x.{table.key} = h.row_key AND tenant_id = h.tenant AND ({table.time} < h.at) IS true"
    return change(table, expiry.edit, among, _OLD_ROWS).encode()


def _expire(table: Table, expiry: Expiry, transaction: Transaction, old: list[Old]) -> list[Taken]:
    traces = [row[:2] for row in old]
    if expiry.instead:
        expiry.instead(transaction, Forgetting(traces=traces, expired=True))
    else:
        transaction.connection.execute(expiring(table, expiry), columns(old, 3))
    taken: list[Taken] = []
    for other, edit, counted_as in followers(expiry.name):
        tenants = edit_traces(transaction.connection, other, edit, traces)
        taken += [(tenant, counted_as) for tenant in tenants if counted_as]
    return taken


def followers(name: str) -> Iterator[tuple[Table, Edit, str | None]]:
    """The edits that follow a part's. One that takes text which also expires by itself is counted under that name."""
    for table in TABLES:
        if edit := table.follows.get(name):
            yield table, edit, table.expired_text.name if table.expired_text and edit.set else None


def _part(table: Table, expiry: Expiry, kept: RetentionKind, ready: str = "true") -> Part:
    assert table.time, f"{table.name} must say which column is its time"
    among, expire = f"({expiry.edit.where})", partial(_expire, table, expiry)
    ready = f"({expiry.ready}) AND {ready}"
    return Part(expiry.name, kept, table.name, table.time, among, ready, expire, table.key, settled=expiry.settled)


# No event of a trace may be newer than the horizon, or a replay would bring that one back.
_HAS_EXPIRED = " AND ".join(_no_row(table.name, table.keeps_trace) for table in TABLES if table.keeps_trace)
_NO_TRACE = f"{_no_row('traces')} AND {_no_row('standing_outcomes')}"
_TIME, _NO_TIME = '"timestamp"', "to_timestamp(0 * revision)"
# The index by time has offline traces too. They count toward a page's length, so that a page stays short.
_TIMED, _OF_PRODUCTION = f"{_TIME} IS NOT NULL", f"x.offline_run IS NULL AND {_HAS_EXPIRED}"

TRACES = (
    Part("traces", "traces", "traces", _TIME, _TIMED, _OF_PRODUCTION, _forget_traces, has_own_index=False),
    Part("offline_traces", "offline_traces", "traces", _TIME, "offline_run IS NOT NULL", _HAS_EXPIRED, _forget_offline),
    # A trace that has only retractions has no time, so each of these is looked at.
    Part("empty_traces", "traces", "traces", _NO_TIME, f"{_TIME} IS NULL", _HAS_EXPIRED, _forget_traces),
)
STRAYS = tuple(
    _part(table, strays, "offline_traces" if strays.is_offline else "traces", _NO_TRACE)
    for table in TABLES
    if (strays := table.strays)
)
"""What is on no scored trace, and so would not go with one."""
TEXT = tuple(_part(table, table.expired_text, "payloads") for table in TABLES if table.expired_text)
PARTS = (*TRACES, *STRAYS, *TEXT)
