"""Records: what identifies one, and which of its versions stands."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Literal, NotRequired, TypedDict

from scorestream_schemas import FeedbackSource
from scorestream_schemas.enums import SOURCES

CLOCK_SLACK = timedelta(minutes=5)
OFFLINE_SCORE = "offline_score"
"""The key in the metadata of a record that an offline outcome gives another trace. It holds the record's score."""
_YEAR_ONE = datetime.min.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Kind = Literal["signal", "vote", "placed", "outcome", "other_trace", "evaluation"]
"""Each kind has ids of its own, so no signal can overwrite a record that scorestream derived."""

Trace = tuple[str, str]
"""(tenant_id, trace_urn)"""


class Record(TypedDict):
    """A FeedbackRecord as it travels on `records`."""

    kind: Kind
    id: str
    tenant_id: str
    trace_urn: str
    feedback_type: str
    feedback_source: str
    score: float | None
    confidence: float
    actor_urn: str | None
    comment: str | None
    metric: str | None
    timestamp: datetime
    metadata: object
    retracted: bool
    arrived_at: datetime
    version: str
    value: NotRequired[bool | float | str]
    scale: NotRequired[Sequence[float]]
    falling: NotRequired[bool]
    """Whether `value` is read downwards because lower was better for the Feedback of its name when it came."""
    signal_id: NotRequired[str]
    origin_urn: NotRequired[str]
    session_id: NotRequired[str]
    step_id: NotRequired[str]
    expired: NotRequired[list[str]]
    """Which of its signal's `comment`, `correction` and `calls` have expired."""


trace_of: Callable[[Record], Trace] = itemgetter("tenant_id", "trace_urn")


def version_at(time: datetime, content_digest: str = "0" * 16, retraction: bool = False) -> str:
    """32 hexadecimal digits that sort by time, then with a retraction last, then by content."""
    return (((time - _YEAR_ONE) // _MICROSECOND << 4) + retraction).to_bytes(8).hex() + content_digest[:16]


def time_of(version: str) -> datetime:
    return _YEAR_ONE + _MICROSECOND * int(version[:15], 16)


def event_time(sent: datetime | None, arrived_at: datetime) -> datetime:
    """An absent time, or one too far past the arrival, is the arrival."""
    return arrived_at if sent is None or sent - arrived_at > CLOCK_SLACK else sent


def expire_text(record: Record, has_calls: bool = False) -> None:
    """Remove the record's comment, and note what has expired."""
    if gone := ["comment"] * (record["comment"] is not None) + ["calls"] * has_calls:
        record["comment"], record["expired"] = None, sorted({*gone, *record.get("expired", ())})


def has_text(record: Record) -> bool:
    """Whether `erase_text` may have something to remove."""
    return record["comment"] is not None or _has_judges_metadata(record)


def erase_text(record: Record) -> None:
    """Remove what may quote the trace's payloads, as `erased_text` in tables.py does to a stored record."""
    record["comment"] = None
    if _has_judges_metadata(record):
        record["metadata"] = None


def _has_judges_metadata(record: Record) -> bool:
    is_judges = record["kind"] == "placed" or (record["kind"] == "signal" and record["feedback_source"] == "EVALUATOR")
    return is_judges and record["metadata"] is not None


def derived_record(
    kind: Kind,
    record_id: str,
    trace: Trace,
    source: FeedbackSource,
    score: float | None,
    *,
    timestamp: datetime,
    arrived_at: datetime,
    version: str,
    confidence: float = 1.0,
    metric: str | None = None,
    metadata: object = None,
) -> Record:
    """A record that scorestream itself makes. A score of None withdraws it."""
    return {
        "kind": kind,
        "id": record_id,
        "tenant_id": trace[0],
        "trace_urn": trace[1],
        "feedback_type": SOURCES[source].type,
        "feedback_source": source,
        "score": score,
        "confidence": confidence,
        "actor_urn": None,
        "comment": None,
        "metric": metric,
        "timestamp": timestamp,
        "metadata": metadata,
        "retracted": score is None,
        "arrived_at": arrived_at,
        "version": version,
    }
