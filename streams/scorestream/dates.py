"""Times as people and spreadsheets spell them. What could mean two times is refused, never guessed."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from email.utils import mktime_tz, parsedate_tz

from dateutil import parser

from scorestream_schemas.fields import read_time

_ADVICE = "write it as 2026-01-31T09:30:00Z"
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_COMPACT = re.compile(r"(19|20)\d{6}(\d{6})?")
_YEARS = range(1_900, 2_200)
_SPREADSHEET_DAYS = range(20_000, 80_000)  # 1954 to 2119
_NAME_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)  # dateutil reads GMT+1 as POSIX does: -01:00.
_FILLERS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
_LONGEST = 80


class _Ambiguous(ValueError):
    pass


def read_date(text: str, number: Decimal | None, order: str | None) -> datetime:
    """`number` is the text as a number, if it is one, and `order` is `dmy` or `mdy`, if it is known.

    No zone means UTC. Raises ValueError, saying what to do.
    """
    try:
        if number is not None and not _COMPACT.fullmatch(text):
            return _epoch(text, number)
        if number is None:
            with suppress(ValueError):
                return read_time(text)
        if len(text) <= _LONGEST:
            return _spelled(text, order)
    except _Ambiguous:
        raise
    except (ValueError, ArithmeticError):
        pass
    raise ValueError(f"is not a whole date: {_ADVICE}")


def _epoch(text: str, number: Decimal) -> datetime:
    if int(number) in _YEARS:
        raise ValueError
    if int(number) in _SPREADSHEET_DAYS:
        raise _Ambiguous(f"looks like a spreadsheet's count of days: format the column as dates, or {_ADVICE}")
    if "e" in text.lower() and len(number.as_tuple().digits) < 10:
        raise _Ambiguous(f"is an epoch time that a spreadsheet has rounded: save all its digits, or {_ADVICE}")
    return read_time(float(number))


def _spelled(text: str, order: str | None) -> datetime:
    text = _YEAR_LAST.sub(lambda found: _year_first(found, order), text, count=1)
    text = _NAME_BEFORE_OFFSET.sub("", text)
    # dateutil fills in what the text lacks, so a date is whole only if two fillers give the same.
    one, other = (parser.parse(text, default=filler, tzinfos=_zone) for filler in _FILLERS)
    if one != other:
        raise ValueError
    return one.astimezone(UTC)


def _year_first(found: re.Match[str], order: str | None) -> str:
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    short_year = len(found[4]) == 2
    if order is None:
        if short_year and found[2] == "-":
            raise _Ambiguous(f"may start or end with its year: give --date-order dmy or mdy, or {_ADVICE}")
        dotted = found[2] == "."  # Where dates have dots, the day comes first.
        if first <= 12 and second <= 12 and first != second and not dotted:
            raise _Ambiguous("may have its day or its month first: give --date-order dmy or --date-order mdy")
        order = "mdy" if second > 12 else "dmy"
    day, month = (first, second) if order == "dmy" else (second, first)
    if month > 12:
        raise _Ambiguous(f"has no month {month} when read as {order}")
    if short_year:
        year += 2000 if year < 69 else 1900
    return f"{year:04}-{month:02}-{day:02}"


def _zone(name: str | None, offset_seconds: int | None) -> timezone:
    if offset_seconds is None and name is not None:
        raise _Ambiguous(f"names its zone as {name}, and such names are not unique: write an offset, such as -05:00")
    return timezone(timedelta(seconds=offset_seconds or 0))


def seconds_to_wait(retry_after: str, now: datetime) -> float | None:
    """Reads the HTTP header `Retry-After`, which holds seconds or a date. Returns None if it holds neither."""
    with suppress(ValueError, OverflowError):
        seconds = mktime_tz(date) - now.timestamp() if (date := parsedate_tz(retry_after)) else float(retry_after)
        if math.isfinite(seconds):
            return max(0.0, seconds)
    return None
