"""Erasing a whole tenant. No other tenant's figure depends on its rows, so they are deleted while the workers run."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from scorestream.postgres.connection import Connection
from scorestream.postgres.lifecycle import DELETE, Table
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import OnProgress, give_way, in_steps
from scorestream.scores.store import transactions
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.tombstones import remember
from scorestream.upkeep import erasing
from scorestream.upkeep.erasing import Asked
from scorestream.upkeep.lifecycle.declared import TABLES, change

_EDITED = [table for table in TABLES if table.tenant not in (None, DELETE)]
# Queues come first, so that the workers' loops stop moving the tenant's data. Then each table goes before those that
# it is worked out from, and the sums go last.
SWEPT = sorted((t for t in reversed(TABLES) if t.tenant == DELETE), key=lambda t: (not t.is_queue, not t.trace))

_OF_TABLE = {
    table.name: statements(__file__, TABLE=table.name, RETURNING=table.returning if table.after_tenant else "true")
    for table in SWEPT
}
_ANY_LEFT = b"SELECT " + b" OR ".join(b"EXISTS (%b)" % sql["any"] for sql in _OF_TABLE.values())
_FOR_EVER = datetime(9999, 1, 1, tzinfo=UTC)
_FOUND_AT_ONCE, _LEAST_STEP = 100_000, 100
_START = "(0,0)"


def erase_tenant(connection: Connection, asked: Asked, report: OnProgress) -> Counter[str] | None:
    """From its start until its end, the tenant's events are dropped.

    Returns the counts that `Erasure` has, or None if the tenant had no row and no key.
    """
    tenant, counts = {"tenant": asked.urn}, Counter[str]()
    with transactions.exclusive(connection) as transaction:
        remember(replace(transaction, now=_FOR_EVER), "tenant", [(None, asked.urn)])
        edits = (change(table, table.tenant, "tenant_id = %(tenant)s") for table in _EDITED if table.tenant)
        found = sum(connection.execute(edit.encode(), tenant).rowcount for edit in edits)
    more = True
    while more:
        for table in SWEPT:
            found += _Sweep(connection, table, tenant, counts).run(report)
        more = connection.value(_ANY_LEFT, tenant)  # One snapshot, so a row that has moved between tables is seen.
    with transactions.exclusive(connection) as transaction:
        remember(transaction, "tenant", [(None, asked.urn)])
        erasing.strike_off(connection, [asked])
    return +counts if found else None


class _Sweep:
    """One table's rows are found with no lock, since most tables have no index by tenant, and deleted in steps."""

    def __init__(self, connection: Connection, table: Table, tenant: dict[str, str], counts: Counter[str]) -> None:
        self._connection, self._table, self._tenant, self._counts = connection, table, tenant, counts
        self._places: list[str] = []
        self._deleted = 0

    def run(self, report: OnProgress) -> int:
        """Returns how many rows it deleted."""
        connection, sql, after = self._connection, _OF_TABLE[self._table.name], _START
        total = connection.value(sql["count"], self._tenant)
        while self._deleted < total:
            found = connection.tuples(sql["find"], self._tenant | {"after": after, "most": _FOUND_AT_ONCE})
            if not found and after == _START:
                break
            self._places, after = [place for (place,) in found], found[-1][0] if found else _START
            in_steps(partial(self._step, partial(report, f"Erasing {self._table.name}"), total), least=_LEAST_STEP)
        return self._deleted

    def _step(self, report: partial[None], total: int, size: int) -> bool:
        connection, table, forgetting = self._connection, self._table, Forgetting()
        wanted = self._tenant | {"places": self._places[-size:]}
        with transactions.shared(connection) as transaction:
            give_way(connection)
            lost = connection.tuples(_OF_TABLE[table.name]["delete"], wanted)
            if table.after_tenant:
                table.after_tenant(transaction, forgetting, lost)
        if table.counted_as:
            forgetting.counts[table.counted_as] += len(lost)
        self._counts.update(forgetting.counts)
        self._deleted += len(lost)
        del self._places[-size:]
        report(self._deleted, total)
        return bool(self._places)
