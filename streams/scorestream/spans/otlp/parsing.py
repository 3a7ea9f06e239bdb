"""From the bytes of an OTLP request, in protobuf or JSON, to its message."""

import codecs
import re
from base64 import b64encode
from typing import Any, TypeVar

import orjson
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message

from scorestream_client.errors import InvalidEvent

Request = TypeVar("Request", bound=Message)

_LISTS = ("resourceSpans", "scopeSpans", "spans", "links", "resourceLogs", "scopeLogs", "logRecords")
_IDS = ("traceId", "spanId", "parentSpanId")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})*")
_LEVELS = 4
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
"""An escaped backslash, a surrogate pair, or (in the group) half a pair, as JavaScript leaves when it cuts text."""


def parse(kind: type[Request], body: bytes, *, is_json: bool) -> Request:
    """Raises InvalidEvent."""
    if not is_json:
        try:
            return kind.FromString(body)
        except DecodeError:
            raise InvalidEvent(f"message: is not an OTLP {kind.DESCRIPTOR.name} in protobuf") from None
    try:
        sent = orjson.loads(readable_json(body))
    except orjson.JSONDecodeError as error:
        raise InvalidEvent(f"message: is not JSON ({error.msg})") from None
    fault = "it must be an object"
    if isinstance(sent, dict):
        _ids_to_base64(sent, _LEVELS)
        try:
            return json_format.ParseDict(sent, kind(), ignore_unknown_fields=True)
        except (json_format.ParseError, ValueError, TypeError, AttributeError, OverflowError) as error:
            fault = str(error).rstrip(".")[-200:]
    raise InvalidEvent(f"message: is not an OTLP {kind.DESCRIPTOR.name} in JSON ({fault})")


def readable_json(body: bytes) -> memoryview:
    """The text without a byte order mark, and with U+FFFD for each half of a surrogate pair."""
    text = memoryview(body)
    for found in _ESCAPE.finditer(body):
        if found[1]:
            text = memoryview(bytearray(body)) if text.readonly else text
            text[found.start() : found.end()] = rb"\ufffd"
    return text[len(codecs.BOM_UTF8) :] if body.startswith(codecs.BOM_UTF8) else text


def _ids_to_base64(sent: dict[str, Any], levels: int) -> None:
    """OTLP writes ids in hex, where protobuf's own JSON has base64."""
    for key, value in sent.items():
        name = re.sub(r"_(\w)", lambda found: found[1].upper(), key) if "_" in key else key
        if name in _IDS and isinstance(value, str) and _HEX.fullmatch(value):
            sent[key] = b64encode(bytes.fromhex(value)).decode()
        elif name in _LISTS and isinstance(value, list) and levels:
            for item in value:
                if isinstance(item, dict):
                    _ids_to_base64(item, levels - 1)
