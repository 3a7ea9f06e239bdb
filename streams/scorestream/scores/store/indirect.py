"""Which records of indirect signals the sink takes."""

from scorestream.postgres.connection import Connection, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Record

_SQL = statements(__file__)


def current_records(connection: Connection, records: list[Record]) -> list[Record]:
    """Those that agree with their signal's row, which erasure also keeps right.

    After a restore, `records` has indirect records that this database never made, and so would never retract.
    """
    if not records:
        return []
    keys = {(record["tenant_id"], record["trace_urn"], record["id"]) for record in records}
    found = {row[:3]: row[3:] for row in connection.tuples(_SQL["standing"], text_columns(keys, 3))}
    kept = []
    for record in records:
        version_here, is_stored = found[record["tenant_id"], record["trace_urn"], record["id"]]
        if (is_stored and version_here is None) if record["retracted"] else record["version"] == version_here:
            kept.append(record)
    return kept
