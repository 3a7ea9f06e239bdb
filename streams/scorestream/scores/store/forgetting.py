"""What is to be forgotten, and the part of it that falls to scores: records, traces and roll-ups."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from psycopg.rows import TupleRow

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.kept import KeptRecord, without_actor
from scorestream.scores.messages import erased_message, score_message
from scorestream.scores.records import Trace
from scorestream.scores.store import transactions
from scorestream.scores.store.records import count_again
from scorestream.scores.store.traces import Rewrite, clock_revision
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)
_PAGE = 2_000


@dataclass
class Forgetting:
    """What to erase. Each concept's `forget` removes its own part, and notes here the traces that it changed."""

    traces: Collection[Trace] = ()
    """The traces to erase entirely."""
    actor: tuple[str | None, str] | None = None
    """The tenant_id, or None for every tenant, and the URN of an actor whose signals and payloads are erased."""
    stripped: list[Trace] = field(default_factory=list)
    """The traces whose outcomes have lost their payloads."""
    touched: set[Trace] = field(default_factory=set)
    """The traces that must be scored again."""
    scored: set[Trace] = field(default_factory=set)
    """The traces whose scores were removed or worked out again."""
    metrics: set[tuple[str, str, str]] = field(default_factory=set)
    """The tenant_id, trace_urn and metric of each record that the actor has lost."""
    counts: Counter[str] = field(default_factory=Counter)
    most: int | None = None
    """How many rows a statement may take of those that name the actor or the traces, which can be millions."""
    more: bool = False
    """Whether such a statement found any row. The caller then forgets the same again, until none does."""
    expired: bool = False
    """Whether `traces` go for their age. Only their own rows are then deleted, by key: no figure moves."""

    def urns_by_tenant(self) -> dict[str, list[str]]:
        return {tenant: [urn for _, urn in its] for tenant, its in groupby(sorted(self.traces), itemgetter(0))}

    def some(self, connection: Connection, statement: bytes, **values: object) -> list[TupleRow]:
        """Run a statement that `most` limits. It may use `%(tenant)s` and `%(actor)s`.

        Such a statement tests the tenant with IS NOT DISTINCT FROM, which no index serves. With `=` and a LIMIT, the
        planner may walk a whole primary key in the hope of an early match.
        """
        tenant, actor = self.actor or (None, None)
        rows = connection.tuples(statement, {"tenant": tenant, "actor": actor, "most": self.most} | values)
        self.more |= bool(rows)
        return rows


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Delete records, and score again every trace that lost something. Call it after every other `forget`."""
    connection = transaction.connection
    if forgetting.expired:
        connection.execute(_SQL["expire"], columns(forgetting.traces, 2))
        return
    records = []
    if forgetting.traces:
        tenants, urns = columns(forgetting.traces, 2)
        records += connection.tuples(_SQL["delete_trace_records"], (tenants, urns))
        records += forgetting.some(connection, _SQL["delete_caused_records"], tenants=tenants, urns=urns)
    if forgetting.actor:
        theirs = forgetting.some(connection, _SQL["delete_actor_records"])
        forgetting.metrics.update(row for row in theirs if row[2] is not None)
        records += [row[:2] for row in theirs]
        forgetting.touched.update(forgetting.some(connection, _SQL["keeping_actor"]))
    forgetting.counts["records"] += len(records)
    _score_again(transaction, {*forgetting.traces, *forgetting.touched, *records}, forgetting)


def forget_names(connection: Connection) -> None:
    """Delete the cells and scales that count nothing, since they still hold names. Workers wait only for the scales."""
    connection.execute(_SQL["delete_empty_cells"])
    if unused := connection.tuples(_SQL["unused_scales"]):
        with transactions.exclusive(connection):
            connection.execute(_SQL["delete_unused_scales"], columns(unused, 2))


def _score_again(transaction: Transaction, touched: set[Trace], forgetting: Forgetting) -> None:
    """Post each trace's new score, or that it is erased."""
    traces = sorted(touched)
    for start in range(0, len(traces), _PAGE):
        page = traces[start : start + _PAGE]
        rewrite = Rewrite(transaction, page)
        rewrite.tallies = count_again(transaction, page)
        _forget_kept(rewrite.kept, forgetting)
        rows = {row[:2]: row for row in rewrite.finish()}
        messages = [score_message(row) for row in rows.values()]
        for trace, old in rewrite.old.items():
            if trace not in rows:
                messages.append(erased_message(*trace, max(clock_revision(transaction), old.revision + 1)))
        outbox.post(transaction.connection, messages)
        forgetting.scored.update(rewrite.old)


def _forget_kept(kept: dict[Trace, list[KeptRecord]], forgetting: Forgetting) -> None:
    whole = set(forgetting.traces)
    for trace, records in kept.items():
        if trace in whole:
            kept[trace] = []
        elif forgetting.actor and forgetting.actor[0] in (None, trace[0]):
            kept[trace] = without_actor(records, forgetting.actor[1])
        forgetting.counts["records"] += len(records) - len(kept[trace])
