"""What `rescore` does to a page of each table, and to a trace whose reward cannot wait for it."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from psycopg.rows import TupleRow

from scorestream.evaluations.store.outside import changed_names, reread_results
from scorestream.indirect.rereading import is_declared_differently, place_again, placed_on
from scorestream.outcomes.store import retries
from scorestream.outcomes.store.efficiency import mend_underrated
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.figures import TraceRow
from scorestream.scores.messages import score_message
from scorestream.scores.records import Trace
from scorestream.scores.store.rules import earlier_rules
from scorestream.scores.store.traces import Rewrite
from scorestream.scores.store.transactions import Transaction
from scorestream_client.rules import Rules

_SQL = statements(__file__)


class Scored(NamedTuple):
    rows: list[TraceRow]
    composites_moved: int


class Walks:
    """`earlier` has all the rules that something stored may still follow."""

    def __init__(self, transaction: Transaction, earlier: list[Rules]) -> None:
        self._transaction, self._earlier, rules = transaction, earlier, transaction.rules
        self._has_retries = any(one.scoring.infer_retries is not None for one in (*earlier, rules))
        self._metrics_differ = any(old.metrics != rules.metrics for old in earlier)
        walks: dict[str, tuple[bool, Callable[[list[TupleRow]], Scored | None]]] = {
            "outcomes": (self._has_retries, lambda page: self._infer(_traces(page))),
            "placed_signals": (self._metrics_differ, self._placed_signals),
            "results": (self._metrics_differ, self._results),
            "traces": (True, self._stored_traces),
        }
        self._walks = {name: walk for name, (is_needed, walk) in walks.items() if is_needed}

    def following(self, walk: str | None) -> str | None:
        """The first walk, or the one after `walk`. Traces come last, as they are scored from what the others leave."""
        names = [None, *self._walks, None]
        return names[names.index(walk) + 1]

    def step(self, walk: str, after: list[str] | None, size: int) -> tuple[list[str] | None, int, int]:
        """Do the page that follows a key. Returns its last key, if any, the traces done and the composites moved."""
        page = self._transaction.connection.tuples(_SQL[walk], (*(after or ("", "")), size))
        if not page:
            return None, 0, 0
        scored = self._walks[walk](page)
        return list(page[-1][:2]), len(page) if walk == "traces" else 0, scored.composites_moved if scored else 0

    def whole(self, traces: list[Trace]) -> list[TraceRow]:
        """Do now all that the walks would do to these traces' scores."""
        touched = set(traces)
        mend_underrated(self._transaction.connection, traces)
        if self._has_retries:
            self._infer(traces)
        if self._metrics_differ:
            touched |= self._place(placed_on(self._transaction.connection, traces))
        return self._score(Rewrite(self._transaction, touched, afresh=True)).rows

    def _stored_traces(self, page: list[TupleRow]) -> Scored:
        mend_underrated(self._transaction.connection, traces := _traces(page))
        return self._score(Rewrite(self._transaction, traces, afresh=True).only_stored())

    def _infer(self, traces: list[Trace]) -> None:
        retries.infer_again(self._transaction, traces)

    def _placed_signals(self, page: list[TupleRow]) -> Scored:
        touched = self._place((tenant, signal_id, metric) for signal_id, tenant, metric in page)
        return self._score(Rewrite(self._transaction, touched, afresh=True))

    def _place(self, signals: Iterable[TupleRow]) -> set[Trace]:
        rules = self._transaction.rules
        keys = [
            (tenant, signal_id)
            for tenant, signal_id, metric in signals
            if metric is not None and any(is_declared_differently(metric, old, rules) for old in self._earlier)
        ]
        return place_again(self._transaction, keys)

    def _results(self, page: list[TupleRow]) -> None:
        connection, rules = self._transaction.connection, self._transaction.rules
        reread_results(connection, rules, changed_names(connection, self._earlier, rules), set(_traces(page)))

    def _score(self, rewrite: Rewrite) -> Scored:
        rows, old = rewrite.finish(), rewrite.old
        changed = [row for row in rows if row[:2] not in old or row.revision != old[row[:2]].revision]
        outbox.post(self._transaction.connection, map(score_message, changed))
        return Scored(rows, sum(row[:2] in old and row.composite != old[row[:2]].composite for row in changed))


def _traces(page: Collection[TupleRow]) -> list[Trace]:
    return [(tenant, urn) for urn, tenant in page]


def brought_up_to_date(transaction: Transaction, traces: list[Trace]) -> list[TraceRow]:
    """For the rewards that fall due while a `rescore` is unfinished, so that none mixes two sets of rules."""
    return Walks(transaction, earlier_rules(transaction)).whole(traces)
