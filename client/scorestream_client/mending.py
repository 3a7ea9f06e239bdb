"""Mending JSON that parsers refuse, one leaf at a time, so that all around that leaf keeps its shape.

A policy can write half of a surrogate pair, thousands of brackets or thousands of digits. If that turned its whole
conversation into text, or lost it, a guard that selects the tool calls would find none.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from scorestream_schemas import limits
from scorestream_schemas.fields import unused_key

_LEVELS = 150
"""The parser takes 200 levels. The models then cut each field at `limits.NESTING_LEVELS`."""
_MENDABLE = re.compile("hex escape|recursion limit|number out of range")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)
"""An escaped backslash, a surrogate pair, or (in the group) half a pair, as JavaScript leaves when it cuts text."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(?P<colon>\s*+:)?', re.DOTALL)
_TOKEN = re.compile(
    rf'"(?:[^"\\]++|\\.)*+"?|(?P<opener>[\[{{])|(?P<closer>[\]}}])'
    rf"|(?<![\d.eE+-])(?P<number>-?\d{{{limits.DIGITS},}}[\d.eE+-]*)",
    re.DOTALL,
)


def read_json(text: str | bytes) -> Any:
    """The value of a JSON text that came from outside, mended where it must be. Raises ValueError."""
    try:
        return from_json(text)
    except ValueError as error:
        if not is_mendable(str(error)):
            raise
    return from_json(mended(text if isinstance(text, str) else text.decode()))


def is_mendable(complaint: str) -> bool:
    """Whether the parser's complaint is about something that `mended` changes."""
    return _MENDABLE.search(complaint) is not None


def without_half_pairs(text: str) -> str:
    """The JSON text with U+FFFD for each escaped half of a surrogate pair, which is no character."""
    if not any(found[1] for found in _ESCAPE.finditer(text)):
        return text
    return _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], _with_mended_keys(text))


def _with_mended_keys(text: str) -> str:
    """Keys that differ only in their half pairs stay apart. Raises ValueError for a key that is no JSON string."""
    keys = {found[1]: json.loads(found[1]) for found in _STRING.finditer(text) if found["colon"]}
    taken, names = set(keys.values()), {}
    for key in sorted(filter(_SURROGATE.search, taken)):
        names[key] = unused_key(_SURROGATE.sub("\ufffd", key), taken)
        taken.add(names[key])

    def renamed(found: re.Match[str]) -> str:
        name = found["colon"] and names.get(keys[found[1]])
        return f"{json.dumps(name)}:" if name else found[0]

    return _STRING.sub(renamed, text)


def mended(text: str) -> str:
    """The JSON text without half pairs, and with each part that is too deep, or too long a number, as a string."""
    text = without_half_pairs(text)
    parts: list[str] = []
    depth = copied = start = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup is not None and depth <= _LEVELS:
            start = token.start()
        depth += (token.lastgroup == "opener") - (token.lastgroup == "closer")
        if (token.lastgroup == "closer" and depth == _LEVELS) or (token.lastgroup == "number" and depth <= _LEVELS):
            parts += (text[copied:start], json.dumps(text[start : token.end()], ensure_ascii=False))
            copied = token.end()
    return "".join(parts) + text[copied:]


def write_mended(value: object, write_leaf: Callable[[object], str], write_cycle: Callable[[], str]) -> str:
    """A Python value as mended JSON text. It is slow, but takes any depth and any text.

    `write_leaf` gives the JSON of a value that is neither text nor a container, and `write_cycle` that of a container
    which holds itself. Either may raise.
    """
    parts: list[str] = []
    # Each container that has begun: its items that are still to come, its closing bracket, and the container.
    begun: list[tuple[Iterator[tuple[str, object]], str, object]] = [(iter([("", value)]), "", None)]
    ancestors: set[int] = set()
    while begun:
        if (entry := next(begun[-1][0], None)) is None:
            _, closer, container = begun.pop()
            ancestors.discard(id(container))
            parts.append(closer)
            continue
        before, item = entry
        if isinstance(item, str):
            parts += (before, _string(item))
        elif id(item) in ancestors:
            parts += (before, write_cycle())
        elif (contents := _contents(item)) is None:
            parts += (before, write_leaf(item))
        else:
            opener, closer = "{}" if isinstance(contents, dict) else "[]"
            parts += (before, opener)
            begun.append((_entries(contents), closer, item))
            ancestors.add(id(item))
    return mended("".join(parts))


def _string(text: str) -> str:
    """Only surrogates are escaped, since an escape takes twice the room of most characters."""
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _contents(value: Any) -> Iterable[Any] | None:
    """A container's dict or list. None for any other value."""
    if isinstance(value, dict | list | tuple | set | frozenset | deque):
        return value
    if isinstance(value, BaseModel):
        hidden = {name for name, field in type(value).model_fields.items() if field.exclude}
        return {name: item for name, item in BaseModel.__iter__(value) if name not in hidden}
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    return None


def _entries(contents: Iterable[Any]) -> Iterator[tuple[str, object]]:
    """Each item, after the comma and the key that go before it."""
    for number, item in enumerate(contents):
        comma = "," if number else ""
        yield (f"{comma}{_string(str(item))}:", contents[item]) if isinstance(contents, dict) else (comma, item)
