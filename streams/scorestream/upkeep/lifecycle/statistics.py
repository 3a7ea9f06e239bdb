"""Finding the users' text that Postgres has sampled for its planner, which no erasure reaches."""

from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.upkeep.lifecycle.declared import TABLES

_SQL = statements(__file__)


def statistics_warnings(connection: Connection) -> list[str]:
    declared = columns([(table.name, column) for table in TABLES for column in table.text], 2)
    return [
        f"Have a superuser run DELETE FROM pg_statistic WHERE starelid = 'scorestream.{table}'::regclass, and then "
        f"ANALYZE: pg_stats keeps samples of its {names}, which no erasure reaches."
        for table, names in connection.tuples(_SQL["sampled"], declared)
    ]
