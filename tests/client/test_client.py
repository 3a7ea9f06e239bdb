"""The client against a real broker."""

import asyncio
import gc
import socket
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy
import pytest

import scorestream
from scorestream import (
    Client,
    DeliveryError,
    ExecutionOutcome,
    FeedbackRecord,
    FeedbackSource,
    FeedbackType,
    InvalidEvent,
    QueueFull,
    ScorestreamError,
    SettingsError,
)
from scorestream.kafka.creation import create_topics
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(init=False)
    create_topics(site.cluster, 2)
    return site


@pytest.fixture
def no_broker():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def sent(site, topic, start):
    return [event for event in site.read(topic) if event["trace_urn"].startswith(start)]


def run_script(site, source, **env):
    env = {name: value for name, value in site.env.items() if name != "SCORESTREAM_DATABASE_URL"} | env
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done


def test_keywords_models_and_records_all_arrive_keyed_by_their_trace(site):
    record = FeedbackRecord(
        trace_urn="forms-4", feedback_type=FeedbackType.EXPLICIT, feedback_source=FeedbackSource.USER_RATING, score=0.8
    )
    with Client(site.servers.kafka, topic_prefix=site.prefix, tenant_id="acme") as client:
        first = client.outcome("forms-1", status="SUCCESS", cost_usd=Decimal("0.25"), duration_ms=numpy.float32(2))
        client.outcome(trace_urn="forms-2", status="failure", tenant_id="own", timestamp=1769851800)
        client.outcome(ExecutionOutcome(trace_urn="forms-3", status="partial"), agent="amended")
        client.signal(record)
    one, two, three = sorted(
        (ExecutionOutcome(**event) for event in sent(site, "outcomes", "forms")), key=lambda event: event.trace_urn
    )
    assert one == first and (one.tenant_id, one.cost_usd, one.duration_ms) == ("acme", 0.25, 2)
    assert (two.tenant_id, two.timestamp.timestamp()) == ("own", 1769851800)
    assert (three.tenant_id, three.agent) == ("acme", "amended")
    [signal] = sent(site, "signals", "forms")
    assert FeedbackRecord(**signal) == record.model_copy(update={"tenant_id": "acme"})
    assert b"forms-4" in {message.key() for message in site.messages("signals")}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"scroe": 1}, "scroe: is not a field of FeedbackSignal; did you mean score"),
        ({"score": 2}, "score: must be from -1 to 1"),
        ({"score": 1, "confidence": float("nan")}, "confidence: "),
        ({"value": 6, "scale": (1, 5)}, "value: is off the scale 1 to 5"),
        ({"score": 1, "metadata": {"at": object()}}, "metadata: holds a value of type object"),
        ({"score": 1, "metadata": "x" * 1_000_000}, "message: is larger"),
        ({"score": 1, "trace_urn": "other"}, "trace_urn: is given twice"),
    ],
)
def test_a_bad_event_is_refused_by_its_field_and_not_queued(no_broker, fields, reason):
    with Client(no_broker, flush_timeout_seconds=0) as client, pytest.raises(InvalidEvent, match=f"^{reason}"):
        client.signal("t", feedback_source="USER_RATING", **fields)


@pytest.mark.parametrize("seconds", [-1, 25, float("nan")])
def test_a_linger_out_of_range_is_refused(no_broker, seconds):
    with pytest.raises(SettingsError, match="linger_seconds from 0 to 1"):
        Client(no_broker, linger_seconds=seconds)


def test_the_largest_message_is_delivered(site):
    with Client(settings=site.settings) as client:
        client.outcome("large", status="success", input=numpy.random.default_rng(1).bytes(499_900).hex())
    assert len(sent(site, "outcomes", "large")) == 1


def test_threads_and_tasks_share_a_client_and_no_two_stamps_are_equal(site):
    def publish(name):
        return [client.signal(f"shared-{name}", feedback_source="USER_RETRY").timestamp for _ in range(300)]

    async def in_a_loop():
        stamps = publish("task")
        await asyncio.to_thread(client.flush)
        return stamps

    with Client(settings=site.settings) as client, ThreadPoolExecutor(4) as pool:
        from_threads = pool.map(publish, range(4))
        stamps = [asyncio.run(in_a_loop()), *from_threads]
    assert all(each == sorted(each) for each in stamps)
    assert len({event["timestamp"] for event in sent(site, "signals", "shared")}) == 1_500


