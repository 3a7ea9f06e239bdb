"""The short cut for outcomes in their commonest form."""

from scorestream.outcomes.arrival import Fields
from scorestream.runtime.plain import ShortCut
from scorestream_schemas import ExecutionOutcome


def not_null(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


_SHORT_CUT = ShortCut(ExecutionOutcome, left_to_model=["retry_of"])
_DEFAULTS = not_null(_SHORT_CUT.defaults)


def plain_outcome(payload: bytes | None) -> Fields | None:
    """The outcome's fields without the null ones, or None for a message that needs the full model."""
    sent = _SHORT_CUT.read(payload)
    return sent and _DEFAULTS | (not_null(sent) if None in sent.values() else sent)
