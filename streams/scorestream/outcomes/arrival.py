"""One version of a trace's outcome, as it is read from Kafka."""

from datetime import datetime
from typing import Any, NamedTuple

from scorestream.scores.records import Trace, event_time, version_at
from scorestream_client.json_bytes import canonical, compact, digest

PAYLOADS = ("input", "output", "data", "tools", "step_details", "model_calls", "error")
"""The fields that hold users' text. They can be large."""
PAYLOADS_SQL = f"ARRAY{list(PAYLOADS)}"
PERSONAL = ("actor_urn", "tags", *PAYLOADS)
"""The fields that erasing their actor removes. Tags can hold a name or an address."""
Fields = dict[str, Any]
"""An ExecutionOutcome's fields, without the null ones."""


class Arrived(NamedTuple):
    trace: Trace
    timestamp: datetime
    version: str
    arrived_at: datetime
    fields: Fields
    """The fields without the payloads, which can take many times their size once parsed."""
    body: bytes
    repeat_key: str | None
    anonymous: bool = False
    """Whether erasure has removed the outcome's actor and payloads."""
    text_expired: bool | None = None
    """True if it had payloads, and they have expired."""
    keyed: bool = True
    """Whether its key in Kafka was its URN, which brings all the trace's outcomes to one worker."""
    renews_window: bool = False
    """Whether it was assembled after a provisional outcome, so that its reward's window begins anew."""
    keeps_results: bool = False
    """Whether it was laid over an outcome whose text had expired. No judge can run again, so their results stand."""


def arrive(fields: Fields, arrived_at: datetime, keyed: bool = True) -> Arrived:
    """The result shares `fields`, from which this removes the payloads."""
    if "steps" in fields:
        fields.setdefault("step_count", len(fields["steps"]))
    if "error" in fields:
        fields.setdefault("error_type", fields["error"].get("type", "unknown"))
    body = compact(canonical(fields))
    timestamp = event_time(fields.get("timestamp"), arrived_at)
    repeat_key = None
    if "session_id" in fields and fields.get("input") not in (None, "", [], {}):
        # An offline run that plays a session again has not retried it.
        run = (fields["offline_run"],) if "offline_run" in fields else ()
        repeat_key = digest(canonical((fields["tenant_id"], fields["session_id"], fields["input"], *run)))
    for name in PAYLOADS:
        fields.pop(name, None)
    trace = fields["tenant_id"], fields["trace_urn"]
    version = version_at(timestamp, digest(body))
    return Arrived(trace, timestamp, version, arrived_at, fields, body, repeat_key, keyed=keyed)


def without_text(outcome: Arrived) -> Arrived:
    """It keeps its version and its `repeat_key`, so that it counts just as it would with its payloads."""
    if len(body := compact(canonical(outcome.fields))) >= len(outcome.body):
        return outcome
    return outcome._replace(body=body, text_expired=True)
