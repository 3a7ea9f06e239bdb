"""The indexes that pruning needs. They exist only while a period is set, so that no write keeps them for nothing."""

from psycopg.sql import SQL, Identifier

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.scores.horizons import Horizons
from scorestream.upkeep.retention.finding import index_name, is_pruned, sql_of
from scorestream.upkeep.retention.parts import PARTS

_SQL = statements(__file__, PREFIX=index_name(""))


def _needed(horizons: Horizons) -> dict[str, bytes]:
    parts = (part for part in PARTS if part.has_own_index and is_pruned(horizons, part.kept))
    return {index_name(part.name): sql_of(part)["index"] for part in parts}


def missing_indexes(connection: Connection, horizons: Horizons) -> list[str]:
    made = dict[str, bool](connection.tuples(_SQL["made"]))
    return [name for name in _needed(horizons) if not made.get(name)]


def make_indexes(connection: Connection, horizons: Horizons) -> None:
    """Workers go on meanwhile. It waits for the transactions that were open, and mends an interrupted build."""
    for name in missing_indexes(connection, horizons):
        _drop(connection, name)
        connection.execute_as_is(_needed(horizons)[name])


def drop_other_indexes(connection: Connection, horizons: Horizons) -> None:
    for name, _ in connection.tuples(_SQL["made"]):
        if name not in _needed(horizons):
            _drop(connection, name)


def _drop(connection: Connection, name: str) -> None:
    drop = SQL("DROP INDEX CONCURRENTLY IF EXISTS {}").format(Identifier("scorestream", name))
    connection.execute_as_is(drop.as_bytes(connection))
