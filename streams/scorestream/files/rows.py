"""What every reader takes and yields."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TextIO

from scorestream_schemas import limits

ROW_CHARACTERS = 8 * limits.MESSAGE_BYTES
"""The most of one row that is held in memory. It leaves room for escapes and for fields that are not sent."""
TOO_LARGE = f"message: is larger than {limits.MESSAGE_BYTES:,} bytes"
_PIECE_CHARACTERS = 65_536


class Caution(NamedTuple):
    """Something to say about one field of a row that is sent all the same."""

    field: str
    reason: str
    doubt: str
    """What is in doubt about the value. Cautions with the same field and doubt are counted together."""


class Row(NamedTuple):
    line: int
    """The row's first line, from 1."""
    fields: dict[str, Any]
    item: int | None = None
    """The row's place in a JSON list, from 1, since a whole list may be on one line."""
    cautions: Sequence[Caution] = ()
    in_0_1: Mapping[str, Any] | None = None
    """The fields of a signal that release 0.1 read otherwise, as it read them."""


class Refusal(NamedTuple):
    line: int
    reason: str
    item: int | None = None

    def __str__(self) -> str:
        return f"line {self.line}{'' if self.item is None else f', item {self.item}'}: {self.reason}"


Pieces = Iterator[tuple[int, str]]
"""Text with its line number. A long line comes in several pieces, and no piece spans two lines."""


def pieces_of(text: TextIO) -> Pieces:
    line = 1
    while piece := text.readline(_PIECE_CHARACTERS):
        yield line, piece
        line += piece.endswith("\n")


def whole_lines(pieces: Pieces) -> Iterator[tuple[int, str | None]]:
    """Each line with its number. None stands for one that is too long to hold."""
    for line, piece in pieces:
        parts, size = [piece], len(piece)
        while piece and not piece.endswith("\n"):
            _, piece = next(pieces, (line, ""))
            size += len(piece)
            if size <= ROW_CHARACTERS:
                parts.append(piece)
        yield line, "".join(parts) if size <= ROW_CHARACTERS else None
