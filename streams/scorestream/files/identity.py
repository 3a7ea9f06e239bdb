"""Ids for signal rows that have neither id nor timestamp, so that publishing a file again counts nothing twice."""

import hashlib
import json
import sqlite3
from typing import Any

from scorestream_schemas import FeedbackSignal
from scorestream_schemas.enums import SOURCES


class RowIds:
    """Gives each row of one file its content's hash, and its count among equal rows.

    Ids that were published must come out the same in every later release.
    """

    def __init__(self) -> None:
        # A nameless SQLite database moves to a temporary file past its cache, so memory stays flat.
        self._seen = sqlite3.connect("")
        self._seen.execute("PRAGMA cache_size = -16000")
        self._seen.execute("CREATE TABLE seen (hash BLOB PRIMARY KEY, count INTEGER) WITHOUT ROWID")

    def next_for(self, signal: FeedbackSignal) -> str:
        digest = hashlib.sha256(_content(signal)).digest()[:16]
        before = self._seen.execute("SELECT count FROM seen WHERE hash = ?", (digest,)).fetchone()
        count = before[0] + 1 if before else 1
        self._seen.execute("REPLACE INTO seen VALUES (?, ?)", (digest, count))
        return f"row-{digest.hex()}-{count}"

    def close(self) -> None:
        self._seen.close()


def _content(signal: FeedbackSignal) -> bytes:
    """A row's bytes to hash, which do not depend on its format, its field order or whether defaults are written."""
    # Beside a trace, neither its session nor its step tells one signal from another.
    ignored = ("session_id", "step_id") if signal.trace_urn is not None else ()
    fields = signal.model_dump(mode="json", exclude_defaults=True, exclude=set(ignored))
    if signal.feedback_type is SOURCES[signal.feedback_source].type:
        del fields["feedback_type"]
    if isinstance(signal.value, str):
        fields["value"] = signal.value.casefold()
    return json.dumps(_canonical(fields), sort_keys=True, separators=(",", ":")).encode()


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items() if item != ""}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    return int(value) if isinstance(value, float) and value.is_integer() else value
