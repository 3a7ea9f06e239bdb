"""Reading a batch of the topic `signals`."""

from collections.abc import Iterator
from typing import Any

from scorestream import monitoring
from scorestream.runtime.batches import Effects, Incoming, arrival, decode_event
from scorestream.runtime.plain import ShortCut
from scorestream.scores.horizons import Horizons
from scorestream.scores.messages import record_message
from scorestream.scores.records import Record, event_time, expire_text
from scorestream.scores.store.gate import require_young
from scorestream.signals.changes import Change, foreign_change, session_change
from scorestream.signals.foreign import ForeignScore, is_foreign
from scorestream.signals.records import record_of
from scorestream.signals.values import score_of
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.config import LARGEST_WRITTEN_BYTES
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal, FeedbackSource, FeedbackType, limits
from scorestream_schemas.enums import SOURCES

_SHORT_CUT = ShortCut(FeedbackSignal)
_SOURCE_NAMED = dict(FeedbackSource.__members__)
_LONGEST_URN = "\1" * limits.ID_BYTES
"""A session's signal is measured on this trace, so that its record will fit in a message on any."""


def plain_signal(payload: bytes | None) -> dict[str, Any] | None:
    """All the fields of a signal with either a score or a value, or None for a message that needs the full model."""
    if (sent := _SHORT_CUT.read(payload)) is None:
        return None
    sent = _SHORT_CUT.defaults | sent
    if sent["retracted"]:
        return None
    if (score := sent["score"]) is None:
        return None if sent["value"] is None else sent
    rule = SOURCES[sent["feedback_source"]]
    return sent if rule.low <= score <= rule.high and sent["value"] is None and sent["scale"] is None else None


def as_model(plain: dict[str, Any]) -> FeedbackSignal:
    """The model of what `plain_signal` gave. It is made as an unpickled one is, so nothing is checked again.

    Its `model_fields_set` is empty, which spares it the search for respelt fields: a plain signal has none.
    """
    plain["feedback_source"] = _SOURCE_NAMED[plain["feedback_source"]]
    plain["feedback_type"] = plain["feedback_type"] and FeedbackType(plain["feedback_type"])
    signal = object.__new__(FeedbackSignal)
    signal.__setstate__({"__dict__": plain, "__pydantic_fields_set__": set()})
    return signal


def read_signals(
    messages: list[Incoming], rules: Rules, effects: Effects, changes: list[Change], horizons: Horizons | None = None
) -> Iterator[tuple[Record, Outgoing, FeedbackSignal | None, bytes]]:
    """Each valid signal's record, its message, the model if one was built, and the signal as it was sent.

    Sessions' signals and foreign scores are added to `changes` instead. Invalid messages become dead letters.
    """
    for message in messages:
        try:
            if sent := plain_signal(message.value):
                signal, score = None, sent["score"]
                if score is None or sent["feedback_source"] == "EVALUATOR":
                    score = score_of(signal := as_model(sent), rules)
            elif message.value and is_foreign(message.value):
                foreign, arrived_at = decode(ForeignScore, message.value), arrival(message)
                arrived_at = min(arrived_at, foreign.first_arrived_at or arrived_at)
                times = (event_time(time, arrived_at) for time in (foreign.sent_at, foreign.timestamp))
                require_young(horizons, foreign.tenant_id, min(times), arrived_at)
                changes.append(foreign_change(foreign, message.value, arrived_at))
                continue
            else:
                signal = decode_event(FeedbackSignal, message, effects)
                sent, score = vars(signal), score_of(signal, rules)
            record = record_of(sent, score, arrival(message))
            if (
                horizons
                and require_young(horizons, sent["tenant_id"], record["timestamp"], record["arrived_at"]).text_expired
            ):
                expire_text(record, bool(sent["calls"]))
            if record["trace_urn"] is None:
                record["trace_urn"] = _LONGEST_URN
            outgoing = record_message(record)
            if len(outgoing.value) > LARGEST_WRITTEN_BYTES:
                raise InvalidEvent("metadata: is too large once its numbers are written out")
        except InvalidEvent as error:
            effects.refuse(message, error)
            continue
        if sent["timestamp"] not in (None, record["timestamp"]):
            effects.after_delivery.append(monitoring.FUTURE_TIMESTAMPS.inc)
        record["metadata"] = None  # It is in `outgoing`, and parsed it can take many times its size.
        if signal is not None and signal.trace_urn is None:
            changes.append(session_change(signal, record))
        else:
            yield record, outgoing, signal, message.value or b""
