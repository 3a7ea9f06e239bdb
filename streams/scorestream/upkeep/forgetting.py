"""The order in which the concepts forget. A new one with state of its own is added here, and in `erase_tenant.py`."""

from scorestream.alerts import forgetting as alerts
from scorestream.evaluations.store import deferring as deferred_results
from scorestream.evaluations.store import forgetting as evaluations
from scorestream.indirect import forgetting as indirect
from scorestream.outcomes.store import deferring as deferred_outcomes
from scorestream.outcomes.store import forgetting as outcomes
from scorestream.outcomes.store import layers
from scorestream.postgres.connection import Connection
from scorestream.review import forgetting as review
from scorestream.rewards import forgetting as rewards
from scorestream.scores.store import forgetting as scores
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.store import forgetting as spans


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Have each concept remove its part. Scores come late, since they are worked out from what the others leave."""
    for concept in (
        rewards,
        deferred_outcomes,
        outcomes,
        layers,
        spans,
        indirect,
        evaluations,
        deferred_results,
        alerts,
        review,
        scores,
    ):
        concept.forget(transaction, forgetting)
    rewards.forget_metrics(transaction, forgetting)


def forget_names(connection: Connection) -> None:
    """Delete the names of agents, patterns and metrics that nothing has any longer. Call it outside a transaction."""
    scores.forget_names(connection)
    evaluations.forget_names(connection)
