"""Working out the decayed cells for another half-life from the hourly cells, which also hold expired traces.

Every trace then weighs as the middle of its hour does. `Rewrite` gives each stored trace its exact weight again.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from itertools import zip_longest

from scorestream.postgres.connection import Conflict, Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.rollups import COUNTS, SQUARED, SUMS, Changes, Group, weigh_hour
from scorestream.scores.store.rollups import add_changes

_HOURLY = {
    "rollups": statements(
        __file__,
        CELLS="trend_cells",
        SUBJECT="pattern_id",
        SUMS=", ".join(
            (
                *(f"sum(w.factor * c.{name})" for name in SUMS),
                *(f"sum(w.factor * w.factor * c.{name})" for name in SQUARED.values()),
                *(f"sum(c.{name})" for name in COUNTS.values()),
                f"div(sum(c.success_total), {2**64})",
            )
        ),
    ),
    "metrics": statements(
        __file__, CELLS="metric_trend_cells", SUBJECT="metric", SUMS="sum(w.factor * c.weight), sum(w.factor * c.total)"
    ),
}


class Reweighing:
    """Reads all the hours while workers run, so that under the lock it need only add what they changed meanwhile."""

    def __init__(self, earlier: Connection, half_life: timedelta | None) -> None:
        """`earlier` must stay in its snapshot until `replace_cells` has returned."""
        self._earlier, self._half_life = earlier, half_life
        self._since = earlier.value(_HOURLY["rollups"]["oldest_writer"])
        self._counts: dict[str, int] = {}
        self._cells: dict[str, defaultdict[Group, list[int]]] = {}
        for table, sql in _HOURLY.items():
            hours = dict[int, int](earlier.tuples(sql["hours"]))
            self._counts[table], self._cells[table] = sum(hours.values()), defaultdict(list)
            self._add(table, earlier, sql["weigh_all"], self._weights(set(hours)), 1)

    @property
    def rollups(self) -> Mapping[Group, list[int]]:
        """The cells of the roll-ups, under the new half-life."""
        return self._cells["rollups"]

    def replace_cells(self, connection: Connection) -> None:
        """Call it once, in the exclusive transaction that stores the half-life. Raises Conflict after an erasure."""
        self._earlier.find_by_key()
        for table, sql in _HOURLY.items():
            count, *keys = connection.tuples(sql["changed"], {"since": self._since})[0]
            if count != self._counts[table] + len(keys[0]) - self._earlier.value(sql["count_some"], keys):
                raise Conflict("Roll-ups were erased while they were being weighed: try again.")
            parameters = [*keys, *self._weights(set(keys[-1]))]
            self._add(table, connection, sql["weigh_some"], parameters, 1)
            self._add(table, self._earlier, sql["weigh_some"], parameters, -1)
        connection.execute(_HOURLY["rollups"]["clear"])
        rollups, metrics = (self._cells[table] for table in _HOURLY)  # Erasure finds empty hours by their empty eras.
        add_changes(connection, Changes(rollups, {}, metrics, {}))

    def _weights(self, hours: set[int]) -> list[list[int]]:
        return columns(((hour, *weigh_hour(hour, self._half_life)) for hour in hours), 3)

    def _add(self, table: str, connection: Connection, statement: bytes, parameters: object, sign: int) -> None:
        cells = self._cells[table]
        for row in connection.tuples(statement, parameters):
            cells[row[:5]] = [
                held + sign * int(more) for held, more in zip_longest(cells[row[:5]], row[5:], fillvalue=0)
            ]
