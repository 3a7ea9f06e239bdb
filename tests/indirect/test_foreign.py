"""Other projects' scores, from their SDKs and as events on spans, through `serve` and a worker."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from scorestream.postgres.database import database
from scorestream.reports.trace import explain_trace
from scorestream.signals.foreign import foreign_message
from scorestream.spans.otlp.encoding import pairs_of
from scorestream.spans.span import Event
from scorestream.upkeep.erase import erase_trace
from tests.support import spans
from tests.support.recordings import replay
from tests.support.serving import client_of, make_key

CONFIG = """
[spans]
settle = "200ms"

[metrics]
stars.scale = [1, 5]
thumb.source = "USER_RATING"
"""
RECORDED = Path(__file__).with_name("sdk_feedback.json")
PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker", "--port", 0)
    site.server = site.start("serve", "--port", 0)
    return site


def writer(site, tenant):
    return client_of(site.server, make_key(site, "write", tenant))


def rows(site, tenant, columns, view):
    site.wait()
    found = site.sql(f"SELECT {columns} FROM {view} WHERE tenant_id = %s AND metric IS NOT NULL", tenant)
    return sorted((tuple(row.values()) for row in found), key=str)


def test_the_sdks_recorded_requests_create_update_and_delete(site):
    replay(site.server, make_key(site, "write", "sdks"), json.loads(RECORDED.read_text()))
    check_the_sdks_feedback(site)


def check_the_sdks_feedback(site):
    fuse, smith = "1" * 32, "3" * 32
    ended = {"status": "unknown", "session_id": "chat", "tenant_id": "sdks", "trace_urn": fuse}
    site.send("outcomes", ended)
    assert rows(site, "sdks", "trace_urn, metric, feedback_source, score, comment", "feedback_records") == [
        (fuse, "stars", "EVALUATOR", 0.5, "Better."),
        (fuse, "thumb", "USER_RATING", 1.0, None),
        (smith, "stars", "EVALUATOR", 1.0, "On second thoughts."),
    ]
    assert rows(site, "sdks", "trace_urn, metric, value, step_id, comment, correction", "raw_feedback") == [
        (fuse, "note", None, None, "Too long.", None),
        (fuse, "tone", "rude", "2" * 16, None, None),
        (smith, "note", None, None, "Fine.", {"output": "Oslo"}),
        (smith, "tone", "kind", "4" * 16, None, None),
    ]
    results = site.sql("SELECT result FROM feedback_results WHERE tenant_id = 'sdks' ORDER BY 1")
    assert [row["result"] for row in results] == [0.75, 1.0]


def test_one_faulty_score_loses_no_other_and_is_named(site):
    good = {"traceId": "t", "name": "stars", "value": 5}
    faulty = [7, {"name": "stars", "value": 1}, good | {"value": [1]}, good | {"traceId": "urn:a:trace:other:1"}]
    with writer(site, "faults") as client:
        reply = client.post("/api/public/scores", json=[*faulty, good | {"id": "a", "metadata": "x" * 2_000_000}])
        assert (reply.status_code, reply.json()["accepted"], reply.json()["rejected"]) == (207, 1, 4)
        events = [{"id": "e", "type": "score-create", "body": good}] * 2 + [{"id": "f", "type": "trace-create"}]
        reply = client.post("/api/public/ingestion", json={"batch": events}).json()
        assert [[one["id"] for one in reply[part]] for part in ("successes", "errors")] == [["e", "e"], ["f"]]
        assert client.post("/api/public/scores", json=faulty[1]).status_code == 400
        assert client.post("/api/public/scores", content=b'{"traceId":"t","name":"n","value":NaN}').status_code == 400
        assert client.post("/api/public/ingestion", content=b"{").status_code == 400
        assert client.post("/langsmith/feedback", json={"run_id": "r", "key": "stars"}).status_code == 422
    with client_of(site.server, make_key(site, "read", "faults")) as reader:
        assert reader.post("/api/public/scores", json=good).status_code == 403
    with writer(site, "another") as other:
        assert other.delete("/api/public/scores/a").status_code == 202
    assert rows(site, "faults", "signal_id, score", "feedback_records") == [("a", 1.0), ("e", 1.0)]


def test_evaluation_events_count_once_and_a_later_one_replaces(site):
    def judged(second, name, **score):
        said = {f"gen_ai.evaluation.score.{key}": value for key, value in score.items()}
        said |= {"gen_ai.evaluation.name": name, "gen_ai.evaluation.explanation": "Because."}
        return Event("gen_ai.evaluation.result", spans.START_NS + second * 10**9, said)

    run = spans.run()
    run[1] = run[1]._replace(events=(judged(2, "stars", value=4.0, label="fine"), judged(1, "stars", value=1.0)))
    run[3] = run[3]._replace(events=(judged(1, "verdict", label="pass"),))
    with writer(site, "events") as client:
        for _ in range(2):
            assert client.post("/v1/traces", content=spans.protobuf(run), headers=PROTOBUF).status_code == 200
    assert rows(site, "events", "trace_urn, score, step_id, comment", "feedback_records") == [
        (spans.TRACE, 0.5, run[1].span_id, "Because.")
    ]
    assert rows(site, "events", "metric, value, step_id", "raw_feedback") == [("verdict", "pass", None)]


def test_evaluation_log_records_count_once_before_their_trace_and_need_no_span(site):
    trace, sent = spans.new_trace(), ExportLogsServiceRequest()
    records = sent.resource_logs.add().scope_logs.add().log_records
    for second, span_id, value in ((2, (4).to_bytes(8), 4), (1, (4).to_bytes(8), 1), (1, b"", 5)):
        records.add(
            event_name="gen_ai.evaluation.result",
            attributes=pairs_of({"gen_ai.evaluation.name": "stars", "gen_ai.evaluation.score.value": value}),
            trace_id=bytes.fromhex(trace),
            span_id=span_id,
            time_unix_nano=spans.START_NS + second * 10**9,
        )
    as_json = {"Content-Type": "application/json"}
    with writer(site, "logs") as client:
        assert client.post("/v1/logs", content=sent.SerializeToString(), headers=PROTOBUF).content == b""
        assert client.post("/v1/logs", content=spans.otlp_json(sent), headers=as_json).json() == {}
        client.post("/v1/traces", content=spans.protobuf(spans.run(trace)), headers=PROTOBUF)
    assert rows(site, "logs", "trace_urn, score, step_id", "feedback_records") == [
        (trace, 0.5, f"{4:016x}"),
        (trace, 1.0, None),
    ]


def test_a_signal_with_a_source_is_no_foreign_score_whatever_its_first_key(site):
    signal = {"tenant_id": "keys", "trace_urn": "t", "feedback_source": "USER_RATING", "value": "up"}
    for metric, foreign_score in (("a", 0.3), ("b", "retract")):
        sent = {"foreign_score": foreign_score} | signal | {"metric": metric}
        site.send("signals", json.dumps(sent, separators=(",", ":")).encode())
    assert rows(site, "keys", "metric, score", "feedback_records") == [("a", 1.0), ("b", 1.0)]


def test_a_checker_that_runs_later_moves_neither_the_run_nor_its_sessions_rating(site):
    first, second = spans.new_trace(), spans.new_trace()
    later = [one._replace(start_ns=one.start_ns + 10**9, end_ns=one.end_ns + 10**9) for one in spans.run(second)]
    rating = {"session_id": "s1", "feedback_source": "USER_RATING", "metric": "thumb", "score": 1}
    with writer(site, "checked") as client:
        client.post("/v1/traces", content=spans.protobuf(spans.run(first) + later), headers=PROTOBUF)
        client.post("/v1/tenants/checked/signals", json=rating | {"timestamp": "2026-01-01T00:00:05Z"})
        client.post("/v1/tenants/checked/outcomes", json={"trace_urn": second, "status": "success"})
    assert (second, 1.0) in rows(site, "checked", "trace_urn, score", "feedback_records")
    checked = spans.stored_outcome(site, second, "checked")
    assert (checked["status"], checked["timestamp"]) == ("success", "2026-01-01T00:00:01.090000Z")


def test_an_erased_traces_feedback_stays_erased_through_a_replay(site):
    run, feedback = uuid.uuid4(), str(uuid.uuid4())
    with writer(site, "erased") as client:
        client.post("/langsmith/feedback", json={"id": feedback, "run_id": str(run), "key": "tone", "value": "rude"})
        client.patch(f"/langsmith/feedback/{feedback}", json={"comment": "private"})
    assert rows(site, "erased", "value, comment", "raw_feedback") == [("rude", "private")]
    with database(site.settings) as connection:
        assert erase_trace(connection, run.hex, None).records == 1
    sent = [message.value() for message in site.messages("signals") if message.key() == feedback.encode()]
    for forgotten in ("false", "true"):  # A restore from before the feedback leaves only the tombstone.
        site.sql(f"DELETE FROM placed_signals WHERE tenant_id = 'erased' AND {forgotten}")
        site.send("signals", *reversed(sent))
        site.wait()
        assert not site.sql("SELECT 1 FROM placed_signals p WHERE tenant_id = 'erased' AND p::text ~ 'private|rude'")


def test_an_undeclared_metric_moves_no_score_until_it_is_declared_and_rescored(site):
    def composite():
        site.wait()
        return site.sql("SELECT composite FROM trace_scores WHERE tenant_id = 'raw' AND trace_urn = 't'")[0][
            "composite"
        ]

    def agent_in(rescored):
        return next(row["composite"] for row in rescored["leaderboard"] if row["tenant_id"] == "raw")

    site.send("outcomes", {"tenant_id": "raw", "trace_urn": "t", "status": "success"})
    scores = [("t", "Hallucination", 1), ("not yet", "hallucination", 0), ("t", "stars", 9)]
    with writer(site, "raw") as client:
        client.post("/api/public/scores", json=[{"traceId": t, "name": name, "value": v} for t, name, v in scores])
    assert composite() == 1
    said = site.run("doctor").stdout
    assert "[metrics.Hallucination]\n" in said and "under [metrics.stars]" in said

    site.config.write_text(CONFIG + "hallucination.higher_is_better = false\n")
    assert "scorestream rescore" in site.run("init", status=1).stderr
    previewed, rescored = site.json("rescore", "--dry-run"), site.json("rescore", "--yes")
    assert agent_in(previewed) == pytest.approx(agent_in(rescored)) == pytest.approx(composite())
    assert composite() == pytest.approx(0, abs=0.001)
    assert rows(site, "raw", "trace_urn, score", "feedback_records") == [("not yet", 1.0), ("t", -1.0)]
    assert rows(site, "raw", "value, reason", "raw_feedback") == [(9, "unreadable")]

    site.config.write_text(CONFIG + 'hallucination.source = "USER_RATING"\n')
    site.run("rescore", "--yes")
    assert rows(site, "raw", "feedback_source, score", "feedback_records") == [
        ("USER_RATING", -1.0),
        ("USER_RATING", 1.0),
    ]
    assert not site.sql("SELECT 1 FROM feedback_results WHERE tenant_id = 'raw'")

    site.config.write_text(CONFIG)
    site.run("rescore", "--yes")
    assert (composite(), rows(site, "raw", "score", "feedback_records")) == (1, [])


@pytest.mark.parametrize("score_first", [True, False])
def test_a_score_finds_its_trace_by_a_dashed_id_or_a_runs_id_in_either_order(site, score_first):
    tenant, traced, published, child = f"ids{score_first}", spans.new_trace(), str(uuid.uuid4()), str(uuid.uuid4())
    root = spans.span(2**60, None, 1, 9, {"langsmith.span.kind": "chain", "langsmith.is_root": True}, trace=traced)
    ran = {"langsmith.span.kind": "tool", "langsmith.metadata.ls_run_id": child}
    step = spans.span(7, 2**60, 2, 3, ran, trace=traced)

    def scores():
        with writer(site, tenant) as client:
            for value, named in enumerate((str(uuid.UUID(traced)).upper(), published), 1):
                client.post("/api/public/scores", json={"traceId": named, "name": "stars", "value": value})
            for value, run_id in enumerate((str(uuid.UUID(int=2**60)), child), 3):
                client.post("/langsmith/feedback", json={"run_id": run_id, "key": "stars", "score": value})

    def runs():
        site.send("spans", spans.protobuf(spans.of_tenant(tenant, [root, step])))
        site.send("outcomes", {"tenant_id": tenant, "trace_urn": published, "status": "success"})

    for send in (scores, runs) if score_first else (runs, scores):
        send()
        site.wait()
    assert rows(site, tenant, "value, trace_urn, step_id", "feedback_records") == [
        (1, traced, None),
        (2, published, None),
        (3, traced, None),
        (4, traced, step.span_id),
    ]
    scored = site.sql("SELECT trace_urn FROM traces WHERE tenant_id = %s AND composite IS NOT NULL", tenant)
    assert {row["trace_urn"] for row in scored} == {traced, published}
    with database(site.settings) as connection:
        shown = [urn for urn in (traced, published, uuid.UUID(published).hex) if explain_trace(connection, tenant, urn)]
    assert shown == [traced, published]

    before = {"tenant_id": tenant, "metric": "stars", "value": 1, "comment": "private", "sent_at": datetime.now(UTC)}
    with database(site.settings) as connection:
        for urn in (traced, published):
            erase_trace(connection, urn, tenant)
    for alias in (published, uuid.UUID(child).hex):
        delayed = before | {"id": alias, "alias": alias, "trace_urn": uuid.UUID(alias).hex}
        site.send("signals", foreign_message("set", delayed).value)
    assert rows(site, tenant, "comment", "feedback_records") == []
