"""Splitting a large OTLP request into small ones, since a parsed request takes many times its size.

Requests of traces and of logs have one outline: groups with a resource, in them scopes, and in those the items. Only
the outline is parsed here, and the items stay as bytes.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from scorestream.runtime.sizes import by_size
from scorestream.spans.otlp.parsing import readable_json
from scorestream_client.errors import InvalidEvent

PART_BYTES = 2_000_000

_JSON_LISTS = (
    ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs"),
    ("scopeSpans", "scope_spans", "scopeLogs", "scope_logs"),
    ("spans", "logRecords", "log_records"),
)
"""The keys under which each level of the outline lists the next."""


def _protobuf_outline() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    head = field(name="head", number=1, type=field.TYPE_BYTES)
    listed: dict[str, Any] = {"name": "items", "label": field.LABEL_REPEATED}
    levels = {
        "Request": [field(number=1, type_name="Group", **listed)],
        "Group": [head, field(number=2, type_name="Scope", **listed)],
        "Scope": [head, field(number=2, type=field.TYPE_BYTES, **listed)],
    }
    messages = [descriptor_pb2.DescriptorProto(name=name, field=fields) for name, fields in levels.items()]
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto", syntax="proto3", message_type=messages)
    return message_factory.GetMessages([file])["Request"]


_Outline = _protobuf_outline()


def parts(body: bytes, *, is_json: bool) -> Iterator[bytes]:
    """Requests that together hold the body's items, in their order. Raises InvalidEvent."""
    try:
        if len(body) <= PART_BYTES:
            yield body
        elif is_json:
            yield from _json_parts(msgspec.Raw(readable_json(body)), 0)
        else:
            yield from _protobuf_parts(body)
    except (DecodeError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InvalidEvent(f"message: is not an OTLP request in {'JSON' if is_json else 'protobuf'}") from None


def _protobuf_parts(body: bytes) -> Iterator[bytes]:
    for group in _Outline.FromString(body).items:
        for scope in group.items:
            for items in by_size(scope.items, len, PART_BYTES):
                part = _Outline(items=[{"head": group.head, "items": [{"head": scope.head, "items": items}]}])
                yield part.SerializeToString()


def _json_parts(whole: msgspec.Raw, level: int) -> Iterator[bytes]:
    """Copies of an object of the outline, each with some of the items that lie beneath it."""
    fields = msgspec.json.decode(whole, type=dict[str, msgspec.Raw])
    for key in [key for key in _JSON_LISTS[level] if key in fields]:
        listed: Iterable[msgspec.Raw] = msgspec.json.decode(fields.pop(key), type=list[msgspec.Raw] | None) or []
        if level + 1 < len(_JSON_LISTS):
            listed = (msgspec.Raw(part) for item in listed for part in _json_parts(item, level + 1))
        for items in by_size(listed, len, PART_BYTES):
            yield msgspec.json.encode({**fields, key: items})
