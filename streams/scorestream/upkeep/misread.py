"""Counting a signal once if release 0.2 stored it without a field that it spelt otherwise, such as `actorUrn`.

Read whole, such a signal has another identity. So when it is replayed or sent again, the stored one is retracted.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import itemgetter

from pydantic import ValidationError

from scorestream.postgres.connection import Connection, text_columns
from scorestream.postgres.schema import upgraded_at
from scorestream.postgres.statements import statements
from scorestream.scores.kept import kept_version_of
from scorestream.scores.messages import record_message
from scorestream.scores.records import Record, time_of, trace_of
from scorestream.scores.store.traces import kept_records
from scorestream.signals.records import record_of
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.mending import read_json
from scorestream_schemas import FeedbackSignal
from scorestream_schemas.fields import field_names

_SQL = statements(__file__)
_FIRST_MIGRATION_OF_0_3 = 34
_CONTENT = slice(16, None)
"""The part of a version that does not depend on the time."""
_key_of = itemgetter("tenant_id", "trace_urn", "kind", "id")

Read = tuple[Record, Outgoing, FeedbackSignal | None, bytes]
"""What `read_signals` gives for each signal."""


def with_misread_retracted(connection: Connection, signals: Iterable[Read]) -> Iterator[Read]:
    """The signals, and after them a retraction of each stored record that is one of them, misread."""
    misread = []
    for one in signals:
        yield one
        record, _, signal, sent = one
        reading = signal and _as_0_2_read(signal, sent, record["arrived_at"])
        if reading and _key_of(reading[0]) != _key_of(record):
            misread.append(reading)
    if not misread or (upgrade := upgraded_at(connection, _FIRST_MIGRATION_OF_0_3)) is None:
        return
    records = [record for record, _ in misread]
    for (old, has_id), version in zip(misread, _stored_versions(connection, records), strict=True):
        if version is None or time_of(version) >= upgrade or time_of(version) > old["timestamp"]:
            continue
        # The actor may have sent a vote with no metric too, so only an id or equal content shows that it is this one.
        if has_id or version[_CONTENT] == old["version"][_CONTENT]:
            yield _retraction(old)


def _as_0_2_read(signal: FeedbackSignal, sent: bytes, arrived_at: datetime) -> tuple[Record, bool] | None:
    """Its record without the respelt fields, and whether its id then named it. None if it has none, or was refused."""
    if all(b'"%b"' % name.encode() in sent for name in signal.model_fields_set):
        return None
    exact = {name: value for name, value in read_json(sent).items() if name in field_names(FeedbackSignal)}
    try:
        # The tenant stays, so that no signal reaches into another's traces.
        old = FeedbackSignal.model_validate(exact | {"tenant_id": signal.tenant_id})
    except ValidationError:
        return None
    if old.trace_urn is None:
        return None
    return record_of(vars(old), None, arrived_at), old.id is not None and not old.is_vote


def _stored_versions(connection: Connection, records: list[Record]) -> Iterator[str | None]:
    rows = {row[:4]: row[4] for row in connection.tuples(_SQL["standing"], text_columns(map(_key_of, records), 4))}
    kept = kept_records(connection, text_columns(set(map(trace_of, records)), 2))
    for record in records:
        found = kept_version_of(record, kept.get(trace_of(record), []))
        yield found[0] if found else rows.get(_key_of(record))


def _retraction(record: Record) -> Read:
    names = ("tenant_id", "trace_urn", "feedback_source", "id", "actor_urn", "metric", "timestamp")
    fields = {name: value for name, value in record.items() if name in names}
    signal = FeedbackSignal.model_validate(fields | {"retracted": True})
    retracted = record_of(vars(signal), None, record["arrived_at"])
    return retracted, record_message(retracted), signal, b""
