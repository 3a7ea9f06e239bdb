"""The fields that an attribute states outright, on any span or resource of a trace. The outermost span wins."""

from collections.abc import Mapping
from typing import Any

from scorestream.spans.reading import FIELD_ATTRIBUTES, OWN_PREFIX, tags_of
from scorestream.spans.span import Span
from scorestream.spans.values import as_text, from_json, parsed, under
from scorestream_schemas import ExecutionOutcome, OutcomeStatus
from scorestream_schemas.fields import Id, Payload, Time, field_types

_TYPES = field_types(ExecutionOutcome)
_SETTABLE = _TYPES.keys() - {"trace_urn", "tenant_id"}
"""A trace's spans are stored under these two before the others have come, so no span can change them."""
ID_FIELDS = frozenset(name for name in _SETTABLE if _TYPES[name] == Id)
_KEYED = ("tags", "data")
MISSPELT_STATUS = "misspelt_status"
"""A key among the fields, for `fit` to report. The status stays as it was, since a typo must not hide a failure."""


def _attributes(spans: list[Span]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for span in reversed(spans):
        merged.update(span.resource)
    for span in reversed(spans):
        merged.update(span.attributes)
    return merged


def conventional_fields(spans: list[Span]) -> dict[str, Any]:
    """What the conventions' `fields` and `tags` give. The spans come outermost first."""
    attributes, fields = _attributes(spans), {}
    for name, keys in FIELD_ATTRIBUTES.items():
        if found := [value for key in keys if (value := attributes.get(key)) not in (None, "")]:
            fields[name] = _typed(name, found[0])
    if tags := {name: as_text(value) for name, value in tags_of(spans, attributes).items()}:
        fields["tags"] = tags
    return fields


def lay_stated_fields(fields: dict[str, Any], spans: list[Span]) -> None:
    """Set each field that has an attribute `scorestream.FIELD`. `tags` and `data` are set key by key."""
    for key, value in sorted(under(_attributes(spans), OWN_PREFIX).items()):
        name, _, part = key.partition(".")
        if value is None or name not in _SETTABLE or (part and name not in _KEYED):
            continue
        value = {part: parsed(value) if name == "data" else value} if part else _typed(name, value)
        if name == "tags" and isinstance(value, dict):
            value = {tag: as_text(text) for tag, text in value.items()}
        if name in _KEYED and isinstance(value, dict) and isinstance(fields.get(name), Mapping):
            value = fields[name] | value
        if name == "status" and str(value).upper() not in OutcomeStatus.__members__:
            fields[MISSPELT_STATUS] = True
            continue
        fields[name] = value


def _typed(name: str, value: Any) -> Any:
    """Attributes from the environment are always text, and an object can only be sent as JSON text."""
    if name in ID_FIELDS or not isinstance(value, str) or _TYPES[name] == Time:
        return value
    return parsed(value) if _TYPES[name] == Payload else from_json(value)
