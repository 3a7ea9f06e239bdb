"""One page of a leaderboard, without working out every figure of the roll-ups that are not on it."""

from functools import cache
from typing import NamedTuple

from psycopg.rows import dict_row

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.tenants import OF_TENANT

_SCOPES = {
    "tenant": (["tenant_id"], "pattern_id = ''"),
    "agent": (["tenant_id", "agent"], "pattern_id = '' AND agent <> ''"),
    "variant": (["tenant_id", "agent", "variant"], "pattern_id = '' AND agent <> ''"),
    "pattern": (["tenant_id", "pattern_id"], "pattern_id > ''"),
}
"""The columns that name each scope's roll-ups, and the cells that count in them."""


class Ranking(NamedTuple):
    rows: list[Row]
    """Rows of `rollup_scores`."""
    ranks: list[int]
    """Each row's place, counted from the best."""
    length: int
    """How many roll-ups the whole leaderboard has. It is 0 for a page past the end."""


def ranking(
    connection: Connection, scope: str, tenant_id: str | None, limit: int, offset: int = 0, worst_first: bool = False
) -> Ranking:
    """An unknown composite is neither good nor bad, so it comes last in either order."""
    statement = _statements(scope, worst_first)["page"].replace(b"$COMPOSITES", composites_sql(scope).encode())
    parameters = {"tenant_id": tenant_id, "limit": limit, "offset": offset}
    # It runs unprepared, so that the planner sees whether there is a tenant.
    cursor = connection.cursor(row_factory=dict_row).execute(statement, parameters, prepare=False)
    rows, ranks, count = cursor.fetchall(), [], 0
    for place, row in enumerate(rows, offset + 1):
        count, scored = row.pop("ranked"), row.pop("scored")
        ranks.append((scored if place <= scored else count + scored) + 1 - place if worst_first else place)
    return Ranking(rows, ranks, count)


def composites_sql(scope: str) -> str:
    """A query for each roll-up's names, `traces` and `composite`. It takes `tenant_id`."""
    return _statements(scope, False)["composites"].decode()


@cache
def _statements(scope: str, worst_first: bool) -> dict[str, bytes]:
    names, cells = _SCOPES[scope]
    ties = ", ".join(f"c.{name} {'DESC' if worst_first else 'ASC'}" for name in names)
    return statements(
        __file__,
        SCOPE=scope,
        NAMES=", ".join(names),
        CELLS=f"{cells} AND traces > 0",
        SAME=" AND ".join(f'{name} COLLATE "C" = c.{name}' for name in names),
        ORDER=f"rounded {'ASC' if worst_first else 'DESC'} NULLS LAST, {ties}",
        OF_TENANT=OF_TENANT,
    )
