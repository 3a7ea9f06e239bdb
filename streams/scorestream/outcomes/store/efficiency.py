"""Efficiencies that an earlier release stored as below 1, though the steps did not exceed the baseline."""

from collections.abc import Collection

from scorestream.postgres.connection import Connection, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace

_UNDERRATED = "o.step_count <= o.baseline AND o.efficiency_score < 1"
_SQL = statements(__file__, UNDERRATED=_UNDERRATED)


def underrated(connection: Connection, traces: Collection[Trace]) -> set[Trace]:
    return set(connection.tuples(_SQL["find"], text_columns(traces, 2)))


def mend_underrated(connection: Connection, traces: Collection[Trace]) -> None:
    """The caller must then score the traces again."""
    connection.execute(_SQL["mend"], text_columns(traces, 2))
