"""Reading a batch of the topic `outcomes`."""

from collections.abc import Mapping

from scorestream import monitoring
from scorestream.outcomes.arrival import Arrived, Fields, arrive
from scorestream.outcomes.overlay import ASSEMBLED, as_assembled, own_arrival
from scorestream.outcomes.plain import not_null, plain_outcome
from scorestream.outcomes.usage import with_usage
from scorestream.runtime.batches import Effects, Incoming, arrival, decode_event
from scorestream.scores.horizons import Horizons
from scorestream.scores.records import event_time
from scorestream.scores.store.gate import require_young
from scorestream_client.errors import InvalidEvent
from scorestream_client.price_settings import Price
from scorestream_schemas import ExecutionOutcome


def _arrive_priced(fields: Fields, message: Incoming, prices: Mapping[str, Price]) -> Arrived:
    """The version is that of the outcome as it was sent, so a replay under other prices replaces nothing."""
    arrived_at, keyed = arrival(message), message.key == fields["trace_urn"].encode()
    fields.pop("usage_by_model", None)
    if "model_calls" not in fields:
        return arrive(fields, arrived_at, keyed)
    priced = with_usage(fields, event_time(fields.get("timestamp"), arrived_at), prices)
    return arrive(priced, arrived_at, keyed)._replace(version=arrive(fields, arrived_at).version)


def read_outcomes(
    messages: list[Incoming], effects: Effects, horizons: Horizons | None = None, prices: Mapping[str, Price] = {}
) -> list[Arrived]:
    """The valid outcomes. The other messages become dead letters."""
    outcomes = []
    for message in messages:
        try:
            fields = plain_outcome(message.value) or not_null(vars(decode_event(ExecutionOutcome, message, effects)))
            outcome = _arrive_priced(fields, message, prices)
            if message.value and message.value.startswith(ASSEMBLED):
                outcome = as_assembled(outcome, message.value)
            if horizons:
                require_young(
                    horizons, outcome.trace[0], outcome.timestamp, own_arrival(outcome), "offline_run" in fields
                )
        except InvalidEvent as error:
            effects.refuse(message, error)
            continue
        outcomes.append(outcome)
        if fields.get("timestamp") not in (None, outcome.timestamp):
            effects.after_delivery.append(monitoring.FUTURE_TIMESTAMPS.inc)
    return outcomes
