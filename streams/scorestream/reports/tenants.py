"""Which tenant a report is about, where the user named none."""

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream_client.query_errors import Name, QueryError

_SQL = statements(__file__)

OF_TENANT = "(%(tenant_id)s::text IS NULL OR tenant_id = %(tenant_id)s)"
"""The condition for statements in which a null `tenant_id` stands for every tenant."""


def busiest_tenants(connection: Connection, limit: int) -> list[str]:
    """It spans tenants, so on the web it is for admins."""
    return [tenant_id for (tenant_id,) in connection.tuples(_SQL["busiest"], (limit,))]


def one_tenant(connection: Connection, tenant_id: str | None) -> str:
    """The tenant that was named, or else the only one. Raises QueryError where there are several."""
    found = [tenant_id] if tenant_id is not None else busiest_tenants(connection, 20)
    if len(found) > 1:
        raise QueryError(f"There are several tenants ({', '.join(found)}): choose one with ", Name("tenant"), ".")
    return found[0] if found else "default"


def has_offline_traces(connection: Connection, tenant_id: str) -> bool:
    return connection.value(_SQL["first_run"], (tenant_id,)) is not None
