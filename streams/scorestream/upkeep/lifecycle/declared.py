"""Every table's declaration, gathered from the folders' `tables.py`."""

from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

from scorestream.postgres.lifecycle import Edit, Table

OWNED: dict[str, tuple[Table, ...]] = {
    file.parent.name: import_module(f"scorestream.{file.parent.name}.tables").TABLES
    for file in sorted(Path(__file__).parents[2].glob("*/tables.py"))
}
"""The tables of each folder."""

_BY_NAME = {table.name: table for tables in OWNED.values() for table in tables}
_ORDER = TopologicalSorter({name: table.goes_after for name, table in _BY_NAME.items()}).static_order()
TABLES = tuple(_BY_NAME[name] for name in _ORDER)
"""Each table comes after those that it `goes_after`."""


def change(table: Table, edit: Edit, among: str, joined: str = "") -> str:
    """The statement that makes an edit to the rows `x` for which `among` holds. `joined` is a FROM item for that.

    In a join, `coalesce` hides the edit's condition from the planner, which could read a partial index on it whole.
    """
    if edit.set is None:
        opening = f"DELETE FROM scorestream.{table.name} x {joined and 'USING'}"
    else:
        opening = f"UPDATE scorestream.{table.name} x SET {edit.set} {joined and 'FROM'}"
    return f"{opening} {joined} WHERE {among} AND {joined and 'coalesce'}({edit.where})"
