"""The names under which a tenant has categories, and each agent's commonest ones."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.reports.matching import Filters, Matching
from scorestream_schemas.categories import NO_FAILURE

_SQL = statements(__file__)

_MOST_NAMES = 20
_NEWEST, _LONGEST = 5_000, timedelta(days=7)
"""The commonest categories are counted among at most so many traces, back to this long before the newest."""
_MOST_KINDS, _MOST_ROWS = 5, 50


def category_names(connection: Connection, tenant_id: str) -> list[str]:
    return [name for (name,) in connection.tuples(_SQL["names"], {"tenant": tenant_id, "limit": _MOST_NAMES})]


class AgentKinds(NamedTuple):
    agent: str
    name: str
    traces: int
    """How many of the agent's traces have any category under this name."""
    kinds: list[tuple[str, int]]
    """The commonest categories other than `none`, each with its number of traces."""


class Commonest(NamedTuple):
    since: datetime
    rows: list[AgentKinds]
    """Those with most failures come first."""


def commonest_categories(connection: Connection, tenant_id: str) -> Commonest | None:
    """None where the tenant's newest traces have no category."""
    if not category_names(connection, tenant_id):
        return None
    matching = Matching(connection, tenant_id, Filters())
    [(since,)] = matching.tuples(_SQL["start"], NEWEST=str(_NEWEST), LONGEST=matching.bind(_LONGEST))
    matching = Matching(connection, tenant_id, Filters().changed(since=since))
    counts: defaultdict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for agent, name, category, traces in matching.tuples(_SQL["counts"], NEWEST=str(_NEWEST)):
        counts[agent, name].append((category, traces))
    rows = [
        AgentKinds(*key, sum(n for _, n in own), [one for one in own if one[0].casefold() != NO_FAILURE][:_MOST_KINDS])
        for key, own in counts.items()
    ]
    rows.sort(key=lambda row: (-sum(n for _, n in row.kinds), row.agent, row.name))
    return Commonest(since, rows[:_MOST_ROWS]) if rows else None
