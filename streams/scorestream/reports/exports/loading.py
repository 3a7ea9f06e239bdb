"""Which columns of a text file `datasets` would misread. It takes each column's type from the start of the file."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from scorestream.reports.exports.kinds import Columns

Row = dict[str, Any]
Place = tuple[str | int, ...]

_JSONL_START_BYTES = 10 << 20
_CSV_START_ROWS = 10_000
_NESTED = ("json", "texts", "numbers", "messages", "conversations", "json_list", "json_lists", "reasons")
# Arrow reads JSON text of this form as a time.
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")


def watch_jsonl(rows: Iterable[Row], columns: Columns, position: Callable[[], int], doubted: set[str]) -> Iterator[Row]:
    """Pass the rows on, and add to `doubted` each column that has a shape which the file's start lacks."""
    shapes: dict[Place, set[object]] = {}
    watched, at_start = list(columns), True
    for row in rows:
        at_start = at_start and position() <= _JSONL_START_BYTES
        for name in tuple(watched):
            if _is_new(row[name], (name,), shapes, at_start) and not at_start:
                doubted.add(name)
            if name in doubted or (columns[name] not in _NESTED and shapes.get((name,), set()) - {datetime}):
                watched.remove(name)
        yield row
    for place, seen in shapes.items():
        kept_as_json = any(len(shapes[place[:length]]) > 1 for length in range(1, len(place)))
        if seen == {datetime} and columns[str(place[0])] != "time" and not kept_as_json:
            doubted.add(str(place[0]))


def _is_new(value: Any, place: Place, shapes: dict[Place, set[object]], learn: bool) -> bool:
    if value is None:
        return False
    shape = _shape(value)
    seen = shapes.setdefault(place, set()) if learn else shapes.get(place, set())
    if learn:
        seen.add(shape)
    if len(seen) > 1 and (datetime not in seen or isinstance(value, str)):
        return False  # `datasets` keeps values of mixed shapes as JSON, and so takes any.
    if shape not in seen and not (shape is datetime and str in seen):
        return True
    inside = value.items() if isinstance(value, dict) else [(0, item) for item in value] if shape is list else ()
    return sum(_is_new(item, (*place, key), shapes, learn) for key, item in inside) > 0


def _shape(value: object) -> object:
    if isinstance(value, dict):
        return frozenset(value)
    if isinstance(value, datetime):
        return str if value.microsecond else datetime
    return datetime if isinstance(value, str) and _TIME.fullmatch(value) else type(value)


def watch_csv(rows: Iterable[Row], columns: Columns, _: Callable[[], int], doubted: set[str]) -> Iterator[Row]:
    """Likewise. A column that starts with only empty cells and numbers is taken for numbers."""
    watched = [name for name, kind in columns.items() if kind in ("text", "time", "json", "reasons")]
    for number, row in enumerate(rows):
        for name in [name for name in watched if row[name] is not None and not _NUMBER.fullmatch(str(row[name]))]:
            watched.remove(name)
            if number >= _CSV_START_ROWS:
                doubted.add(name)
        yield row


WATCHERS = {".jsonl": watch_jsonl, ".csv": watch_csv}
