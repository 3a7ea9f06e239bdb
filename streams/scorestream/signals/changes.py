"""The messages on `signals` that change an indirect signal: a session's signal, or a foreign score."""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from scorestream.scores.records import Record, event_time, version_at
from scorestream.signals.foreign import ForeignScore
from scorestream_client.json_bytes import canonical, digest, encode
from scorestream_schemas import FeedbackSignal

Fields = dict[str, Any]
"""A signal's fields with its `arrived_at`. Those of a foreign score have no `feedback_source`."""

_OF_THE_MESSAGE = {"foreign_score", "tenant_id", "sent_at", "amended", "first_arrived_at"}


class Change(NamedTuple):
    tenant_id: str
    id: str
    """A hash of the signal's identity. It is also the id of its records."""
    version: str
    fields: Fields
    is_whole: bool = True
    """Whether it replaces the signal. An amendment sets only the fields that it has."""


def session_change(signal: FeedbackSignal, record: Record) -> Change:
    """Within its session, the signal has the identity and the version that `record` would have within a trace."""
    indirect_id = digest(canonical(("session", signal.session_id, record["kind"], record["id"])))
    fields = {}
    if not signal.retracted:
        fields = signal.model_dump(exclude_none=True)
        fields |= {"timestamp": record["timestamp"], "arrived_at": record["arrived_at"]}
    return Change(signal.tenant_id, indirect_id, record["version"], _packed(fields))


def foreign_change(score: ForeignScore, payload: bytes, arrived_at: datetime) -> Change:
    action, sent_at = score.foreign_score, event_time(score.sent_at, arrived_at)
    fields: Fields = {name: getattr(score, name) for name in score.amended} if action == "amend" else {}
    if action == "set":
        fields = score.model_dump(exclude_none=True, exclude=_OF_THE_MESSAGE)
        fields |= {"timestamp": event_time(score.timestamp or sent_at, arrived_at), "arrived_at": arrived_at}
        if score.trace_urn is not None:
            fields.pop("session_id", None)
    if score.first_arrived_at is not None:
        payload = payload.rpartition(b',"first_arrived_at":')[0] + b"}"
    version = version_at(sent_at, digest(payload), action == "retract")
    return Change(
        score.tenant_id, digest(canonical(("foreign", score.id))), version, _packed(fields), action != "amend"
    )


def _packed(fields: Fields) -> Fields:
    """Encode the fields that can be large, since parsed they take many times their size."""
    return fields | {name: orjson.Fragment(encode(fields[name])) for name in fields.keys() & {"metadata", "calls"}}
