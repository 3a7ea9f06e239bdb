"""Field types. Whatever passes them can be stored in Postgres and written back to Kafka."""

import json
import math
import re
import sys
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated, Any, ClassVar, get_args, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from scorestream_schemas import limits
from scorestream_schemas.secret_patterns import without_secrets

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ROUNDING_SLACK = 1e-6
"""How far off its scale a score may be, as a share of the scale. It covers the errors of 32-bit floats."""
_MILLISECONDS_FROM = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
_EPOCH_TEXT = re.compile(r"-?\d{9,}(\.\d+)?")
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")
_TENANT_URN = re.compile(r"urn:[^:]+:trace:([^:]+):.")


def tenant_in(trace_urn: str) -> str | None:
    """The tenant of `urn:<namespace>:trace:<tenant>:<id>`, or None for any other id."""
    found = _TENANT_URN.match(trace_urn)
    return found[1] if found else None


def check_id(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain NUL")
    if len(text) > limits.ID_BYTES // 4 and len(text.encode()) > limits.ID_BYTES:
        raise ValueError(f"is longer than {limits.ID_BYTES} bytes")
    return text


def read_id(value: object) -> object:
    """A whole number is read as its digits. A float must be small enough to have kept them all."""
    if isinstance(value, str):
        return check_id(value)
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return check_id(str(int(value)))
    return value


def _step_name(name: str) -> str:
    """A policy chooses the names of its calls, so a name is mended and cannot cost the run its outcome."""
    return _text(name).encode()[: limits.ID_BYTES].decode(errors="ignore")


def _step_names(names: list[str]) -> list[str]:
    joined = "".join(names)
    return list(map(_step_name, names)) if "\0" in joined or len(joined) > limits.ID_BYTES // 4 else names


def _any_name(value: object) -> str:
    """A value that is not text gives its JSON."""
    name = clean_json(value)
    return _step_name(name if isinstance(name, str) else json.dumps(name, ensure_ascii=False))


def _text(text: str) -> str:
    return text.replace("\0", "\ufffd")


def _comment(text: str) -> str:
    return _text(text).encode()[: limits.COMMENT_BYTES].decode(errors="ignore")


def clamped(number: float, low: float, high: float) -> float:
    """The nearer end of the scale, for a number that rounding has put just past it. Any other number is unchanged."""
    slack = ROUNDING_SLACK * (high - low)
    return low if low - slack <= number < low else high if high < number <= high + slack else number


def clean_json(value: Any, levels: int = limits.NESTING_LEVELS, exact: bool = False) -> Any:
    """A JSON value with NUL replaced, null for NaN and infinity, and JSON text for each part that lies too deep.

    Unless `exact`, a whole number past 64 bits becomes text. Raises ValueError if it is not JSON.
    """
    if isinstance(value, str):
        return _text(value)
    if value is None:
        return None
    if isinstance(value, int | float):
        if isinstance(value, float) and not math.isfinite(value):
            return None
        # Most JSON libraries round or refuse such a number. As text it keeps its digits.
        return value if exact or isinstance(value, float) or -(2**63) <= value < 2**64 else str(value)
    if levels == 0:
        try:
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        except (TypeError, RecursionError):
            raise ValueError(f"is nested deeper than {limits.NESTING_LEVELS} levels") from None
    if isinstance(value, dict):
        cleaned: dict[str, Any] = {}
        for key, item in value.items():
            name = _text(str(key))
            cleaned[unused_key(name, cleaned) if name in cleaned else name] = clean_json(item, levels - 1, exact)
        return cleaned
    if isinstance(value, list | tuple):
        return [clean_json(item, levels - 1, exact) for item in value]
    raise ValueError(f"holds a {type(value).__name__}, which is not JSON")


def unused_key(name: str, taken: Collection[str]) -> str:
    """The name, with a number after it if it is taken. If mending made two keys one, a guard would miss a value."""
    while name in taken:
        name = f"{name} {len(taken)}"
    return name


def clean_payload(value: Any) -> Any:
    """What a judge reads keeps every whole number, since a verifier may compute with it."""
    return clean_json(value, limits.NESTING_LEVELS, True)


def read_time(value: object) -> datetime:
    """RFC 3339, or epoch seconds or milliseconds, as a time in UTC. No zone means UTC."""
    try:
        if isinstance(value, str):
            if value[-1:] == "Z" and value.isupper() and ":60" not in value:  # By far the commonest, so it comes first.
                return datetime.fromisoformat(value)
            value = float(value) if _EPOCH_TEXT.fullmatch(value) else _rfc_3339(value)
        if isinstance(value, datetime):
            return value.replace(tzinfo=UTC) if value.tzinfo is None else value.astimezone(UTC)
        if isinstance(value, int | float) and not isinstance(value, bool):
            if abs(value) >= _MILLISECONDS_FROM:
                return EPOCH + timedelta(milliseconds=value)
            return EPOCH + timedelta(seconds=value)
    except (ValueError, OverflowError):
        pass
    raise ValueError("must be an RFC 3339 time, such as 2026-01-31T09:30:00Z, or epoch seconds or milliseconds")


def _rfc_3339(text: str) -> datetime:
    if ":60" in text:
        text = _LEAP_SECOND.sub("59", text, count=1)
    return datetime.fromisoformat(text.upper())


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_value(value: object) -> object:
    if isinstance(value, str):
        return check_id(value)
    if isinstance(value, int | float):
        if not abs(value) <= sys.float_info.max:
            raise ValueError("must be a finite number")
        # Past 64 bits, a whole number is no longer one to most JSON libraries.
        return value if abs(value) < 2**63 else float(value)
    raise ValueError("must be a boolean, a number or a label")


def check_scale(scale: tuple[float, float]) -> tuple[float, float]:
    if not 0 < scale[1] - scale[0] < math.inf:
        raise ValueError("must be [low, high], with low below high")
    return scale


Id = Annotated[str, Field(strict=True, min_length=1, max_length=limits.ID_BYTES), BeforeValidator(read_id)]
Name = Annotated[str, Field(strict=True, max_length=limits.ID_BYTES), BeforeValidator(read_id)]
Ids = Annotated[list[Id], Field(max_length=limits.LIST_ITEMS, fail_fast=True)]
Steps = Annotated[
    list[Annotated[str, Field(strict=True)]],
    Field(max_length=limits.LIST_ITEMS, fail_fast=True),
    AfterValidator(_step_names),
]
StepName = Annotated[str, BeforeValidator(_any_name, json_schema_input_type=Any)]
Text = Annotated[str, Field(strict=True), AfterValidator(_text)]
Comment = Annotated[str, Field(strict=True), AfterValidator(_comment)]
AnyJson = Annotated[Any, AfterValidator(clean_json)]
Payload = Annotated[Any, AfterValidator(clean_payload)]
JsonList = Annotated[list[Any], Field(strict=True), AfterValidator(clean_payload)]
Tags = Annotated[dict[Id, Name], Field(max_length=limits.TAGS), AfterValidator(without_secrets)]
Flag = Annotated[bool, Field(strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Amount = Annotated[Number, Field(ge=0)]
WindowSeconds = Annotated[Amount, Field(le=limits.WINDOW_SECONDS)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Count = Annotated[int, Field(strict=True, ge=0, lt=2**31), BeforeValidator(_whole)]
Scale = Annotated[tuple[Number, Number], AfterValidator(check_scale)]
Value = Annotated[bool | int | float | str, PlainValidator(check_value, json_schema_input_type=bool | float | str)]
Time = Annotated[
    datetime,
    BeforeValidator(read_time),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "string", "pattern": "^-?[0-9]{4}", "description": "RFC 3339. No zone means UTC."},
                {"type": "number", "description": "Epoch seconds or milliseconds."},
            ]
        },
        mode="validation",
    ),
]


