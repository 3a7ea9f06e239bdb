"""The targets for OTLP: what any bytes do to the routes' parsers, and what any attributes do to a trace's outcome."""

import json

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from scorestream.spans.assembly import assemble
from scorestream.spans.conventions import CONVENTIONS
from scorestream.spans.fitting import fit
from scorestream.spans.otlp.decoding import Rejected, read_message
from scorestream.spans.otlp.encoding import pairs_of
from scorestream.spans.otlp.requests import export_logs, export_traces
from scorestream.spans.reading import actors_of, answer_of, chat_of, is_root, kind_of, signals_of
from scorestream.spans.span import Event, packed, unpacked
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.config import LARGEST_WRITTEN_BYTES
from scorestream_schemas import ExecutionOutcome
from tests.fuzz.inputs import expand
from tests.support.spans import TRACE, agent, call, otlp_json, protobuf, request, run, span, tool


def check_trace(spans):
    """The spans give no outcome or a valid one, and the same in either order. Returns it."""
    spans = [unpacked(packed(each)) for each in spans]
    for each in spans:
        is_root(each), actors_of(each), list(signals_of(each))
        if kind := kind_of(each):
            assert answer_of(each, kind) == chat_of(each, kind).answer, "the quick way gives another answer"
        for convention in CONVENTIONS:
            if convention.tags and convention.tags(each):
                assert any(key.startswith(convention.tag_attributes) for key in each.attributes), "a tag is missed"
    if (fields := assemble(spans)) is None:
        return None
    fitted = fit(fields | {"tenant_id": "t"})
    assert fit(assemble(reversed(spans)) | {"tenant_id": "t"}) == fitted, "the order of the spans matters"
    outcome = decode(ExecutionOutcome, fitted.body)
    assert (outcome.tenant_id, outcome.trace_urn) == ("t", spans[0].trace_id)
    return outcome


def otlp(_, data):
    """A request is refused, or gives messages that fit Kafka, that a worker takes whole, and that stay in its tenant.

    The first byte chooses the route, and a body that begins with `{` is JSON. No Postgres slows this one.
    """
    export, body = export_logs if data[:1] == b"l" else export_traces, expand(data[1:])
    list(read_message(body, Rejected()))
    try:
        messages = export(body, body.startswith(b"{"), "t").messages
    except InvalidEvent:
        return
    traces, rejected = {}, Rejected()
    for message in messages:
        assert len(message.value) <= LARGEST_WRITTEN_BYTES
        for tenant_id, each in read_message(message.value, rejected):
            assert tenant_id == "t"
            traces.setdefault(each.trace_id, []).append(each)
    assert not rejected.count, rejected
    for spans in traces.values():
        check_trace(spans)


def seeds():
    events = (
        Event("gen_ai.choice", 1, {"message": '{"content": "Hi"}'}),
        Event("exception", 2, {"exception.message": 1}),
    )
    stated = {f"scorestream.{name}": "<<3*x>>" for name in ExecutionOutcome.model_fields}
    traces = [
        run(),
        run(error="boom", root=stated | {"scorestream.tags.a": 1.5, "scorestream.root": True}),
        [span(1, 2, 1, 2, {"gen_ai.request.model": "m"}, events=events, error="", has_remote_parent=True)],
    ]
    for spans in traces:
        yield b"t" + protobuf(spans).replace(b"<<", b"[[")
        yield b"t" + otlp_json(request(spans))
    for result in (
        "<<1000000*x>>",
        '[<<90000*{"a": #},>>1]',
        "<<900*[>><<900*]>>",
        "<<200*[>><<200*]>>",
        "<<99999*\0>>",
    ):
        yield b"t" + otlp_json(
            request([span(1, None, 1, 9, agent("<<600*é>>")), span(2, 1, 2, 3, tool("t", {}, result))])
        )
    deep = '[{"role": "tool", "id": <<1000*[>><<1000*]>>}]'
    yield b"t" + otlp_json(
        request([span(1, None, 1, 2, call() | {"gen_ai.input.messages": deep, "scorestream.status": deep})])
    )
    wide = json.dumps({"key": "a.#.b", "value": {"intValue": 1}}).encode()
    yield b"t" + otlp_json(request(run())).replace(b'"attributes": [', b'"attributes": [<<14000*%b,>>' % wide, 2)
    logs = ExportLogsServiceRequest()
    logs.resource_logs.add().scope_logs.add().log_records.add(
        event_name="gen_ai.user.message",
        trace_id=bytes.fromhex(TRACE),
        body={"kvlist_value": {"values": pairs_of({"content": ["Hi", 1, 0.5, True, None, {}]})}},
    )
    yield from (b"l" + logs.SerializeToString(), b"l" + otlp_json(logs))
