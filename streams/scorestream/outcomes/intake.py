"""Reading a batch of the topic `outcomes`."""

from scorestream import monitoring
from scorestream.outcomes.arrival import Arrived, Fields, arrive
from scorestream.outcomes.overlay import ASSEMBLED, as_assembled, own_arrival
from scorestream.runtime.batches import Effects, Incoming, arrival, decode_event
from scorestream.runtime.plain import ShortCut
from scorestream.scores.horizons import Horizons
from scorestream.scores.store.gate import require_young
from scorestream_client.errors import InvalidEvent
from scorestream_schemas import ExecutionOutcome


def not_null(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


_SHORT_CUT = ShortCut(ExecutionOutcome, left_to_model=["retry_of"])
_DEFAULTS = not_null(_SHORT_CUT.defaults)


def plain_outcome(payload: bytes | None) -> Fields | None:
    """The outcome's fields without the null ones, or None for a message that needs the full model."""
    sent = _SHORT_CUT.read(payload)
    return sent and _DEFAULTS | (not_null(sent) if None in sent.values() else sent)


def read_outcomes(messages: list[Incoming], effects: Effects, horizons: Horizons | None = None) -> list[Arrived]:
    """The valid outcomes. The other messages become dead letters."""
    outcomes = []
    for message in messages:
        try:
            fields = plain_outcome(message.value) or not_null(vars(decode_event(ExecutionOutcome, message, effects)))
            outcome = arrive(fields, arrival(message), keyed=message.key == fields["trace_urn"].encode())
            if message.value and message.value.startswith(ASSEMBLED):
                outcome = as_assembled(outcome, message.value)
            if horizons:
                require_young(horizons, outcome.trace[0], outcome.timestamp, own_arrival(outcome))
        except InvalidEvent as error:
            effects.refuse(message, error)
            continue
        outcomes.append(outcome)
        if fields.get("timestamp") not in (None, outcome.timestamp):
            effects.after_delivery.append(monitoring.FUTURE_TIMESTAMPS.inc)
    return outcomes
