"""The query and the reply of `evaluations try`."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from scorestream.reports.matching import Filters
from scorestream.reports.query import Reply
from scorestream_schemas.fields import Id


class PreviewQuery(Filters):
    name: Id = Field(description="The judge's or the Feedback's name.")
    last: int = Field(50, ge=1, le=10_000, description="How many of the newest traces that match to try it on.")
    against: Id | None = Field(
        None, description="The metric with people's labels. Only labelled traces are then tried."
    )


Given = Annotated[float | str | None, Field(description="A result from 0 to 1, or a category. Null unless it is done.")]


class TriedTrace(Reply):
    tenant_id: str
    trace_urn: str
    timestamp: datetime
    old: Given
    old_status: Annotated[str | None, Field(description="Null where the trace has no stored result.")]
    old_version: str | None
    new: Given
    new_status: Annotated[str, Field(description="`none` where an outage or the budget left the trace unjudged.")]
    differs: Annotated[bool, Field(description="Whether both versions have finished, and not alike.")]
    label: Annotated[float | str | None, Field(description="People's category, or their grade, where 1 is best.")]
    error: str | None
    calls: Annotated[list[dict[str, object]], Field(description="Each new call's `ret` and `meta`.")]


class Cost(Reply):
    requests: int
    input_tokens: int
    output_tokens: int
    dollars: float


class VersionAgreement(Reply):
    n: Annotated[int, Field(description="The labelled traces on which this version has a verdict.")]
    agreement: Annotated[float | None, Field(description="The share with people's category, or on their side of 0.5.")]
    correlation: float | None
    kappa: float | None


class Agreement(Reply):
    metric: str
    old: VersionAgreement
    new: VersionAgreement


class PreviewReply(Reply):
    name: str
    version: str
    traces: Annotated[list[TriedTrace], Field(description="Newest first.")]
    differing: int
    cost: Annotated[Cost | None, Field(description="Null for a function of your own, whose spending is not known.")]
    agreement: Agreement | None
