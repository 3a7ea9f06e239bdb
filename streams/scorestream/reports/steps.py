"""What the trends share: a period in whole steps, read from hourly cells or else from the traces."""

from collections.abc import Collection
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from scorestream.postgres.connection import Connection, Row
from scorestream.reports.matching import Filters, Matching
from scorestream_client.filters import AnyCase
from scorestream_client.query_errors import QueryError
from scorestream_schemas.fields import EPOCH

TREND_POINTS = 50_000
# `first` and `last` count hours from 1970.
_PARTS = {
    "CELL_STEP": "to_timestamp(floor(hour / %(step)s::float8) * %(step)s * 3600)",
    "CELL_IN_PERIOD": """(%(first)s::bigint IS NULL OR hour >= %(first)s)
        AND (%(last)s::bigint IS NULL OR hour <= %(last)s)""",
    "TRACE_STEP": """to_timestamp(floor(date_part('epoch', t."timestamp") / 3600 / %(step)s) * %(step)s * 3600)""",
    "TRACE_IN_PERIOD": """(%(first)s::bigint IS NULL OR t."timestamp" >= to_timestamp(%(first)s * 3600::float8))
        AND (%(last)s::bigint IS NULL OR t."timestamp" < to_timestamp((%(last)s + 1) * 3600::float8))""",
}


class SteppedFilters(Filters):
    step: Annotated[Literal["hour", "day", "1h", "1d"], AnyCase] = Field("hour", description="The length of a point.")

    @property
    def step_hours(self) -> int:
        return 1 if self.step in ("hour", "1h") else 24


class Steps:
    """Every whole step that the filters' period touches. `in_cells` are the filters that are columns of the cells."""

    def __init__(
        self, connection: Connection, tenant_id: str, filters: Filters, step_hours: int, in_cells: Collection[str] = ()
    ) -> None:
        step, since, until = timedelta(hours=step_hours), filters.since, filters.until
        filters = filters.changed(since=None, until=None)
        self.source = "from_cells" if filters.given().keys() <= set(in_cells) else "from_traces"
        """The name of the statement to run. Cells are quicker, and keep what expired traces added."""
        self._matching = Matching(connection, tenant_id, filters)
        self._cell_matches = self._matching.rows_of("c", {name: name for name in in_cells})
        self._matching.parameters |= {
            "tenant_id": tenant_id,
            "step": step_hours,
            "first": None if since is None else (since - EPOCH) // step * step_hours,
            "last": None if until is None else -((EPOCH - until) // step) * step_hours - 1,
            "limit": TREND_POINTS + 1,
        }

    def points(self, statement: bytes, **parameters: Any) -> list[Row]:
        """Raises QueryError past TREND_POINTS rows."""
        self._matching.parameters |= parameters
        rows = self._matching.dicts(statement, CELL_MATCHES=self._cell_matches, **_PARTS)
        if len(rows) > TREND_POINTS:
            too_many = f"That is more than {TREND_POINTS:,} points: ask for a shorter period or a longer step."
            raise QueryError(too_many, at="since")
        return rows
