"""Forgetting the names that no outside result has any longer."""

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.store import transactions

_NAME = "CASE WHEN e.outside THEN e.tenant_id || '/' || e.name END"
_SQL = statements(
    __file__,
    UNUSED=f"NOT EXISTS (SELECT FROM scorestream.results e WHERE {_NAME} = n.tenant_id || '/' || n.name OFFSET 0)",
)


def forget_names(connection: Connection) -> None:
    """Delete the names that no outside result has. Workers wait only if there are any.

    The sums of expired results stay, and are shown in the direction that their name has. So such a name stays too.
    """
    with connection.transaction():
        connection.find_by_key()
        horizons = transactions.current(connection).horizons
        unused = [
            (tenant, name)
            for tenant, name, is_summed in connection.tuples(_SQL["unused_names"])
            if not (is_summed and horizons and horizons.latest("traces", tenant))
        ]
    if unused:
        with transactions.exclusive(connection):
            connection.execute(_SQL["delete_unused_names"], columns(unused, 2))
