"""Refusing generators and other iterators, which encoding would use up before their owner has read them."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Any

from pydantic import BaseModel

from scorestream_client.errors import InvalidEvent
from scorestream_schemas import limits

_SCALARS = frozenset((str, int, float, bool, type(None)))
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_LIST_FIELDS = frozenset(
    ("steps", "expected_steps", "used_traces", "scale", "calls", "tools", "step_details", "model_calls")
)


def without_iterators(event: Mapping[str, Any]) -> Mapping[str, Any]:
    """The event's fields. Raises InvalidEvent for one that holds an iterator at any depth, and leaves that unread.

    A field that can only be a list may be given as an iterator, as in `steps=map(name_of, calls)`, which is read.
    """
    lists = []
    for name, value in event.items():
        if type(value) in _SCALARS or (type(value) is list and _SCALARS.issuperset(map(type, value))):
            continue
        if name in _LIST_FIELDS and isinstance(value, Iterator):
            lists.append(name)
        else:
            _refuse_within(name, value)
    read = {name: _refuse_within(name, list(islice(event[name], limits.LIST_ITEMS + 1))) for name in lists}
    return {**event, **read} if read else event


def _refuse_within(name: str, value: object) -> object:
    # Each container is kept, so that its id is not used again, and is looked into once, so that a cycle ends.
    seen: dict[int, object] = {}
    waiting = [value]
    while waiting:
        held = waiting.pop()
        if id(held) not in seen:
            seen[id(held)] = held
            waiting += [part for part in _parts(name, held) if type(part) not in _SCALARS]
    return value


def _parts(name: str, value: Any) -> Any:
    """What encoding the value would go on to encode."""
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, _COLLECTIONS):
        return value
    if isinstance(value, Iterator):
        raise InvalidEvent(
            f"{name}: holds a {type(value).__name__}, which sending would use up: pass a list or text made from it"
        )
    if isinstance(value, BaseModel):
        left_out = {key for key, field in type(value).model_fields.items() if field.exclude}
        return [part for key, part in BaseModel.__iter__(value) if key not in left_out]
    if is_dataclass(value):
        return [getattr(value, field.name, None) for field in fields(value)]
    if getattr(getattr(value, "dtype", None), "kind", None) == "O" and hasattr(value, "tolist"):  # NumPy's objects.
        return [value.tolist()]
    return ()
