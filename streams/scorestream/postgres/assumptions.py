"""The settings of Postgres on which our statements rely. A server, a database or a role may carry other values.

Time-outs and `default_transaction_read_only` are left as the operator set them: they stop work with an error, and
change no result.
"""

from collections.abc import Mapping

_ALWAYS = {
    # A batch reads after it has waited for a lock, and must then see what the lock's holder committed.
    "default_transaction_isolation": "'read committed'",
    # No function or operator of another schema may stand in for a built-in one.
    "search_path": "pg_catalog, pg_temp",
    # These decide how values are written and read as text.
    "TimeZone": "'UTC'",
    "DateStyle": "'ISO, MDY'",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "bytea_output": "hex",
    "quote_all_identifiers": "off",
    # These decide what a statement means.
    "standard_conforming_strings": "on",
    "array_nulls": "on",
    "transform_null_equals": "off",
    # With a limit, a search by actor or by used trace would return only some of the rows to erase.
    "gin_fuzzy_search_limit": "0",
    # A conflict is an error after which we use the connection again.
    "exit_on_error": "off",
    # Some statements are planned for the values that they are given, and none runs long enough to repay compiling.
    "plan_cache_mode": "auto",
    "jit": "off",
}


def assumptions(synchronous_commit: str, replication_role: str) -> dict[str, str]:
    """Each setting with its value as SQL, given the two values that the connection began with.

    Kafka's offsets are committed after ours, so a commit must be on disk. How long it waits for standbys is the
    operator's choice. Only a privileged role may set the replication role, in which foreign keys do not cascade.
    """
    stated = _ALWAYS | {"synchronous_commit": "on" if synchronous_commit == "off" else synchronous_commit}
    return stated | ({"session_replication_role": "origin"} if replication_role == "replica" else {})


def set_statements(values: Mapping[str, str], scope: str) -> bytes:
    """`scope` is SESSION or LOCAL. Unlike `set_config`, SET takes no snapshot, so an isolation level may follow it."""
    return "".join(f"SET {scope} {name} = {value};" for name, value in values.items()).encode()
