"""Reading a field's name in any letter case, and with any separator."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_BETWEEN_WORDS = re.compile(r"[\W_]+")
_LONGEST_NAME = 64


def squashed(name: str) -> str:
    """Make `trace_urn`, `Trace URN` and `traceUrn` equal."""
    return _BETWEEN_WORDS.sub("", name).casefold()


def field_meant(name: object, known: frozenset[str]) -> str | None:
    """The known field that a key spells. A key such as `_id` or `@timestamp` is another system's own, and is none."""
    if isinstance(name, str) and name[:1].isalpha() and len(name) <= _LONGEST_NAME:
        return _look_up(name, known)
    return None


@lru_cache(maxsize=1024)
def _look_up(name: str, known: frozenset[str]) -> str | None:
    wanted = squashed(name)
    return next((field for field in known if squashed(field) == wanted), None)


def with_known_names(fields: Mapping[str, Any], known: frozenset[str]) -> Mapping[str, Any]:
    """The fields, with each other spelling of a known name replaced by that name.

    Where a field is sent twice, its exact name counts, or else the spelling that sorts first, so that the order of
    the keys does not matter. The other spelling stays as it is, like any unknown key.
    """
    if fields.keys() <= known:
        return fields
    renamed = dict(fields)
    for name in sorted(fields.keys() - known, key=str):
        if (field := field_meant(name, known)) and renamed.get(field) is None:
            renamed[field] = renamed.pop(name)
    return renamed
