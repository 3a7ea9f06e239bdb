"""What every report's query and reply are made of. Commands, routes and pages take their parameters from the query."""

from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from typing_extensions import TypedDict  # Before Python 3.12, pydantic cannot describe the one in `typing`.

from scorestream.reports.moments import read_moment
from scorestream_client.query_errors import Name, QueryError

MOST_ROWS = 10_000
"""The longest list that `serve` gives in one reply."""
_LOCAL = "local"


class Parameters(BaseModel):
    """The base of every query. A field's `title` is its label in a form, and its `description` is its help.

    An unknown parameter is refused, since a misspelt filter would otherwise select everything.
    """

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, sent: Any) -> Any:
        """Treats an empty parameter as absent, because a form sends its empty fields too."""
        lists = {name: list(filter(None, value)) for name, value in sent.items() if isinstance(value, list)}
        return {name: value for name, value in (dict(sent) | lists).items() if value not in ("", None, [])}

    @classmethod
    def read(cls, typed: dict[str, Any], *, is_local: bool = False) -> Self:
        """The query, from those of the typed values that are its own. Raises QueryError for the first fault.

        A local query runs in its user's own process, so its `limit` may be above what `serve` allows.
        """
        own = {name: value for name, value in typed.items() if name in cls.model_fields}
        try:
            return cls.model_validate(own, context=_LOCAL if is_local else None)
        except ValidationError as error:
            fault = error.errors()[0]
            if isinstance(cause := fault.get("ctx", {}).get("error"), QueryError):
                raise cause from None
            raise QueryError(Name(str(fault["loc"][0])), ": " + fault["msg"].removeprefix("Value error, ")) from None

    def changed(self, **values: Any) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=values)


def _moment(value: object) -> object:
    return read_moment(value, datetime.now(UTC)) if isinstance(value, str) else value


def served_up_to(most: int) -> AfterValidator:
    """The check of a `limit`, which a local query may pass."""

    def check(limit: int, info: ValidationInfo) -> int:
        if limit > most and info.context != _LOCAL:
            raise ValueError(f"must be at most {most:,}")
        return limit

    return AfterValidator(check)


Moment = Annotated[
    datetime,
    BeforeValidator(_moment),
    WithJsonSchema({"type": "string", "examples": ["24h", "2026-01-31"]}),
]
Limit = Annotated[int, Field(ge=1, le=2**31, json_schema_extra={"maximum": MOST_ROWS}), served_up_to(MOST_ROWS)]
Offset = Annotated[int, Field(ge=0, le=2**31)]


def too_many_rows(how_many: str) -> QueryError:
    """The refusal of a query without a `limit` whose reply would be longer than MOST_ROWS."""
    return QueryError(
        f"{how_many}, and a reply holds at most {MOST_ROWS:,}: set ",
        Name("limit"),
        ", and raise ",
        Name("offset"),
        " by that much for each next page.",
    )


class Parameter(NamedTuple):
    """One field of a query, as a command's option or a form's control needs it."""

    name: str
    label: str
    help: str
    kind: str
    """Its JSON type: `string`, `number`, `integer`, `boolean`, or `array` for one that may be repeated."""
    choices: list[str]
    examples: list[str]
    bounds: tuple[float | None, float | None]
    default: Any
    is_required: bool


@cache
def parameters_of(query: type[Parameters]) -> dict[str, Parameter]:
    schema = query.model_json_schema()

    def parameter(name: str, field: dict[str, Any]) -> Parameter:
        field = field.get("anyOf", [{}])[0] | field  # The other alternative is null.
        if "$ref" in field:
            field = schema["$defs"][field["$ref"].rpartition("/")[2]] | field
        return Parameter(
            name,
            field["title"],
            field.get("description", ""),
            field["type"],
            [field["const"]] if "const" in field else field.get("enum", []),
            field.get("examples", []),
            (field.get("minimum"), field.get("maximum")),
            field.get("default"),
            name in schema.get("required", ()),
        )

    return {name: parameter(name, field) for name, field in schema.get("properties", {}).items()}


class Reply(TypedDict):
    """The base of every reply and of its parts. They are plain dicts, and the OpenAPI document is made from them.

    None means unknown.
    """


class OnScale(Reply):
    scale: Annotated[list[float], Field(description="The lowest and the highest value.")]
    higher_is_better: bool


SuccessTraces = Annotated[int, Field(description="The traces with a known status, on which `success_rate` rests.")]
StepStart = Annotated[datetime, Field(description="The start of its hour or day, in UTC.")]


class Dimensions(Reply):
    composite: float | None
    correctness: float | None
    completeness: float | None
    efficiency: float | None
