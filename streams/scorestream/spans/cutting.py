"""Cutting a span or an outcome down to a size. The largest values are cut first, and small ones stay whole."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scorestream.spans.flaws import CUT, conversation_parts
from scorestream.spans.span import THINNED, Span, packed
from scorestream.spans.values import as_text, parsed
from scorestream_client.trimming import cut, cut_text, size
from scorestream_schemas import limits

Place = tuple[Any, Any]
"""An object or a list, and a key of it whose value may be cut."""

_LEAST_BYTES = 48
_NAME_BYTES = 200
_EXCHANGE_BYTES = 200_000


def shallow(value: Any, levels: int = limits.NESTING_LEVELS) -> Any:
    """A copy in which whatever is nested too deeply for an outcome has become JSON text."""
    if not isinstance(value, dict | list):
        return value
    if not levels:
        return as_text(value)
    if isinstance(value, list):
        return [shallow(item, levels - 1) for item in value]
    return {key: shallow(item, levels - 1) for key, item in value.items()}


def _share(sizes: list[int], excess: int) -> int:
    """The greatest size to which cutting all the larger values saves `excess` bytes. It may be negative."""
    room = sum(sizes) - excess
    for done, one in enumerate(sorted(sizes)):
        if one * (len(sizes) - done) > room:
            return room // (len(sizes) - done)
        room -= one
    return max(sizes, default=-1)


def _cut_places(places: Iterable[Place], excess: int) -> bool:
    """Save `excess` bytes. Returns False, having changed nothing, where that would leave the values unreadable."""
    sized = [(holder, key, size(holder[key])) for holder, key in places]
    share = _share([taken for *_, taken in sized], excess)
    if excess > 0 and share < _LEAST_BYTES:
        return False
    for holder, key, taken in sized:
        if excess > 0 and taken > share:
            holder[key] = _cut_value(holder[key], share)
    return True


def _cut_value(value: Any, limit_bytes: int) -> Any:
    """JSON text is cut inside its values, so that it can still be read."""
    if isinstance(value, str) and isinstance(inner := parsed(value), dict | list):
        inner = shallow(inner)
        for room in (limit_bytes * 9 // 10, limit_bytes // 2):  # As text, each of its quotes takes two bytes.
            if size(text := as_text(cut(inner, room))) <= limit_bytes:
                return text
    return cut(value, limit_bytes)


def _fewer(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Half of the attributes. The items of flattened lists go first, so that names and token counts stay."""
    keys = sorted(attributes, key=lambda key: (any(map(str.isdigit, key.split("."))), len(key), key))
    return {key: attributes[key] for key in keys[: len(keys) // 2]}


def cut_attributes(attributes: Mapping[str, Any], limit_bytes: int) -> dict[str, Any]:
    kept = dict(attributes)
    while kept and not _cut_places(((kept, key) for key in kept), size(kept) - limit_bytes):
        kept = _fewer(kept)
    return kept


def cut_span(span: Span, limit_bytes: int) -> Span:
    """The span within about this size, not counting its resource."""
    name, error = cut_text(span.name, _NAME_BYTES), span.error and cut_text(span.error, max(100, limit_bytes // 10))
    attributes = dict(span.attributes)
    events = [each._replace(name=each.name[:_NAME_BYTES], attributes=dict(each.attributes)) for each in span.events]
    mark: dict[str, bool] = {}
    while True:
        short = span._replace(name=name, error=error, attributes=attributes | mark, events=tuple(events))
        holders = (attributes, *(event.attributes for event in events))
        excess = len(packed(short._replace(resource={}))) - limit_bytes
        if _cut_places(((each, key) for each in holders for key in each), excess) or not (attributes or events):
            return short._replace(attributes=attributes | mark)
        mark = {THINNED: True}
        if sum(1 + len(event.attributes) for event in events) <= len(attributes):
            attributes = _fewer(attributes)
        elif len(events) == 1 and events[0].attributes:
            events = [events[0]._replace(attributes=_fewer(events[0].attributes))]
        else:
            events = events[(len(events) + 1) // 2 :]


def cut_outcome(fields: dict[str, Any], limit_bytes: int) -> None:
    """Cut the payloads in place. Messages and steps' details keep their form, and are dropped only as a last resort."""
    if size(fields) <= limit_bytes:
        return
    sizes = {name: size(value) for name, value in conversation_parts(fields).items()}
    _cut_payloads(fields, limit_bytes)
    if cut_now := {name: CUT for name, value in conversation_parts(fields).items() if size(value) != sizes[name]}:
        marked = fields.get("incomplete_text", {})
        fields["incomplete_text"] = {name: marked[name] for name in sizes if name in marked} | cut_now


def _cut_payloads(fields: dict[str, Any], limit_bytes: int) -> None:
    for name in ("input", "output"):
        if name in fields:
            fields[name] = cut(fields[name], _EXCHANGE_BYTES)
    while not _cut_places(_places(fields), size(fields) - limit_bytes):
        data = fields["data"] if isinstance(fields.get("data"), dict) else {}
        parts = [(fields, name) for name in fields if name != "data"] + [(data, name) for name in data]
        holder, name = max([*parts, *[(fields, "data")] * (len(data) > 100)], key=lambda at: size(at[0][at[1]]))
        # Some of the model calls would add up to a false cost, so they stay or go together.
        if isinstance(holder[name], list) and len(holder[name]) > 1 and name != "model_calls":
            holder[name] = holder[name][: len(holder[name]) * 3 // 4]
        elif holder is data and size(data) > limit_bytes // 10 > size(holder[name]):
            del fields["data"]
        else:
            del holder[name]


def _places(fields: dict[str, Any]) -> Iterator[Place]:
    for detail in _objects(fields.get("step_details")):
        yield from ((detail, key) for key in ("args", "result", "error") if key in detail)
    if not isinstance(data := fields.get("data"), dict):
        yield from [(fields, "data")] * ("data" in fields)
        return
    for name, value in data.items():
        if name == "messages" and isinstance(value, list):
            for turn in _objects(value):
                yield from [(turn, "content")] * ("content" in turn)
                functions = _objects([call.get("function") for call in _objects(turn.get("tool_calls"))])
                yield from ((function, "arguments") for function in functions if "arguments" in function)
        elif name == "contexts" and isinstance(value, list):
            yield from ((value, index) for index in range(len(value)))
        else:
            yield data, name


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
