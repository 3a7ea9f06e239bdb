"""Redacting a message of the topic `spans`."""

import re
from collections.abc import Iterable

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from scorestream.spans.otlp.decoding import TENANT_ATTRIBUTE, value_of
from scorestream.spans.otlp.encoding import pairs_of
from scorestream.spans.otlp.parsing import parse
from scorestream.spans.reading import FIELD_ATTRIBUTES, OWN_PREFIX
from scorestream.spans.stated import ID_FIELDS
from scorestream_client.errors import InvalidEvent
from scorestream_client.redaction import Redactor

_OF_IDS = frozenset(
    {TENANT_ATTRIBUTE, *(key for name in ID_FIELDS for key in FIELD_ATTRIBUTES.get(name, ()))}
    | {OWN_PREFIX + name for name in (*ID_FIELDS, "used_traces", "timestamp")}
)
"""The attributes that give an outcome's ids. Redacted, all actors with an address for an id would become one."""
_LINKING = re.compile(r"(?:record|call|span|trace|run|root|response)[._]?id$|[._]model(?:_name)?$", re.IGNORECASE)
"""The attributes by which spans find each other, and calls their price."""


def redacted_spans(redactor: Redactor, payload: bytes) -> bytes:
    """The message is returned as it is where nothing matches."""
    try:
        request = parse(ExportTraceServiceRequest, payload, is_json=payload.startswith(b"{"))
    except InvalidEvent:
        return redactor.raw(payload)
    before = request.SerializeToString()
    for group in request.resource_spans:
        _redact(redactor, group.resource.attributes)
        for span in (span for scoped in group.scope_spans for span in scoped.spans):
            if span.status.message:
                span.status.message = redactor.value(span.status.message)
            for pairs in (span.attributes, *(event.attributes for event in span.events)):
                _redact(redactor, pairs)
            for link in span.links:
                _redact(redactor, link.attributes)
    return payload if (after := request.SerializeToString()) == before else after


def _redact(redactor: Redactor, pairs: Iterable[KeyValue]) -> None:
    for pair in pairs:
        if pair.key not in _OF_IDS and not _LINKING.search(pair.key):
            value = value_of(pair.value)
            # Only the last part of a name says what the value is: `llm.token_count.prompt` is no token.
            if (redacted := redactor.named(pair.key.rpartition(".")[2], value)) != value:
                pair.CopyFrom(*pairs_of({pair.key: redacted}))
