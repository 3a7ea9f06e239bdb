"""Terminal output. Results go to `out`, progress and notes to `err`; neither reads users' text as markup."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import orjson
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scorestream.decimals import decimals, score
from scorestream_client.json_bytes import dumps

# A pipe has no width, and a table folded to 80 columns would cut the names that a script looks for.
out = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout and sys.stdout.isatty() else 10_000)
err = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)

_SCORES = {
    *("composite", "composite before", "composite after", "correctness", "completeness", "efficiency", "satisfaction"),
    *("low", "high", "lower_bound", "score", "term", "reward", "advantage"),
}
"""The headings of the columns that hold scores."""
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot move the cursor or forge a line."""
    return _CONTROL.sub(lambda found: found.group().encode("unicode_escape").decode(), text)


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return decimals(value, 3)
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return printable(str(value))


def score_cell(value: object) -> str:
    return score(value, 3) if isinstance(value, float) else cell(value)


def table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None, scores: Sequence[str] = ()
) -> Table:
    """A table of plain values, with columns of numbers set to the right. `scores` adds to the headings of scores."""
    writers = [score_cell if name in _SCORES or name in scores else cell for name in columns]
    listed = list(rows)
    result = Table(title=title and Text(printable(title)), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, name in enumerate(columns):
        known = [row[index] for row in listed if row[index] is not None]
        numeric = not known or any(isinstance(value, int | float) for value in known)
        result.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in listed:
        result.add_row(*(Text(write(value)) for write, value in zip(writers, row, strict=True)))
    return result


def print_json(value: object) -> None:
    """Print JSON in UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(dumps(value, orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z) + b"\n")
    sys.stdout.buffer.flush()
