"""Erasing traces and actors, and deleting expired traces, by statements that are made from the tables' declarations."""

from collections.abc import Collection

from psycopg.rows import TupleRow

from scorestream.evaluations.store import forgetting as evaluations
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.lifecycle import DELETE, Edit, Table
from scorestream.scores.records import Trace
from scorestream.scores.store import forgetting as scores
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.tombstones import remember_erased_text
from scorestream.scores.store.transactions import Transaction
from scorestream.upkeep.lifecycle.declared import TABLES, change

_TRACES = "unnest(%(tenants)b::text[], %(urns)b::text[]) AS w(tenant, urn)"
# No index serves IS NOT DISTINCT FROM. With `=` and a LIMIT, the planner may walk a whole key for an early match.
_IN_TENANT = "tenant_id IS NOT DISTINCT FROM coalesce(%(tenant)s, tenant_id)"


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Have every table forget. While `forgetting.more` is then true, the caller must forget the same again."""
    connection = transaction.connection
    for table in TABLES:
        if forgetting.actor and table.trace_of_actor:
            found = _some(table, table.trace_of_actor, "tenant_id, trace_urn")
            forgetting.stripped.update(forgetting.some(connection, found.encode()))
    for table in TABLES:
        if table.before:
            table.before(transaction, forgetting)
    remember_erased_text(transaction, forgetting.stripped)
    for table in TABLES:
        lost = _expire(connection, table, forgetting) if forgetting.expired else _erase(connection, table, forgetting)
        if table.after:
            table.after(transaction, forgetting, lost)


def forget_text(transaction: Transaction, traces: Collection[Trace]) -> None:
    """For traces that turn out to be an erased actor's only now. It runs in the batch that finds that out."""
    if traces:
        forget(transaction, Forgetting(stripped=set(traces)))


def forget_names(connection: Connection) -> None:
    """Delete the names of agents, patterns and metrics that nothing has any longer. Call it outside a transaction."""
    scores.forget_names(connection)
    evaluations.forget_names(connection)


def edit_traces(connection: Connection, table: Table, edit: Edit, traces: Collection[Trace]) -> list[str]:
    """Make an edit to these traces' rows. Returns the tenant of each row."""
    statement = f"{_of_traces(table, edit)} RETURNING w.tenant".encode()
    return [tenant for (tenant,) in connection.tuples(statement, _named(traces))] if traces else []


def _expire(connection: Connection, table: Table, forgetting: Forgetting) -> list[TupleRow]:
    return _remove_traces(connection, table, DELETE, forgetting) if table.trace else []


def _erase(connection: Connection, table: Table, forgetting: Forgetting) -> list[TupleRow]:
    """Returns the rows that the table lost."""
    lost, stripped = [], 0
    if table.trace and forgetting.traces:
        lost += _remove_traces(connection, table, Edit(f"NOT ({table.spared})", table.blanked), forgetting)
    if table.actor and forgetting.actor:
        lost += forgetting.some(connection, _change_some(table, Edit(table.actor, table.blanked)))
    if table.mentions:
        for tenant, urns in forgetting.urns_by_tenant().items():
            naming = forgetting.some(connection, _change_some(table, table.mentions), tenant=tenant, urns=urns)
            lost += naming if table.mentions.set is None else []
    if table.erased_text:
        stripped = len(edit_traces(connection, table, table.erased_text, forgetting.stripped))
    if table.counted_as:
        forgetting.counts[table.counted_as] += len(lost) + stripped
    return lost


def _remove_traces(connection: Connection, table: Table, edit: Edit, forgetting: Forgetting) -> list[TupleRow]:
    statement = f"{_of_traces(table, edit)} RETURNING {table.returning}"
    return connection.tuples(statement.encode(), _named(forgetting.traces) | {"expired": forgetting.expired})


def _named(traces: Collection[Trace]) -> dict[str, object]:
    return dict(zip(("tenants", "urns"), columns(traces, 2), strict=True))


def _of_traces(table: Table, edit: Edit) -> str:
    among = f"{table.trace} AND tenant_id = w.tenant"
    if table.key != "trace_urn":  # Its index by trace may be partial, and so is read in a subquery.
        keys = f"SELECT {table.key} FROM scorestream.{table.name} WHERE {among} OFFSET 0"
        among = f"x.{table.key} = ANY(ARRAY({keys})) AND tenant_id = w.tenant AND ({table.trace}) IS true"
    return change(table, edit, among, _TRACES)


def _some(table: Table, condition: str, selected: str) -> str:
    return f"SELECT {selected} FROM scorestream.{table.name} x WHERE ({condition}) AND {_IN_TENANT} LIMIT %(most)s"


def _change_some(table: Table, edit: Edit) -> bytes:
    statement = change(table, Edit(set=edit.set), f"ctid = ANY(ARRAY({_some(table, edit.where, 'ctid')}))")
    return f"{statement} RETURNING {table.returning if edit.set is None or table.blanked else 'true'}".encode()
