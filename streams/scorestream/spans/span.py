"""A span as plain values, which is all that a convention sees of OTLP."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import orjson

from scorestream_client.json_bytes import canonical, compact
from scorestream_schemas.fields import EPOCH

TRACE_SPANS = 20_000
"""The most spans that make one outcome."""
NO_SPAN_ID = "f" * 16
"""The span id of a log record that names only its trace."""
THINNED = "scorestream.thinned"
"""An attribute that marks a span from which we dropped attributes or events, because it was too large."""

Attributes = dict[str, Any]
"""The values are JSON, and may be of any type whatever the key: a sender can put anything there."""


class Event(NamedTuple):
    """A span event or a log record. A log record's body is the attribute `body`."""

    name: str
    time_ns: int
    attributes: Attributes


class Span(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str | None = None
    name: str = ""
    start_ns: int = 0
    end_ns: int = 0
    error: str | None = None
    """The status message if the status is ERROR, where it may be empty. Otherwise None."""
    attributes: Mapping[str, Any] = {}
    events: tuple[Event, ...] = ()
    resource: Mapping[str, Any] = {}
    scope: str = ""
    """The name of the instrumentation that made the span."""
    has_remote_parent: bool = False
    is_log: bool = False
    """Whether this only carries a log record, as its one event, for the span with the same id."""

    def first(self, *keys: str) -> Any:
        """The value of the first of these attributes that the span has, or None."""
        for key in keys:
            if (value := self.attributes.get(key)) is not None:
                return value
        return None


def time_of(nanoseconds: int) -> datetime:
    return EPOCH + timedelta(microseconds=nanoseconds // 1_000)


def milliseconds(start_ns: int, end_ns: int) -> float | None:
    """None where the start is missing, or after the end."""
    return (end_ns - start_ns) / 1e6 if 0 < start_ns <= end_ns else None


def timing(span: Span, run_start_ns: int) -> dict[str, float]:
    """A call's place on its run's timeline, as far as it is known."""
    times = {
        "start_ms": milliseconds(run_start_ns, span.start_ns),
        "duration_ms": milliseconds(span.start_ns, span.end_ns),
    }
    return {name: time for name, time in times.items() if time is not None}


def packed(span: Span) -> bytes:
    """The stored form. Equal spans give equal bytes, in whichever encoding they came."""
    return compact(canonical((*span[:8], [tuple(event) for event in span.events], *span[9:])))


def unpacked(stored: bytes) -> Span:
    values = orjson.loads(stored)
    values[8] = tuple(map(Event._make, values[8]))
    return Span._make(values)
