"""A file of ids to erase: one on each line, or a table with a column for them.

An id that is misread would leave its data in place without a sign, so any faulty line refuses the whole file.
"""

import csv
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from scorestream.files.csv_rows import DELIMITERS, HEADER_WITHIN_LINES, cell_rows
from scorestream.files.formats import refuse_other_formats
from scorestream.files.ids import check_not_rounded, doubt_about
from scorestream.files.rows import ROW_CHARACTERS, Refusal, pieces_of, whole_lines
from scorestream_client.errors import ScorestreamError, in_own_words
from scorestream_schemas.fields import check_id
from scorestream_schemas.spelling import squashed

_KINDS = ("actor_urn", "trace_urn")
_NOT_TEXT = re.compile("[\udc80-\udcff]")
_Lines = list[tuple[int, str]]


class IdList(NamedTuple):
    ids: list[tuple[str, str | None]]
    """Each id once, with its row's tenant_id if the file has that column."""
    doubts: list[str]
    """A sentence for each way in which a spreadsheet or pandas may have changed the ids."""


def read_ids(stream: BinaryIO, column: str, command: str) -> IdList:
    """`command` is how to pipe a file in. Raises ScorestreamError."""
    ids, doubts = dict[tuple[str, str | None], None](), dict[str, str]()
    for line, urn, tenant in _rows(_lines(stream, command), column):
        for name, text in ((column, urn), ("tenant_id", tenant)):
            if text is None:
                continue
            try:
                if not text:
                    raise ValueError("is empty: fill it in, or delete the row")
                check_not_rounded(name, check_id(text))
            except ValueError as error:
                raise _refused(line, f"{name} {error}") from None
            if doubt := doubt_about(text):
                doubts.setdefault(doubt, f"Line {line}: {text!r} {doubt}.")
        ids[urn, tenant] = None
    if not ids:
        raise ScorestreamError("Nothing was erased: the file has no ids.")
    return IdList(list(ids), list(doubts.values()))


def _refused(line: int, reason: str) -> ScorestreamError:
    return ScorestreamError(f"Nothing was erased. Line {line}: {reason}.")


def _lines(stream: BinaryIO, command: str) -> _Lines:
    lines: _Lines = []
    for line, text in whole_lines(pieces_of(io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape"))):
        if text is None:
            raise _refused(line, "it is too long for an id")
        if not lines:
            refuse_other_formats(text[:16].encode(errors="surrogateescape"), command)
        if _NOT_TEXT.search(text):
            raise _refused(line, "it is not UTF-8, so save the file as that")
        lines.append((line, text.removeprefix("\ufeff")))
    return lines


def _rows(lines: _Lines, column: str) -> Iterator[tuple[int, str, str | None]]:
    """Each row's line, id and tenant_id."""
    csv.field_size_limit(max(csv.field_size_limit(), ROW_CHARACTERS))
    for at, (line, text) in enumerate(lines[:HEADER_WITHIN_LINES]):
        splits = [(each, next(csv.reader([text], delimiter=each, skipinitialspace=True), [])) for each in DELIMITERS]
        named = [(each, [*map(squashed, cells)]) for each, cells in splits]
        if found := [split for split in named if squashed(column) in split[1]]:
            delimiter, header = max(found, key=lambda split: len(split[1]))
            _refuse_rows_above(lines[:at], delimiter, header, line, column)
            return _table(lines[at + 1 :], delimiter, header, line, column)
        if other := [kind for kind in _KINDS for _, names in named if squashed(kind) in names]:
            raise _refused(line, f"the header has {other[0]}, and this option erases by {column}")
    return _plain(lines, column)


def _refuse_rows_above(lines: _Lines, delimiter: str, header: list[str], first: int, column: str) -> None:
    """A title above the header is skipped. But sorting a file, or joining two, can put ids there."""
    place = header.index(squashed(column))
    for line, text in lines:
        cells = next(csv.reader([text], delimiter=delimiter), [])
        is_row = len(cells) > place and len(cells[place].split()) == 1
        if is_row and not text.casefold().startswith("sep="):
            raise _refused(line, f"it may hold an id, and is above the header in line {first}. Put the header first")


def _table(
    lines: _Lines, delimiter: str, header: list[str], first: int, column: str
) -> Iterator[tuple[int, str, str | None]]:
    for name in (column, "tenant_id"):
        if header.count(squashed(name)) > 1:
            raise _refused(first, f"the header has several columns for {name}, so keep one")
    if "tenantid" not in header and (near := [name for name in header if name in ("tenant", "tenants", "tenantname")]):
        # An actor would otherwise be erased in every tenant.
        raise _refused(first, f"the header has {near[0]}: name that column tenant_id, or delete it")
    for row in cell_rows(iter(lines), delimiter):
        if isinstance(row, Refusal):
            raise _refused(row.line, in_own_words(row.reason, message="the row"))
        line, cells = row[0], [cell.strip() for cell in row[1]]
        if not any(cells) or [*map(squashed, cells)] == header:  # Files joined with `cat` repeat the header.
            continue
        if any(cells[len(header) :]) or (
            len(header) == 1 and _has_cells(cells[0]) and '"' not in lines[line - lines[0][0]][1]
        ):
            raise _refused(
                line, "the row has more cells than the header, so quote any id that holds a comma or a semicolon"
            )
        named = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        yield line, named[squashed(column)], named.get("tenantid")


def _has_cells(text: str) -> bool:
    return any(delimiter in text for delimiter in ",;\t")


def _plain(lines: _Lines, column: str) -> Iterator[tuple[int, str, None]]:
    for line, text in lines:
        urn = text.strip().rstrip(",;").rstrip()  # A spreadsheet may add empty cells.
        if quoted := re.fullmatch(r'"((?:[^"]|"")*)"', urn):
            urn = quoted[1].replace('""', '"')
        elif urn.startswith(("{", "[", '"')) or _has_cells(urn):
            raise _refused(
                line,
                f"it is not one id. Put one id on each line, in double quotes if it holds a comma or a semicolon, or "
                f"give a CSV file whose header names the column {column}",
            )
        if urn:
            yield line, urn, None
