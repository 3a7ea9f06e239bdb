"""The worker's copy of a Feedback, which has its options and none of its code. Only judges' processes import that."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from scorestream.evaluations.feedback import Feedback

PLAIN_AGGS: dict[str, Callable[..., Any]] = {"mean": fmean, "min": min, "max": max}
"""The aggregators that the worker runs itself, since they cannot hang."""


def outline(feedback: Feedback) -> dict[str, Any]:
    """All that `stand_in` needs, as JSON."""
    definition, retry_failed = feedback.definition, feedback.retry_failed
    return feedback.description | {
        "has_plain_agg": feedback.agg is PLAIN_AGGS.get(str(feedback.description["agg"])),
        "if_missing": feedback.if_missing,
        "confidence": definition.confidence,
        "sample": definition.sample,
        "when": definition.when,
        "concurrency": feedback.concurrency and int(feedback.concurrency),
        "calls_per_minute": feedback.calls_per_minute and float(feedback.calls_per_minute),
        "max_attempts": feedback.max_attempts,
        "retry_failed": None if retry_failed is None else retry_failed.total_seconds(),
        "isolate": feedback.isolate,
        "request_for_each": feedback.request_for_each,
    }


def stand_in(outlined: dict[str, Any]) -> Feedback:
    """A Feedback with the same definition and id."""
    options = dict(outlined)
    function, agg, has_plain_agg = options.pop("function"), options.pop("agg"), options.pop("has_plain_agg")
    request_for_each = options.pop("request_for_each")
    feedback = Feedback(_absent(function), agg=_absent(agg), **options)
    feedback.request_for_each = request_for_each
    if has_plain_agg:
        feedback.agg = PLAIN_AGGS[agg]
    return feedback


def _absent(name: str) -> Callable[..., Any]:
    def absent(*_: object, **__: object) -> None:
        raise RuntimeError(f"{name} can be called only in a judges' process.")

    absent.__qualname__ = name
    return absent
