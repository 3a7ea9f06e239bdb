"""What a feedback function did on a trace."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from scorestream_schemas import limits
from scorestream_schemas.enums import ResultStatus
from scorestream_schemas.fields import AnyJson, Count, Flag, Fraction, Id, Message, Number, Text, Time, TraceMessage


class FeedbackCall(Message):
    """One invocation of a feedback function. Inside a signal, `args` and `ret` suffice."""

    id: Id | None = None
    args: AnyJson = Field(default_factory=dict, description="The selected inputs, by parameter name.")
    ret: Number | list[Number] | dict[Text, Number] | None = None
    meta: AnyJson = Field(default_factory=dict, description="Such as the judge's reasoning.")
    feedback_result_id: Id | None = None
    tenant_id: Id | None = None
    trace_urn: Id | None = None
    category: Id | None = Field(None, description="In place of `ret`, from a function that gives categories.")

    @field_validator("args", "meta")
    @classmethod
    def _absent_for_nan(cls, value: object) -> object:
        return {} if value is None else value


Calls = Annotated[list[FeedbackCall], Field(max_length=limits.CALLS, fail_fast=True)]


class FeedbackResult(TraceMessage):
    """One feedback function's verdict on one trace."""

    feedback_result_id: Id | None = None
    feedback_definition_id: Id | None = None
    name: Id
    status: ResultStatus = ResultStatus.DONE
    result: Fraction | None = None
    multi_result: dict[Text, Fraction] | None = None
    error: Text | None = None
    calls: Calls = Field(default_factory=list)
    attempts: Count = 1
    last_ts: Time = Field(default_factory=lambda: datetime.now(UTC))
    actor_urn: Id | None = Field(None, description="Who gave a result from outside.")
    higher_is_better: Flag | None = Field(None, description="False where a high result lowers the trace's score.")
    category: Id | None = Field(None, description="In place of `result`. It moves no score.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._settle_tenant()
        return self


AS_GIVEN = "feedback_result"
"""The key of `metadata` under which `Client.add_feedback` sends what a score alone does not tell."""
