"""What is to be forgotten, and the hooks that bring scores and roll-ups to what is left."""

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
    """What to erase. The tables' hooks note here what later tables must know."""

    traces: Collection[Trace] = ()
    """The traces to erase entirely."""
    actor: tuple[str | None, str] | None = None
    """The tenant_id, or None for every tenant, and the URN of an actor whose signals and payloads are erased."""
    stripped: set[Trace] = field(default_factory=set)
    """The traces of an erased actor, which lose their text."""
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
        """Run a statement that `most` limits. It may use `%(tenant)s` and `%(actor)s`."""
        tenant, actor = self.actor or (None, None)
        rows = connection.tuples(statement, {"tenant": tenant, "actor": actor, "most": self.most} | values)
        self.more |= bool(rows)
        return rows


def note_lost_records(transaction: Transaction, forgetting: Forgetting, lost: list[TupleRow]) -> None:
    forgetting.touched.update(row[:2] for row in lost)
    if forgetting.actor:
        forgetting.metrics.update(row for row in lost if row[2] is not None)


def score_again(transaction: Transaction, forgetting: Forgetting, _: object) -> None:
    """Score again every trace that has lost something, which moves the roll-ups and deletes an erased trace's row."""
    if forgetting.expired:
        return
    if forgetting.actor:
        forgetting.touched.update(forgetting.some(transaction.connection, _SQL["keeping_actor"]))
    _score_again(transaction, {*forgetting.traces, *forgetting.touched}, forgetting)


def post_erased(transaction: Transaction, forgetting: Forgetting, lost: list[TupleRow]) -> None:
    """Say on `scores` that an erased tenant's traces are gone. No sum moves, since the tenant's cells go too."""
    revision = clock_revision(transaction)
    outbox.post(transaction.connection, (erased_message(of, urn, max(revision, was + 1)) for of, urn, was, _ in lost))
    forgetting.counts["records"] += sum(kept for *_, kept in lost)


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
