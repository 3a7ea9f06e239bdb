"""Choose the reader for a file."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO

from scorestream.files.csv_rows import csv_rows
from scorestream.files.formats import PUBLISH, refuse_other_formats
from scorestream.files.json_rows import json_document, json_lines
from scorestream.files.rows import Pieces, Refusal, Row, pieces_of
from scorestream.files.spelling import Spelling
from scorestream_schemas.fields import TraceMessage

_JSON_START = re.compile(r"\s*(\{|\[\s*([{\]]|$))")  # Not a table's title, such as [Draft].
_LOOK_AHEAD_CHARACTERS = 2_000_000


def read_rows(stream: BinaryIO, name: str, model: type[TraceMessage], spelling: Spelling) -> Iterator[Row | Refusal]:
    """The rows of a file of events, as `rows_in` gives them."""
    return rows_in(stream, name, lambda pieces: csv_rows(pieces, model, spelling))


def rows_in(
    stream: BinaryIO, name: str, read_table: Callable[[Pieces], Iterator[Row | Refusal]], command: str = PUBLISH
) -> Iterator[Row | Refusal]:
    """The rows of a UTF-8 file, or why each cannot be read. Raises ScorestreamError where none can be.

    The content decides the format, since standard input has no name and `.json` files often hold JSON Lines.
    """
    # A byte that is not UTF-8 becomes a lone surrogate, for which only its own row is refused.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    pieces = pieces_of(text)
    line, start = next(((line, piece) for line, piece in pieces if piece.strip()), (0, ""))
    if not start:
        return
    refuse_other_formats(start[:16].encode(errors="surrogateescape"), command)
    while not start.endswith("\n") and len(start) < _LOOK_AHEAD_CHARACTERS and (more := next(pieces, None)):
        start += more[1]
    pieces = chain([(line, start)], pieces)
    suffix = PurePath(name).suffix.lower()
    opening = start.strip()
    if not _JSON_START.match(start):
        if suffix in (".jsonl", ".ndjson"):
            yield from json_lines(pieces)
        else:
            yield from json_document(pieces) if suffix == ".json" else read_table(pieces)
    elif opening[0] == "[" or opening == "{" or (suffix == ".json" and not _is_json(opening)):
        yield from json_document(pieces)
    else:
        yield from json_lines(pieces)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