def test_exit_flushes_in_parent_and_children_once_each_without_faust_or_psycopg(site):
    script = """
        import multiprocessing, os, sys
        from scorestream import Client

        client = Client()
        client.outcome("exit-before", status="success")
        for publishes in (True, False):
            if (pid := os.fork()) == 0:
                if publishes:
                    client.outcome("exit-fork", status="success")
                sys.exit()
            assert os.waitpid(pid, 0)[1] == 0
        child = multiprocessing.get_context("fork").Process(
            target=client.outcome, args=["exit-process"], kwargs={"status": "success"}
        )
        child.start()
        child.join()
        client.outcome("exit-after", status="success")
        Client().outcome("exit-dropped-client", status="success")
        assert not {"faust", "psycopg"} & sys.modules.keys()
    """
    assert "Traceback" not in run_script(site, script).stderr
    names = sorted(event["trace_urn"].removeprefix("exit-") for event in sent(site, "outcomes", "exit"))
    assert names == ["after", "before", "dropped-client", "fork", "process"]


def test_what_the_exit_cannot_deliver_is_logged(site, no_broker):
    script = "from scorestream import Client; Client(flush_timeout_seconds=0.2).outcome('t', status='success')"
    stderr = run_script(site, script, SCORESTREAM_KAFKA=no_broker).stderr
    assert f"1 event not delivered, as Kafka at {no_broker} does not answer" in stderr
    assert "Traceback" not in stderr


def test_without_a_broker_the_queue_fills_and_every_event_is_handed_back(no_broker):
    failed = []
    client = Client(no_broker, max_queued=3, on_error=lambda error, event: failed.append(event))
    queued = [client.outcome(f"t{number}", status="success") for number in range(3)]
    with pytest.raises(QueueFull, match="was not queued"):
        client.outcome("t3", status="success")
    with pytest.raises(DeliveryError, match=f"^3 events still queued, as Kafka at {no_broker} does not answer"):
        client.flush(0.1)
    with pytest.raises(DeliveryError) as raised:
        client.close(0)
    assert (raised.value.failed, failed) == (3, queued)
    client.close()
    with pytest.raises(ScorestreamError, match="closed"):
        client.outcome("t4", status="success")


def test_a_failure_is_logged_when_it_happens_and_raised_once_even_if_on_error_raises(no_broker, caplog):
    with Client(no_broker, delivery_timeout_seconds=0.1, on_error=lambda *_: 1 / 0) as client:
        client.outcome("t", status="success")
        eventually(lambda: "1 event not delivered" in caplog.text)
        with pytest.raises(DeliveryError, match=r"^1 event not delivered"):
            client.flush()


def test_closing_does_not_hide_the_callers_exception(no_broker):
    with pytest.raises(KeyError) as raised, Client(no_broker, flush_timeout_seconds=0) as client:
        client.outcome("t", status="success")
        raise KeyError
    assert "1 event not delivered" in raised.value.__notes__[0]


def test_a_missing_topic_is_named_and_the_client_recovers_once_it_exists(make_site):
    site = make_site(init=False)

    def delivered():
        client.outcome("t", status="success")
        try:
            client.flush()
        except DeliveryError as error:
            assert f"Kafka has no topic {site.prefix}outcomes: run `scorestream init`" in str(error)
            return False
        return True

    with Client(settings=site.settings) as client:
        assert not delivered()
        assert not delivered()
        create_topics(site.cluster, 1)
        eventually(delivered)
    assert len(site.read("outcomes")) == 1


def test_a_client_that_is_dropped_delivers_and_ends_its_thread(site):
    before = set(threading.enumerate())
    Client(settings=site.settings).outcome("dropped", status="success")
    gc.collect()
    eventually(lambda: set(threading.enumerate()) <= before)
    assert len(sent(site, "outcomes", "dropped")) == 1


def test_every_exported_name_loads_and_none_does_at_import(site):
    assert all(getattr(scorestream, name).__name__ == name for name in scorestream.__all__)
    run_script(site, "import sys, scorestream; assert not {'pydantic', 'confluent_kafka'} & sys.modules.keys()")
