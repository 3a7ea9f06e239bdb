"""Erasing a whole tenant. No other tenant's figure depends on its rows, so they are deleted while the workers run."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import OnProgress, give_way, in_steps
from scorestream.runtime import outbox
from scorestream.scores.messages import erased_message
from scorestream.scores.store import transactions
from scorestream.scores.store.tombstones import remember
from scorestream.scores.store.traces import clock_revision
from scorestream.upkeep import erasing
from scorestream.upkeep.erasing import Asked

TABLES = (
    # Queues come first, so that the workers' loops stop moving the tenant's data.
    *("deferred", "span_traces", "span_aliases", "pending_rewards", "reward_wakes", "results", "placed_signals"),
    *("traces", "standing_outcomes", "outcome_layers", "records", "spans", "rewards"),
    *("paths", "group_baselines", "rollup_cells", "trend_cells", "metric_cells", "metric_trend_cells", "metric_scales"),
    *("outside_names", "late_feedback", "review_draws", "alert_states", "alert_deliveries", "erasures", "erasing"),
)
"""Every table with a `tenant_id`, in the order of deletion, but for `api_keys` and `alerts`, which are settings."""

_COUNTED = {"standing_outcomes": "outcomes"} | {name: name for name in ("records", "results", "rewards", "traces")}
_OF_TABLE = {table: statements(__file__, TABLE=table) for table in TABLES}
_SQL = _OF_TABLE["traces"]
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
        found = connection.execute(_SQL["revoke_keys"], tenant).rowcount
    more = True
    while more:
        for table in TABLES:
            found += _Sweep(connection, table, tenant, counts).run(report)
        more = connection.value(_ANY_LEFT, tenant)  # One snapshot, so a row that has moved between tables is seen.
    with transactions.exclusive(connection) as transaction:
        remember(transaction, "tenant", [(None, asked.urn)])
        erasing.strike_off(connection, [asked])
    return +counts if found else None


class _Sweep:
    """One table's rows are found with no lock, since most tables have no index by tenant, and deleted in steps."""

    def __init__(self, connection: Connection, table: str, tenant: dict[str, str], counts: Counter[str]) -> None:
        self._connection, self._table, self._tenant, self._counts = connection, table, tenant, counts
        self._places: list[str] = []
        self._deleted = 0

    def run(self, report: OnProgress) -> int:
        """Returns how many rows it deleted."""
        connection, sql, after = self._connection, _OF_TABLE[self._table], _START
        total = connection.value(sql["count"], self._tenant)
        while self._deleted < total:
            found = connection.tuples(sql["find"], self._tenant | {"after": after, "most": _FOUND_AT_ONCE})
            if not found and after == _START:
                break
            self._places, after = [place for (place,) in found], found[-1][0] if found else _START
            in_steps(partial(self._step, partial(report, f"Erasing {self._table}"), total), least=_LEAST_STEP)
        return self._deleted

    def _step(self, report: partial[None], total: int, size: int) -> bool:
        connection, counts = self._connection, Counter[str]()
        wanted = self._tenant | {"places": self._places[-size:]}
        with transactions.shared(connection) as transaction:
            give_way(connection)
            if self._table == "traces":
                gone, revision = connection.tuples(_SQL["delete_traces"], wanted), clock_revision(transaction)
                outbox.post(connection, (erased_message(of, urn, max(revision, was + 1)) for of, urn, was, _ in gone))
                deleted, counts["records"] = len(gone), sum(kept for *_, kept in gone)
            else:
                deleted = connection.execute(_OF_TABLE[self._table]["delete"], wanted).rowcount
        if self._table in _COUNTED:
            counts[_COUNTED[self._table]] += deleted
        self._counts.update(counts)
        self._deleted += deleted
        del self._places[-size:]
        report(self._deleted, total)
        return bool(self._places)
