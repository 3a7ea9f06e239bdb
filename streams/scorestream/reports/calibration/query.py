"""The query and the reply of `calibrate`. It gives grades, from 0 to 1, where 1 is best."""

from typing import Annotated

from pydantic import Field

from scorestream.reports.matching import Filters
from scorestream.reports.query import OnScale, Reply
from scorestream_schemas.fields import Id


class CalibrateQuery(Filters):
    against: Id = Field(
        title="People\N{RIGHT SINGLE QUOTATION MARK}s labels", description="The metric that holds people's labels."
    )
    judges: list[str] = Field([], description="Only these metrics, repeated or with commas between. Default: all.")


class _Linked(Reply):
    trace_urn: str
    link: Annotated[str, Field(description="The path of its page on the dashboard.")]


class Disagreement(_Linked):
    judge: float
    people: float


class Confusion(Reply):
    true_pass: int
    false_pass: Annotated[int, Field(description="The judge gave 0.5 or more, and most people gave 0.")]
    false_fail: int
    true_fail: int


class JudgeAgreement(Reply):
    metric: str
    n: Annotated[int, Field(description="How many labelled traces it graded.")]
    correlation: float | None
    bias: Annotated[float | None, Field(description="Its mean grade less people's. Above 0, it is too kind.")]
    kappa: float | None
    confusion: Annotated[Confusion | None, Field(description="Null unless the labels are yes or no.")]
    worst: list[Disagreement]


class SplitLabels(_Linked):
    lowest: float
    highest: float


class ReviewerAgreement(Reply):
    n: Annotated[int, Field(description="How many traces have several labels.")]
    agreement: Annotated[float | None, Field(description="The share of them on which all labels are the same.")]
    alpha: Annotated[float | None, Field(description="Krippendorff's alpha.")]
    worst: list[SplitLabels]


class Correlations(Reply):
    equal: float | None
    best: float | None
    fitted: float | None


class MeanInterval(Reply):
    mean: float
    low: float
    high: float


class IntervalOnScale(MeanInterval, OnScale):
    pass


class PeoplesEstimate(Reply):
    mean: float | None
    low: float | None
    high: float | None
    confidence: float
    on_scale: Annotated[IntervalOnScale | None, Field(description="The same, on the metric's own scale.")]
    judges_mean: float | None
    labels_only: MeanInterval | None
    worth: Annotated[float | None, Field(description="How many labels each one was worth, with the judges.")]
    labels: Annotated[int, Field(description="How many labelled traces it rests on.")]
    labels_needed: Annotated[int, Field(description="How many more it needs before it has a figure.")]
    left_out: Annotated[
        dict[str, int], Field(description="Labels that are no part of a random sample, by their origin.")
    ]
    warning: Annotated[str | None, Field(description="Set where the labelled traces are unlike the others.")]


class CalibrateReply(Reply):
    tenant_id: str
    against: str
    traces: int
    labelled: int
    judges: list[JudgeAgreement]
    reviewers: ReviewerAgreement
    shares: dict[str, float]
    rubric: Annotated[str | None, Field(description="The shares, as TOML.")]
    correlation: Annotated[Correlations, Field(description="With people, on labels that the fit did not see.")]
    best_judge: str | None
    estimate: PeoplesEstimate
    notes: list[str]
