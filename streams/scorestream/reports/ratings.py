"""Single pieces of feedback, each as its author gave it. A mean would be a figure that nobody gave."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from scorestream.postgres.connection import Row
from scorestream.reports.query import Reply
from scorestream.scores.scales import MetricScale


class Rating(Reply):
    metric: str | None
    feedback_source: Annotated[str | None, Field(description="Null where it moves no score.")]
    value: Annotated[Any, Field(description="As it was sent, or else its score on its metric's scale.")]
    scale: Annotated[list[float] | None, Field(description="That of `value`, where it is a number on one.")]
    score: Annotated[float | None, Field(description="Higher is better. Null where it moves no score.")]
    actor_urn: str | None
    comment: str | None
    correction: Any
    step_id: str | None
    timestamp: datetime


def rating_of(row: Row, scales: Mapping[str, MetricScale]) -> Rating:
    """The row is one of `feedback_records` or of `raw_feedback`. `scales` must have its metric, if it has a score."""
    value, score, scale = row["value"], row.get("score"), row.get("scale")
    if score is not None and (own := scales.get(row["metric"])):
        value, scale = own.value(score) if value is None else value, scale or [own.low, own.high]
    value = score if value is None else value
    return {
        "metric": row["metric"],
        "feedback_source": row.get("feedback_source"),
        "value": value,
        "scale": scale if type(value) in (int, float) else None,
        "score": score,
        "actor_urn": row["actor_urn"],
        "comment": row["comment"],
        "correction": row.get("correction"),
        "step_id": row["step_id"],
        "timestamp": row["timestamp"],
    }
