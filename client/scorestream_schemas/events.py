"""What agent services publish."""

import json
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import TypedDict

from scorestream_schemas import limits
from scorestream_schemas.enums import SOURCES, FeedbackSource, FeedbackType, OutcomeStatus
from scorestream_schemas.evaluations import Calls
from scorestream_schemas.fields import (
    Amount,
    AnyJson,
    Comment,
    Count,
    Flag,
    Fraction,
    Id,
    Ids,
    JsonList,
    Number,
    Payload,
    Scale,
    StepName,
    Steps,
    Tags,
    Time,
    TraceMessage,
    Value,
    WindowSeconds,
    clamped,
    clean_json,
    field_names,
    tenant_in,
)
from scorestream_schemas.spelling import with_known_names


class StepDetail(TypedDict, total=False):
    """One tool call of a trace."""

    id: StepName | None
    name: StepName | None
    args: Payload
    result: Payload
    error: Payload
    start_ms: Amount | None
    duration_ms: Amount | None


def _in_any_spelling(item: type) -> BeforeValidator:
    """Reads the keys of an object within an event as the event's own are read."""
    known = frozenset(item.__annotations__)
    return BeforeValidator(lambda sent: with_known_names(sent, known) if isinstance(sent, dict) else sent)


StepDetails = Annotated[
    list[Annotated[StepDetail, _in_any_spelling(StepDetail)]], Field(max_length=limits.LIST_ITEMS, fail_fast=True)
]


class Crash(TypedDict, total=False):
    """Why a run or a model call failed."""

    type: str
    message: str


def read_crash(sent: Any) -> Crash | None:
    """An object with `type` or `message`, or any other value as the message. An empty or false one is no error."""
    if not (sent := clean_json(sent)):
        return None
    if not isinstance(sent, dict) or sent.keys().isdisjoint(("type", "message")):
        sent = {"message": sent}
    crash: Crash = {}
    if named := sent.get("type"):
        crash["type"] = _start(named, limits.ID_BYTES)
    if message := sent.get("message"):
        crash["message"] = _start(message, limits.COMMENT_BYTES)
    return crash or None


def _start(value: Any, limit_bytes: int) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace")[:limit_bytes].decode(errors="ignore")


AnyCrash = Annotated[Crash | None, BeforeValidator(read_crash, json_schema_input_type=Any)]


class ModelCall(TypedDict, total=False):
    """One model call of a trace, or with `count` the sum of several. `input_tokens` includes the cached."""

    id: Id | None
    model: Id | None
    provider: Id | None
    input_tokens: Count | None
    cached_tokens: Count | None
    cache_write_tokens: Count | None
    output_tokens: Count | None
    cost_usd: Amount | None
    start_ms: Amount | None
    duration_ms: Amount | None
    error: AnyCrash
    count: Count | None


ModelCalls = Annotated[
    list[Annotated[ModelCall, _in_any_spelling(ModelCall)]], Field(max_length=limits.LIST_ITEMS, fail_fast=True)
]


