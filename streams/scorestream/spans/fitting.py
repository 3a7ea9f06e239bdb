"""Making an assembled outcome valid. No attribute, however wrong or large, may cost a trace its outcome."""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from pydantic_core import from_json

from scorestream.outcomes.plain import plain_outcome
from scorestream.spans.cutting import cut_outcome, shallow
from scorestream.spans.stated import ID_FIELDS, MISSPELT_STATUS
from scorestream.spans.values import as_text
from scorestream_client.decoding import decode, without_misfits
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import canonical
from scorestream_client.trimming import cut_text, plain_text, size
from scorestream_schemas import ExecutionOutcome, limits
from scorestream_schemas.fields import read_id
from scorestream_schemas.secret_patterns import is_secret

_OUTCOME_BYTES = 900_000
_STEPS_BYTES = 350_000
_DISPENSABLE = ExecutionOutcome.model_fields.keys() - {"trace_urn", "tenant_id", "status"}
"""Spans cannot be refused once their trace is joined, so any attribute is left out as a descriptive field is."""


class Fitted(NamedTuple):
    body: bytes
    """A valid ExecutionOutcome."""
    left_out: list[str]
    """The fields whose values did not fit."""


def fit(fields: dict[str, Any]) -> Fitted:
    # An attribute such as a version of 1.5 is a number only because of how it was set.
    fields = fields | {name: _digits(fields[name]) for name in ID_FIELDS & fields.keys()}
    if isinstance(tags := fields.get("tags"), dict):
        fields["tags"] = {tag: text for tag, text in tags.items() if not is_secret(_name(tag), _name(as_text(text)))}
    left_out = ["status"] if fields.pop(MISSPELT_STATUS, False) else []
    with suppress(InvalidEvent, orjson.JSONEncodeError):
        if len(body := canonical(fields)) <= _OUTCOME_BYTES:
            if plain_outcome(body) is None:
                decode(ExecutionOutcome, body)
            return Fitted(body, left_out)
    fields = shallow(fields)
    _shorten_names(fields)
    _, misfits = without_misfits(ExecutionOutcome, from_json(canonical(fields)), _DISPENSABLE)
    fields = {name: value for name, value in fields.items() if name not in misfits}
    cut_outcome(fields, _OUTCOME_BYTES)
    return Fitted(canonical(fields), left_out + misfits)


def _digits(value: Any) -> Any:
    return str(read_id(value)) if type(value) in (int, float) else value


def _shorten_names(fields: dict[str, Any]) -> None:
    """Past the limit on lists only the first steps are named, but `step_count` counts them all."""
    if isinstance(steps := fields.get("steps"), list):
        fields.setdefault("step_count", len(steps))
        steps = steps[: limits.LIST_ITEMS]
        room = limits.ID_BYTES if size(steps) <= _STEPS_BYTES else min(limits.ID_BYTES, _STEPS_BYTES // len(steps))
        fields["steps"] = [_name(step, room) for step in steps]
    if isinstance(details := fields.get("step_details"), list):
        fields["step_details"] = [
            each | {"name": _name(each.get("name"))} if isinstance(each, dict) else each
            for each in details[: limits.LIST_ITEMS]
        ]
    if isinstance(tags := fields.get("tags"), dict):
        fields["tags"] = {_name(tag): _name(tags[tag]) for tag in sorted(filter(None, tags))[: limits.TAGS]}


def _name(value: Any, limit_bytes: int = limits.ID_BYTES) -> Any:
    return cut_text(plain_text(value), limit_bytes) if isinstance(value, str) else value
