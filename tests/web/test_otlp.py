"""The OTLP routes, against one running `serve` and one worker."""

import gzip
import json
import os
import zlib
from base64 import b64encode
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from scorestream.spans.otlp.encoding import pairs_of
from scorestream.web.api.otlp import OTLP_BYTES
from tests.support.serving import bearer, client_of, make_key
from tests.support.spans import (
    agent,
    call,
    new_trace,
    of_tenant,
    otlp_json,
    protobuf,
    request,
    run,
    said,
    span,
    stored_outcome,
    tool,
)
from tests.support.waiting import eventually

PROTOBUF, JSON = {"Content-Type": "application/x-protobuf"}, {"Content-Type": "application/json; charset=utf-8"}
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def api(make_module_site):
    site = make_module_site('[spans]\nsettle = "200ms"')
    keys = {
        role: make_key(site, role, tenant) for role, tenant in (("read", "acme"), ("write", "acme"), ("admin", None))
    }
    client = client_of(site.start("serve", "--port", 0))
    site.start("worker")

    def post(body, headers=PROTOBUF, path="/v1/traces", role="write"):
        return client.post(path, content=body, headers=headers | (bearer(keys[role]) if role else {}))

    # A first connection to Kafka may take a busy machine too long, and a retry is harmless.
    eventually(lambda: post(protobuf(run())).status_code == 200)
    return SimpleNamespace(site=site, keys=keys, post=post)


def outcome(api, trace, tenant_id="acme"):
    api.site.wait()
    return stored_outcome(api.site, trace, tenant_id)


def test_every_path_encoding_and_form_of_key_gives_the_same_outcome(api):
    basic = {"Authorization": "Basic " + b64encode(f"pk-any:{api.keys['write']}".encode()).decode()}
    ways = [
        ("/v1/traces", PROTOBUF | bearer(api.keys["write"])),
        ("/v1/traces", JSON | bearer(api.keys["write"])),
        ("/v1/traces", JSON | GZIP | basic),
        ("/api/public/otel/v1/traces", PROTOBUF | basic),
        ("/langsmith/otel/v1/traces", PROTOBUF | GZIP | {"x-api-key": api.keys["write"]}),
    ]
    traces = [new_trace() for _ in ways]
    for trace, (path, headers) in zip(traces, ways, strict=True):
        is_json = "json" in headers["Content-Type"]
        body = otlp_json(request(run(trace))) if is_json else protobuf(run(trace))
        reply = api.post(gzip.compress(body) if GZIP.keys() <= headers.keys() else body, headers, path, None)
        assert (reply.status_code, reply.content) == (200, b"{}" if is_json else b"")
        assert headers["Content-Type"].startswith(reply.headers["content-type"])
    first, *others = (outcome(api, trace) | {"trace_urn": ""} for trace in traces)
    assert first["output"] == "In Oslo."
    assert others == [first] * 4


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("deflate", zlib.compress), ("gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:]))],
)
def test_a_compressed_batch_of_over_ten_megabytes_is_taken(api, encoding, compress):
    traces = [new_trace() for _ in range(20)]
    body = protobuf([each for trace in traces for each in run(trace, root={"padding": "x" * 600_000})])
    assert api.post(compress(body), PROTOBUF | {"Content-Encoding": encoding}).status_code == 200
    api.site.wait()
    assert len(api.site.sql("SELECT 1 FROM outcomes WHERE trace_urn = ANY(%s) AND input_tokens = 30", traces)) == 20


def test_a_write_key_names_the_tenant_and_an_admins_resource_does(api):
    written, named, unnamed = new_trace(), new_trace(), new_trace()
    reply = ExportTraceServiceResponse.FromString(api.post(protobuf(of_tenant("other", run(written)))).content)
    assert reply.partial_success.rejected_spans == 0
    assert "a write key names the tenant" in reply.partial_success.error_message
    api.post(protobuf(of_tenant("other", run(named)) + run(unnamed)), role="admin")
    api.site.wait()
    rows = api.site.sql(
        "SELECT trace_urn, tenant_id FROM outcomes WHERE trace_urn = ANY(%s)", [written, named, unnamed]
    )
    assert {tuple(row.values()) for row in rows} == {(written, "acme"), (named, "other"), (unnamed, "default")}


