"""Letting a trace's spans go ahead of `keep`, since their text is erased or has expired.

A tracer's evaluation of a trace is a trace of its own, which quotes the first and names it by an alias. So its spans
go with that trace's.
"""

from collections.abc import Collection
from datetime import timedelta

from scorestream.postgres.connection import columns
from scorestream.postgres.plans import WITH_GIN
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.tombstones import remember
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.store import aliases, joining
from scorestream.spans.store.aliases import Alias
from scorestream.spans.store.loading import Waiting

_SQL = statements(__file__)


def erase(transaction: Transaction, forgetting: Forgetting) -> None:
    """It finds the traces' aliases, so it runs before those are deleted."""
    if not forgetting.expired:
        erase_aliases(transaction, aliases.of_traces(transaction.connection, forgetting.traces))
        erase_text(transaction, forgetting.stripped)


def expire(transaction: Transaction, forgetting: Forgetting) -> None:
    _let_go(transaction, forgetting.traces, is_erased=False)


def erase_aliases(transaction: Transaction, names: Collection[Alias]) -> None:
    """For the aliases of erased traces. No score that names one is kept from now on."""
    if names:
        remember(transaction, "trace", sorted(map(aliases.as_trace, names)))
        aliases.delete(transaction.connection, names)
        erase_evaluations(transaction, names)


def erase_text(transaction: Transaction, traces: Collection[Trace]) -> None:
    """For an erased actor's traces."""
    _let_go(transaction, traces, is_erased=True)
    erase_evaluations(transaction, aliases.of_traces(transaction.connection, traces))


def erase_evaluations(transaction: Transaction, names: Collection[Alias]) -> None:
    """Delete the spans of the evaluations that name these aliases, stored or still to come."""
    if names:
        remember(transaction, "calls", sorted(map(aliases.as_trace, names)))
        hashed = [(tenant_id, aliases.hashed(alias)) for tenant_id, alias in names]
        transaction.connection.rely_on(WITH_GIN)
        _let_go(transaction, transaction.connection.tuples(_SQL["naming"], columns(hashed, 2)), is_erased=True)


def _let_go(transaction: Transaction, traces: Collection[Trace], *, is_erased: bool) -> None:
    """An open trace first gets its outcome, from the spans so far."""
    connection = transaction.connection
    if traces and (rows := connection.tuples(_SQL["unsealed"], columns(traces, 2))):
        owed = [Waiting(*row) for is_owed, *row in rows if is_owed]
        found = joining.verdicts_on(transaction, [one.trace for one in owed])
        if is_erased:
            found = {trace: verdict._replace(text_erased=True) for trace, verdict in found.items()}
        joining.join(transaction, [one for one in owed if not found[one.trace].is_too_old], found, timedelta())
        joining.seal(connection, [(tenant_id, urn) for _, tenant_id, urn, *_ in rows])
