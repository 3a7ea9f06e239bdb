"""The table of indirect signals."""

from scorestream.indirect.signal import QUOTING, TEXTS
from scorestream.indirect.store import loaded, lock_signals, place
from scorestream.postgres.connection import columns
from scorestream.postgres.lifecycle import BY_ACTOR, BY_URN, Edit, Expiry, Table
from scorestream.postgres.statements import statements
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)
_QUOTING = f"ARRAY{list(QUOTING)}"
# This does what `erase_text` in signal.py does. An amended field keeps its key, since `versions` names it.
_ERASED = Edit(
    f"EXISTS (SELECT FROM unnest({_QUOTING}) AS name WHERE fields ->> name IS NOT NULL)",
    f"""fields = (SELECT json_object_agg(key, CASE WHEN key <> ALL({_QUOTING}) THEN value END)
                  FROM json_each(fields))""",
)
# This does what `expire_text` in signal.py does.
_EXPIRED = Edit(
    f"coalesce({', '.join(f'fields ->> {name!r}' for name in TEXTS)}) IS NOT NULL",
    f"""fields = (
        SELECT fields::jsonb || jsonb_object_agg(name, NULL) || jsonb_build_object('expired', jsonb_agg(name))
        FROM unnest(ARRAY{list(TEXTS)}) AS name
        WHERE fields ->> name IS NOT NULL OR fields::jsonb -> 'expired' ? name)::json""",
)
_CHANGED_LATELY = 'EXISTS (SELECT FROM json_each_text(x.versions) WHERE value COLLATE "C" >= h.version)'


def _await_batches(transaction: Transaction, forgetting: Forgetting) -> None:
    """Pruning runs beside the batches, and one that has loaded a signal would store it again."""
    if forgetting.expired and transaction.connection.value(_SQL["any_on"], columns(forgetting.traces, 2)):
        lock_signals(transaction.connection)


def _move_sessions_signals(transaction: Transaction, forgetting: Forgetting, erased: list[tuple[bool]]) -> None:
    """A session's signal is not its trace's, so it moves to another one. Only expiry takes it along."""
    if forgetting.expired:
        return
    connection = transaction.connection
    forgetting.counts["records"] += sum(had_no_record for (had_no_record,) in erased)
    for page in loaded(connection, connection.tuples(_SQL["lift"], columns(forgetting.traces, 2))):
        place(transaction, page)


TABLES = (
    Table(
        name="placed_signals",
        trace=BY_URN,
        actor=BY_ACTOR,
        time='coalesce("timestamp", placed_at)',
        key="id",
        keeps_trace=f'"timestamp" >= h.at OR {_CHANGED_LATELY}',
        strays=Expiry("stray_signals", Edit("counted_as IS NULL"), ready=f"NOT {_CHANGED_LATELY}"),
        text=("fields", "actor_urn", "value"),
        plain="id versions session_id metric reason counted_as record_version",
        erased_text=_ERASED,
        expired_text=Expiry("signals", _EXPIRED),
        goes_after=("standing_outcomes",),
        is_queue=True,
        spared="session_id IS NOT NULL",
        # The row stays, with its version and its hashed id, so that no replayed amendment brings a comment back.
        blanked="""fields = '{"erased":true}', versions = json_build_object('*', versions -> '*'), session_id = NULL,
            "timestamp" = NULL, metric = NULL, actor_urn = NULL, value = NULL, reason = NULL, trace_urn = NULL,
            counted_as = NULL, record_version = NULL""",
        # Whether it had no record, since the others are counted among the records. A subquery sees the row as it was.
        returning="""(SELECT counted_as IS NULL FROM scorestream.placed_signals
                      WHERE id = x.id AND tenant_id = x.tenant_id)""",
        before=_await_batches,
        after=_move_sessions_signals,
    ),
)
