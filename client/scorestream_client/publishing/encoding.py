"""Validate, stamp and encode an event. Nothing here blocks, and what is validated is the very bytes to be sent."""

import os
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from pydantic_core import to_json

from scorestream_client.contradictions import refuse_contradiction
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_client.mending import read_json, write_mended
from scorestream_schemas import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.enums import SOURCES
from scorestream_schemas.fields import EPOCH, TraceMessage, clamped, field_names, tenant_in
from scorestream_schemas.spelling import field_meant, with_known_names

Event = TypeVar("Event", bound=ExecutionOutcome | FeedbackSignal)

TOPICS: dict[type[TraceMessage], Topic] = {ExecutionOutcome: Topic.OUTCOMES, FeedbackSignal: Topic.SIGNALS}
FIELDS = {model: field_names(model) for model in TOPICS}


@dataclass(frozen=True, slots=True)
class Encoded(Generic[Event]):
    event: Event
    """The event as the worker will read it."""
    message: Outgoing
    unknown: list[str]
    """The keys that were given and not sent, since they name no field."""


class _Stamps:
    """The time of day, except that it never repeats or steps back within a process."""

    def __init__(self) -> None:
        self._last_microseconds = 0
        self._new_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def next(self) -> datetime:
        with self._lock:
            now = self._last_microseconds = max(time.time_ns() // 1_000, self._last_microseconds + 1)
        return EPOCH + timedelta(microseconds=now)


next_stamp = _Stamps().next


def encode(
    model: type[Event],
    fields: Mapping[str, Any],
    *,
    tenant_id: str | None = None,
    stamp: bool = True,
    mend_text: bool = True,
) -> Encoded[Event]:
    """Make the message for one event, leaving out null and unknown fields. Safe in threads.

    `tenant_id` is for an event that names no tenant, either in that field or in its URN. With `stamp`, an event without
    a timestamp gets one later than every other that this process gave. Without `mend_text`, text that is not UTF-8
    is refused. Raises InvalidEvent, naming the field.
    """
    known = FIELDS[model]
    given, fields = fields, with_known_names(fields, known)
    sent = {
        name: float(value) if isinstance(value, Decimal) else value
        for name, value in fields.items()
        if value is not None and name in known
    }
    if tenant_id is not None and "tenant_id" not in sent and tenant_in(str(sent.get("trace_urn"))) is None:
        sent["tenant_id"] = tenant_id
    if stamp and "timestamp" not in sent:
        sent["timestamp"] = next_stamp()
    if fields is not given and model is FeedbackSignal and "feedback_source" in given and "trace_urn" in given:
        # An earlier release may have stored it without the respelt fields. The worker can tell only by their spelling.
        spelt = {field_meant(name, known): name for name in given.keys() - fields.keys()}
        sent = {spelt.get(name, name): value for name, value in sent.items()}
    payload = _json(sent, mend_text)
    event = decode(model, payload)
    if isinstance(event, ExecutionOutcome) and "tags" in sent and len(event.tags or ()) < len(fields["tags"]):
        # The event has left out the tags that look like secrets. So must the message, which Kafka keeps.
        payload = _json(sent | {"tags": event.tags}, mend_text)
    if b"NaN" in payload or b"Infinity" in payload:
        # The event has null in their place. So must the message, for readers that take only standard JSON.
        payload = to_json(read_json(payload), inf_nan_mode="null")
        event = decode(model, payload)
    if isinstance(event, FeedbackSignal):
        _check_own_scale(event)
        if event.metric is None or isinstance(event.value, bool):  # A metric's rules may read any other value.
            refuse_contradiction(event)
    unknown = [] if fields.keys() <= known else [name for name in fields if name not in known]
    return Encoded(event, Outgoing(TOPICS[model], key_of(event), payload), unknown)


def key_of(event: ExecutionOutcome | FeedbackSignal) -> bytes:
    """The Kafka key: the event's trace, or the session of a signal that names no trace."""
    return str(event.trace_urn or event.session_id).encode()


def not_a_field(model: type[TraceMessage], name: str) -> str:
    """What to tell a publisher about a key that was not read."""
    if meant := field_meant(name, FIELDS[model]):
        return f"{name}: repeats {meant}"
    guess = "".join(f"; did you mean {near}?" for near in get_close_matches(name, FIELDS[model], n=1, cutoff=0.5))
    return f"{name}: is not a field of {model.__name__}{guess}"


def fields_of(message: TraceMessage) -> dict[str, Any]:
    """A model instance as `encode` takes it. A tenant that nobody set is left to the publisher's default."""
    return message.model_dump(exclude=None if "tenant_id" in message.model_fields_set else {"tenant_id"})


def _check_own_scale(signal: FeedbackSignal) -> None:
    """Check `value` against the signal's scale, which needs no stored rules."""
    if signal.scale is None or signal.retracted or signal.value is None or isinstance(signal.value, bool | str):
        return
    low, high = signal.scale
    if SOURCES[signal.feedback_source].default is None and not low <= clamped(signal.value, low, high) <= high:
        raise InvalidEvent(f"value: is off the scale {low:g} to {high:g}")


def _json(fields: dict[str, Any], mend_text: bool) -> bytes:
    try:
        return _dump(fields)
    except (ValueError, TypeError):
        return b"{%s}" % b",".join(_entry(name, value, mend_text) for name, value in fields.items())


def _entry(name: str, value: object, mend_text: bool) -> bytes:
    try:
        text = _dump(value)
    except (ValueError, TypeError) as error:
        if not mend_text and "utf-8" in str(error).lower():
            raise InvalidEvent(f"{name}: holds text that is not UTF-8") from None
        try:
            text = write_mended(value, lambda leaf: _dump(leaf).decode(), _refuse_cycle).encode()
        except (ValueError, TypeError) as error:
            raise InvalidEvent(f"{name}: {str(error).rpartition('Error: ')[2]}") from None
    return b"%s:%s" % (to_json(name), text)


def _refuse_cycle() -> str:
    raise ValueError("holds itself")


def _dump(value: object) -> bytes:
    # NaN is written as it is, for `decode` to judge. As null, a score would pass for absent and take a default.
    return to_json(value, inf_nan_mode="constants", fallback=_plain)


def _plain(value: Any) -> Any:
    """Convert NumPy's and PyTorch's numbers and arrays, in which trainers hold their scores."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"holds a value of type {type(value).__name__}, which is not JSON")