class Message(BaseModel):
    """Unknown fields are ignored, and a null field is an absent one."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {name: value for name, value in data.items() if value is not None}
        return data


class TraceMessage(Message):
    trace_urn: Id = Field(description="Any id. The form urn:<namespace>:trace:<tenant>:<id> supplies tenant_id.")
    tenant_id: Id = "default"

    DESCRIPTIVE: ClassVar[frozenset[str]] = frozenset()
    """The fields that only describe an event. None says whose it is, which it is, or what it is counted under.

    Where nobody would hear a refusal, as on Kafka, such a field is left out if its value does not fit, and the event
    counts without it.
    """

    def _settle_tenant(self) -> None:
        tenant = tenant_in(self.trace_urn)
        if tenant is not None and tenant != self.tenant_id:
            if "tenant_id" in self.__pydantic_fields_set__:
                raise ValueError("tenant_id: differs from the tenant that trace_urn names")
            self.__dict__["tenant_id"] = tenant


@cache
def field_names(model: type[Message]) -> frozenset[str]:
    return frozenset(model.model_fields)


def field_types(model: type[Message]) -> dict[str, Any]:
    """Each field's declared type, such as `Id`, without the None of an optional one."""
    hints = get_type_hints(model, include_extras=True)
    return {
        name: get_args(hints[name])[0] if type(None) in get_args(hints[name]) else hints[name]
        for name in model.model_fields
    }
