"""Refusing a `value` that says the opposite of its source, such as OUTCOME_SUCCESS with `false`.

A source with a default score does not read its value, so such a signal would count as the very thing that it denies.
"""

from scorestream_client.errors import InvalidEvent
from scorestream_schemas import FeedbackSignal
from scorestream_schemas.enums import SOURCES

_DENIALS = ("false", "no", "0")
_THUMBS = {"up": 1.0, "down": 0.0}


def refuse_contradiction(signal: FeedbackSignal, goodness: float | None = None) -> None:
    """Raises InvalidEvent. `goodness` is where the metric's rules put the value, from 0 to 1, if they can read it."""
    default, value = SOURCES[signal.feedback_source].default, signal.value
    if default is None or value is None or signal.score is not None or signal.retracted:
        return
    if goodness is None:
        goodness = _plain_goodness(signal, is_praise=default > 0)
    if goodness is None:
        # Without a scale, false and 0 say that what the source names did not happen.
        contradicts = not value or (isinstance(value, str) and value.strip().casefold() in _DENIALS)
    else:
        contradicts = goodness < 0.5 if default > 0 else goodness > 0.5
    if contradicts and value != "":
        raise InvalidEvent(
            f"value: contradicts {signal.feedback_source}, which would count as {default:g}: send the source of what "
            "happened, with no value, or send the value as an EVALUATOR's"
        )


def _plain_goodness(signal: FeedbackSignal, is_praise: bool) -> float | None:
    if isinstance(signal.value, str):
        return _THUMBS.get(signal.value.casefold())
    if signal.value is None or isinstance(signal.value, bool):
        return None
    if signal.scale is not None:
        return (signal.value - signal.scale[0]) / (signal.scale[1] - signal.scale[0])
    return signal.value if is_praise else None  # With a complaint, a bare number may count the retries.
