"""The queries and replies of `runs`."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from scorestream.reports.query import Limit, OnScale, Parameters, Reply
from scorestream_client.filters import described_as
from scorestream_schemas.fields import Id

WarningKind = Literal["holdout_fell", "no_signal", "length_drift", "judge_errors"]
Solved = Literal["always", "never", "sometimes"]
_Step = Annotated[str | None, Field(description="The `policy_version`. Null for the rollouts that have none.")]


class RunsQuery(Parameters):
    limit: Limit = Field(100, description="At most this many runs, the newest first.")


class RunQuery(Parameters):
    run: Id = described_as("run", "The run's name.", default=...)
    limit: Limit = Field(100, description="At most this many tasks of each kind.")


class RunStepQuery(Parameters):
    run: Id = described_as("run", "The run's name.", default=...)
    step: Id | None = Field(None, description="The step's policy version. Without it, the rollouts that have none.")
    group_id: Id | None = described_as("group_id", "The group to show. Default: the one whose rewards differ most.")


class ListedWarning(Reply):
    kind: WarningKind
    metric: Annotated[str, Field(description="The metric or judge, or else `reward` or `output_tokens`.")]
    step: Annotated[str | None, Field(description="Where it began.")]
    before: Annotated[float | None, Field(description="The figure before it moved, where it has.")]
    after: Annotated[float, Field(description="The figure since, or the share of flat groups or of errors.")]
    text: str


class ExampleRollout(Reply):
    trace_urn: str
    step: _Step
    group_id: str | None
    reward: float | None


class RunWarning(ListedWarning):
    examples: list[ExampleRollout]


class _Run(Reply):
    tenant_id: str
    run: str
    agents: list[str]
    rollouts: int
    first_at: datetime
    last_at: datetime


class ListedRun(_Run):
    steps: int
    first_reward: Annotated[float | None, Field(description="The mean of its first step that has one.")]
    last_reward: float | None
    warnings: list[ListedWarning]


class RunStep(Reply):
    step: _Step
    rollouts: int
    reward: Annotated[float | None, Field(description="The mean. A live composite counts until its reward is frozen.")]
    grades: Annotated[dict[str, float], Field(description="Each term's mean grade, from 0 to 1.")]
    metrics: Annotated[dict[str, float], Field(description="Each metric's mean, on its own scale.")]
    output_tokens: Annotated[float | None, Field(description="The mean.")]
    judge_errors: Annotated[float, Field(description="The share of rollouts on which a judge failed for good.")]
    groups: Annotated[int, Field(description="The groups that have two rewards or more.")]
    flat_groups: Annotated[float | None, Field(description="The share of those whose rewards are all equal.")]


class RunMetric(OnScale):
    metric: str
    held_out: Annotated[bool, Field(description="Whether no rubric of the run names it.")]


class RunTask(Reply):
    task_id: str
    trials: int
    solved: int


class RunReply(_Run):
    steps: Annotated[list[RunStep], Field(description="In the order of training.")]
    metrics: list[RunMetric]
    tasks: Annotated[dict[Solved, list[RunTask]], Field(description="By how often they were solved, most tried first.")]
    task_counts: Annotated[dict[Solved, int], Field(description="How many there are, whatever the `limit`.")]
    without_task: Annotated[int, Field(description="The rollouts that have no `task_id`.")]
    warnings: list[RunWarning]


class ListedGroup(Reply):
    group_id: Annotated[str | None, Field(description="Null for the rollouts that have none.")]
    task_id: str | None
    rollouts: int
    reward: float | None
    is_flat: bool | None


class GroupMember(Reply):
    trace_urn: str
    status: str
    reward: float | None
    advantage: Annotated[float | None, Field(description="Its reward less its group's mean.")]
    grades: dict[str, float | None]
    metrics: Annotated[dict[str, float], Field(description="Each on its own scale.")]
    failed: Annotated[list[str], Field(description="The judges that failed for good.")]
    output_tokens: int | None
    input: Any
    output: Any
    messages: Annotated[Any, Field(description="Its `data.messages`.")]
    step_details: list[dict[str, Any]] | None
    text_expired: bool


class RunStepReply(Reply):
    tenant_id: str
    run: str
    step: _Step
    groups: Annotated[list[ListedGroup], Field(description="The one that is shown, and then those that teach most.")]
    left_out: Annotated[int, Field(description="How many further groups the step has.")]
    metrics: list[RunMetric]
    rollouts: Annotated[list[GroupMember], Field(description="Those of the first group, highest reward first.")]
