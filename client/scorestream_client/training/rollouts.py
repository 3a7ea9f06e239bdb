"""A trainer's outcomes, filled in and made to fit in messages. It uses no Kafka."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

from pydantic_core import to_json

from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.publishing.encoding import FIELDS, encode, not_a_field
from scorestream_client.publishing.iterators import without_iterators
from scorestream_client.redaction import Redactor
from scorestream_client.training.completions import Fields, as_id, step_name
from scorestream_client.trimming import as_payload
from scorestream_schemas import ExecutionOutcome, limits
from scorestream_schemas.spelling import with_known_names

POLICY_FIELDS = ("output", "steps", "step_details")
"""The fields of an outcome that hold what the policy wrote."""
_DATASET_FIELDS = ("input", "data", "tools", "expected_steps")
_LARGE_FIELDS = (*POLICY_FIELDS, *_DATASET_FIELDS, "model_calls", "usage_by_model", "used_traces")
_ROOM_BYTES = limits.MESSAGE_BYTES - 1_000  # Publishing adds a timestamp and a tenant.
_DOES_NOT_FIT = f"it does not fit in {limits.MESSAGE_BYTES:,} bytes"

Column = tuple[str, ...]
"""Where a dataset's column lies in the outcome, such as ("data", "answer") or ("input",)."""


class Rollout(NamedTuple):
    fields: Fields
    """The outcome to publish."""
    outcome: ExecutionOutcome
    """The same, as a worker will read it."""
    message: Outgoing
    """The same, encoded and redacted."""
    left_out: tuple[Column, ...] = ()
    """The columns that were too large to send."""
    too_large: str | None = None
    """The limit that its completion is past, if any. Such a rollout is not published, since no judge could read it."""

    def outline(self, timestamp: datetime) -> "Rollout":
        """A small copy, as published with this timestamp. Of its text it says only which fields and columns it has."""
        outcome = self.outcome
        held: Fields = {name: True for name in _LARGE_FIELDS if getattr(outcome, name) is not None}
        if isinstance(outcome.data, dict):
            held["data"] = {name: True for name, value in outcome.data.items() if value is not None}
        return self._replace(
            fields={},
            outcome=outcome.model_copy(update=held | {"timestamp": timestamp}),
            message=self.message._replace(value=b""),
        )


def fill(
    outcomes: Iterable[object],
    defaults: Mapping[str, object],
    tenant_id: str | None = None,
    redactor: Redactor | None = None,
) -> list[Rollout]:
    """A rollout for each dict or ExecutionOutcome. Raises InvalidEvent, but never for what a policy wrote.

    A field that an outcome lacks is that of `defaults`, a new `trace_urn`, the status `unknown` or a window of 0.
    """
    rollouts = [_fitted(_filled(outcome, defaults), tenant_id) for outcome in outcomes]
    require_distinct(rollouts)
    return rollouts if redactor is None else [_redacted(rollout, redactor) for rollout in rollouts]


def require_distinct(rollouts: Iterable[Rollout]) -> None:
    """Raises InvalidEvent where two rollouts have one `trace_urn`."""
    for urn, count in Counter(rollout.outcome.trace_urn for rollout in rollouts).items():
        if count > 1:
            raise InvalidEvent(f"trace_urn: {urn!r} is given twice, and a trace has one reward")


def _redacted(rollout: Rollout, redactor: Redactor) -> Rollout:
    """A mark can be longer than the text that it replaces, so a completion may outgrow its message here."""
    value = redactor.event(rollout.message.value)
    if len(value) > limits.MESSAGE_BYTES:
        return rollout._replace(too_large=_DOES_NOT_FIT)
    return rollout._replace(message=rollout.message._replace(value=value))


def _filled(outcome: object, defaults: Mapping[str, object]) -> Fields:
    if isinstance(outcome, ExecutionOutcome):
        outcome = outcome.model_dump(exclude_unset=True)
    if not isinstance(outcome, Mapping):
        raise InvalidEvent(f"outcomes: must be a list of dicts or ExecutionOutcomes, not {type(outcome).__name__}")
    outcome = with_known_names(outcome, FIELDS[ExecutionOutcome])
    if unknown := outcome.keys() - FIELDS[ExecutionOutcome]:
        raise InvalidEvent(not_a_field(ExecutionOutcome, min(map(str, unknown))))
    if outcome.get("backfill"):
        raise InvalidEvent("backfill: such an outcome gets no reward")
    given = {name: value for name, value in without_iterators(outcome).items() if value is not None}
    if "task_id" in given:
        given["task_id"] = as_id(given["task_id"])
    return {"trace_urn": uuid4().hex, "status": "unknown", "reward_window_seconds": 0, **defaults, **given}


def _fitted(fields: Fields, tenant_id: str | None) -> Rollout:
    """A completion is never cut, since the part that is cut could be the one that trips a veto."""
    with suppress(InvalidEvent):
        whole = encode(ExecutionOutcome, fields, tenant_id=tenant_id)
        if len(whole.message.value) <= _ROOM_BYTES:
            return Rollout(fields, whole.event, whole.message)
    small = {name: value for name, value in fields.items() if name not in (*POLICY_FIELDS, *_DATASET_FIELDS)}
    bare = encode(ExecutionOutcome, small, tenant_id=tenant_id)
    written = {name: _mended(name, fields[name]) for name in POLICY_FIELDS if name in fields}
    for name in ("steps", "step_details"):
        if isinstance(calls := written.get(name), list) and len(calls) > limits.LIST_ITEMS:
            return Rollout(small, bare.event, bare.message, (), f"it has more than {limits.LIST_ITEMS:,} tool calls")
    room_bytes = _ROOM_BYTES - len(bare.message.value) - len(to_json(written))
    if room_bytes < 0:
        return Rollout(small, bare.event, bare.message, too_large=_DOES_NOT_FIT)
    kept, left_out = _smallest_columns({n: as_payload(fields[n]) for n in _DATASET_FIELDS if n in fields}, room_bytes)
    fields = small | written | kept
    fitted = encode(ExecutionOutcome, fields, tenant_id=tenant_id)
    return Rollout(fields, fitted.event, fitted.message, left_out)


def _mended(name: str, written: object) -> object:
    """One of POLICY_FIELDS as valid JSON, with tool names that an outcome can hold."""
    written = as_payload(written)
    if name == "output" or not isinstance(written, list):
        return written
    if name == "steps":
        return [step_name(step) for step in written]
    return [call | {"name": step_name(call.get("name"))} if isinstance(call, dict) else call for call in written]


def _smallest_columns(dataset: Fields, room_bytes: int) -> tuple[Fields, tuple[Column, ...]]:
    """The dataset's fields without their largest columns, so that they fit. Also returns those columns."""
    data = dataset.pop("data") if isinstance(dataset.get("data"), dict) else {}
    sizes: dict[Column, int] = {(name,): len(to_json({name: value})) for name, value in dataset.items()}
    sizes |= {("data", name): len(to_json({name: value})) for name, value in data.items()}
    excess_bytes, left_out = sum(sizes.values()) - room_bytes, []
    for column in sorted(sizes, key=lambda column: -sizes[column]):
        if excess_bytes <= 0:
            break
        del (dataset if len(column) == 1 else data)[column[-1]]
        excess_bytes -= sizes[column]
        left_out.append(column)
    return dataset | ({"data": data} if data else {}), tuple(left_out)
