"""The filters, and the fields by which traces are told apart. A tag is the field `tag:KEY`, a category is the field
`category:NAME`, and a slice is one value of one field.

Every command, route and form of filters is made from the declarations here. They are in the client so that settings
can hold filters too.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from scorestream_client.query_errors import Name, QueryError
from scorestream_schemas.fields import Id, check_id
from scorestream_schemas.limits import ID_BYTES

FIELDS = ("agent", "variant", "task_type", "model", "environment", "policy_version", "pattern_id", "status", "error")
"""Each is a filter, and a column of `traces` of the same name. That of `error` is `error_type`."""
RUN = "run"
"""The field and the filter for the column `offline_run`. It is not in FIELDS, since production has no value in it."""
TAG = "tag:"
_FIGURES = ("composite", "success_rate", "error_rate", "satisfaction")
CATEGORY = "category:"
_KEYED = {
    prefix: re.compile(rf"{typed}[:=.](.+)", re.IGNORECASE | re.DOTALL)
    for prefix, typed in ((TAG, "tags?"), (CATEGORY, "categor(?:y|ies)"))
}
"""The prefixes of the fields that have a key, each with the ways in which people type it."""


def read_field(text: str) -> str:
    """The field that someone typed, such as `task-type` or `tag=plan`, in its one spelling. Raises ValueError."""
    for prefix, typed in _KEYED.items():
        if keyed := typed.fullmatch(text):
            return prefix + check_id(keyed[1])
    name = text.strip().lower().replace("-", "_").replace("error_type", "error")
    if name in (RUN, "offline_run"):
        return RUN
    if name not in FIELDS:
        raise ValueError(f"must be {', '.join(FIELDS)}, {RUN}, category:NAME or tag:KEY")
    return name


def tag_readings(text: str) -> list[tuple[str, str]]:
    """Each key and value that `KEY:VALUE` can mean, since both may hold colons."""
    return [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ":" and at]


def slice_parameters(field: str, value: str | None) -> dict[str, str]:
    """The filter that selects one slice, as a query string names it."""
    if value is None:
        return {"missing": field}
    if field.startswith((TAG, CATEGORY)):
        name, _, key = field.partition(":")
        return {name: f"{key}:{value}"}
    return {field: value}


def _tag(text: str) -> str:
    if "\0" in text or not tag_readings(text):
        raise ValueError("must be KEY:VALUE")
    return text


def _figure(text: str) -> str:
    if text.startswith("metric:"):
        return "metric:" + check_id(text.removeprefix("metric:"))
    if (name := text.strip().lower().replace("-", "_")) not in _FIGURES:
        raise ValueError(f"must be {', '.join(_FIGURES)} or metric:NAME")
    return name


AnyCase = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)
Finite = Annotated[float, Field(allow_inf_nan=False)]
FieldName = Annotated[str, AfterValidator(read_field)]
_Composite = Annotated[float, Field(ge=-1, le=1)]
_Status = Annotated[Literal["success", "partial", "failure", "cancelled", "unknown"], AnyCase]
_Tag = Annotated[str, Field(max_length=2 * ID_BYTES + 1), AfterValidator(_tag)]


def _filter(label: str, description: str, **more: Any) -> Any:
    return Field(None, title=label, description=description, **more)


class TraceFilters(BaseModel):
    """Every filter but the period. A trace must pass all that are given. `reports/matching.py` has their SQL."""

    agent: Id | None = _filter("Agent", "Only this agent.")
    variant: Id | None = _filter("Variant", "Only this variant.")
    status: _Status | None = _filter("Status", "Only this status.")
    error: Id | None = _filter("Error", "Only runs that ended in this type of error.")
    evaluation: Annotated[Literal["failed"], AnyCase] | None = _filter("Evaluations", "Only where one has failed.")
    min_score: _Composite | None = _filter("Score from", "The lowest composite.")
    max_score: _Composite | None = _filter("Score to", "The highest composite.")
    task_type: Id | None = _filter("Task type", "Only this task type.")
    model: Id | None = _filter("Model", "Only runs that used this model.")
    environment: Id | None = _filter("Environment", "Only this environment.")
    policy_version: Id | None = _filter("Policy version", "Only this policy version.")
    run: Id | None = _filter("Run", "Only this offline run.")
    session_id: Id | None = _filter("Session", "Only this session.")
    actor_urn: Id | None = _filter("Actor", "Only outcomes of this actor.")
    group_id: Id | None = _filter("Group", "Only this group.")
    pattern_id: Id | None = _filter("Pattern", "Only this pattern.")
    tag: list[_Tag] | None = _filter(
        "Tag", "Only this KEY:VALUE. Repeat it for several.", max_length=20, examples=["KEY:VALUE"]
    )
    category: list[_Tag] | None = _filter(
        "Category", "Only this NAME:VALUE. Repeat it for several.", max_length=20, examples=["NAME:VALUE"]
    )
    missing: list[FieldName] | None = _filter(
        "Without",
        "Only traces without this field, tag:KEY or category:NAME.",
        max_length=20,
        examples=["model", "tag:KEY"],
    )
    metric: Id | None = _filter("Metric", "Only traces with a score in this metric.")
    min_value: Finite | None = _filter("Value from", "The lowest value of the metric, on its own scale.")
    max_value: Finite | None = _filter("Value to", "The highest value of the metric, on its own scale.")
    counted_in: Annotated[str, AfterValidator(_figure)] | None = _filter(
        "Counted in",
        "Only the traces on which `why` and alerts take this figure's mean.",
        examples=["satisfaction", "metric:NAME"],
    )
    search: Id | None = _filter("Search", "Words that the input, output and error must hold, in any case.")
    comment: Id | None = _filter("Words in a comment", "Words that one comment must all hold, in any case.")

    @model_validator(mode="after")
    def _bounds_in_order(self) -> Self:
        for of, low, high in (("score", self.min_score, self.max_score), ("value", self.min_value, self.max_value)):
            if low is not None and high is not None and low > high:
                raise QueryError(Name(f"min_{of}"), " must not be above ", Name(f"max_{of}"))
        if self.metric is None and self.has_metric_bounds:
            raise QueryError(Name("min_value"), " and ", Name("max_value"), " need a metric: set ", Name("metric"))
        return self

    @property
    def has_metric_bounds(self) -> bool:
        return self.min_value is not None or self.max_value is not None


def described_as(name: str, description: str | None = None, default: Any = None) -> Any:
    """The field of a query that takes one filter by itself, or gives it another meaning. `...` makes it required."""
    declared = TraceFilters.model_fields[name]
    return Field(default, title=declared.title, description=description or declared.description)
