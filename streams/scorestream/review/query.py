"""The query of a review queue, and the sheet that a reviewer gets."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from scorestream.reports.labels import Origin, Queue
from scorestream.reports.matching import Filters
from scorestream.reports.query import (
    Moment,
    Parameters,
    Reply,
)
from scorestream.reports.session import MetricValue
from scorestream.review.questions import Answer
from scorestream_client.filters import AnyCase, described_as
from scorestream_schemas.fields import Id


class ReviewQuery(Parameters):
    """It takes only the filters by which `calibrate` can tell that its labels are no longer a random sample."""

    agent: Id | None = described_as("agent")
    run: Id | None = described_as("run")
    since: Moment | None = Field(
        None, title="Since (UTC)", description="Only traces from this time or duration ago on."
    )
    queue: Annotated[Queue, AnyCase] = Field("random", description="Where to take the trace from.")
    urn: Id | None = Field(None, description="This trace, in place of the queue's next.")

    def filters(self) -> Filters:
        return Filters(agent=self.agent, run=self.run, since=self.since)


class AskedQuestion(Reply):
    metric: str
    choices: Annotated[list[str], Field(description="Empty where the answer is any number on the scale.")]
    scale: Annotated[list[float] | None, Field(description="Null where the answer is a label, yes or no.")]
    higher_is_better: bool


class TraceToReview(Reply):
    trace_urn: str
    timestamp: datetime
    agent: str | None
    task_type: str | None
    input: Any
    output: Any
    steps: list[str] | None
    step_details: list[dict[str, Any]] | None
    data: Any
    error: dict[str, str] | None
    task_id: str | None
    model_calls: Annotated[list[dict[str, Any]], Field(description="Without the models' names, which could sway.")]
    text_expired: bool
    queue: Annotated[Origin, Field(description="What this reviewer's label of it counts as.")]
    labels: Annotated[dict[str, Answer], Field(description="This reviewer's labels, once a worker has stored them.")]
    comment: str | None
    judges: Annotated[list[MetricValue] | None, Field(description="Null until this reviewer has given a label.")]


class Sheet(Reply):
    tenant_id: str
    reviewer: str
    questions: list[AskedQuestion]
    trace: Annotated[TraceToReview | None, Field(description="Null where the queue has no more.")]
