"""A report's reply as text that is short enough for a model to read, and that says where it was cut."""

import json
from itertools import islice
from typing import Any

MOST_CHARACTERS = 20_000
CUT = (
    "This reply was cut to fit: `[... N left out]` marks each place. "
    "Narrow the filters or lower `limit` to see those parts. The dashboard and the commands show everything."
)

_TRIES = ((8_000, 200), (3_000, 50), (1_000, 30), (400, 20), (400, 10), (400, 4), (150, 2))
"""How many characters of each text and items of each list to keep, from the mildest cut to the hardest."""
_FIELDS = 60
"""No cut takes an object below this many fields, which is more than any report's own has."""
_DEPTH = 30
_USERS_OWN = ("input", "output", "data", "metadata")


def shortened(reply: Any) -> tuple[str, bool]:
    """The reply's JSON, and whether any of it was left out."""
    reply = _tidy(reply)
    if len(text := _written(reply)) <= MOST_CHARACTERS:
        return text, False
    for characters, items in _TRIES:
        if len(text := _written(_cut(reply, characters, items, _DEPTH))) <= MOST_CHARACTERS:
            return text, True
    return _written(_cut(text, MOST_CHARACTERS // 3, 0, 0)), True


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _tidy(value: Any, depth: int = _DEPTH) -> Any:
    """Drops null fields and needless digits, but not from what users sent."""
    if isinstance(value, float):
        return round(value, 4) if abs(value) >= 1 else float(f"{value:.4g}")
    if isinstance(value, list) and depth:
        return [_tidy(each, depth - 1) for each in value]
    if isinstance(value, dict) and depth:
        return {key: it if key in _USERS_OWN else _tidy(it, depth - 1) for key, it in value.items() if it is not None}
    return value


def _cut(value: Any, characters: int, items: int, depth: int) -> Any:
    """Texts and lists lose their middle, since a conversation's last turn and a ranking's worst row matter too."""
    if isinstance(value, str) and len(value) > characters:
        return value[: characters // 2] + _mark(len(value) - characters, "characters") + value[-(characters // 2) :]
    if isinstance(value, list | dict) and not depth:
        return _mark(len(value), "items")
    if isinstance(value, list):
        ends = (value[: items // 2], value[-(items // 2) :]) if len(value) > items else (value, [])
        first, last = ([_cut(each, characters, items, depth - 1) for each in end] for end in ends)
        return [*first, _mark(len(value) - items, "items"), *last] if last else first
    if isinstance(value, dict):
        kept = {key: _cut(it, characters, items, depth - 1) for key, it in islice(value.items(), max(items, _FIELDS))}
        return kept | {"...": _mark(len(value) - len(kept), "fields")} if len(kept) < len(value) else kept
    return value


def _mark(count: int, what: str) -> str:
    return f"[... {count:,} {what} left out]"
