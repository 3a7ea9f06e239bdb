"""Splitting a large OTLP request into small ones, since a parsed request takes many times its size.

Requests of traces and of logs have one outline: groups with a resource, in them scopes, and in those the items. Only
the outline is read here, through views of the body. Protobuf's own parser would copy all that it reads.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from google.protobuf.message import Message

from scorestream.runtime.sizes import by_size
from scorestream.spans.otlp.parsing import readable_json
from scorestream_client.errors import InvalidEvent
from scorestream_client.trimming import CUT_MARK

PART_BYTES = 2_000_000
ITEM_BYTES = 16_000_000
"""A larger span or log record is too large to parse, so its long values are first replaced by the mark of a cut."""
_VALUE_BYTES = 100_000

_JSON_LISTS = (
    ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs"),
    ("scopeSpans", "scope_spans", "scopeLogs", "scope_logs"),
    ("spans", "logRecords", "log_records"),
)
"""The keys under which each level of the outline lists the next."""
_PROTOBUF_LISTS = (1, 2, 2)
"""The numbers of those same fields."""
_VARINT, _SIZED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}
"""Protobuf's wire types."""

_Bytes = bytes | memoryview


def parts(kind: type[Message], body: bytes, *, is_json: bool) -> Iterator[bytes]:
    """Requests that together hold the body's items, in their order. Raises InvalidEvent."""
    try:
        if len(body) <= PART_BYTES:
            yield body
        elif is_json:
            yield from _json_parts(msgspec.Raw(readable_json(body)), 0)
        else:
            yield from _protobuf_parts(memoryview(body), kind.DESCRIPTOR, 0)
    except (ValueError, msgspec.DecodeError, RecursionError):
        form = "JSON" if is_json else "protobuf"
        raise InvalidEvent(f"message: is not an OTLP {kind.DESCRIPTOR.name} in {form}") from None


def _json_parts(whole: msgspec.Raw, level: int) -> Iterator[bytes]:
    """Copies of an object of the outline, each with some of the items that lie beneath it."""
    fields = msgspec.json.decode(whole, type=dict[str, msgspec.Raw])
    for key in [key for key in _JSON_LISTS[level] if key in fields]:
        items: list[msgspec.Raw] = msgspec.json.decode(fields.pop(key), type=list[msgspec.Raw] | None) or []
        if level + 1 < len(_JSON_LISTS):
            listed = (msgspec.Raw(part) for item in items for part in _json_parts(item, level + 1))
        else:
            listed = (_short_json(item) if len(item) > ITEM_BYTES else item for item in items)
        for some in by_size(listed, len, PART_BYTES):
            yield msgspec.json.encode({**fields, key: some})


def _short_json(value: msgspec.Raw) -> msgspec.Raw:
    if len(value) <= _VALUE_BYTES:
        return value
    short: object = CUT_MARK
    if (opening := bytes(memoryview(value)[:1])) == b"{":
        fields = msgspec.json.decode(value, type=dict[str, msgspec.Raw])
        # The mark of a cut is not base64, so it cannot stand as bytes.
        short = {key.replace("bytesValue", "stringValue"): _short_json(item) for key, item in fields.items()}
    elif opening == b"[":
        short = list(map(_short_json, msgspec.json.decode(value, type=list[msgspec.Raw])))
    return msgspec.Raw(msgspec.json.encode(short))


def _protobuf_parts(message: memoryview, descriptor: Any, level: int) -> Iterator[bytes]:
    """As `_json_parts`."""
    number = _PROTOBUF_LISTS[level]
    inner = descriptor.fields_by_number[number].message_type
    others = b"".join(whole for found, whole, _ in _fields(message) if found != number)
    items = (content for found, _, content in _fields(message) if found == number)
    listed: Iterable[_Bytes]
    if level + 1 < len(_PROTOBUF_LISTS):
        listed = (part for item in items for part in _protobuf_parts(item, inner, level + 1))
    else:
        listed = (_short_protobuf(item, inner) if len(item) > ITEM_BYTES else item for item in items)
    for some in by_size((_sized(number, item) for item in listed), len, PART_BYTES):
        yield b"".join((others, *some))


def _short_protobuf(message: memoryview, descriptor: Any) -> bytes:
    kept: list[_Bytes] = []
    for number, whole, content in _fields(message):
        if len(content) <= _VALUE_BYTES:
            kept.append(whole)
        elif field := descriptor.fields_by_number.get(number):
            short = _short_protobuf(content, field.message_type) if field.message_type else CUT_MARK.encode()
            kept.append(_sized(number, short))
    return b"".join(kept)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Each field's number, its bytes, and those of them that follow its tag and size. Raises ValueError."""
    end = 0
    while (start := end) < len(message):
        tag, at = _varint(message, start)
        if (wire_type := tag & 7) == _SIZED:
            size, at = _varint(message, at)
            end = at + size
        elif wire_type == _VARINT:
            _, end = _varint(message, at)
        elif wire_type in _FIXED_BYTES:
            end = at + _FIXED_BYTES[wire_type]
        else:
            raise ValueError("unknown wire type")
        if end > len(message) or not tag >> 3:
            raise ValueError("not a field")
        yield tag >> 3, message[start:end], message[at:end]


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """The number that begins at this place, and the place after it. Each byte gives 7 bits, the lowest first."""
    value = 0
    for count, byte in enumerate(message[at : at + 10]):
        value |= (byte & 127) << (7 * count)
        if byte < 128:
            return value, at + count + 1
    raise ValueError("not a varint")


def _sized(number: int, content: _Bytes) -> bytes:
    head = bytearray()
    for value in (number << 3 | _SIZED, len(content)):
        while value > 127:
            head.append(value & 127 | 128)
            value >>= 7
        head.append(value)
    return b"".join((head, content))
