"""Replacing what `[redact]` names in an event's text. Ids are never changed, and every value keeps its shape."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from pydantic_core import to_json

from scorestream_client.mending import read_json
from scorestream_client.redact_settings import Redact, SecretKind
from scorestream_schemas import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.fields import field_names
from scorestream_schemas.secret_patterns import API_KEY, names_a_secret
from scorestream_schemas.spelling import field_meant

_TEXT_FIELDS = {"input", "output", "data", "tools", "tags", "error", "comment", "metadata", "calls", "value"}
_LISTS_OF_CALLS = {
    "step_details": ("id", "name"),
    **dict.fromkeys(("model_calls", "usage_by_model"), ("id", "model", "provider")),
}
"""The fields that list calls, each with the keys that name a call rather than hold text."""
_OF_FOREIGN_SCORES = {"foreign_score", "sent_at", "amended", "alias", "first_arrived_at"}
_KNOWN = field_names(ExecutionOutcome) | field_names(FeedbackSignal) | _OF_FOREIGN_SCORES
_LEVELS = 200
"""JSON may lie inside JSON text. Deeper than this in all, it is searched as plain text."""
_SMALLEST_CARD = 10**12
_MARK = re.compile(r"(\[(?:email|api_key|card|phone|redacted)\])")

_LETTERS = "A-Za-z0-9\u00c0-\u024f"
_EMAIL = re.compile(
    rf"(?<![{_LETTERS}_.+%-])[{_LETTERS}_.+%-]++@(?:[{_LETTERS}-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}(?![A-Za-z0-9])"
)
_ASSIGNED_KEY = re.compile(
    r"""((?:api[_-]?key|token|secret|passw(?:or)?d)["']? ?[=:] ?["']?)(?=[^\s"'&,;]{0,200}?\d)[^\s"'&,;]{8,}""",
    re.IGNORECASE,
)
# A number must stand alone: it is no part of a word, a UUID or a decimal.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_+])(?<![0-9a-f]-)(?<!\d\.)", r"(?![A-Za-z0-9_]|[.-]\d)"
_CARD = re.compile(
    rf"{_BEFORE}(?=[2-6])(?:\d{{13,19}}|\d{{4}}([ -])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_AFTER}",
    re.ASCII,
)
_PHONE_FORMS = (
    r"\+[1-9](?:[ .()-]{0,3}\d){7,14}",  # With a country's code.
    r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[.-]\d{4}",  # In North America.
    r"\(\d{3}\) ?\d{3} ?\d{4}",
    r"\(?0[1-9]\d{0,3}\)?[ /-](?:\d{3,4}[ -]\d{3,4}|\d{6,8})",  # After a trunk prefix of 0.
    r"0[1-9](?:[ .]\d\d){4}",
)
_PHONE = re.compile(rf"{_BEFORE}(?:{'|'.join(_PHONE_FORMS)}){_AFTER}", re.ASCII)


def _if_a_card(found: re.Match[str]) -> str:
    """A card's last digit checks the others, by Luhn's rule."""
    digits = [int(digit) for digit in reversed(found[0]) if digit.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return found[0] if total % 10 else "[card]"


def _unless_empty(found: re.Match[str]) -> str:
    return found[0] and "[redacted]"


_REPLACERS: dict[SecretKind, tuple[Callable[[str], str], ...]] = {
    "api_key": (partial(API_KEY.sub, "[api_key]"), partial(_ASSIGNED_KEY.sub, r"\1[api_key]")),
    "email": (partial(_EMAIL.sub, "[email]"),),
    "card": (partial(_CARD.sub, _if_a_card),),
    "phone": (partial(_PHONE.sub, "[phone]"),),
}
"""In the order in which they run, since the password in a URL also looks like the start of an address."""


class Redactor:
    """It leaves its own marks alone, so the worker changes nothing in what a client has redacted."""

    def __init__(self, redact: Redact) -> None:
        self._replacers = [each for kind, some in _REPLACERS.items() if kind in redact.kinds for each in some]
        self._replacers += [partial(re.compile(pattern).sub, _unless_empty) for pattern in redact.patterns]
        self._takes_keys = "api_key" in redact.kinds

    def event(self, payload: bytes) -> bytes:
        """A message of `outcomes` or `signals`, valid or not. It is returned as it is where nothing matches."""
        try:
            fields = read_json(payload)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            return self.raw(payload)
        redacted = {key: self._field(key, value) for key, value in fields.items()}
        return payload if redacted == fields else _written(redacted)

    def raw(self, payload: bytes) -> bytes:
        """Bytes that cannot be parsed, which a dead letter would keep."""
        return self._plain(payload.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def named(self, name: str, value: Any, levels: int = _LEVELS) -> Any:
        """The value of a key, whose name may say that it is a secret."""
        if self._takes_keys and isinstance(value, str) and value and names_a_secret(name):
            return value if _MARK.fullmatch(value) else "[api_key]"
        if self._takes_keys and isinstance(value, list) and levels > 0:  # A header's values come as a list.
            return [self.named(name, item, levels - 1) for item in value]
        return self.value(value, levels)

    def value(self, value: Any, levels: int = _LEVELS) -> Any:
        """Any JSON value."""
        if isinstance(value, str):
            return self._text(value, levels)
        if isinstance(value, dict) and levels > 0:
            return self._object(value, levels - 1)
        if isinstance(value, list) and levels > 0:
            return [self.value(item, levels - 1) for item in value]
        if isinstance(value, dict | list) or (isinstance(value, int) and value >= _SMALLEST_CARD):
            text = _written(value).decode()
            return value if (redacted := self._plain(text)) == text else redacted
        return value

    def _field(self, key: str, value: Any) -> Any:
        """An unknown key is redacted too, since Kafka and dead letters keep it."""
        field = field_meant(key, _KNOWN)
        if field in _LISTS_OF_CALLS and isinstance(value, list):
            kept = _LISTS_OF_CALLS[field]
            return [self._object(call, _LEVELS, kept) if isinstance(call, dict) else self.value(call) for call in value]
        if field is None:
            return self.named(key, value)
        return self.value(value) if field in _TEXT_FIELDS or field in _LISTS_OF_CALLS else value

    def _object(self, value: Mapping[str, Any], levels: int, kept: Collection[str] = ()) -> dict[str, Any]:
        redacted: dict[str, Any] = {}
        for number, (key, item) in enumerate(value.items(), 1):
            name = self._plain(key)
            if name != key and (name in redacted or name in value):  # Two keys must not become one.
                name = f"{name} {number}"
            redacted[name] = item if key in kept else self.named(key, item, levels)
        return redacted

    def _text(self, text: str, levels: int) -> str:
        """JSON text is redacted value by value, since a match that took part of an escape would break it."""
        if levels > 0 and text.lstrip()[:1] in ("{", "[", '"'):
            with suppress(ValueError):
                inner = read_json(text)
                return text if (redacted := self.value(inner, levels - 1)) == inner else _written(redacted).decode()
        return self._plain(text)

    def _plain(self, text: str) -> str:
        for replace in self._replacers:
            parts = _MARK.split(text) if "[" in text else [text]
            parts[::2] = map(replace, parts[::2])
            text = "".join(parts)
        return text


def _written(value: object) -> bytes:
    return to_json(value, inf_nan_mode="constants")


@lru_cache(maxsize=8)
def redactor_for(redact: Redact) -> Redactor | None:
    """None while redaction is off."""
    return Redactor(redact) if redact.kinds or redact.patterns else None
