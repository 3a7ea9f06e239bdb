"""The query and the reply of `why`."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from scorestream.reports.query import (
    OnScale,
    Parameters,
    Reply,
)
from scorestream.reports.why.periods import Bounds, read_bounds
from scorestream_client.filters import TraceFilters, described_as
from scorestream_schemas.fields import Id


class WhyQuery(TraceFilters, Parameters):
    """Its times stay text, since a duration in `before` counts back from `since`."""

    agent: Id | None = described_as("agent", "Only this agent. Without it, the agent is one more field to search.")
    figure: Id = Field("composite", description="composite, success_rate, error_rate, satisfaction or a metric.")
    since: str = Field("24h", title="Since (UTC)", description="When the period starts: a duration ago, or a time.")
    until: str | None = Field(None, title="Until (UTC)", description="When it ends. Default: now.", examples=["now"])
    before: str | None = Field(
        None, title="Against", description="The earlier period's length, or its start. Default: as long."
    )

    @model_validator(mode="after")
    def _periods_can_be_read(self) -> Self:
        self.bounds()
        return self

    def bounds(self) -> Bounds:
        return read_bounds(self.since, self.until, self.before, datetime.now(UTC))


class PeriodMean(Reply):
    since: datetime
    until: datetime
    mean: float | None
    traces: int


class SliceMean(Reply):
    mean: float | None
    traces: int
    share: Annotated[float, Field(description="Its part of the period's traces.")]


class DescribedCause(Reply):
    field: Annotated[str, Field(description="Such as `model`, or `tag:KEY`.")]
    value: Annotated[str | None, Field(description="Null stands for the traces that lack the field.")]
    kind: Literal["worse", "better", "mix"]
    contribution: Annotated[float, Field(description="Its part of `change`.")]
    is_new: Annotated[
        bool, Field(description="Whether the earlier period has none of the slice. Its kind is then `mix`.")
    ]
    before: SliceMean
    after: SliceMean
    since: Annotated[datetime | None, Field(description="About when it began.")]
    text: str


class MovedMetric(Reply):
    metric: str
    before: float
    after: float


class WorstTrace(Reply):
    trace_urn: str
    timestamp: datetime
    status: str
    value: float


class WhyReply(OnScale):
    tenant_id: str
    agent: str | None
    figure: str
    is_metric: bool
    before: PeriodMean
    after: PeriodMean
    change: float | None
    is_clear: Annotated[bool, Field(description="Whether the whole change is more than chance would make.")]
    causes: Annotated[list[DescribedCause], Field(description="Largest first.")]
    rest: Annotated[float | None, Field(description="The part of `change` that no cause accounts for.")]
    metrics: Annotated[list[MovedMetric], Field(description="Those that moved with the figure, each on its own scale.")]
    worst: Annotated[
        list[WorstTrace], Field(description="From the later period, in the first cause that did harm, if any.")
    ]
    summary: str
    notes: list[str]
