"""A cell's text as its field's type."""

import re
from collections.abc import Callable
from decimal import Decimal

from scorestream.dates import read_date
from scorestream.files.ids import LINKING, NAMING, check_not_float, check_not_rounded
from scorestream.files.printed import Shortened, structure
from scorestream.files.spelling import DecimalMark, Spelling
from scorestream_client.errors import InvalidEvent

_NULLS = ("NULL", "\\N")  # As databases export them. Any other word may be somebody's id or label.
_NOT_AVAILABLE = ("null", "none", "na", "n/a", "nat")
_FORMULA_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!")
_BOOLEANS = {"true": True, "false": False}
_FLAGS = _BOOLEANS | {"yes": True, "no": False, "y": True, "n": False, "t": True, "f": False}
_FLAGS |= {"1": True, "0": False, "1.0": True, "0.0": False}
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUP_MARKS = " '\u2019\u00a0\u202f"
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_GROUP_MARKS}]\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d{{1,3}})?"
    )
    for mark, other in (".,", ",.")
}
_MARKS = {DecimalMark.POINT: ".", DecimalMark.COMMA: ","}
_LONGEST_NUMBER = 400


class Cells:
    def __init__(self, delimiter: str, spelling: Spelling) -> None:
        self._spelling = spelling
        self._usual_mark = "," if delimiter == ";" else "."
        self._typed: dict[str, Callable[[str], object]] = {
            "timestamp": self._time,
            "scale": _list,
            "cost_usd": lambda text: self._number(text.strip("$ ")),
            **dict.fromkeys(("score", "confidence"), self._fraction),
            **dict.fromkeys(("step_count", "reward_window_seconds", "duration_ms"), self._number),
            **dict.fromkeys(("input_tokens", "output_tokens"), self._whole),
            **dict.fromkeys(("backfill", "retracted"), _flag),
            **dict.fromkeys(("steps", "expected_steps", "calls", "tools", "step_details"), _list),
            **dict.fromkeys(("model_calls", "usage_by_model"), _list),
            "used_traces": _ids,
            **dict.fromkeys(("tags", "incomplete_text"), _object),
            "error": _error,
        }

    def read(self, field: str, cell: str) -> object:
        """Returns None for an absent field. Raises InvalidEvent if the cell is ambiguous or of the wrong type."""
        if field == "comment":
            return cell
        text = cell.strip()
        if field in ("input", "output", "data", "metadata"):
            return _payload(cell)
        if text in _NULLS:
            return None
        try:
            if text in _FORMULA_ERRORS:
                raise ValueError("is a spreadsheet's error: mend the formula, or empty the cell")
            if field == "value":
                return self._value(text)
            if field in self._typed:
                return None if text.lower() in _NOT_AVAILABLE else self._typed[field](text)
            if field in LINKING or field in NAMING:
                check_not_rounded(field, text)
            if field in LINKING:
                check_not_float(text)
        except ValueError as error:
            raise InvalidEvent(about(field, text, str(error))) from None
        return text

    def _value(self, text: str) -> object:
        if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        if _NOT_FINITE.fullmatch(text):
            raise ValueError("is not a finite number")
        number = self._decimal(text)
        return text if number is None else _plain(number)

    def _number(self, text: str) -> int | float:
        if (number := self._decimal(text)) is None:
            raise ValueError("is not a number")
        return _plain(number)

    def _whole(self, text: str) -> int | float:
        """A count has no decimals, so 1,234 has thousands. Only 1.000 and 1,000 stay in doubt."""
        if self._spelling.decimal is None and _EITHER_WAY.fullmatch(text) and not text.endswith("000"):
            return int(text[:-4] + text[-3:])
        return self._number(text)

    def _fraction(self, text: str) -> float:
        """Read a number of at most 1, which may be a percentage and never has thousands."""
        if (number := self._decimal(text.removesuffix("%").rstrip(), small=True)) is None:
            raise ValueError("is not a number")
        return float(number / 100 if text.endswith("%") else number)

    def _time(self, text: str) -> object:
        return read_date(text, self._decimal(text), self._spelling.date_order)

    def _decimal(self, text: str, small: bool = False) -> Decimal | None:
        """Returns None if the text is no number. Raises ValueError if it is ambiguous, as 1,234 is."""
        if len(text) > _LONGEST_NUMBER:
            return None
        text = text.replace("\u2212", "-")
        marks = ".,"
        if either := _EITHER_WAY.fullmatch(text):
            if small or (self._spelling.decimal is None and either[1] == self._usual_mark):
                marks = either[1]
            elif self._spelling.decimal is not None:
                marks = _MARKS[self._spelling.decimal]
            else:
                raise ValueError("may have decimals or thousands: give --decimal point or --decimal comma")
        for mark in marks:
            if _NUMBERS[mark].fullmatch(text):
                return Decimal(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(mark, "."))
        return None


def about(field: str, text: str, complaint: str) -> str:
    shown = text if len(text) <= 40 else f"{text[:40]}..."
    return f"{field}: {shown!r} {complaint}"


def _payload(cell: str) -> object:
    """A list that was printed with items left out stays text, which shows that they are missing."""
    try:
        found = structure(cell.strip())
    except Shortened:
        return cell
    return cell if found is None else found


def _plain(number: Decimal) -> int | float:
    return int(number) if abs(number) < 2**53 and number == int(number) else float(number)


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError("is neither true nor false")
    return _FLAGS[text.lower()]


def _list(text: str) -> list[object]:
    found = structure(f"[{text[1:-1]}]" if text[0] + text[-1] == "()" else text, unquoted=True)
    if not isinstance(found, list):
        raise ValueError('is not a JSON list, such as ["search", "book"] or [1, 5]')
    return found


def _error(text: str) -> object:
    """A column of that name may hold a message, an object, or only whether there was an error."""
    return _FLAGS.get(text.lower(), _payload(text))


def _ids(text: str) -> object:
    found = _list(text)
    for item in found:
        check_not_rounded("used_traces", str(item))
    return found


def _object(text: str) -> object:
    if not isinstance(found := structure(text), dict):
        raise ValueError('is not a JSON object, such as {"plan": "free"}')
    return found
