"""The two periods that `why` compares."""

from datetime import datetime
from typing import NamedTuple

from scorestream.reports.moments import read_moment
from scorestream_client.query_errors import Name, QueryError
from scorestream_schemas.fields import read_time

_EARLIEST = read_time("1970-01-02")


class Bounds(NamedTuple):
    """The earlier period runs from `before` to `since`, and the later one from there to `until`."""

    before: datetime
    since: datetime
    until: datetime


def read_bounds(since: str, until: str | None, before: str | None, now: datetime) -> Bounds:
    """A span in `before` counts back from `since`. Raises QueryError."""
    start, end = _moment("since", since, now), _moment("until", until or "now", now)
    if start >= end:
        raise QueryError(Name("since"), " must be earlier than ", Name("until") if until else "now")
    if before is None:
        return Bounds(start - min(end - start, abs(start - _EARLIEST)), start, end)
    if (earlier := _moment("before", before, start)) >= start:
        raise QueryError(Name("before"), " must be earlier than ", Name("since"), ", or a duration such as 7d")
    return Bounds(earlier, start, end)


def _moment(name: str, text: str, now: datetime) -> datetime:
    try:
        return read_moment(text, now)
    except ValueError as error:
        raise QueryError(Name(name), f": {error}") from None
