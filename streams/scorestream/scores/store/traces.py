"""Rewriting traces' scores, and with them the roll-ups."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Self

from scorestream.postgres.connection import Connection, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.figures import TraceRow, score_trace
from scorestream.scores.kept import KeptRecord, load_kept
from scorestream.scores.own_records import Summary
from scorestream.scores.records import Trace
from scorestream.scores.rollups import RollupDelta
from scorestream.scores.store.records import keep_offline_apart, read_again
from scorestream.scores.store.rollups import add_to_rollups
from scorestream.scores.store.rubrics import rubric_facts
from scorestream.scores.store.run_changes import note_steps
from scorestream.scores.store.transactions import Transaction
from scorestream.scores.tally import Tally
from scorestream_schemas.fields import EPOCH

_AS_BYTES = {name: f"convert_to(t.{name}::text, 'UTF8')" for name in ("grades", "kept")}
_SQL = statements(
    __file__,
    TRACE=", ".join(_AS_BYTES.get(name, f't."{name}"') for name in TraceRow._fields),
    SUMMARY=", ".join(f'o."{name}"' for name in Summary._fields),
)
_REVISION = TraceRow._fields.index("revision")


class Rewrite:
    """Takes some traces' rows out of the table, which locks them, and puts them back scored afresh.

    A second writer finds no row, takes the trace for a new one, and conflicts when it stores it.
    """

    def __init__(self, transaction: Transaction, traces: Collection[Trace], *, afresh: bool = False) -> None:
        """`afresh` counts every tally again from the records. One that follows earlier rules always is."""
        self._transaction = transaction
        self._traces = sorted(traces)
        self._keys = text_columns(self._traces, 2)
        self.old: dict[Trace, TraceRow] = {
            (row[0], row[1]): TraceRow._make(row) for row in transaction.connection.tuples(_SQL["take"], self._keys)
        }
        self.tallies = {
            trace: Tally(row.tally, row.first_record_at, row.last_record_at)
            for trace, row in self.old.items()
            if row.tally is not None and not afresh
        }
        """The caller updates these tallies to match the stored records, before `finish`."""
        self.kept = {trace: load_kept(row.kept) for trace, row in self.old.items() if row.kept}
        if afresh:
            self.tallies = read_again(transaction, self._traces)
        elif transaction.rescoring_from is not None:
            stale = [trace for trace in self.tallies if self.old[trace].config_version != transaction.config_version]
            self.tallies |= read_again(transaction, stale)

    def only_stored(self) -> Self:
        """Leave out the traces that had no row to take, since another writer has just scored or removed them."""
        self._traces = sorted(self.old)
        return self

    def finish(self, changed: Collection[Trace] = (), named_offline: Collection[Trace] = ()) -> list[TraceRow]:
        """Store and return the rows. A trace that has neither an outcome nor a record gets no row.

        The revision rises where a row differs or its trace is in `changed`. Roll-ups are brought up to date.
        `named_offline` has the traces that have just had a record from another trace's offline outcome.
        """
        connection, rules = self._transaction.connection, self._transaction.rules
        outcomes = summaries(connection, self._keys)
        sides = {trace: trace in outcomes and outcomes[trace].offline_run is not None for trace in self.tallies}
        moved = (t for t, old in self.old.items() if t in sides and sides[t] != (old.offline_run is not None))
        self.tallies |= keep_offline_apart(self._transaction, {t: sides[t] for t in (*moved, *named_offline)})
        facts = rubric_facts(self._transaction, outcomes, self.tallies)
        moves, reweighed = RollupDelta(rules.scoring.half_life), self._transaction.reweighed_version
        noted = self._transaction.rescoring_from and self._transaction.config_version
        rows: list[TraceRow] = []
        revision = clock_revision(self._transaction)
        # After a restore, `scores` may have later revisions than a row from before the rewind, so its revision rises.
        rewound = ((self._transaction.rewound_at or EPOCH) - EPOCH) // timedelta(microseconds=1)

        def scored() -> Iterator[TraceRow]:
            """Yield the new rows one by one, so that Postgres stores rows while more are scored."""
            for trace in self._traces:
                old, outcome, tally = self.old.get(trace), outcomes.get(trace), self.tallies.get(trace)
                row, kept = None, self.kept.get(trace)
                if outcome is not None or tally is not None or kept:
                    raised = max(revision, old.revision + 1 if old else 0)
                    row = score_trace(trace, outcome, tally, rules, raised, facts.get(trace), kept)
                    if old and trace not in changed and row[:_REVISION] == old[:_REVISION] and old.revision > rewound:
                        row = row._replace(revision=old.revision)
                    if noted:
                        row = row._replace(config_version=noted)
                if row != old:
                    moves.replace(old, row, by_hour=bool(reweighed and old and (old.config_version or 0) < reweighed))
                if row:
                    rows.append(row)
                    yield row

        connection.copy_in("traces", TraceRow._fields, scored())
        offline = (row for row in (*self.old.values(), *rows) if row.offline_run is not None)
        note_steps(connection, ((row.tenant_id, row.offline_run, row.policy_version) for row in offline))
        add_to_rollups(connection, moves)
        return rows


def clock_revision(transaction: Transaction) -> int:
    """Revisions follow the clock, in microseconds, so that they still rise after a restore from a backup."""
    return (transaction.now - EPOCH) // timedelta(microseconds=1)


def summaries(connection: Connection, keys: list[str]) -> dict[Trace, Summary]:
    return {(row[0], row[1]): Summary._make(row[2:]) for row in connection.tuples(_SQL["summaries"], keys)}


def kept_records(connection: Connection, keys: list[str]) -> dict[Trace, list[KeptRecord]]:
    return {(tenant, urn): load_kept(kept) for tenant, urn, kept in connection.tuples(_SQL["kept"], keys)}
