"""The tables of rewards. An actor's erasure leaves a reward, and takes from it only the metrics that they scored."""

from scorestream.postgres.connection import columns
from scorestream.postgres.lifecycle import BY_URN, Edit, Expiry, Table
from scorestream.postgres.statements import statements
from scorestream.rewards.pending import HELD
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__, HELD=HELD)


def _delete_pending(transaction: Transaction, forgetting: Forgetting) -> None:
    """The queue has no index by trace, so a row is found by its outcome's window, before that outcome goes."""
    if forgetting.traces and not forgetting.expired:
        transaction.connection.execute(_SQL["delete_pending"], columns(forgetting.traces, 2))


def _drop_metrics(transaction: Transaction, forgetting: Forgetting, _: object) -> None:
    """A metric's mean can be one actor's own rating."""
    if forgetting.metrics:
        transaction.connection.execute(_SQL["drop_metrics"], columns(forgetting.metrics, 3))


TABLES = (
    Table(name="pending_rewards", is_queue=True, bounded_by="the rewards' windows", before=_delete_pending),
    Table(name="reward_wakes", is_queue=True, trace=BY_URN),
    Table(
        name="rewards",
        trace=BY_URN,
        plain="id status agent variant task_type group_id policy_version grades metrics reasons",
        goes_after=("records",),
        counted_as="rewards",
        after=_drop_metrics,
    ),
    Table(
        name="reward_requests",
        trace=BY_URN,
        time='"timestamp"',
        strays=Expiry("stray_requests", Edit("content_hash IS NOT NULL"), is_offline=True),
        plain="content_hash",
    ),
    Table(name="late_feedback", bounded_by="the tenants"),
)