class ExecutionOutcome(TraceMessage):
    """How one run of an agent ended. The latest outcome of a trace replaces earlier ones."""

    status: OutcomeStatus
    timestamp: Time | None = Field(None, description="Absent means the message's arrival.")
    agent: Id = "default"
    variant: Id = "default"
    task_type: Id = "default"
    steps: Steps | None = Field(None, description="Action names in order. An empty list is a path of no steps.")
    step_count: Count | None = Field(None, description="Defaults to the number of steps.")
    expected_steps: Steps | None = Field(None, description="The reference path.")
    pattern_id: Id | None = Field(None, description="An outside miner's pattern.")
    group_id: Id | None = Field(None, description="Shared by the rollouts of one prompt.")
    policy_version: Id | None = None
    actor_urn: Id | None = None
    session_id: Id | None = None
    retry_of: Id | None = Field(None, description="The trace that this one was run to replace.")
    used_traces: Ids | None = Field(None, description="Traces whose results this one used.")
    input: Payload = None
    output: Payload = None
    data: Payload = None
    reward_window_seconds: WindowSeconds | None = None
    backfill: Flag = Field(False, description="History: scored, with no evaluations and no reward.")
    duration_ms: Amount | None = None
    cost_usd: Amount | None = None
    task_id: Id | None = Field(None, description="The problem that was attempted.")
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    tools: JsonList | None = Field(None, description="The schemas of the tools that the agent could call.")
    model: Id | None = None
    environment: Id | None = None
    tags: Tags | None = None
    step_details: StepDetails | None = Field(None, description="The tool calls, in order.")
    model_calls: ModelCalls | None = Field(None, description="The model calls, in order.")
    usage_by_model: ModelCalls | None = Field(None, description="Worked out from model_calls, and kept for longer.")
    error: AnyCrash | None = Field(None, description="The crash's type and message, or just its message.")
    error_type: Id | None = Field(None, description="Defaults to the error's type, and is kept for longer.")
    incomplete_text: Tags | None = Field(
        None, description="For input, output, messages or tools: cut or stand_in. Exports leave the trace out."
    )
    offline_run: Id | None = Field(
        None, description="The training run or experiment that it belongs to. It is then no part of production."
    )

    DESCRIPTIVE = frozenset(
        {
            "cost_usd",
            "duration_ms",
            "environment",
            "error",
            "error_type",
            "incomplete_text",
            "input_tokens",
            "model",
            "model_calls",
            "output_tokens",
            "policy_version",
            "step_details",
            "tags",
            "task_id",
            "tools",
            "usage_by_model",
        }
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        """Also reads the fields' names in any spelling."""
        if not isinstance(data, dict):
            return data
        data = with_known_names(data, field_names(cls))
        return {name: value for name, value in data.items() if value is not None} if None in data.values() else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._settle_tenant()
        if self.retry_of is not None and tenant_in(self.retry_of) not in (None, self.tenant_id):
            raise ValueError("retry_of: names a trace of another tenant")
        if self.used_traces and any(tenant_in(urn) not in (None, self.tenant_id) for urn in self.used_traces):
            raise ValueError("used_traces: names a trace of another tenant")
        return self


def makes_a_vote(feedback_source: str, actor_urn: str | None) -> bool:
    return actor_urn is not None and feedback_source == "USER_RATING"


class FeedbackSignal(TraceMessage):
    """One piece of feedback on a trace or a session. It may arrive before the trace's outcome."""

    trace_urn: Id | None = Field(None, description="Required, unless session_id is given.")  # type: ignore[assignment]
    feedback_source: FeedbackSource
    score: Number | None = Field(None, description="Inside the source's range.")
    value: Value | None = Field(None, description="Instead of score: a boolean, up, down, a label or a number.")
    scale: Scale | None = Field(None, description="[low, high] of a numeric value.")
    confidence: Fraction = 1.0
    feedback_type: FeedbackType | None = Field(None, description="Defaults from the source.")
    retracted: Flag = Field(False, description="Takes back the signal with this id, or this actor's vote.")
    calls: Calls | None = Field(None, description="The calls behind an EVALUATOR score.")
    id: Id | None = None
    timestamp: Time | None = Field(None, description="Absent means the message's arrival.")
    actor_urn: Id | None = None
    metric: Id | None = None
    comment: Comment | None = None
    metadata: AnyJson = None
    session_id: Id | None = Field(None, description="In place of trace_urn. Beside one, it is ignored.")
    step_id: Id | None = Field(None, description="The id of the step, in the outcome's step_details, that it is about.")

    DESCRIPTIVE = frozenset({"calls", "comment", "metadata", "session_id", "step_id"})

    @property
    def is_vote(self) -> bool:
        """A vote is identified by its metric and actor, whatever its id."""
        return makes_a_vote(self.feedback_source, self.actor_urn)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        """Also reads the fields' names in any spelling, and drops the `value` and `scale` that a `score` overrules."""
        if not isinstance(data, dict):
            return data
        data = with_known_names(data, field_names(cls))
        ignored = ("value", "scale") if ("value" in data or "scale" in data) and data.get("score") is not None else ()
        if ignored or None in data.values():
            return {name: value for name, value in data.items() if value is not None and name not in ignored}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.trace_urn is not None:
            self._settle_tenant()
        elif self.session_id is None:
            raise ValueError("trace_urn: Field required, unless a valid session_id is given")
        rule = SOURCES[self.feedback_source]
        if self.score is not None:
            self.__dict__["score"] = clamped(self.score, rule.low, rule.high)
            if not rule.low <= self.score <= rule.high:
                raise ValueError(f"score: must be from {rule.low:g} to {rule.high:g} for {self.feedback_source}")
        elif rule.default is None and self.value is None and not self.retracted:
            raise ValueError(f"score: {self.feedback_source} needs a score or a value")
        if self.retracted and self.id is None and not self.is_vote:
            raise ValueError("retracted: needs the signal's id, or the actor_urn of a USER_RATING")
        return self
