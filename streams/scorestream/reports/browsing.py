"""What the API and the dashboard list. Every question is about one tenant."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated, cast

from pydantic import Field

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.query import Reply
from scorestream.reports.tenants import OF_TENANT

# Each half has a partial index: one is of the results that have failed for good, and one of those that are owed.
_FAILED = """(SELECT tenant_id, trace_urn, name FROM scorestream.results WHERE status = 'failed' AND due_at IS NULL
    UNION ALL
    SELECT tenant_id, trace_urn, name FROM scorestream.results WHERE status = 'failed' AND due_at IS NOT NULL) failed"""
_SQL = statements(__file__, FAILED=_FAILED, OF_TENANT=OF_TENANT)


def results_without_score(connection: Connection, tenant_id: str, urns: Sequence[str]) -> list[Row]:
    return connection.dicts(_SQL["unfinished"], {"tenant_id": tenant_id, "urns": list(urns)})


def failed_evaluations(connection: Connection, tenant_id: str | None = None, *, with_offline: bool) -> list[Row]:
    """The `count` of failed results for each `tenant_id` and `name`, most first. Some may yet be tried again."""
    return connection.dicts(_SQL["failed"], {"tenant_id": tenant_id, "with_offline": with_offline})


def traces_meant_by(connection: Connection, tenant_id: str | None, short_id: str) -> list[tuple[str, str]]:
    """The tenant and URN of each trace whose URN is this id, or `urn:<namespace>:trace:<tenant>:<id>`."""
    return connection.tuples(_SQL["meant"], {"tenant_id": tenant_id, "id": short_id})


def variants_by_agent(connection: Connection, tenant_id: str, limit: int = 1_000) -> dict[str, list[str]]:
    """At most `limit` agents, and twice as many variants in all."""
    rows = connection.tuples(_SQL["variants"], {"tenant_id": tenant_id, "limit": limit})
    return {agent: [variant for _, variant in own] for agent, own in groupby(rows, lambda row: row[0])}


class TraceConfidence(Reply):
    trace_urn: str
    outcome_confidence: Annotated[float | None, Field(description="Null for an unknown trace.")]


def confidences(connection: Connection, tenant_id: str, urns: Sequence[str]) -> list[TraceConfidence]:
    rows = connection.dicts(_SQL["confidence"], {"tenant_id": tenant_id, "urns": list(urns)})
    return cast(list[TraceConfidence], rows)
