"""Making whatever a feedback function was given, or gave back, into JSON of a bounded size."""

from itertools import accumulate, takewhile
from typing import Any

from pydantic_core import to_json

from scorestream_client.json_bytes import dumps
from scorestream_client.mending import read_json, write_mended
from scorestream_schemas.fields import clean_json

CUT_MARK = "…[cut]"
_SMALLEST_BYTES = 32  # No limit is lower, so any number fits.


def size(value: object) -> int:
    return len(dumps(value))


def plain_text(value: object) -> str:
    """Text that Postgres and JSON accept, whatever the value's own `__str__` does."""
    try:
        text = str(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def as_payload(value: object) -> Any:
    """As `as_json`, and a whole number of any size stays one."""
    return as_json(value, exact=True)


def as_json(value: object, exact: bool = False) -> Any:
    """The value as JSON has it. Only the leaves that JSON cannot hold change: they become text."""
    try:
        text = _written(value)
    except Exception:
        text = write_mended(value, _leaf, lambda: _written("…[holds itself]").decode()).encode()
    return clean_json(read_json(text), exact=exact)


def _written(value: object) -> bytes:
    return to_json(value, inf_nan_mode="strings", fallback=_unknown)


def _leaf(value: object) -> str:
    try:
        return _written(value).decode()
    except Exception:
        return _written(plain_text(value)).decode()


def _unknown(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else plain_text(value)


def cut_text(text: str, limit_bytes: int) -> str:
    """The limit is on the text as JSON, where a character takes up to six bytes."""
    if size(text) <= limit_bytes:
        return text
    text = text[:limit_bytes]
    while text and (taken := size(text + CUT_MARK)) > limit_bytes:
        text = text[: len(text) * limit_bytes // taken]
    return text + CUT_MARK


def cut(value: Any, limit_bytes: int) -> Any:
    """A JSON value within the limit, or within 32 bytes. It keeps its shape, and its small parts stay whole."""
    limit_bytes = max(limit_bytes, _SMALLEST_BYTES)
    if size(value) <= limit_bytes:
        return value
    if isinstance(value, str):
        return cut_text(value, limit_bytes)
    keyed = isinstance(value, dict)
    room = limit_bytes - size({CUT_MARK: CUT_MARK})
    keys = list(value) if keyed else range(len(value))
    # Entries are dropped only where they cannot each have a readable share.
    least = accumulate(2 + (size(key) if keyed else 0) + min(size(value[key]), 4 * _SMALLEST_BYTES) for key in keys)
    keys = keys[: sum(1 for _ in takewhile(lambda total: total <= room, least))]
    room -= sum(2 + (size(key) if keyed else 0) for key in keys)
    kept = {}
    for done, key in enumerate(sorted(keys, key=lambda key: size(value[key]))):
        kept[key] = cut(value[key], room // (len(keys) - done))
        room -= size(kept[key])
    dropped = len(keys) < len(value)
    if keyed:
        return {key: kept[key] for key in keys} | ({CUT_MARK: CUT_MARK} if dropped else {})
    return [kept[key] for key in keys] + [CUT_MARK] * dropped
