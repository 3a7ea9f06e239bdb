"""The record that a signal becomes, with the id and the version that make it count once."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import orjson

from scorestream.scores.records import Record, event_time, version_at
from scorestream_client.json_bytes import canonical, digest
from scorestream_schemas import FeedbackSignal
from scorestream_schemas.enums import SOURCES
from scorestream_schemas.events import makes_a_vote
from scorestream_schemas.fields import EPOCH


def record_of(sent: Mapping[str, Any], score: float | None, arrived_at: datetime) -> Record:
    """Make a record from a FeedbackSignal's fields and the score that they are read as."""
    rule = SOURCES[sent["feedback_source"]]
    source, feedback_type = str(sent["feedback_source"]), str(sent["feedback_type"] or rule.type)
    value, signal_id, actor_urn, metric = sent["value"], sent["id"], sent["actor_urn"], sent["metric"]
    # Stored ids and versions depend on this list: add to it only what is absent from every older signal.
    content = digest(
        canonical(
            (
                source,
                feedback_type,
                sent["score"],
                float(value) if type(value) is int else value,
                sent["scale"],
                sent["confidence"],
                signal_id,
                sent["timestamp"],
                actor_urn,
                metric,
                sent["comment"],
                sent["metadata"],
                [(call.args, call.ret, call.meta) for call in sent["calls"]] if sent["calls"] else None,
            )
        )
    )
    timestamp, is_vote = event_time(sent["timestamp"], arrived_at), makes_a_vote(source, actor_urn)
    record: Record = {
        "kind": "vote" if is_vote else "signal",
        "id": digest(orjson.dumps((metric, actor_urn))) if is_vote else signal_id or content,
        "tenant_id": sent["tenant_id"],
        "trace_urn": sent["trace_urn"],
        "feedback_type": feedback_type,
        "feedback_source": source,
        "score": score,
        "confidence": sent["confidence"],
        "actor_urn": actor_urn,
        "comment": sent["comment"],
        "metric": metric,
        "timestamp": timestamp,
        "metadata": sent["metadata"],
        "retracted": sent["retracted"],
        "arrived_at": arrived_at,
        "version": version_at(timestamp, content, sent["retracted"]),
    }
    if is_vote and signal_id is not None:
        record["signal_id"] = signal_id
    if sent["step_id"] is not None:
        record["step_id"] = sent["step_id"]
    if value is not None and rule.default is None and not sent["retracted"]:
        record["value"] = value
        if sent["scale"] is not None:
            record["scale"] = sent["scale"]
    return record


def content_id(signal: FeedbackSignal) -> str | None:
    """The id that a worker gives a signal which has none. A vote needs none."""
    return None if signal.is_vote else record_of(vars(signal), None, EPOCH)["id"]
