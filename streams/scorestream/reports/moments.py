"""The times that people type to choose a period."""

import re
from datetime import datetime, timedelta

from scorestream_client.rules import read_duration
from scorestream_schemas.fields import read_time

_DAYS_BACK = {"today": 0, "yesterday": 1}
_AGO = re.compile(
    r"(?:last\s+|-)?(\d+(?:\.\d+)?)\s*(ms|[smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)(?:\s+ago)?"
)


def read_moment(text: str, now: datetime) -> datetime:
    """A time, a date, `now`, a duration ago such as `24 h`, or the start of `today` or `yesterday`.

    Raises ValueError.
    """
    words = text.strip().lower()
    if words == "now":
        return now
    if words in _DAYS_BACK:
        return now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=_DAYS_BACK[words])
    if ago := _AGO.fullmatch(words):
        return now - read_duration(ago[1] + ("ms" if ago[2] == "ms" else ago[2][0]))
    try:
        return read_time(words.removesuffix("utc").rstrip())
    except ValueError:
        raise ValueError(
            "must be a time such as 2026-01-31 or 2026-01-31T09:30:00Z, a duration ago such as 24h, "
            "now, today or yesterday"
        ) from None
