"""JSON as bytes: compact for a message, and canonical for a hash.

Whatever may hold an outcome's payloads is written and read here, since orjson alone refuses a whole number past 64
bits, and reads one as a float.
"""

from hashlib import sha256
from typing import Any

import orjson
from pydantic_core import from_json

_CANONICAL = orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z


def dumps(value: object, option: int | None = None) -> bytes:
    """As `orjson.dumps`, and it takes whole numbers of any size."""
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError as error:
        if "64-bit" not in str(error):
            raise
    return orjson.dumps(_with_digits(value), option=option)


def _with_digits(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_digits(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_digits(item) for item in value]
    return orjson.Fragment(str(value)) if type(value) is int else value


def loads(text: bytes | str) -> Any:
    """The value of JSON that we wrote, with every whole number exact. Raises ValueError."""
    return from_json(text, cache_strings="keys")


def compact(encoded: bytes) -> bytes:
    """Copy orjson's output, which otherwise holds a buffer of 8 kB or more, however short it is."""
    return memoryview(encoded).tobytes()


def canonical(content: object) -> bytes:
    return dumps(content, _CANONICAL)


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def encode(message: object) -> bytes:
    return compact(dumps(message, orjson.OPT_UTC_Z))
