"""A short cut past `decode` for events in their commonest form, checked without a call into Python for each field.

It follows the model's field types, so a new field needs no line here. tests/runtime/test_plain.py checks that it
agrees with `decode`.
"""

from collections.abc import Collection
from enum import EnumType
from typing import Any

from pydantic import ValidationError
from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as schema

from scorestream_schemas import fields, limits
from scorestream_schemas.events import AnyCrash, ModelCalls, StepDetails, read_crash
from scorestream_schemas.secret_patterns import without_secrets
from scorestream_schemas.spelling import field_meant

_SHORT = limits.ID_BYTES // 4  # A character takes four bytes at most.
_ID = schema.str_schema(min_length=1, max_length=_SHORT)
_NAME = schema.str_schema(max_length=_SHORT)
_NUMBER = schema.float_schema(allow_inf_nan=False)
_AMOUNT = schema.float_schema(ge=0, allow_inf_nan=False)
_JSON = schema.no_info_plain_validator_function(fields.clean_payload)
_COUNT = schema.int_schema(ge=0, lt=2**31)
_CRASH = schema.no_info_plain_validator_function(read_crash)
_TIMES = {"start_ms": _AMOUNT, "duration_ms": _AMOUNT}
_DETAIL = {"id": _ID, "name": _NAME, "args": _JSON, "result": _JSON, "error": _JSON, **_TIMES}
_MODEL_CALL = {
    **dict.fromkeys(("id", "model", "provider"), _ID),
    **dict.fromkeys(("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "count"), _COUNT),
    "cost_usd": _AMOUNT,
    "error": _CRASH,
    **_TIMES,
}


def _objects(checks: dict[str, Any]) -> CoreSchema:
    """A list of objects, which may have any of these keys and no other."""
    keys = {name: schema.typed_dict_field(schema.nullable_schema(check)) for name, check in checks.items()}
    item = schema.typed_dict_schema(keys, total=False, extra_behavior="forbid", config={"strict": True})
    return schema.list_schema(item, max_length=limits.LIST_ITEMS, fail_fast=True)


_CHECKS: dict[object, CoreSchema] = {
    fields.Id: _ID,
    fields.Steps: schema.list_schema(_NAME, max_length=limits.LIST_ITEMS, fail_fast=True),
    fields.Tags: schema.no_info_after_validator_function(
        without_secrets, schema.dict_schema(_ID, _NAME, max_length=limits.TAGS)
    ),
    fields.Comment: schema.str_schema(max_length=limits.COMMENT_BYTES // 4),
    fields.Flag: schema.bool_schema(),
    fields.Count: _COUNT,
    fields.Number: _NUMBER,
    fields.Amount: _AMOUNT,
    fields.Fraction: schema.float_schema(ge=0, le=1, allow_inf_nan=False),
    fields.Value: schema.no_info_plain_validator_function(fields.check_value),
    fields.Scale: schema.no_info_after_validator_function(fields.check_scale, schema.tuple_schema([_NUMBER] * 2)),
    fields.WindowSeconds: schema.float_schema(ge=0, le=limits.WINDOW_SECONDS, allow_inf_nan=False),
    fields.Time: schema.no_info_plain_validator_function(fields.read_time),
    fields.AnyJson: schema.no_info_plain_validator_function(fields.clean_json),
    fields.Payload: _JSON,
    fields.JsonList: schema.no_info_after_validator_function(fields.clean_payload, schema.list_schema()),
    StepDetails: _objects(_DETAIL),
    ModelCalls: _objects(_MODEL_CALL),
    AnyCrash: _CRASH,
}


def _check_of(kind: object) -> CoreSchema:
    """A field of a type that has no quick check must be null, or the message goes to the model."""
    if isinstance(kind, EnumType):
        return schema.literal_schema(list(map(str, kind.__members__.values())))
    return _CHECKS.get(kind, schema.none_schema())


class ShortCut:
    """Reads one model's messages, except those that set a field in `left_to_model`, which has further rules."""

    def __init__(self, model: type[fields.TraceMessage], left_to_model: Collection[str] = ()) -> None:
        checks = {}
        for name, kind in fields.field_types(model).items():
            field, check = model.model_fields[name], _check_of(None if name in left_to_model else kind)
            check = schema.nullable_schema(check) if field.default is None else check
            checks[name] = schema.typed_dict_field(check, required=field.is_required())
        self._validator = SchemaValidator(
            schema.typed_dict_schema(checks, extra_behavior="allow", config={"strict": True})
        )
        self._names = fields.field_names(model)
        self.defaults = {name: field.default for name, field in model.model_fields.items() if not field.is_required()}

    def read(self, payload: bytes | None) -> dict[str, Any] | None:
        """The fields that were sent. None for any message that is not in the common form: pass that to `decode`."""
        if not payload or len(payload) > limits.MESSAGE_BYTES or payload.find(b"\\u0000") >= 0:  # An escaped NUL.
            return None
        try:
            sent: dict[str, Any] = self._validator.validate_json(payload)
        except ValidationError:
            return None
        if not self._names.issuperset(sent):
            for name in sent.keys() - self._names:
                if field_meant(name, self._names):
                    return None
                del sent[name]
        if (trace_urn := sent.get("trace_urn")) is None:
            return None
        tenant = fields.tenant_in(trace_urn)
        return sent if tenant is None or sent.setdefault("tenant_id", tenant) == tenant else None
