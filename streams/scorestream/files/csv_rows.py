"""Rows of a table as spreadsheets and scripts save it. A title may stand above its header."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from scorestream.files.cells import Cells, about
from scorestream.files.ids import LINKING, doubt_about
from scorestream.files.printed import structure_in_0_1
from scorestream.files.rows import ROW_CHARACTERS, TOO_LARGE, Caution, Pieces, Refusal, Row, whole_lines
from scorestream.files.spelling import Spelling
from scorestream_client.errors import InvalidEvent, ScorestreamError
from scorestream_schemas.fields import TraceMessage
from scorestream_schemas.spelling import squashed

HEADER_WITHIN_LINES = 100
DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"

Lines = Iterator[tuple[int, str | None]]


class _RowTooLarge(Exception):
    pass


class Header(NamedTuple):
    """How the header of one kind of table is known."""

    is_header: Callable[[list[str]], bool]
    missing: str
    advice: str
    """With `missing`, the words for a file that has no header."""
    fields: Mapping[str, bool]
    """Each known column, and whether it is required."""


def csv_rows(pieces: Pieces, model: type[TraceMessage], spelling: Spelling) -> Iterator[Row | Refusal]:
    """A table of events. Its header is the first line that names a trace or a session."""
    fields = {name: field.is_required() for name, field in model.model_fields.items()}
    kind = Header(_is_header, "a trace_urn column", "name the columns after the event's fields", fields)
    return table_rows(pieces, kind, spelling, partial(_row, model=model))


def table_rows(
    pieces: Pieces, kind: Header, spelling: Spelling, read_row: Callable[[int, dict[str, str], Cells], Row]
) -> Iterator[Row | Refusal]:
    """Raises ScorestreamError, before the first row, where the header is missing or unusable."""
    csv.field_size_limit(max(csv.field_size_limit(), ROW_CHARACTERS))
    lines = whole_lines(pieces)
    delimiter, header = _find_header(lines, kind)
    columns = _columns(header, kind.fields)
    reader = Cells(delimiter, spelling)
    if len(header) == 1:  # A program quotes only its own separator, and a table of one column does not show which.
        delimiter = _NO_DELIMITER
    for record in cell_rows(lines, delimiter):
        if isinstance(record, Refusal):
            yield record
            continue
        line, cells = record
        if cells == header:  # Files joined with `cat` repeat the header.
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            yield Refusal(line, f"message: has more cells than the header; quote any cell that holds {delimiter!r}")
            continue
        filled = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell.strip()}
        try:
            if filled:
                yield read_row(line, filled, reader)
        except InvalidEvent as error:
            yield Refusal(line, str(error))


def _row(line: int, cells: dict[str, str], reader: Cells, model: type[TraceMessage]) -> Row:
    """Raises InvalidEvent."""
    fields, cautions, known = dict[str, object](), [], model.model_fields
    for name, cell in cells.items():
        value = fields[name] = reader.read(name, cell) if name in known else cell
        if name in LINKING and name in known and isinstance(value, str) and (doubt := doubt_about(value)):
            cautions.append(Caution(name, about(name, value, doubt), doubt))
    in_0_1 = {}
    for name in ("metadata", "calls"):
        if name in known and "'" in cells.get(name, ""):
            found = structure_in_0_1(cells[name].strip())
            if (then := cells[name] if found is None else found) != fields[name]:
                in_0_1[name] = then
    return Row(line, fields, cautions=cautions, in_0_1=in_0_1)


def _is_header(cells: list[str]) -> bool:
    names = set(map(squashed, cells))
    return "traceurn" in names or {"sessionid", "feedbacksource"} <= names


def _find_header(lines: Lines, kind: Header) -> tuple[str, list[str]]:
    """Returns the delimiter and the header, skipping any title or Excel's `sep=;`."""
    for _, text in islice(lines, HEADER_WITHIN_LINES):
        splits = [(each, next(csv.reader([text or ""], delimiter=each, skipinitialspace=True))) for each in DELIMITERS]
        found = [split for split in splits if kind.is_header(split[1])]
        if found and "\0" not in (text or ""):
            return max(found, key=lambda split: len(split[1]))
    raise ScorestreamError(
        f"The file is not JSON, and has no CSV header with {kind.missing} in its first {HEADER_WITHIN_LINES} "
        f"lines: {kind.advice}, and save it as CSV in UTF-8."
    )


def _columns(header: Iterable[str], known: Mapping[str, bool]) -> list[str]:
    fields = {squashed(name): name for name in known}
    columns = [fields.get(squashed(cell), cell.strip()) for cell in header]
    while not columns[-1]:
        columns.pop()
    counts = Counter(columns)
    for name, is_required in known.items():
        if counts[name] > 1:
            raise ScorestreamError(f"The header has {counts[name]} columns for {name}: keep one.")
        if is_required and not counts[name]:
            raise ScorestreamError(f"The header has no {name} column: add one, or check `outcomes` against `signals`.")
    return columns


def cell_rows(lines: Lines, delimiter: str) -> Iterator[tuple[int, list[str]] | Refusal]:
    """The cells of each row, with its first line. A quoted cell may span lines."""
    first = last = size = 0

    def texts() -> Iterator[str]:
        nonlocal first, last, size
        for last, text in lines:
            first = first or last
            size += len(text or "")
            if text is None or size > ROW_CHARACTERS:
                raise _RowTooLarge
            yield text.removeprefix("\ufeff") if first == last else text

    # Unless strict, a quote that is never closed swallows the following rows in silence.
    reader = csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first = size = 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except _RowTooLarge:
            yield Refusal(first, f"{TOO_LARGE}, or has an unclosed quote, and the rest of the file was not read")
            return
        except csv.Error:
            lost = f", so lines {first} to {last} were not read" if last > first else ""
            yield Refusal(
                first, f'message: has a quote that is unclosed, or is inside a cell and not doubled (""){lost}'
            )
        else:
            yield first, cells
