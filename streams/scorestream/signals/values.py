"""The score or the category that a signal is read as."""

from contextlib import suppress

from scorestream.scores.metrics import declared_name, metric_rules, read_value
from scorestream_client.contradictions import refuse_contradiction
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal, FeedbackSource
from scorestream_schemas.categories import declared_category
from scorestream_schemas.enums import SOURCES


def score_of(signal: FeedbackSignal, rules: Rules) -> float | None:
    """Returns None for a retraction, and for a signal that is only a category.

    Raises InvalidEvent for a `value` that is unreadable or contradicts its source.
    """
    if signal.retracted:
        return None
    if signal.score is not None:
        return signal.score
    default = SOURCES[signal.feedback_source].default
    if signal.value is None or category_of(signal, rules):
        return default
    if default is not None:
        refuse_contradiction(signal, _declared_goodness(signal, signal.value, rules))
        return default
    return read_value(signal.feedback_source, signal.value, signal.scale, metric_rules(rules, signal.metric))


def category_of(signal: FeedbackSignal, rules: Rules) -> str | None:
    if signal.retracted or not isinstance(signal.value, str):
        return None
    return declared_category(signal.value, metric_rules(rules, signal.metric).categories)


def _declared_goodness(signal: FeedbackSignal, value: bool | float | str, rules: Rules) -> float | None:
    """Where its metric's section puts a label or a number, from 0 to 1."""
    if (
        signal.metric is not None
        and not isinstance(value, bool)
        and declared_name(rules, signal.metric) in rules.metrics
    ):
        with suppress(InvalidEvent):
            score = read_value(FeedbackSource.EVALUATOR, value, signal.scale, metric_rules(rules, signal.metric))
            return (score + 1) / 2
    return None
