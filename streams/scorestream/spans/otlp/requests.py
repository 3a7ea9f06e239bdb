"""From an OTLP/HTTP request to messages for the topic `spans`, and to its reply."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from scorestream.scores.horizons import TOO_OLD, Horizons
from scorestream.scores.store.gate import by_age
from scorestream.spans.cutting import cut_span
from scorestream.spans.otlp import decoding
from scorestream.spans.otlp.decoding import SCOPE_CHARACTERS, TENANT_ATTRIBUTE, Rejected, attributes_of, fault_in_ids
from scorestream.spans.otlp.encoding import otlp_span, pairs_of
from scorestream.spans.otlp.parsing import parse
from scorestream.spans.otlp.splitting import parts
from scorestream.spans.reading import LOG_EVENTS
from scorestream.spans.span import NO_SPAN_ID, Event, Span, time_of
from scorestream_client.errors import InvalidEvent, in_own_words
from scorestream_client.kafka.topics import Outgoing, Topic

MESSAGE_BYTES = 900_000
"""The most that the spans of one message take, and so the size to which a huge span is cut."""
_FRAMING_BYTES = 8
_KEY_SECONDS = 0.2
"""The messages of so long a time share a key, and so a partition. A trace's spans then meet in a worker's batch."""

Scoped = tuple[str, Iterable[trace_pb2.Span]]
"""The name of an instrumentation, and its spans."""


@dataclass
class Export:
    """What is made of one request."""

    key_tenant: str | None
    """The tenant of the caller's write key. With None, each resource names its own."""
    horizons: Horizons | None = None
    messages: list[Outgoing] = field(default_factory=list)
    rejected: Rejected = field(default_factory=Rejected)
    warning: str = ""
    _open: ExportTraceServiceRequest = field(default_factory=ExportTraceServiceRequest)
    _open_bytes: int = 0

    def add(self, resource: Resource, scopes: Iterable[Scoped]) -> None:
        named, kept = decoding.resource_of(resource)
        if self.key_tenant is not None and named not in (None, self.key_tenant):
            self.warning = f"{TENANT_ATTRIBUTE} was ignored: a write key names the tenant"
        try:
            tenant_id = self.key_tenant or decoding.tenant_of(named)
        except InvalidEvent as error:
            self.rejected.add(str(error), sum(1 for _, spans in scopes for _ in spans))
            return
        resource, group = Resource(attributes=pairs_of(kept | {TENANT_ATTRIBUTE: tenant_id})), None
        for scope, spans in scopes:
            scoped = None
            for span, size in self._valid(spans, tenant_id):
                if self._open_bytes + size > MESSAGE_BYTES:
                    self.flush()
                    group = scoped = None
                if group is None:
                    group = self._open.resource_spans.add(resource=resource)
                    self._open_bytes += group.ByteSize() + _FRAMING_BYTES
                if scoped is None:
                    scoped = group.scope_spans.add(scope={"name": scope[:SCOPE_CHARACTERS]})
                    self._open_bytes += scoped.ByteSize() + _FRAMING_BYTES
                scoped.spans.append(span)
                self._open_bytes += size + _FRAMING_BYTES

    def _valid(self, spans: Iterable[trace_pb2.Span], tenant_id: str) -> Iterator[tuple[trace_pb2.Span, int]]:
        horizons, now = self.horizons, datetime.now(UTC)
        for span in spans:
            if fault := fault_in_ids(span.trace_id, span.span_id):
                self.rejected.add(fault)
                continue
            end_ns = horizons and span.end_time_unix_nano
            if end_ns and by_age(horizons, tenant_id, time_of(end_ns), now).is_too_old:
                self.rejected.add(in_own_words(TOO_OLD, timestamp="timestamp: a span's time"))
                continue
            limit_bytes = MESSAGE_BYTES
            while (size := span.ByteSize()) > MESSAGE_BYTES:  # A list of numbers is larger in protobuf than in JSON.
                limit_bytes = limit_bytes * 3 // 4
                span = otlp_span(cut_span(decoding.span_of(span, {}, ""), limit_bytes))
                self.warning = f"a span of over {MESSAGE_BYTES:,} bytes was cut short"
            yield span, size

    def flush(self) -> None:
        if self._open_bytes:
            key = b"%d" % (time.time() / _KEY_SECONDS)
            self.messages.append(Outgoing(Topic.SPANS, key, self._open.SerializeToString()))
            self._open, self._open_bytes = ExportTraceServiceRequest(), 0


def export_traces(body: bytes, is_json: bool, key_tenant: str | None, horizons: Horizons | None = None) -> Export:
    """Raises InvalidEvent for a body that cannot be read."""
    export = Export(key_tenant, horizons)
    for part in parts(ExportTraceServiceRequest, body, is_json=is_json):
        for group in parse(ExportTraceServiceRequest, part, is_json=is_json).resource_spans:
            export.add(group.resource, ((scoped.scope.name, scoped.spans) for scoped in group.scope_spans))
    export.flush()
    return export


def export_logs(body: bytes, is_json: bool, key_tenant: str | None, horizons: Horizons | None = None) -> Export:
    """Each log record that a convention reads is carried by a span of its own. Raises InvalidEvent."""
    export, places = Export(key_tenant, horizons), count()
    for part in parts(ExportLogsServiceRequest, body, is_json=is_json):
        for group in parse(ExportLogsServiceRequest, part, is_json=is_json).resource_logs:
            scopes = ((scoped.scope.name, _carriers(scoped.log_records, places)) for scoped in group.scope_logs)
            export.add(group.resource, scopes)
    export.flush()
    return export


def _carriers(records: Iterable[LogRecord], places: Iterator[int]) -> Iterator[trace_pb2.Span]:
    for record in records:
        attributes = attributes_of(record.attributes)
        name = record.event_name or attributes.get("event.name")
        if isinstance(name, str) and name.startswith(LOG_EVENTS):
            if (body := decoding.value_of(record.body)) is not None:
                attributes["body"] = body
            time_ns = record.time_unix_nano or record.observed_time_unix_nano
            span_id = record.span_id.hex() if any(record.span_id) else NO_SPAN_ID
            carrier = Span(record.trace_id.hex(), span_id, start_ns=next(places), end_ns=time_ns, is_log=True)
            yield otlp_span(carrier._replace(events=(Event(name, time_ns, attributes),)))
