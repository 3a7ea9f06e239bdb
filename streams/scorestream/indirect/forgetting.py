"""Forgetting indirect signals."""

from scorestream.indirect.store import loaded, lock_signals, place
from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Erase the traces' and the actor's signals. A session's signal is not its trace's, so it moves to another one.

    Call it after the outcomes' `forget`, and before that of the results.
    """
    connection, traces = transaction.connection, columns(forgetting.traces, 2)
    if forgetting.expired:
        if connection.value(_SQL["any_on"], traces):
            lock_signals(connection)  # A batch that has loaded one of them would store it again.
            connection.execute(_SQL["expire"], traces)
        return
    erased = forgetting.some(connection, _SQL["erase"], tenants=traces[0], urns=traces[1])
    forgetting.counts["records"] += sum(had_no_record for (had_no_record,) in erased)
    connection.execute(_SQL["strip_calls"], columns([*forgetting.traces, *forgetting.stripped], 2))
    for page in loaded(connection, connection.tuples(_SQL["lift"], traces)):
        place(transaction, page)
