"""Migrations: the numbered files in migrations/, each applied once."""

from datetime import datetime
from pathlib import Path

from scorestream.postgres.connection import Connection, Refused
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import OnProgress, unreported
from scorestream_client.errors import ScorestreamError

_SQL = statements(__file__)
MIGRATIONS = Path(__file__).with_name("migrations")


def _missing(connection: Connection) -> dict[int, Path]:
    applied = {version for (version,) in connection.tuples(_SQL["applied"])}
    known = {int(file.name[:4]): file for file in sorted(MIGRATIONS.glob("*.sql"))}
    if unknown := applied - known.keys():
        raise Refused(f"A later release wrote this database (format {max(unknown)}): upgrade scorestream here.")
    return {version: file for version, file in known.items() if version not in applied}


def require_schema(connection: Connection) -> None:
    """Raises Refused unless the database is in this release's format."""
    if _missing(connection):
        raise Refused("The database is in an earlier format: run `scorestream init`.")


def upgraded_at(connection: Connection, migration: int) -> datetime | None:
    """When an earlier release's database got this migration. None where the database was created with it."""
    at: datetime | None = connection.value(_SQL["upgraded_at"], (migration,))
    return at


def migrate(connection: Connection, report: OnProgress = unreported) -> list[str]:
    """Apply what is missing, and return the files' names. Call it in a transaction."""
    if connection.value(_SQL["encoding"]) != "UTF8":
        raise ScorestreamError("The database's encoding must be UTF8: create one with that, and point to it.")
    connection.execute(_SQL["prepare"])
    missing = _missing(connection)
    for done, (version, file) in enumerate(missing.items()):
        report(f"Migrating, now {file.stem}", done, len(missing))
        connection.execute(file.read_bytes())
        connection.execute(_SQL["record"], (version,))
    return [file.name for file in missing.values()]
