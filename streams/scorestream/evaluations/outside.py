"""Results that were computed elsewhere, and travel as signals: those of an EVALUATOR, and any with a category."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from scorestream.scores.metrics import declared_name, folded, is_thumb, metric_rules, read_value
from scorestream.scores.records import Record
from scorestream.signals.values import category_of
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.rules import Metric, Rules
from scorestream_client.trimming import size
from scorestream_schemas import FeedbackSignal, FeedbackSource, limits
from scorestream_schemas.evaluations import AS_GIVEN
from scorestream_schemas.fields import Flag, Fraction

UNNAMED = "evaluator"
"""The name of the result of a signal that has no `metric`."""

Directions = Mapping[str, bool]
"""Each Feedback's `higher_is_better`, by its folded name."""


class _AsGiven(BaseModel):
    result: Fraction
    multi_result: dict[str, Fraction] | None = None
    higher_is_better: Flag | None = None


def in_judges_direction(record: Record, rules: Rules, judged: Directions) -> Record | None:
    """The record with its value read downwards, if lower is better for the Feedback of its name. Otherwise None.

    A thumb says good or bad, and not how much, so it is left as it is.
    """
    name, value = record["metric"], record.get("value")
    if value is None or record["score"] is None or name is None or judged.get(folded(name), True) or is_thumb(value):
        return None
    score = read_value(record["feedback_source"], value, record.get("scale"), metric_rules(rules, name), falling=True)
    return {**record, "score": score, "falling": True}


def is_outside_result(signal: FeedbackSignal, rules: Rules) -> bool:
    """Whether the signal is a judge's, or gives or takes back a category."""
    if signal.feedback_source is FeedbackSource.EVALUATOR:
        return True
    return bool(metric_rules(rules, signal.metric).categories if signal.retracted else category_of(signal, rules))


def outside_result(signal: FeedbackSignal, record: Record, rules: Rules, judged: Directions) -> dict[str, Any]:
    """A FeedbackResult's fields, and the `reading` that `reread` needs. The status of a retraction is None."""
    result_id = digest(canonical((signal.tenant_id, signal.trace_urn, "signal", record["id"])))
    result: dict[str, Any] = {
        "feedback_result_id": result_id,
        "tenant_id": signal.tenant_id,
        "trace_urn": signal.trace_urn,
        "name": signal.metric or UNNAMED,
        "status": None,
        "calls": [],
        "attempts": 1,
        "last_ts": record["timestamp"],
        "actor_urn": signal.actor_urn,
        "higher_is_better": True,
    }
    calls = [
        {"id": call.id or f"{result_id}:{number}", "args": call.args, "ret": call.ret, "meta": call.meta}
        for number, call in enumerate(signal.calls or ())
    ]
    if category := category_of(signal, rules):
        # Reports show the comments of scored records only, so this one becomes the reasoning of a call.
        if record["comment"] and record["score"] is None:
            calls.append(
                {"id": f"{result_id}:comment", "args": {}, "ret": None, "meta": {"comment": record["comment"]}}
            )
        result |= {"status": "done", "name": declared_name(rules, result["name"]), "category": category}
        result["calls"] = None if "calls" in record.get("expired", ()) else calls[: limits.CALLS]
    elif record["score"] is not None:
        given = _as_given(signal.metadata.get(AS_GIVEN) if isinstance(signal.metadata, dict) else None)
        judged_higher = judged.get(folded(signal.metric or ""))
        result |= {"status": "done", "calls": None if "calls" in record.get("expired", ()) else calls}
        result |= _figures(record["score"], given, metric_rules(rules, signal.metric), judged_higher)
        if "value" in record and signal.metric is not None:
            as_given = given and given.model_dump()
            result["reading"] = {"value": record["value"], "scale": record.get("scale"), "given": as_given}
            result["reading"]["falling"] = "falling" in record
    return result


def reread(name: str, reading: Mapping[str, Any], rules: Rules, judged: Directions) -> dict[str, Any]:
    """The figures that a result which was sent as a `value` has under these rules. Raises InvalidEvent."""
    metric = metric_rules(rules, name)
    score = read_value(
        FeedbackSource.EVALUATOR, reading["value"], reading["scale"], metric, reading.get("falling", False)
    )
    return _figures(score, _as_given(reading["given"]), metric, judged.get(folded(name)))


def _as_given(sent: Any) -> _AsGiven | None:
    """The original result, which `add_feedback` puts in the metadata."""
    try:
        given = None if sent is None else _AsGiven.model_validate(sent)
    except ValidationError:
        return None
    return given if given and size(given.multi_result) <= limits.SCORES_BYTES else None


def _figures(score: float, given: _AsGiven | None, metric: Metric, judged_higher: bool | None) -> dict[str, Any]:
    """`result`, `multi_result` and their direction. Metadata is free-form, so `given` must agree with the score."""
    goodness = (score + 1) / 2
    result, parts, higher = goodness, None, True
    if given is not None:
        meant = given.higher_is_better
        if meant is None:
            meant = metric.higher_is_better and judged_higher is not False
        if math.isclose(given.result if meant else 1 - given.result, goodness, abs_tol=1e-9):
            result, parts, higher = given.result, given.multi_result, meant
    # Readers average the results of one name, so those under a Feedback's name must all run the Feedback's way.
    if judged_higher is not None and judged_higher != higher:
        result, parts, higher = 1 - result, parts and {key: 1 - part for key, part in parts.items()}, judged_higher
    return {"result": result, "multi_result": parts, "higher_is_better": higher}
