"""A worker's life as a process: what it refuses, what its probes say, and how it ends."""

import os
import signal
import subprocess
import sys

import psycopg
from confluent_kafka import TopicPartition

from scorestream.runtime.topic_ids import topic_ids
from scorestream_client.kafka.topics import Topic
from tests.faults.trial import metric, probe
from tests.support.backups import back_up, restore
from tests.support.checker import lag
from tests.support.waiting import eventually

_QUICK_SESSION = '[kafka]\nsession_timeout = "3s"\n'


def _signal(urn):
    return {"trace_urn": urn, "feedback_source": "USER_RETRY"}


def _traces(site):
    return [row["trace_urn"] for row in site.sql("SELECT trace_urn FROM trace_scores ORDER BY 1")]


def _sabotaged(site, fault):
    return site.start("worker", env={"FAULT": fault}, module="tests.faults.saboteur")


def test_a_worker_refuses_a_schema_that_it_does_not_know_and_says_what_to_do(make_site):
    site = make_site(init=False)

    def refusal():
        said = site.run("worker", status=1).stderr
        assert "Traceback" not in said
        return said

    assert "lacks scorestream's tables: run `scorestream init`" in refusal()
    site.init(1)
    site.sql("UPDATE migrations SET version = 9999 WHERE version = 1")
    assert "upgrade scorestream" in refusal()
    site.sql("DELETE FROM migrations WHERE version = 9999")
    assert "earlier format: run `scorestream init`" in refusal()


def test_a_worker_without_its_database_is_alive_but_not_ready_and_sigterm_leaves_the_group(make_site):
    site = make_site()
    worker = site.start("worker", "--port", 0)
    eventually(lambda: "Working on" in worker.log)
    assert [probe(worker, path).status_code for path in ("/healthz", "/readyz", "/other")] == [200, 200, 404]

    with psycopg.connect(site.servers.database_url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {site.name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [site.name])
        site.send("signals", _signal("waited"))
        eventually(lambda: metric(worker, "waiting", part="signals"))
        ready = probe(worker, "/readyz")
        assert (probe(worker, "/healthz").status_code, ready.status_code) == (200, 503)
        assert "Postgres" in ready.text
        admin.execute(f"ALTER DATABASE {site.name} ALLOW_CONNECTIONS true")
    site.wait()
    assert (_traces(site), site.read("dead-letters")) == (["waited"], [])
    assert probe(worker, "/readyz").status_code == 200

    assert worker.stop() == 0
    assert site.cluster.members(site.prefix + "workers") == []


def test_an_exception_in_an_agent_ends_the_worker_with_status_1_and_acknowledges_nothing(make_site):
    site = make_site(partitions=1)
    site.send("outcomes", {"trace_urn": "t", "status": "success"})
    worker = _sabotaged(site, "raise:outcomes:before commit")
    assert worker.wait(60) == 1
    assert "ZeroDivisionError: planted" in worker.log
    assert (lag(site), site.sql("SELECT * FROM outcomes")) == (1, [])


def test_after_a_restore_lag_shows_the_rewind_and_the_highest_revision_is_the_stored_score(make_site):
    site = make_site(_QUICK_SESSION + '[scoring]\ninfer_retries = "5m"', partitions=1)
    asked = {"status": "success", "session_id": "chat", "input": "Why?", "backfill": True}
    worker = site.start("worker")
    site.send("outcomes", asked | {"trace_urn": "first", "timestamp": 100})
    site.wait()
    backup = back_up(site)
    site.send("outcomes", asked | {"trace_urn": "again", "timestamp": 110})
    site.wait()
    assert worker.stop() == 0
    restore(site, backup)
    # Read in one batch with what it replaces, this leaves "first" as the backup has it, though `scores` has moved on.
    site.send("outcomes", asked | {"trace_urn": "again", "timestamp": 120, "session_id": None})

    assert _sabotaged(site, "kill:outcomes:after commit").wait(60) == -signal.SIGKILL
    assert site.cluster.committed(site.prefix + "workers")[site.prefix + "outcomes", 0] == 1
    site.start("worker")
    site.wait()
    highest = max((s for s in site.read("scores") if s["trace_urn"] == "first"), key=lambda s: s["revision"])
    stored = site.sql("SELECT revision, feedback_count FROM trace_scores WHERE trace_urn = 'first'")
    assert stored == [{"revision": highest["revision"], "feedback_count": 1}]


# No Python client sends such a name, though those in C and Go do. aiokafka's Python writer can be led to.
_SEND_ODD_HEADER = """
import asyncio, sys, aiokafka

class Name(str):
    def encode(self, encoding):
        return b"\\xff\\xfe"

async def send(servers, topic, value):
    for codec in (None, "gzip"):
        async with aiokafka.AIOKafkaProducer(bootstrap_servers=servers, compression_type=codec) as producer:
            await producer.send_and_wait(topic, value.encode() + b" " * 500, headers=[(Name("ab"), b"")])

asyncio.run(send(*sys.argv[1:]))
"""


def test_a_header_that_is_not_utf8_stops_nothing_and_only_unread_messages_count_as_lost(make_site):
    site = make_site(partitions=1)
    topic = site.prefix + "signals"
    site.send("signals", _signal("read"), _signal("lost"), _signal("lost too"), _signal("before"))
    # As if Kafka had since forgotten our group.
    topic_id = topic_ids(site.cluster, [Topic.SIGNALS])[topic]
    site.sql("INSERT INTO offsets (topic, partition, next_offset, topic_id) VALUES (%s, 0, 1, %s)", topic, topic_id)
    [deleted] = site.cluster.admin.delete_records([TopicPartition(topic, 0, 3)]).values()
    deleted.result(60)
    odd = [site.servers.kafka, topic, '{"trace_urn": "odd", "feedback_source": "USER_RETRY"}']
    subprocess.run(
        [sys.executable, "-c", _SEND_ODD_HEADER, *odd], env=os.environ | {"AIOKAFKA_NO_EXTENSIONS": "1"}, check=True
    )
    site.send("signals", _signal("then"))
    worker = site.start("worker", "--port", 0)
    site.wait()
    assert _traces(site) == ["before", "odd", "then"]
    assert metric(worker, "lost_messages_total", topic="signals") == 2
    assert "ERROR LOST 2 messages" in worker.log
