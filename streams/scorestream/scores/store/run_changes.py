"""Noting which steps of offline runs have changed, so that `runs/` sums them again."""

from collections.abc import Collection, Iterable

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace

_SQL = statements(__file__)


def note_steps(connection: Connection, steps: Iterable[tuple[str, str | None, str | None]]) -> None:
    """Each is a trace's tenant_id, offline_run and policy_version. Production's traces cost no statement."""
    if changed := {(tenant, run, step or "") for tenant, run, step in steps if run is not None}:
        connection.execute(_SQL["note_steps"], columns(changed, 3))


def note_steps_of(connection: Connection, traces: Collection[Trace]) -> None:
    """For a change that does not pass through the sink."""
    if traces:
        connection.execute(_SQL["note_steps_of"], columns(traces, 2))


def take_changes(connection: Connection, tenant_id: str, run: str, steps: list[str]) -> None:
    """Call it before the steps are read, in the transaction that stores their sums. A later change has its own row."""
    connection.execute(_SQL["take"], (tenant_id, run, steps))
