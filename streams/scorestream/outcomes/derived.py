"""The records that are derived from an outcome, for its own trace and for those that it names."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from scorestream.outcomes.arrival import Arrived, Fields
from scorestream.scores.own_records import (
    INFERRED_RETRY_CONFIDENCE,
    INFERRED_RETRY_ID,
    MEASURED_RECORDS,
    RETRY_SCORE,
    STATUS_ID,
    STATUS_RECORDS,
)
from scorestream.scores.records import OFFLINE_SCORE, Record, Trace, derived_record, version_at
from scorestream_client.json_bytes import digest
from scorestream_schemas import FeedbackSource


class Measure(NamedTuple):
    """How an outcome compares with its pattern and baseline."""

    pattern_id: str | None = None
    matched_steps: int | None = None
    pattern_steps: int | None = None
    step_count: int | None = None
    baseline: float | None = None

    @property
    def pattern_score(self) -> float | None:
        if self.matched_steps is None or not self.pattern_steps:
            return None
        return 0.5 * self.matched_steps / self.pattern_steps

    @property
    def efficiency_score(self) -> float | None:
        if self.step_count is None or self.baseline is None:
            return None
        return 1.0 if self.step_count <= self.baseline else self.baseline / self.step_count


def _stamp(outcome: Arrived) -> dict[str, Any]:
    return {"timestamp": outcome.timestamp, "arrived_at": outcome.arrived_at, "version": outcome.version}


def own_records(outcome: Arrived, measure: Measure) -> list[Record]:
    """The records for an outcome's own trace. Status `unknown` gives a retraction, so the sink always gets a notice."""
    trace, (source, score) = outcome.trace, STATUS_RECORDS[outcome.fields["status"]]
    made = _stamp(outcome)
    records = [derived_record("outcome", STATUS_ID, trace, source, score, **made)]
    for record_id, source, figure, facts in MEASURED_RECORDS:
        if (score := getattr(measure, figure)) is not None:
            metadata = {name: getattr(measure, name) for name in facts}
            records.append(derived_record("outcome", record_id, trace, source, score, **made, metadata=metadata))
    return records


def withdrawn_records(outcome: Arrived, old: Measure, new: Measure) -> Iterator[Record]:
    """Retractions of what the replaced outcome gave its own trace, and the new one does not."""
    for record_id, source, figure, _ in MEASURED_RECORDS:
        if getattr(old, figure) is not None and getattr(new, figure) is None:
            yield derived_record("outcome", record_id, outcome.trace, source, None, **_stamp(outcome))


def inferred_retry(trace: Trace, retried_at: datetime | None, now: datetime) -> Record:
    """The record of an inferred retry, or its retraction if `retried_at` is None."""
    return derived_record(
        "outcome",
        INFERRED_RETRY_ID,
        trace,
        FeedbackSource.USER_RETRY,
        None if retried_at is None else RETRY_SCORE,
        timestamp=retried_at or now,
        arrived_at=now,
        version=version_at(now),
        confidence=INFERRED_RETRY_CONFIDENCE,
    )


def named_traces(fields: Fields) -> dict[tuple[FeedbackSource, str], float | None]:
    """The other traces that an outcome names. It cannot name itself, or a policy could pay itself."""
    named: dict[tuple[FeedbackSource, str], float | None] = {
        (FeedbackSource.DOWNSTREAM_USE, urn): 1.0 for urn in fields.get("used_traces", ())
    }
    if "retry_of" in fields:
        named[FeedbackSource.USER_RETRY, fields["retry_of"]] = RETRY_SCORE
    return {key: score for key, score in named.items() if key[1] != fields["trace_urn"]}


def caused_records(outcome: Arrived, replaced: Fields | None) -> Iterator[Record]:
    """What an outcome gives other traces, and retractions of what only the one it replaced gave them."""
    scores = (dict.fromkeys(named_traces(replaced)) if replaced else {}) | named_traces(outcome.fields)
    return _on_other_traces(outcome, scores)


def superseded_records(outcome: Arrived, standing_version: str) -> Iterator[Record]:
    """Retractions of what an outcome that does not stand would give other traces.

    It may have stood in a database that a restore has undone, and `records` then still has what it gave. Their version
    lies between the two outcomes': past all of the outcome's own time if the standing one is later.
    """
    version = version_at(outcome.timestamp, "f" * 16, retraction=True)
    if version >= standing_version:
        version = f"{int(outcome.version, 16) + 1:032x}"
    return _on_other_traces(outcome._replace(version=version), dict.fromkeys(named_traces(outcome.fields)))


def _on_other_traces(outcome: Arrived, scores: dict[tuple[FeedbackSource, str], float | None]) -> Iterator[Record]:
    tenant, origin = outcome.trace
    ids = {source: digest(orjson.dumps((source, origin))) for source in {source for source, _ in scores}}
    stamp, is_offline = _stamp(outcome), "offline_run" in outcome.fields
    for (source, urn), score in scores.items():
        # The sink counts an offline outcome's record only while the trace that it names is offline too.
        metadata = {OFFLINE_SCORE: score} if is_offline and score is not None else None
        record = derived_record("other_trace", ids[source], (tenant, urn), source, score, **stamp, metadata=metadata)
        record["origin_urn"] = origin
        yield record
