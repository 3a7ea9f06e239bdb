"""The times that people type to choose a period."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from scorestream.dates import read_date
from scorestream_client.rules import read_duration

_SPACE_FOR_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")
"""In an address, the + of a zone reaches us as a space, unless the caller escaped it."""
_EPOCH = re.compile(r"\d{9,}(\.\d+)?")
"""A shorter number is more likely a duration that lacks its unit than a moment of 1970."""
_DAYS_BACK = {"today": 0, "yesterday": 1}
_AGO = re.compile(
    r"(?:last\s+|-)?(\d+(?:\.\d+)?)\s*(ms|[smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)(?:\s+ago)?"
)


def read_moment(text: str, now: datetime) -> datetime:
    """A time, a date, `now`, a duration ago such as `24 h`, or the start of `today` or `yesterday`.

    Raises ValueError.
    """
    words = _SPACE_FOR_PLUS.sub(r"\1+", text.strip().lower())
    if words == "now":
        return now
    if words in _DAYS_BACK:
        return now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=_DAYS_BACK[words])
    if ago := _AGO.fullmatch(words):
        return now - read_duration(ago[1] + ("ms" if ago[2] == "ms" else ago[2][0]))
    time = words.removesuffix("utc").rstrip().upper()
    try:
        return read_date(time, Decimal(time) if _EPOCH.fullmatch(time) else None, None)
    except ValueError:
        raise ValueError(
            "must be a time such as 2026-01-31 or 2026-01-31T09:30:00Z, a duration ago such as 24h, "
            "now, today or yesterday"
        ) from None
