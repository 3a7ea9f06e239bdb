"""Each limit of the contract, reached and far exceeded, on real processes whose memory and time are capped."""

import json
import subprocess
import sys

import pytest
from confluent_kafka import Producer

from benchmarks.usage import peak_memory_mb
from tests.support.serving import client_of
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")

MEMORY_MB = 500
SECONDS = 90
MB = 1_000_000
LEAST = {"outcomes": {"status": "success"}, "signals": {"feedback_source": "EVALUATOR", "score": 1}}
CONFIG = '[scoring]\nhalf_life = "1h"\n[evaluations]\nmodules = ["tests.support.pair_judge"]\nmax_attempts = 1'


@pytest.fixture(scope="module")
def running(make_module_site):
    site = make_module_site(CONFIG, partitions=1)
    return site, site.start("worker"), site.start("serve", "--port", 0)


@pytest.fixture
def site(running):
    yield running[0]
    for process in running[1:]:
        check_within_memory(process)


def check_within_memory(process):
    assert process.poll() is None
    assert 0 < peak_memory_mb(process.pid) < MEMORY_MB


def message(topic, urn, field, text):
    """The field's value is given as JSON text, which may be too deep for Python's encoder."""
    return f'{json.dumps(LEAST[topic] | {"trace_urn": urn})[:-1]}, "{field}": {text}}}'.encode()


def of_size(urn, size):
    return message("outcomes", urn, "output", text_of(size - len(message("outcomes", urn, "output", '""'))))


def text_of(size):
    return f'"{"x" * size}"'


def list_of(item):
    return lambda count: f"[{','.join(item.replace('#', str(number)) for number in range(count))}]"


def nested(levels):
    return "[" * levels + "]" * levels


def send(site, topic, payloads):
    """Compressed, since Kafka's own limit is on the compressed size."""
    config = {"bootstrap.servers": site.servers.kafka, "compression.type": "zstd", "message.max.bytes": 100 * MB}
    producer, errors = Producer(config | {"queue.buffering.max.kbytes": 100_000}), []
    for payload in payloads:
        while len(producer) > 20:
            producer.poll(0.01)
        producer.produce(site.prefix + topic, payload, on_delivery=lambda error, _: errors.append(error))
    assert producer.flush(SECONDS) == 0 and not any(errors), errors


def refusals(site, topic, *payloads):
    """Sends them, waits, and returns the reasons of the new dead letters."""
    before = len(site.messages("dead-letters"))
    send(site, topic, payloads)
    site.wait(SECONDS)
    return [letter["reason"] for letter in site.read("dead-letters")[before:]]


def scored(site, *urns):
    rows = site.sql("SELECT trace_urn FROM trace_scores WHERE correctness = 1 AND trace_urn = ANY(%s)", list(urns))
    return {row["trace_urn"] for row in rows}


