"""Adding to the cells of roll-ups, trends and metrics."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import orjson

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.scores.rollups import ROLLUP_SUMS, SUMS, Changes, Group, RollupDelta


def _statements(table: str, subject: str, time: str, sums: Sequence[str]) -> dict[str, bytes]:
    values = ", ".join(f"(v ->> {at})::numeric AS {name}" for at, name in enumerate(sums, 6))
    added = ", ".join(f"{name} = c.{name} + excluded.{name}" for name in sums)
    return statements(
        __file__, CELLS=table, SUBJECT=subject, TIME=time, SUMS=", ".join(sums), VALUES=values, ADDED=added
    )


_SQL = {
    "rollups": _statements("rollup_cells", "pattern_id", "era", ROLLUP_SUMS),
    "trends": _statements("trend_cells", "pattern_id", "hour", SUMS),
    "metrics": _statements("metric_cells", "metric", "era", ["weight", "total"]),
    "metric_trends": _statements("metric_trend_cells", "metric", "hour", ["weight", "total"]),
}


def add_to_rollups(connection: Connection, delta: RollupDelta) -> None:
    """Other workers wait on these rows until the commit, so call it last."""
    add_changes(connection, delta.changes())


def add_changes(connection: Connection, changes: Changes) -> None:
    for table, groups in changes._asdict().items():
        if groups:
            connection.execute(_SQL[table]["add_cells"], (_as_json(sorted(groups.items())),))


def stored_rollups(connection: Connection) -> dict[Group, list[int]]:
    """The cells of the roll-ups, without those of patterns."""
    return {row[:5]: list(map(int, row[5:])) for row in connection.tuples(_SQL["rollups"]["cells"])}


def agent_composites(
    connection: Connection, cells: Mapping[Group, list[int]], delta: RollupDelta
) -> dict[tuple[str, str], float | None]:
    """The composite of each (tenant_id, agent), were these the cells of the roll-ups and these changes made to them."""
    both = _as_json(chain(cells.items(), delta.changes().rollups.items()))
    return {row[:2]: row[2] for row in connection.tuples(_SQL["rollups"]["agent_composites"], (both,))}


def _as_json(cells: Iterable[tuple[Group, list[int]]]) -> str:
    return orjson.dumps([[*group, *map(str, sums)] for group, sums in cells]).decode()
