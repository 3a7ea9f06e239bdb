"""What scorestream writes."""

from datetime import UTC, datetime
from typing import Annotated, Self
from uuid import uuid4

from pydantic import Field, model_validator

from scorestream_schemas.enums import FeedbackSource, FeedbackType, OutcomeStatus
from scorestream_schemas.fields import (
    AnyJson,
    Comment,
    Flag,
    Fraction,
    Id,
    Message,
    Number,
    Scale,
    Text,
    Time,
    TraceMessage,
    Value,
)

Score = Annotated[Number, Field(ge=-1, le=1)]


class FeedbackRecord(TraceMessage):
    """One scored piece of feedback. It can also be published as a signal."""

    id: Id = Field(default_factory=lambda: uuid4().hex, description="The same for every version of one record.")
    feedback_type: FeedbackType
    feedback_source: FeedbackSource
    score: Score | None = Field(None, description="Absent where the record is retracted, or its value is a category.")
    confidence: Fraction = 1.0
    actor_urn: Id | None = None
    comment: Comment | None = None
    metric: Id | None = None
    timestamp: Time = Field(default_factory=lambda: datetime.now(UTC))
    metadata: AnyJson = None
    retracted: Flag = False
    value: Value | None = Field(None, description="As sent, where the score was read from one.")
    scale: Scale | None = None
    signal_id: Id | None = Field(None, description="The id that a vote or an indirect signal was sent with.")
    origin_urn: Id | None = Field(None, description="The other trace whose outcome caused this record.")
    arrived_at: Time | None = Field(None, description="When the event behind it reached Kafka.")
    kind: str | None = Field(None, description="What made it: signal, vote, placed, outcome, other_trace, evaluation.")
    version: str | None = Field(None, description="Of the messages with one kind and id, the greatest stands.")
    session_id: Id | None = Field(None, description="The session, where its signal named one in place of a trace.")
    step_id: Id | None = None
    falling: Flag = Field(False, description="The value was read downwards, as the Feedback of its metric runs.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._settle_tenant()
        if self.score is None and self.value is None and not self.retracted:
            raise ValueError("score: is required unless the record is retracted")
        return self


class _TraceFigures(Message):
    tenant_id: Id
    trace_urn: Id
    timestamp: Time | None = Field(None, description="The outcome's; without one, the earliest record's.")
    agent: Id | None = None
    variant: Id | None = None
    task_type: Id | None = None
    group_id: Id | None = None
    policy_version: Id | None = None
    status: OutcomeStatus | None = None
    correctness: Score | None = None
    completeness: Fraction | None = None
    efficiency: Fraction | None = None
    evidence: Number | None = Field(None, description="The sum of its records' weights, at the newest one's time.")
    grades: dict[Id, Fraction | None] | None = Field(
        None,
        description="Under a rubric, each term's grade. That of a gate without evidence is null.",
    )
    metrics: dict[Id, Score | None] | None = Field(
        None, description="Each metric's mean score. Absent if there is none, or if they take over 64,000 bytes."
    )


class TraceScore(_TraceFigures):
    """A trace's live score. The highest revision is current."""

    pattern_id: Id | None = None
    aggregate_score: Score | None = None
    composite: Score | None = None
    feedback_count: int = 0
    last_feedback_at: Time | None = None
    revision: int
    erased: Flag = False


RUN_WARNINGS = ("holdout_fell", "no_signal", "length_drift", "judge_errors")
"""The kinds of an offline run's warnings. While one stands, each new Reward of the run has it among its `reasons`.

That reason's `name` is the warning's metric, and its `detail` is a whole sentence for a trainer to log once.
"""


class RewardReason(Message):
    """Something that kept a reward from being the plain verdict of its rubric's judges, or a warning about its run."""

    kind: Id = Field(
        description="no_rubric, no_judge, failed, unmatched, skipped, overdue, unreported, below_pass or too_large, "
        f"so far. A warning about the offline run is one of {', '.join(RUN_WARNINGS)}."
    )
    name: Id = Field(description="The task type, judge, field or metric that it is about.")
    detail: Text | None = None
    role: Id | None = Field(None, description="A judge's place in the rubric: gate, veto or share.")


class Reward(_TraceFigures):
    """A trace's composite, frozen once. A repeated message is identical."""

    id: Id
    reward: Score | None = Field(None, description="Null means unknown, which is not 0.")
    defaulted: Flag = Field(False, description="The trace had no evidence, and got `rewards.default`.")
    config_version: int
    closed_at: Time
    reasons: list[RewardReason] | None = Field(None, description="What a trainer should know of it, if anything.")


class DeadLetter(Message):
    """A message that was refused, and changed nothing."""

    reason: str = Field(description="Starts with the field at fault.")
    topic: str
    partition: int
    offset: int
    arrived_at: Time
    payload: str = Field(description="The original bytes, in base64.")
    truncated: Flag = Field(False, description="The original bytes did not fit.")
