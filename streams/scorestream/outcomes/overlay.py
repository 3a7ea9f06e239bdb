"""Laying a published outcome over the one that was assembled from the same trace's spans.

Each of the two is a layer, with versions of its own. An assembled version is a small number that rises with the count
of spans. The standing outcome's version is the sum of its layers', so it rises with either, in any order of arrival.
"""

import re
from datetime import datetime
from typing import NamedTuple

from scorestream.outcomes.arrival import PERSONAL, Arrived, Fields, arrive, without_text
from scorestream.outcomes.usage import TOTALS
from scorestream_client.json_bytes import canonical, loads
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_schemas import ExecutionOutcome

ASSEMBLED = b'{"assembled_from_spans":'
"""How an assembled outcome's message begins. The API and the client drop unknown fields, so they cannot send it."""
_RENEWS = b',"renews_window":true'
_EXPIRED = b',"spans_expired":true'
_SPAN_COUNT = re.compile(rb"(\d{1,9})(%s)?(%s)?" % (_RENEWS, _EXPIRED))
_ASSEMBLED_VERSION = "0" * 16
"""How an assembled version begins, where a published one has its time."""
_DEFAULTS = {name: field.default for name, field in ExecutionOutcome.model_fields.items() if not field.is_required()}
_DEFAULTS["status"] = "unknown"  # A publisher that does not know how a run ended says nothing against its spans.
_KEYED = ("data", "tags", "incomplete_text")


class Layers(NamedTuple):
    assembled: Arrived
    published: Arrived


def assembled_message(
    trace_urn: str, body: bytes, span_count: int, *, renews_window: bool = False, text_expired: bool = False
) -> Outgoing:
    """An outcome whose text has expired still carries it, since retries are inferred from a hash of the input."""
    value = b"%s%d%s%s,%s" % (ASSEMBLED, span_count, _RENEWS * renews_window, _EXPIRED * text_expired, body[1:])
    return Outgoing(Topic.OUTCOMES, trace_urn.encode(), value)


def as_assembled(outcome: Arrived, payload: bytes) -> Arrived:
    """Give the outcome of a message that begins with ASSEMBLED its version."""
    count = _SPAN_COUNT.match(payload, len(ASSEMBLED))
    if count is None:
        return outcome
    version = f"{_ASSEMBLED_VERSION}{int(count[1]) + 1:08x}{outcome.version[-8:]}"
    outcome = outcome._replace(version=version, renews_window=bool(count[2]))
    return without_text(outcome) if count[3] else outcome


def is_assembled(version: str) -> bool:
    return version.startswith(_ASSEMBLED_VERSION)


def own_arrival(outcome: Arrived) -> datetime | None:
    """The arrival by which its age is judged. An assembled outcome has none: its spans were let in by theirs."""
    return None if is_assembled(outcome.version) else outcome.arrived_at


def stripped(layer: Arrived) -> Arrived:
    """The layer without its actor, tags and payloads."""
    fields = {name: value for name, value in layer.fields.items() if name not in PERSONAL}
    return layer._replace(fields=fields, body=canonical(fields), repeat_key=None, anonymous=True)


def _still_true(below: Fields, above: Fields) -> Fields:
    """The assembled fields, without those that describe model calls or a text which the published ones replace."""
    stale = TOTALS if "usage_by_model" in above else ()
    kept = {name: value for name, value in below.items() if name not in (*stale, "incomplete_text")}
    replaced = {*above, *(above["data"] if isinstance(above.get("data"), dict) else ())}
    marks = {name: flaw for name, flaw in below.get("incomplete_text", {}).items() if name not in replaced}
    return kept | {"incomplete_text": marks} if marks else kept


def laid_over(layers: Layers) -> Arrived:
    """A field that holds its default counts as not set, since clients send their defaults.

    Of two timestamps the earlier stands. Clients stamp an outcome as they send it, and a checker that runs an hour
    later must not move the run in time, nor its session's signals to another trace.
    """
    below, above = (loads(layer.body) for layer in layers)
    below = _still_true(below, above)
    fields: Fields = below | {name: value for name, value in above.items() if value != _DEFAULTS.get(name)}
    for name in _KEYED:
        if isinstance(below.get(name), dict) and isinstance(above.get(name), dict):
            fields[name] = below[name] | above[name]
    # A layer's time is already held to its own arrival.
    stated = (layer.timestamp for layer, sent in zip(layers, (below, above), strict=True) if "timestamp" in sent)
    fields["timestamp"] = min(stated, default=layers.assembled.timestamp)
    outcome = arrive(fields, max(layer.arrived_at for layer in layers))
    version = f"{sum(int(layer.version, 16) for layer in layers):032x}"
    return outcome._replace(version=version, anonymous=layers.published.anonymous)
