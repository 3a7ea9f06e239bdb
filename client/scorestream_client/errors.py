"""Errors, sorted by what the caller does about them. Their text is one sentence for the user, free of secrets."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ScorestreamError(Exception):
    """Stop: trying again cannot help until someone does what the message says."""


class SettingsError(ScorestreamError):
    """Stop: a setting is wrong or missing."""


class Unavailable(ScorestreamError):
    """Retry: Kafka or Postgres is away, or cannot take the work now. Never a reason for a dead letter."""


class InvalidEvent(ScorestreamError, ValueError):
    """Refuse or dead-letter: the event breaks a rule. The message names the field."""


MISDIRECTED = {
    ("status", "feedback_source"): "message: has a feedback_source and no status, so it belongs in signals",
    ("feedback_source", "status"): "message: has a status and no feedback_source, so it belongs in outcomes",
}
"""The reason for an event of the other kind, by the field that it lacks and the one that it has in its place."""


def _misdirected(error: "ValidationError") -> str | None:
    for fault in error.errors(include_url=False, include_context=False):
        for (lacked, held), reason in MISDIRECTED.items():
            if (fault["type"], fault["loc"]) == ("missing", (lacked,)) and held in fault["input"]:
                return reason
    return None


def describe(error: "ValidationError") -> str:
    """`field: what is wrong`, for the first few faults. It never quotes the input."""
    if reason := _misdirected(error):
        return reason
    faults = []
    for fault in error.errors(include_url=False, include_input=False, include_context=False)[:3]:
        field = ".".join(str(part)[:80].replace("\0", "\ufffd") for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "is not a known key"
        if not field and fault["type"] != "value_error":
            field = "message"
        faults.append(f"{field}: {message}" if field else message)
    return "; ".join(faults)


def in_own_words(reason: str, **names: str) -> str:
    """A reason that begins `field: `, with the field as this caller's user knows it, where `names` has that."""
    field, _, fault = reason.partition(": ")
    return f"{names[field]} {fault}" if field in names else reason


class DeliveryError(Unavailable):
    """Kafka has not acknowledged some events: `failed` were given up on, and `queued` are still being tried."""

    def __init__(self, message: str, failed: int = 0, queued: int = 0) -> None:
        super().__init__(message)
        self.failed = failed
        self.queued = queued


class QueueFull(Unavailable):
    """The event was not taken, because too many others are waiting for Kafka."""
