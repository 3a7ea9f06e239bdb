"""The query and the reply of one trace."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field

from scorestream.reports.listing import TraceScores
from scorestream.reports.query import (
    MOST_ROWS,
    Limit,
    Offset,
    Parameters,
    Reply,
)
from scorestream.reports.trace_lists import PAGE_ITEMS, Page
from scorestream_schemas.fields import Id

TextExpired = Annotated[bool, Field(description="Only where some of its text has expired under `[retention]`.")]


class TraceQuery(Parameters):
    urn: Id = Field(description="The trace's URN.")
    limit: Limit | None = Field(
        None, description=f"At most this many each of its records, results and raw feedback. Needed past {MOST_ROWS:,}."
    )
    offset: Offset | None = Field(None, description="Skip this many of each.")

    def page(self, heaviest_first: bool = False) -> Page:
        return Page(self.offset or 0, self.limit or PAGE_ITEMS, heaviest_first)

    @property
    def is_paged(self) -> bool:
        return self.offset is not None or self.limit is not None


class ExplainedRecord(Reply):
    id: str
    kind: str
    tenant_id: str
    trace_urn: str
    signal_id: str | None
    origin_urn: str | None
    retracted: bool
    value: Any
    scale: list[float] | None
    falling: Annotated[bool, Field(description="The value was read downwards, as the Feedback of its metric runs.")]
    feedback_type: str
    feedback_source: str
    score: float
    confidence: float
    actor_urn: str | None
    comment: str | None
    metric: str | None
    timestamp: datetime
    metadata: Any
    session_id: Annotated[str | None, Field(description="Where its signal named a session in place of a trace.")]
    step_id: str | None
    text_expired: NotRequired[TextExpired]
    dimension: str
    counts_as: float | None
    weight: float | None
    share: Annotated[float | None, Field(description="Its part of its dimension's mean.")]


class CompositeTerm(Reply):
    """The composite is the sum of share times term."""

    dimension: str
    value: float
    term: float
    working: Annotated[str, Field(description="How the term follows from the value, for people.")]
    weight: float
    share: float


class RubricTerm(Reply):
    term: str
    role: Literal["veto", "gate", "share"]
    grade: Annotated[float | None, Field(description="Null for a veto, and for a gate without evidence.")]
    share: Annotated[float | None, Field(description="Its part of the quality.")]
    working: Annotated[str, Field(description="How the grade was found, or whether the veto is tripped, for people.")]


class AppliedRubric(Reply):
    name: Annotated[str, Field(description="The task type, or *.")]
    composite: Annotated[
        float | None, Field(description="It is ahead of the trace's while a worker has yet to take in the latest.")
    ]
    case: Literal["veto", "gate", "status", "waiting", "quality"]
    reason: Annotated[str, Field(description="Why that case applies, for people.")]
    working: Annotated[str | None, Field(description="How the composite follows from the grades, for people.")]
    quality: float
    terms: list[RubricTerm]


class ListedResult(Reply):
    feedback_result_id: str
    feedback_definition_id: str | None
    tenant_id: str
    trace_urn: str
    actor_urn: str | None
    outside: bool
    name: str
    status: str
    result: float | None
    multi_result: dict[str, float] | None
    category: Annotated[str | None, Field(description="In place of `result`. It moves no score.")]
    higher_is_better: bool
    error: str | None
    calls: Annotated[
        list[dict[str, Any]] | None, Field(description="Each has `args`, `ret` and `meta`. Null once expired.")
    ]
    text_expired: NotRequired[TextExpired]
    attempts: int
    retry_at: datetime | None
    last_ts: datetime


class TraceReply(TraceScores):
    decayed_composite: float | None
    outcome_confidence: float
    half_life: str
    metrics: Annotated[
        dict[str, float | None] | None, Field(description="Its mean score for each metric. Higher is better.")
    ]
    composite_terms: Annotated[list[CompositeTerm], Field(description="Empty under a rubric.")]
    rubric: AppliedRubric | None
    records: list[ExplainedRecord]
    results: list[ListedResult]
    raw_feedback: Annotated[list[dict[str, Any]], Field(description="What moves no score, each with its `reason`.")]
    outcome: Annotated[dict[str, Any] | None, Field(description="The ExecutionOutcome.")]
    reward: Annotated[dict[str, Any] | None, Field(description="The Reward, once it is frozen.")]
    reward_reason: Annotated[str | None, Field(description="Why the reward is missing or null, for people.")]
    text_expired: NotRequired[TextExpired]
    counts: NotRequired[
        Annotated[dict[str, int], Field(description="Only on a page: the whole length of each of its three lists.")]
    ]
    next_offset: NotRequired[Annotated[int | None, Field(description="Only on a page. Null on the last.")]]