@pytest.mark.parametrize(
    ("status", "words", "body", "headers", "role"),
    [
        (401, "Send a valid key", b"", PROTOBUF, None),
        (401, "Send a valid key", b"{}", JSON | {"Authorization": "Basic !"}, None),
        (403, "role write", b"", PROTOBUF, "read"),
        (400, "in protobuf", b"not protobuf", PROTOBUF, "write"),
        (400, "is not JSON", b"{", JSON, "write"),
        (400, "in JSON", b'{"resourceSpans": 5}', JSON, "write"),
        (400, "not valid gzip", gzip.compress(b"{}")[:-4], JSON | GZIP, "write"),
        (413, "once decompressed", gzip.compress(bytes(OTLP_BYTES + 1), 1), PROTOBUF | GZIP, "write"),
        (400, "not valid deflate", gzip.compress(b"{}"), JSON | {"Content-Encoding": "deflate"}, "write"),
        (400, "in protobuf", b"x" * 3_000_001, PROTOBUF, "write"),
        (400, "in JSON", b'{"resourceSpans": [5]}'.ljust(3_000_000), JSON, "write"),
        (415, "Content-Type", b"", {"Content-Type": "text/plain"}, "write"),
        (415, "Content-Encoding", b"", PROTOBUF | {"Content-Encoding": "br"}, "write"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_a_status_message_in_the_requests_encoding(api, status, words, body, headers, role):
    reply = api.post(body, headers, role=role)
    assert reply.status_code == status
    if headers["Content-Type"] == PROTOBUF["Content-Type"]:
        assert reply.content[0] == 0x12 and words.encode() in reply.content
    else:
        assert words in reply.json()["message"]


def test_spans_with_bad_ids_are_a_partial_success(api):
    trace = new_trace()
    sent = request([*run(trace), span(1, None, 1, 2, trace="00" * 16), span(1, None, 1, 2, trace="ab")])
    assert api.post(otlp_json(sent), JSON).json() == {
        "partialSuccess": {"rejectedSpans": "2", "errorMessage": "a trace id must be 16 bytes, and not all zero"}
    }
    assert outcome(api, trace)["steps"] == ["find"]


def test_half_a_surrogate_pair_costs_one_character(api):
    trace = new_trace()
    body = otlp_json(request([span(1, None, 1, 2, agent("a😀"), trace=trace)])).replace(b"\\ude00", b"")
    assert api.post(body, JSON).status_code == 200
    assert outcome(api, trace)["agent"] == "a\ufffd"


def test_a_large_batch_is_split_and_a_huge_span_is_cut_short(api):
    trace = new_trace()
    huge = call([said("user", "Read this."), said("assistant", os.urandom(1_500_000).hex())], [said("assistant", "Ok")])
    tools = [span(n, 1, n, n, tool("read", result=os.urandom(50_000).hex()), trace=trace) for n in range(3, 33)]
    reply = api.post(
        protobuf([*tools, span(2, 1, 40, 41, huge, trace=trace), span(1, None, 1, 50, agent(), trace=trace)])
    )
    assert "cut short" in ExportTraceServiceResponse.FromString(reply.content).partial_success.error_message
    made = outcome(api, trace)
    assert (made["input"], made["output"], made["input_tokens"]) == ("Read this.", "Ok", 10)
    assert [detail["result"][-6:] for detail in made["step_details"]] == ["…[cut]"] * 30
    assert [turn["role"] for turn in made["data"]["messages"]] == ["user", "assistant", "assistant"]


def test_log_records_give_a_span_its_messages_and_other_logs_are_dropped(api):
    trace, sent = new_trace(), ExportLogsServiceRequest()
    records = sent.resource_logs.add().scope_logs.add().log_records
    ids = {"trace_id": bytes.fromhex(trace), "span_id": (1).to_bytes(8), "time_unix_nano": 5}
    for name, body in (("gen_ai.user.message", {"content": "Hi"}), ("gen_ai.choice", {"message": {"content": "Yes?"}})):
        records.add(event_name=name, body={"kvlist_value": {"values": pairs_of(body)}}, **ids)
    records.add(body={"string_value": "an ordinary line"}, **ids)
    records.add(attributes=pairs_of({"event.name": "gen_ai.user.message"}))
    api.post(protobuf([span(1, None, 1, 9, {"gen_ai.operation.name": "chat"}, trace=trace)]))
    reply = ExportLogsServiceResponse.FromString(api.post(sent.SerializeToString(), path="/v1/logs").content)
    assert reply.partial_success.rejected_log_records == 1
    again = json.loads(api.post(otlp_json(sent), JSON, "/v1/logs").content)
    assert again["partialSuccess"]["rejectedLogRecords"] == "1"
    assert outcome(api, trace)["data"]["messages"] == [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?"},
    ]
    assert not any(b"an ordinary line" in message.value() for message in api.site.messages("spans"))
