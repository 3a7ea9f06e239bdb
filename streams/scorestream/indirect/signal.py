"""One indirect signal: how changes add up to it in any order, and how the rules read it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import orjson

from scorestream.scores.metrics import declared_name, metric_rules, read_value
from scorestream.scores.records import Record
from scorestream.signals.changes import Change, Fields
from scorestream.signals.records import record_of
from scorestream.signals.values import score_of
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal, FeedbackSource
from scorestream_schemas.categories import declared_category
from scorestream_schemas.enums import SOURCES
from scorestream_schemas.fields import read_time

WHOLE = "*"
"""The key in `versions` of the last change that replaced the whole signal."""
ERASED = {"erased": True}
"""The fields of a signal that erasure has removed. It takes no amendment, since one may be a replay."""
TEXTS = ("calls", "comment", "correction")
"""The fields that expire with the payloads. `expired` then names those that did."""
QUOTING = (*TEXTS, "metadata")
"""The fields that may quote their trace's payloads, and so go when its actor is erased."""
_NOT_VALIDATED = ("metadata", "correction", "label", "expired")

Reason = Literal["undeclared", "unreadable", "comment"]
"""Why a signal moves no score: its metric is not declared, the rules refuse its value, or it has no value."""


@dataclass
class IndirectSignal:
    tenant_id: str
    id: str
    fields: Fields = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of the whole signal and of each field that was amended after it."""
    trace_urn: str | None = None
    """The trace that it counts on. None while its session has no trace."""
    counted_as: str | None = None
    """The source of its record on that trace. None if it has no record there."""
    metric: str | None = None
    placed_at: datetime | None = None
    """When its records were last written, which gives their version."""

    @property
    def stands(self) -> bool:
        """False once it is retracted or erased, and while only amendments have come."""
        return "timestamp" in self.fields

    def apply(self, change: Change) -> bool:
        """Returns whether the change was news."""
        if change.version <= self.versions.get(WHOLE, ""):
            return False
        if not change.is_whole:
            newer = [name for name in change.fields if change.version > self.versions.get(name, "")]
            if self.fields == ERASED or not newer:
                return False
            self.fields = self.fields | {name: change.fields[name] for name in newer}
            self.versions |= dict.fromkeys(newer, change.version)
            return True
        later = {name: at for name, at in self.versions.items() if at > change.version and change.fields != ERASED}
        self.fields = change.fields | {name: self.fields[name] for name in later}
        self.versions = later | {WHOLE: change.version}
        return True

    def erase_text(self) -> None:
        self.fields = self.fields | dict.fromkeys(self.fields.keys() & QUOTING)

    def expire_text(self) -> None:
        if gone := [name for name in TEXTS if self.fields.get(name) is not None]:
            expired = sorted({*gone, *self.fields.get("expired", ())})
            self.fields = self.fields | dict.fromkeys(gone) | {"expired": expired}


class Reading(NamedTuple):
    """What the rules make of a signal that stands. It has a score or a reason, unless it is a category."""

    source: FeedbackSource
    value: Any
    score: float | None = None
    reason: Reason | None = None


def read(fields: Fields, rules: Rules) -> Reading:
    metric, value = metric_rules(rules, fields.get("metric")), fields.get("value")
    source = FeedbackSource(fields.get("feedback_source") or metric.source or FeedbackSource.EVALUATOR)
    try:
        if "feedback_source" in fields:
            return Reading(source, value, score_of(FeedbackSignal.model_construct(**fields), rules))
        label = fields.get("label")
        if category := declared_category(label, metric.categories) or declared_category(value, metric.categories):
            return Reading(source, category, SOURCES[source].default)
        if value is None or (isinstance(label, str) and label.casefold() in map(str.casefold, metric.labels)):
            value = label
        if value is None:
            return Reading(source, None, reason="comment")
        if declared_name(rules, fields["metric"]) not in rules.metrics:
            return Reading(source, value, reason="undeclared")
        return Reading(source, value, read_value(source, value, None, metric))
    except InvalidEvent:
        return Reading(source, value, reason="unreadable")


def as_record(indirect: IndirectSignal, reading: Reading, version: str) -> tuple[FeedbackSignal, Record]:
    """The signal as if it had named its trace and source, and its record."""
    fields = orjson.loads(encode(indirect.fields))
    sent = {name: value for name, value in fields.items() if name not in _NOT_VALIDATED}
    sent |= {"tenant_id": indirect.tenant_id, "trace_urn": indirect.trace_urn}
    metadata = fields.get("metadata")
    if (correction := fields.get("correction")) is not None:
        metadata = (metadata if isinstance(metadata, dict) else {}) | {"correction": correction}
    signal = FeedbackSignal.model_validate(sent | {"feedback_source": reading.source, "value": reading.value})
    signal = signal.model_copy(update={"metadata": metadata})
    record = _own(record_of(vars(signal), reading.score, read_time(fields["arrived_at"])), indirect, version)
    if signal.id is not None:
        record["signal_id"] = signal.id
    if signal.session_id is not None:
        record["session_id"] = signal.session_id
    if "expired" in fields:
        record["expired"] = fields["expired"]
    return signal, record


def as_retraction(indirect: IndirectSignal, now: datetime, version: str) -> tuple[FeedbackSignal, Record]:
    """What takes back the record that the signal has on its present trace."""
    signal = FeedbackSignal.model_validate(
        {name: getattr(indirect, name) for name in ("tenant_id", "trace_urn", "id", "metric")}
        | {"feedback_source": indirect.counted_as, "retracted": True}
    )
    return signal, _own(record_of(vars(signal), None, now), indirect, version)


def _own(record: Record, indirect: IndirectSignal, version: str) -> Record:
    record["kind"], record["id"], record["version"] = "placed", indirect.id, version
    return record
