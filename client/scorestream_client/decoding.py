"""The validation that every event passes, in the client, the API and the worker."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from scorestream_client.errors import InvalidEvent, describe
from scorestream_client.mending import is_mendable, read_json
from scorestream_schemas import limits
from scorestream_schemas.fields import TraceMessage, field_names
from scorestream_schemas.spelling import with_known_names

Model = TypeVar("Model", bound=BaseModel)
Event = TypeVar("Event", bound=TraceMessage)


def decode(model: type[Model], payload: bytes | None) -> Model:
    """Read one message. Raises InvalidEvent, whose text starts with the field at fault."""
    try:
        return cast(Model, model.__pydantic_validator__.validate_json(_within_limits(payload)))
    except ValidationError as error:
        reason = describe(error)
    if is_mendable(reason):
        try:
            return model.model_validate(read_json(_within_limits(payload)))
        except ValueError as error:
            reason = describe(error) if isinstance(error, ValidationError) else reason
    raise InvalidEvent(reason)


def decode_what_fits(model: type[Event], payload: bytes | None) -> tuple[Event, list[str]]:
    """As `decode`, for an event that came through Kafka. Also returns the descriptive fields that it left out."""
    try:
        return decode(model, payload), []
    except InvalidEvent as refusal:
        try:
            fields = read_json(_within_limits(payload))
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise refusal from None
    return without_misfits(model, fields, model.DESCRIPTIVE)


def without_misfits(
    model: type[Event], fields: Mapping[str, Any], dispensable: Collection[str]
) -> tuple[Event, list[str]]:
    """The event without the dispensable fields that do not fit, and their names. Raises InvalidEvent for any other."""
    kept, left_out = dict(with_known_names(fields, field_names(model))), list[str]()
    while True:
        try:
            return model.model_validate(kept), sorted(left_out)
        except ValidationError as error:
            misfits = [name for name in _fields_at_fault(error) if name in dispensable and kept.get(name) is not None]
            if not misfits:
                raise InvalidEvent(describe(error)) from None
        left_out += misfits
        kept |= dict.fromkeys(misfits)


def _fields_at_fault(error: ValidationError) -> set[str]:
    """A fault of the whole event has no place, but its text begins with a field's name."""
    return {
        str(fault["loc"][0]) if fault["loc"] else fault["msg"].removeprefix("Value error, ").partition(":")[0]
        for fault in error.errors(include_url=False, include_input=False, include_context=False)
    }


def _within_limits(payload: bytes | None) -> bytes:
    if not payload:
        raise InvalidEvent("message: is empty")
    if len(payload) > limits.MESSAGE_BYTES:
        raise InvalidEvent(f"message: is larger than {limits.MESSAGE_BYTES:,} bytes")
    return payload
