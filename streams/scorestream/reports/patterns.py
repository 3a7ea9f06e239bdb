"""Patterns ranked for routing."""

from typing import Annotated, Any, cast

from psycopg.rows import dict_row
from pydantic import Field

from scorestream.outcomes.paths import OFFLINE_POOL, SUPPORT
from scorestream.postgres.connection import Connection
from scorestream.postgres.database import database
from scorestream.postgres.statements import statements
from scorestream.reports.query import Limit, Parameters, Reply, SuccessTraces
from scorestream.reports.ranking import composites_sql
from scorestream.reports.tenants import OF_TENANT
from scorestream.scores.store.stand_ins import OF_TRACES
from scorestream_client.errors import SettingsError
from scorestream_client.filters import described_as
from scorestream_client.settings import Settings, load_settings
from scorestream_schemas.fields import Id

_LOWER_BOUND = (
    "2 * (p + z * z / (2 * n) - z * sqrt(greatest(0, p * (1 - p)) / n + z * z / (4 * n * n))) / (1 + z * z / n) - 1"
)
_SQL = statements(
    __file__,
    SUPPORT=SUPPORT,
    COMPOSITES=composites_sql("pattern"),
    OF_TENANT=OF_TENANT,
    OFFLINE_POOL=OFFLINE_POOL,
    LOWER_BOUND=_LOWER_BOUND,
    **OF_TRACES,
)


class PatternQuery(Parameters):
    """Patterns are ranked from their roll-ups, which keep no field of a trace but its task type."""

    task_type: Id | None = described_as("task_type")
    run: Id | None = described_as("run", "This offline run's own patterns, in plain means.")
    limit: Limit = Field(100, description="At most this many patterns.")


class RankedPattern(Reply):
    tenant_id: str
    task_type: str
    pattern_id: str
    origin: str
    steps: list[str] | None
    lower_bound: float | None
    composite: float | None
    success_rate: float | None
    success_traces: SuccessTraces
    successes: int
    completeness: float | None
    efficiency: float | None
    traces: Annotated[int, Field(description="The traces that were matched to it, whichever steps they took.")]
    taken: Annotated[
        int | None, Field(description="The successful traces that took just these steps. Null without `steps`.")
    ]
    effective_traces: float
    evidence: float


def ranked_patterns(connection: Connection, tenant_id: str | None, query: PatternQuery) -> list[RankedPattern]:
    """Highest `lower_bound` first, then patterns without a scored trace, and last expected steps that none took."""
    parameters = {"tenant_id": tenant_id, **query.model_dump()}
    statement = _SQL["ranked" if query.run is None else "ranked_in_run"]
    rows = connection.cursor(row_factory=dict_row).execute(statement, parameters, prepare=False).fetchall()
    return cast(list[RankedPattern], rows)


def rank_patterns(
    task_type: str | None = None, *, tenant_id: str | None = None, limit: int = 100, settings: Settings | None = None
) -> list[dict[str, Any]]:
    """The rows of `scorestream patterns --json`, best first.

    Each call connects to Postgres and blocks, so a router should keep the answer for a while. Raises Unavailable.
    """
    if limit < 1:
        raise SettingsError("Give rank_patterns a limit of 1 or more.")
    with database(settings or load_settings()) as connection:
        query = PatternQuery().changed(task_type=task_type, limit=limit)
        return cast(list[dict[str, Any]], ranked_patterns(connection, tenant_id, query))