@pytest.mark.parametrize(
    ("topic", "field", "make", "limit", "far_over"),
    [
        ("outcomes", "agent", text_of, 512, 990_000),
        ("signals", "id", text_of, 512, 990_000),
        ("outcomes", "steps", list_of('"#"'), 10_000, 120_000),
        ("outcomes", "expected_steps", list_of('"#"'), 10_000, 120_000),
        ("outcomes", "used_traces", list_of('"#"'), 10_000, 120_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_field_at_its_limit_is_scored_and_one_past_it_is_refused(site, topic, field, make, limit, far_over):
    sizes = {f"{field} {size}": size for size in (far_over, limit + 1, limit)}
    payloads = [message(topic, urn, field, make(size)) for urn, size in sizes.items()]
    assert max(map(len, payloads)) <= MB
    assert [reason.partition(":")[0] for reason in refusals(site, topic, *payloads)] == [field] * 2
    assert scored(site, *sizes) == {f"{field} {limit}"}


def test_a_signal_with_calls_past_their_limit_is_scored_without_them(site):
    sizes = {f"calls {size}": size for size in (330_000, 1_001, 1_000)}
    payloads = [message("signals", urn, "calls", list_of("{}")(size)) for urn, size in sizes.items()]
    assert refusals(site, "signals", *payloads) == []
    assert scored(site, *sizes) == set(sizes)
    kept = site.sql("SELECT jsonb_array_length(calls) AS n FROM results WHERE trace_urn = ANY(%s) ORDER BY 1", [*sizes])
    assert [row["n"] for row in kept] == [0, 0, 1_000]


@pytest.mark.parametrize(("topic", "field"), [("outcomes", "data"), ("signals", "metadata")])
def test_nesting_of_any_depth_is_scored(site, topic, field):
    sizes = {f"{field} {size}": size for size in (490_000, 65, 64)}
    assert refusals(site, topic, *(message(topic, urn, field, nested(size)) for urn, size in sizes.items())) == []
    assert scored(site, *sizes) == sizes.keys()


def test_a_message_of_1_mb_is_scored_and_a_larger_one_is_refused(site):
    sizes = {"huge": 50 * MB, "over": MB + 1, "fits": MB}
    reasons = refusals(site, "outcomes", *(of_size(urn, size) for urn, size in sizes.items()))
    assert reasons == ["message: is larger than 1,000,000 bytes"] * 2
    assert scored(site, *sizes) == {"fits"}


def test_a_long_comment_is_cut_and_nul_is_replaced_in_text_but_refused_in_an_id(site):
    comments = {"comment 1": text_of(16_000), "comment 2": text_of(990_000), "comment 3": json.dumps("\0" * 160_000)}
    payloads = [message("signals", urn, "comment", text) for urn, text in comments.items()]
    assert refusals(site, "signals", *payloads, message("signals", "nul", "id", '"\\u0000"')) == [
        "id: must not contain NUL"
    ]
    stored = site.sql("SELECT comment FROM feedback_records WHERE trace_urn LIKE 'comment _' ORDER BY trace_urn")
    assert [row["comment"] for row in stored] == ["x" * 16_000, "x" * 16_000, "\ufffd" * 5_333]


def test_an_evaluation_makes_1000_calls_and_fails_where_it_would_make_a_billion(site):
    lists = {"thousand": {"a": [0] * 40, "b": [0] * 25}, "billion": {"a": [0] * 40_000, "b": [0] * 25_000}}
    send(site, "outcomes", [message("outcomes", urn, "data", json.dumps(data)) for urn, data in lists.items()])
    query = """SELECT status, jsonb_array_length(calls) AS calls, error FROM feedback_results
               WHERE trace_urn = ANY(%s) AND status IN ('done', 'failed') ORDER BY trace_urn"""
    eventually(lambda: len(site.sql(query, list(lists))) == 2, SECONDS, "both evaluations end")
    billion, thousand = site.sql(query, list(lists))
    assert thousand == {"status": "done", "calls": 1_000, "error": None}
    assert (billion["status"], billion["calls"]) == ("failed", 0) and "1,000" in billion["error"]


def test_a_half_life_of_an_hour_scores_old_events_and_a_shorter_one_is_refused(site, tmp_path):
    assert refusals(site, "outcomes", message("outcomes", "ancient", "timestamp", '"0001-01-02T00:00:00Z"')) == []
    assert scored(site, "ancient") == {"ancient"}
    (tmp_path / "short.toml").write_text('[scoring]\nhalf_life = "1ms"')
    assert "half_life: must be at least" in site.run("init", "--config", tmp_path / "short.toml", status=1).stderr


def test_a_body_of_10_mb_is_read_and_one_larger_than_the_memory_cap_is_refused(site, running):
    urns = [f"posted {number}" for number in range(10)]
    body = b"[%b]" % b",".join(of_size(urn, MB - 200) for urn in urns)
    with client_of(running[2]) as api:
        route = "/v1/tenants/default/outcomes"
        assert api.post(route, content=body.ljust(10 * MB)).json() == {"accepted": 10}
        assert api.post(route, content=b"[%b{}]" % (b"{}," * 3_333_332)).status_code == 422
        assert api.post(route, content=(b" " * MB for _ in range(MEMORY_MB + 100))).status_code == 413
    site.wait(SECONDS)
    assert scored(site, *urns) == set(urns)


def test_publish_passes_over_a_line_larger_than_the_memory_cap(site):
    command = [sys.executable, "-m", "scorestream", "publish", "outcomes", "-", "--json"]
    with subprocess.Popen(command, env=site.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as publish:
        publish.stdin.write(of_size("before", MB - 200) + b'\n{"output": "')
        publish.stdin.writelines(b"x" * MB for _ in range(MEMORY_MB + 100))
        check_within_memory(publish)
        report = json.loads(publish.communicate(b'"}\n' + of_size("after", 100), SECONDS)[0])
    assert report["refusals"] == [{"line": 2, "reason": "message: is larger than 1,000,000 bytes", "item": None}]
    site.wait(SECONDS)
    assert scored(site, "before", "after") == {"before", "after"}


@pytest.mark.parametrize(
    ("count", "text"),
    [(MEMORY_MB + 50, text_of(999_000)), (24, list_of("{}")(333_000))],
    ids=["larger than the cap", "larger than the cap once parsed"],
)
def test_a_backlog_of_1_mb_messages_keeps_a_worker_under_its_cap(make_site, count, text):
    site, urns = make_site(partitions=2), [f"t{number}" for number in range(count)]
    send(site, "outcomes", (message("outcomes", urn, "output", text) for urn in urns))
    worker = site.start("worker")
    site.wait(SECONDS)
    assert scored(site, *urns) == set(urns)
    check_within_memory(worker)
