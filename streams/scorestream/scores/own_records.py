"""The records that an outcome gives its own trace. Messages, scoring and the SQL view all read these tables."""

from datetime import datetime
from typing import NamedTuple

from scorestream_schemas import FeedbackSource

STATUS_ID = "outcome:status"
STATUS_RECORDS: dict[str, tuple[FeedbackSource, float | None]] = {
    "success": (FeedbackSource.OUTCOME_SUCCESS, 1.0),
    "partial": (FeedbackSource.OUTCOME_SUCCESS, 0.5),
    "failure": (FeedbackSource.OUTCOME_FAILURE, -1.0),
    "cancelled": (FeedbackSource.USER_ABANDON, -0.5),
    "unknown": (FeedbackSource.OUTCOME_SUCCESS, None),
}
"""The source and the score of each status's record. With no score, the record is withdrawn."""

MEASURED_RECORDS = (
    ("outcome:pattern", FeedbackSource.PATTERN_MATCH, "pattern_score", ("matched_steps", "pattern_steps")),
    ("outcome:efficiency", FeedbackSource.EFFICIENCY, "efficiency_score", ("baseline", "step_count")),
)
"""Each record's id and source, the outcome's column that is its score, and the columns in its metadata."""

INFERRED_RETRY_ID = "outcome:retry"
INFERRED_RETRY_CONFIDENCE = 0.5
RETRY_SCORE = -0.3


class Summary(NamedTuple):
    """What a trace's row needs of its outcome. The fields from `duration_ms` on are only copied, for reports."""

    timestamp: datetime
    agent: str
    variant: str
    task_type: str
    group_id: str | None
    policy_version: str | None
    pattern_id: str | None
    status: str
    pattern_score: float | None
    efficiency_score: float | None
    retried_at: datetime | None
    duration_ms: float | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    environment: str | None = None
    tags: dict[str, str] | None = None
    offline_run: str | None = None
    error_type: str | None = None
    model_usage: dict[str, dict[str, float]] | None = None

    def records(self) -> list[tuple[str, float, float, datetime]]:
        """The source, score, confidence and time of each record that stands, the newest last."""
        scores = [STATUS_RECORDS[self.status], *[(of, getattr(self, score)) for _, of, score, _ in MEASURED_RECORDS]]
        records: list[tuple[str, float, float, datetime]]
        records = [(source, score, 1.0, self.timestamp) for source, score in scores if score is not None]
        if self.retried_at is not None:
            records.append((FeedbackSource.USER_RETRY, RETRY_SCORE, INFERRED_RETRY_CONFIDENCE, self.retried_at))
        return records
