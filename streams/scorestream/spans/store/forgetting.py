"""Letting a trace's spans go ahead of `keep`, since their text is erased or has expired."""

from datetime import timedelta

from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.store import joining
from scorestream.spans.store.loading import Waiting

_SQL = statements(__file__)


def erase_text(transaction: Transaction, forgetting: Forgetting) -> None:
    """An actor's open trace first gets its outcome, without the payloads."""
    if forgetting.stripped:
        rows = transaction.connection.tuples(_SQL["unsealed"], columns(forgetting.stripped, 2))
        theirs = [(Waiting(*row), is_owed) for is_owed, *row in rows]
        owed = [one for one, is_owed in theirs if is_owed]
        joining.join(transaction.connection, owed, {one.trace for one, _ in theirs}, timedelta())


def expire(transaction: Transaction, forgetting: Forgetting) -> None:
    joining.seal(transaction.connection, forgetting.traces)
