"""Rows of JSON Lines, and of JSON that holds a list of events or single ones."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ijson

from scorestream.files.rows import ROW_CHARACTERS, TOO_LARGE, Pieces, Refusal, Row, whole_lines
from scorestream_client.mending import mended, without_half_pairs
from scorestream_schemas import limits

_STRING_OR_NOT_FINITE = re.compile(
    r'"(?:[^"\\]++|\\.)*+(?P<closed>")?|NaN|Infinity'
    rf"|(?<![\d.])(?:(?P<whole>-?\d{{{limits.DIGITS},}}+)(?![.eE])|\d[\d.]*+[eE][+-]?\d{{9,}})",
    re.DOTALL,
)
_WORD_CHARACTERS = "NaInfity0123456789.eE+-"
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def json_lines(pieces: Pieces) -> Iterator[Row | Refusal]:
    for line, text in whole_lines(pieces):
        if text is None:
            yield Refusal(line, TOO_LARGE)
        elif text := text.lstrip("\ufeff").rstrip():  # Files joined with `cat` have a BOM in the middle.
            try:
                yield _row(line, _loaded(text), None)
            except RecursionError:  # Brackets that never close cannot be mended.
                yield Refusal(line, f"message: is nested deeper than {limits.NESTING_LEVELS} levels")
            except json.JSONDecodeError as error:
                yield Refusal(line, f"message: is not JSON at column {error.colno}: {error.msg.removesuffix(' at')}")


def _loaded(text: str) -> object:
    """Python's parser lets bytes that are not UTF-8 through, so that they can be refused by their field."""
    try:
        return json.loads(without_half_pairs(text))
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        return json.loads(mended(text))


def json_document(pieces: Pieces) -> Iterator[Row | Refusal]:
    """Broken syntax ends the reading, since nothing says where the next event starts."""
    tokens = ijson.sendable_list()
    parser = ijson.basic_parse_coro(tokens, multiple_values=True)
    items = _Items()
    line = 1
    try:
        for line, piece in _with_not_finite_as_numbers(pieces):
            if not items.has_room_for(len(piece)):
                yield Refusal(items.line, f"{TOO_LARGE}, and the rest of the file was not read")
                return
            parser.send(piece.encode())
            yield from items.take(tokens, line)
        parser.close()
        yield from items.take(tokens, line)
    except (ijson.JSONError, UnicodeError, SystemError) as error:  # Megabytes of digits cause SystemError.
        yield from items.take(tokens, line)
        yield Refusal(line, f"message: {_complaint(error)}, so the rest of the file was not read")


def _with_not_finite_as_numbers(pieces: Pieces) -> Pieces:
    """Rewrite NaN, Infinity and huge numbers, which stop ijson, in forms that it takes and that mean the same."""
    in_string = False

    def replace(found: re.Match[str]) -> str:
        nonlocal in_string
        if found["whole"]:
            return f'"{found[0]}"'
        if found[0][0] != '"':
            return repr(float(found[0])).replace("inf", "1e999").replace("nan", "1e999")
        in_string = found["closed"] is None
        return found[0]

    line, held = 1, ""
    for line, piece in pieces:
        text = held + piece
        # A piece may end within a number or one of those words, or between a backslash and what it escapes.
        backslashes = len(text) - len(text.rstrip("\\"))
        cut = len(text) - backslashes % 2 if backslashes else len(text.rstrip(_WORD_CHARACTERS))
        if len(text) - cut > ROW_CHARACTERS // 2:
            cut = len(text)
        elif text[:cut].endswith("\\") and not backslashes:
            cut += 1
        text, held = text[:cut], text[cut:]
        opener = '"' if in_string else ""
        if text:
            yield line, _STRING_OR_NOT_FINITE.sub(replace, opener + text)[len(opener) :]
    if held:
        yield line, held


def _complaint(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "holds text that is not UTF-8"
    text = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    return f"is not JSON ({text.splitlines()[0].rstrip('.')})"


class _Items:
    """Builds events from the parser's tokens: the items of a list at the top, or else the values at the top."""

    def __init__(self) -> None:
        self.line = 1
        self._in_list = False
        self._count = self._depth = self._characters = 0
        self._builder = ijson.ObjectBuilder()

    def has_room_for(self, characters: int) -> bool:
        self._characters += characters
        return self._characters <= ROW_CHARACTERS

    def take(self, tokens: list[tuple[str, Any]], line: int) -> Iterator[Row | Refusal]:
        for kind, value in tokens:
            if self._depth == 0:
                if kind == ("end_array" if self._in_list else "start_array"):
                    self._in_list, self._count = not self._in_list, 0
                    continue
                self._builder, self.line = ijson.ObjectBuilder(), line
                self._count += 1
            self._builder.event(kind, float(value) if isinstance(value, Decimal) else value)
            self._depth += _DEPTH_CHANGE.get(kind, 0)
            if self._depth == 0:
                self._characters = 0
                yield _row(self.line, self._builder.value, self._count if self._in_list else None)
        tokens.clear()


def _row(line: int, value: object, item: int | None) -> Row | Refusal:
    return Row(line, value, item) if isinstance(value, dict) else Refusal(line, "message: must be a JSON object", item)
