"""Query strings. An unknown parameter is refused, since a misspelt filter would otherwise select everything."""

import base64
import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)

from scorestream.reports.compare import By
from scorestream.reports.fields import read_field, tag_readings
from scorestream.reports.listing import METRIC, Order, Position
from scorestream.reports.matching import Filters
from scorestream.reports.moments import read_moment
from scorestream.reports.trace_lists import MOST_ITEMS
from scorestream.web.messages import invalid
from scorestream_schemas.fields import Id, Time, check_id
from scorestream_schemas.limits import ID_BYTES

PAGE_TRACES = 1_000
REPEATED_FILTERS = ("tag", "missing")
_SPACE_FOR_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")
Finite = Annotated[float, Field(allow_inf_nan=False)]
_POSITION = TypeAdapter(tuple[Time, Id] | tuple[Time, Id, Finite])


def with_plus(time: str) -> str:
    """The + of a zone reaches us as a space, unless the caller escaped it."""
    return _SPACE_FOR_PLUS.sub(r"\1+", time)


def _moment(text: str) -> datetime:
    return read_moment(with_plus(text), datetime.now(UTC))


def _tag(text: str) -> str:
    if "\0" in text or not tag_readings(text):
        raise ValueError("must be KEY:VALUE")
    return text


def _sort(text: str) -> str:
    if text.startswith(METRIC) and text != METRIC:
        return METRIC + check_id(text.removeprefix(METRIC))
    if text.lower() not in ("time", "composite", "satisfaction"):
        raise ValueError("must be time, composite, satisfaction or metric:NAME")
    return text.lower()


Moment = Annotated[
    datetime,
    BeforeValidator(_moment),
    WithJsonSchema({"type": "string", "examples": ["2026-01-31T09:30:00Z", "24h"]}),
]
Lower = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)
Offset = Annotated[int, Field(ge=0, lt=2**31, description="The `next_offset` of the page before.")]
Score = Annotated[float, Field(ge=-1, le=1)]
Scope = Annotated[Literal["tenant", "agent", "variant", "pattern"], Lower]
Status = Annotated[Literal["success", "partial", "failure", "cancelled", "unknown"], Lower]
FieldName = Annotated[str, AfterValidator(read_field)]
Tag = Annotated[str, Field(max_length=2 * ID_BYTES + 1), AfterValidator(_tag)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, sent: Any) -> Any:
        """Treats an empty parameter as absent, because a form sends its empty fields too."""
        lists = {name: list(filter(None, value)) for name, value in sent.items() if isinstance(value, list)}
        return {name: value for name, value in (dict(sent) | lists).items() if value not in ("", None, [])}


class PageQuery(Parameters):
    """A page's query. Its address also holds parameters that others read, such as the tenant and the sort order."""

    model_config = ConfigDict(extra="ignore")


class Period(Parameters):
    since: Moment | None = Field(None, description="From this time: RFC 3339, epoch seconds, or a duration ago (24h).")
    until: Moment | None = Field(None, description="Before this time.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since must not be after until")
        return self


class FilterQuery(Period):
    agent: Id | None = None
    variant: Id | None = None
    task_type: Id | None = None
    pattern_id: Id | None = None
    status: Status | None = None
    model: Id | None = None
    environment: Id | None = None
    policy_version: Id | None = None
    group_id: Id | None = None
    session_id: Id | None = None
    actor_urn: Id | None = Field(None, description="The actor of the outcome.")
    tag: list[Tag] | None = Field(None, max_length=20, description="KEY:VALUE. Repeat it to ask for several.")
    missing: list[FieldName] | None = Field(None, max_length=20, description="A field, or tag:KEY, that is absent.")
    min_score: Score | None = Field(None, description="The lowest `composite`.")
    max_score: Score | None = Field(None, description="The highest `composite`.")
    metric: Id | None = Field(None, description="Only traces with a score in this metric.")
    min_value: Finite | None = Field(None, description="The lowest value of `metric`, on its own scale.")
    max_value: Finite | None = Field(None, description="The highest value of `metric`, on its own scale.")
    comment: Id | None = Field(None, description="Words that one comment must all hold, in any case.")
    evaluation: Annotated[Literal["failed"], Lower] | None = Field(None, description="Only where one has failed.")

    @model_validator(mode="after")
    def _bounds_in_order(self) -> Self:
        for of, low, high in (("score", self.min_score, self.max_score), ("value", self.min_value, self.max_value)):
            if low is not None and high is not None and low > high:
                raise ValueError(f"min_{of} must not be above max_{of}")
        if self.metric is None and (self.min_value, self.max_value) != (None, None):
            raise ValueError("min_value and max_value need a metric")
        return self

    def filters(self) -> Filters:
        return Filters(**self.model_dump(include=set(Filters._fields)))


class TraceQuery(FilterQuery):
    sort: Annotated[str, AfterValidator(_sort)] = Field(
        "time", description="time, composite, satisfaction or metric:NAME. Unknown scores come last."
    )
    order: Annotated[Literal["asc", "desc"], Lower] = "desc"
    limit: int = Field(PAGE_TRACES, ge=1, le=10_000)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before. Send the same filters.")

    def ordering(self) -> Order:
        return Order(self.sort, self.order == "desc")

    def position(self) -> Position | None:
        """Decodes the cursor. Raises RequestValidationError."""
        if self.cursor is None:
            return None
        try:
            position = Position(*_POSITION.validate_json(base64.urlsafe_b64decode(self.cursor + "==")))
        except ValueError:
            raise invalid("is not a next_cursor that this server gave", "query", "cursor") from None
        if (position.rank is None) != (self.sort == "time"):
            raise invalid("belongs to another sort", "query", "cursor")
        return position


def cursor_of(position: Position | None) -> str | None:
    if position is None:
        return None
    return base64.urlsafe_b64encode(orjson.dumps([p for p in position if p is not None])).decode().rstrip("=")


class OneTraceQuery(Parameters):
    urn: Id
    limit: int | None = Field(
        None, ge=1, le=MOST_ITEMS, description="At most this many each of `records`, `results` and `raw_feedback`."
    )
    offset: Offset | None = None


class RollupQuery(Parameters):
    scope: Scope = "agent"
    limit: int | None = Field(None, ge=1, le=MOST_ITEMS, description="At most this many. Without it, all.")
    offset: int = Field(0, ge=0, lt=2**31, description="How many of the best to skip.")


class SteppedPeriod(Period):
    step: Annotated[Literal["hour", "day", "1h", "1d"], Lower] = "hour"

    @property
    def step_hours(self) -> int:
        return 1 if self.step in ("hour", "1h") else 24


class TrendQuery(SteppedPeriod):
    scope: Scope = "agent"


class PatternQuery(Parameters):
    task_type: Id | None = None
    limit: int = Field(100, ge=1, le=10_000)


class CompareQuery(Parameters):
    a: Id = Field(description="The baseline.")
    b: Id = Field(description="The challenger.")
    by: Annotated[By, Lower] = Field("variant", description="What `a` and `b` name.")
    live: bool = Field(False, description="Use current composites, and count backfill too.")
    paired: bool = Field(False, description="Compare on each `task_id` that both sides tried.")
    agent: Id | None = Field(None, description="Needed where several agents have both.")
