"""Reading attribute values, which tracers send as JSON text, as flattened lists, or in the wrong type."""

import math
from collections.abc import Mapping
from typing import Any

import orjson
import pydantic_core

from scorestream.spans.flaws import TOO_DEEP, CutText
from scorestream_client.json_bytes import dumps
from scorestream_client.mending import read_json


def parsed(value: Any) -> Any:
    """The object, list or string that a JSON text holds. Any other value is returned as it is, so "42" stays text.

    JSON that was cut short stays text too, and is marked.
    """
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        found = from_json(value)
        return CutText(value) if found is value and _ends_early(value) else found
    return value


def _ends_early(text: str) -> bool:
    """Whether the text is the beginning of a JSON object or list. Prose such as "[1] says so" is not."""
    try:
        pydantic_core.from_json(text.encode(errors="replace"))
    except ValueError as error:
        return str(error).startswith("EOF while parsing") and '"' in text and not text.lstrip().startswith('"')
    return False


def salvaged(text: CutText) -> Any:
    """As much of the object or list as a JSON text holds before it was cut."""
    try:
        return pydantic_core.from_json(
            text.encode(errors="replace"), allow_partial="trailing-strings", allow_inf_nan=False
        )
    except ValueError:
        return None


def from_json(text: str) -> Any:
    """The value of a JSON text. Other text stays as it is."""
    try:
        return read_json(text)
    except ValueError:
        return text


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    try:
        return value if isinstance(value, str) else dumps(value).decode()
    except orjson.JSONEncodeError:
        return TOO_DEEP


def as_amount(value: Any) -> float | None:
    """A finite number that is not negative, also from text. Otherwise None."""
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < math.inf else None


def as_dict(value: Any) -> dict[str, Any]:
    """An object, also from JSON text. Anything else gives an empty one."""
    value = parsed(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A list, also from JSON text. Anything else gives an empty one."""
    value = parsed(value)
    return value if isinstance(value, list) else []


def under(attributes: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The attributes whose keys begin with the prefix, without it."""
    return {key[len(prefix) :]: value for key, value in attributes.items() if key.startswith(prefix)}


def indexed(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """A flattened list: with the prefix "a.", the keys `a.0.x` and `a.1.x` give `[{"x": ...}, {"x": ...}]`."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in under(attributes, prefix).items():
        index, _, rest = key.partition(".")
        if index.isdecimal() and len(index) < 10:
            items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
