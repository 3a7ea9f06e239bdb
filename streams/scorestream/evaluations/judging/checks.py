"""The built-in judges that need no model."""

import json
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from scorestream.evaluations.errors import SkipEval
from scorestream.spans.values import as_text
from scorestream_schemas.secret_patterns import API_KEY

Checked = tuple[bool, dict[str, str]]

NO_ANSWER = "The answer was not captured, or the run has yet to give it."
_REDACTED_KEY = "[api_key]"
"""What `[redact]` leaves of a key."""


def valid_json(answer: Any) -> Checked:
    if answer is None:
        raise SkipEval(NO_ANSWER)
    try:
        _json_value(as_text(answer))
    except ValueError as error:
        return False, {"reasoning": f"The answer is not JSON: {error}."}
    return True, {"reasoning": "The answer is JSON."}


def matches_expected(answer: Any, expected: Any) -> Checked:
    if answer is None:
        raise SkipEval(NO_ANSWER)
    matches = answer != "" and _comparable(answer) == _comparable(expected)
    return matches, {"reasoning": f"The answer {'matches' if matches else 'differs from'} what was expected."}


def no_secrets(written: Any, answer: Any) -> Checked:
    if written is None and answer is None:
        raise SkipEval(NO_ANSWER)
    left = [written, answer]
    while left:
        value = left.pop()
        if isinstance(value, dict | list):
            left += [*value, *value.values()] if isinstance(value, dict) else value
        # In JSON text, a key at the start of a line would seem to go on from the "n" of the line break.
        elif isinstance(value, str) and (_REDACTED_KEY in value or API_KEY.search(value.replace("\\n", "\n"))):
            return False, {"reasoning": "The agent wrote something in the form of a key or a credential."}
    return True, {"reasoning": "Nothing that the agent wrote has the form of a key or a credential."}


def _comparable(value: Any) -> object:
    """JSON and numbers compare by value. Other text compares without its letter case, spacing and final full stop."""
    text = unicodedata.normalize("NFC", as_text(value)).strip().removesuffix(".")
    for spelling in (text, text.casefold()):
        try:
            parsed = _json_value(spelling)
        except ValueError:
            continue
        if not isinstance(parsed, str):
            return parsed
        text = parsed
        break
    return " ".join(text.casefold().split())


def _json_value(text: str) -> Any:
    """Numbers are exact, and each is put in a tuple so that 1 does not equal true. Raises ValueError."""

    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is no JSON number")

    try:
        return json.loads(text, parse_int=number, parse_float=number, parse_constant=refuse)
    except (RecursionError, ArithmeticError):
        raise ValueError("it is nested too deeply, or a number is too large") from None


CHECKS: dict[str, tuple[Callable[..., Checked], tuple[str, ...]]] = {
    "valid_json": (valid_json, ("answer",)),
    "matches_expected": (matches_expected, ("answer", "expected")),
    "no_secrets": (no_secrets, ("written", "answer")),
}
"""Each check's function, and the texts that it reads."""
