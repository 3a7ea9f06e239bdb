"""A large request is parsed in parts, and gives what it would give whole."""

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from scorestream.spans.otlp import splitting
from scorestream.spans.otlp.decoding import Rejected, read_message
from scorestream.spans.otlp.requests import export_logs, export_traces
from scorestream.spans.span import Event
from tests.support.spans import TRACE, agent, new_trace, of_tenant, otlp_json, request, run, span, tool


def traces():
    sent = request([*run(), *of_tenant("acme", [span(1, None, 1, 2, agent("a😀"), scope="own")])])
    sent.resource_spans[0].scope_spans[0].spans.extend(
        group.scope_spans[0].spans[0] for group in request(run(new_trace()) * 3).resource_spans
    )
    return sent


def logs():
    sent = ExportLogsServiceRequest()
    records = sent.resource_logs.add().scope_logs.add(scope={"name": "own"}).log_records
    for n in range(30):
        records.add(event_name="gen_ai.choice", body={"string_value": f"{n:099}"}, trace_id=bytes.fromhex(TRACE))
    return sent


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize(("export", "make"), [(export_traces, traces), (export_logs, logs)])
def test_the_parts_of_a_request_hold_what_it_holds(monkeypatch, export, make, is_json):
    sent = make()
    body = b"\xef\xbb\xbf" + otlp_json(sent).replace(b"\\ude00", b"") if is_json else sent.SerializeToString()

    def spans():
        messages = export(body, is_json, None).messages
        return [found for message in messages for found in read_message(message.value, Rejected())]

    whole = spans()
    monkeypatch.setattr(splitting, "PART_BYTES", 1_000)
    assert len(list(splitting.parts(type(sent), body, is_json=is_json))) > 3
    assert spans() == whole
    assert len(whole) > 20


@pytest.mark.parametrize("is_json", [False, True])
def test_a_span_too_large_to_parse_loses_only_its_long_values(is_json):
    def reading(text):
        return span(1, None, 1, 2, tool("read", result=text), events=(Event("read", 1, {"pages": [text, "end"]}),))

    sent = request([reading("x" * 9_000_000)])
    [message] = export_traces(otlp_json(sent) if is_json else sent.SerializeToString(), is_json, None).messages
    assert list(read_message(message.value, Rejected())) == [("default", reading("…[cut]"))]
