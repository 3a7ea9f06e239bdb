"""The sums of offline runs. Whatever deletes or changes a trace notes its step, which is then summed again."""

from scorestream.postgres.lifecycle import Table
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.run_changes import note_steps_of
from scorestream.scores.store.transactions import Transaction


def _note_expired(transaction: Transaction, forgetting: Forgetting) -> None:
    """An erased trace is scored again, which notes its step. An expired one is only deleted."""
    if forgetting.expired:
        note_steps_of(transaction.connection, forgetting.traces)


TABLES = (
    Table(name="run_steps", bounded_by="the stored traces", plain="run step sums task_ids", before=_note_expired),
    Table(name="offline_runs", bounded_by="the stored traces", plain="run listed"),
)
