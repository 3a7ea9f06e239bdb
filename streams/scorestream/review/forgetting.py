"""Forgetting assignments. Labels are votes, and go as other records do."""

from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """An erased reviewer's assignments would keep their traces out of the queues, though the labels are gone."""
    if forgetting.traces and not forgetting.expired:
        transaction.connection.execute(_SQL["of_traces"], columns(forgetting.traces, 2))
    if forgetting.actor:
        transaction.connection.execute(_SQL["of_reviewer"], forgetting.actor)
