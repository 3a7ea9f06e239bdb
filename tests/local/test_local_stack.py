"""One stack of this module's own, taken through its life. Each test starts it as it finds it."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from scorestream.local.java import java_home, trust_store
from scorestream.local.kafka import KafkaServer
from scorestream.local.process import run, wait_for_exit
from scorestream_client.errors import ScorestreamError
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Partition
from scorestream_client.local_stack import running_addresses
from scorestream_client.settings import Settings

LOCAL = [sys.executable, "-m", "scorestream", "local"]


def environment(stack):
    return {**os.environ, "SCORESTREAM_HOME": str(stack.home)}


def local(stack, *arguments):
    return subprocess.run([*LOCAL, *arguments], env=environment(stack), capture_output=True, text=True)


def query(addresses, statement):
    with psycopg.connect(addresses.database_url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="module")
def stack(own_servers, tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    stack = own_servers(private / ("long " * 30) / "it's a home, é")
    yield stack
    stack.kafka.kill()
    stack.postgres.kill()


def test_two_starts_at_once_make_one_stack_that_outlives_them(stack):
    options = {"env": environment(stack), "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    starts = [subprocess.Popen([*LOCAL, "start"], **options) for _ in range(2)]
    notes = "".join(start.communicate()[1] for start in starts)
    assert [start.returncode for start in starts] == [0, 0], notes
    assert (notes.count("Starting Kafka"), notes.count("Starting Postgres")) == (1, 1)
    for server in (stack.kafka, stack.postgres):
        assert os.getsid(server.pid) == server.pid
    assert stack.start() == running_addresses(stack.home)


def test_a_new_broker_says_what_a_group_has_committed_though_its_coordinator_is_still_starting(stack):
    cluster = Cluster(Settings(kafka={"bootstrap_servers": stack.start().kafka}), timeout_seconds=60)
    cluster.admin.create_topics([NewTopic("new", 1)])["new"].result(60)

    def ask(number):
        time.sleep(number * 0.03)  # So that some ask in the moment between its election and its start.
        return cluster.committed(f"group-{number}", [Partition("new", 0)])

    with ThreadPoolExecutor(50) as threads:
        assert list(threads.map(ask, range(50))) == [{}] * 50


def test_the_servers_listen_on_loopback_alone(stack):
    stack.start()
    with open("/proc/net/tcp") as listing:
        sockets = [line.split() for line in listing][1:]
    on_postgres_port = {row[1] for row in sockets if row[3] == "0A" and row[1].endswith(f":{stack.postgres.port:04X}")}
    assert on_postgres_port == {f"0100007F:{stack.postgres.port:04X}"}
    listeners = [each.laddr for each in psutil.Process(stack.kafka.pid).net_connections() if each.status == "LISTEN"]
    assert [each.ip for each in listeners] == ["127.0.0.1", "127.0.0.1"]


def test_postgres_is_durable_and_needs_its_private_password(stack):
    addresses = stack.start()
    wanted = {"fsync": "on", "synchronous_commit": "on", "server_encoding": "UTF8", "unix_socket_directories": ""}
    assert {name: query(addresses, f"SHOW {name}")[0][0] for name in wanted} == wanted
    assert query(addresses, "SELECT DISTINCT auth_method FROM pg_hba_file_rules") == [("scram-sha-256",)]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(addresses.database_url, password="wrong")
    file = stack.postgres.folder / "password"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    shown = [
        stack.postgres.log.read_text(),
        *psutil.Process(stack.postgres.pid).cmdline(),
        local(stack, "status").stdout,
    ]
    assert file.read_text() not in "".join(shown)
    assert stat.S_IMODE(stack.home.parent.parent.stat().st_mode) == 0o700


def test_env_sets_both_addresses_in_a_shell(stack):
    addresses = stack.start()
    script = local(stack, "env").stdout + "printenv SCORESTREAM_KAFKA SCORESTREAM_DATABASE_URL"
    assert run("read the exports", ["sh", "-c", script]).split() == [addresses.kafka, addresses.database_url]


def test_only_the_server_that_is_down_is_started_and_on_its_old_port(stack):
    addresses = stack.start()
    kafka_pid = stack.kafka.pid
    with psycopg.connect(addresses.database_url):
        stack.postgres.stop()
    assert "database system is shut down" in stack.postgres.log.read_text()
    status, env = local(stack, "status", "--json"), local(stack, "env")
    assert [row["state"] for row in json.loads(status.stdout)] == ["running", "stopped"]
    assert (status.returncode, env.returncode, env.stdout) == (1, 1, "")
    assert stack.start() == addresses
    assert stack.kafka.pid == kafka_pid


def test_a_child_that_outlives_a_killed_postgres_does_not_block_the_next_start(stack):
    addresses = stack.start()
    with psycopg.connect(addresses.database_url, autocommit=True) as connection:
        os.kill(connection.info.backend_pid, signal.SIGSTOP)
        server = psutil.Process(stack.postgres.pid)
        server.kill()
        assert wait_for_exit([server], 30)
        assert query(stack.start(), "SELECT 1") == [(1,)]


def test_data_survives_a_reboot_after_which_pids_and_ports_belong_to_others(stack):
    before = stack.start()
    query(before, "CREATE TABLE kept AS SELECT 42 AS answer")
    admin = AdminClient({"bootstrap.servers": before.kafka})
    admin.create_topics([NewTopic("kept", 1)])["kept"].result(60)
    producer = Producer({"bootstrap.servers": before.kafka, "transactional.id": "kept"})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce("kept", b"42")
    producer.commit_transaction(60)
    del admin, producer
    stack.kafka.kill()
    stack.postgres.kill()
    assert (stack.kafka.pid, stack.postgres.pid, running_addresses(stack.home)) == (None, None, None)

    lock = stack.postgres.folder / "data" / "postmaster.pid"
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=lock.stat().st_uid) as stranger,
        socket.create_server(("127.0.0.1", stack.kafka.port)),
        socket.create_server(("127.0.0.1", stack.postgres.port)),
    ):
        lock.write_text(re.sub(r"^\d+", str(stranger.pid), lock.read_text()))
        after = stack.start()
        assert stranger.poll() is None
    assert after.kafka != before.kafka and after.database_url != before.database_url
    assert query(after, "SELECT answer FROM kept") == [(42,)]
    with Consumer({"bootstrap.servers": after.kafka, "group.id": "kept", "session.timeout.ms": 6000}) as consumer:
        consumer.assign([TopicPartition("kept", 0, 0)])
        assert consumer.poll(60).value() == b"42"


def test_a_deleted_home_leaves_no_server_behind_and_starts_empty(stack):
    before = stack.start()
    query(before, "CREATE TABLE lost ()")
    orphans = [psutil.Process(stack.kafka.pid), psutil.Process(stack.postgres.pid)]
    stack.home.rename(stack.home.with_name("bin"))
    shutil.rmtree(stack.home.with_name("bin"), ignore_errors=True)
    stack.kafka.stop()
    stack.postgres.start()
    assert wait_for_exit(orphans, 30)
    assert stack.postgres.pid and (stack.postgres.folder / "password").read_text() not in before.database_url


def test_a_broker_that_cannot_start_says_why(own_servers, tmp_path):
    with pytest.raises(ScorestreamError, match=r"num\.io\.threads"):
        KafkaServer(tmp_path, properties={"num.io.threads": "many"}).start()


def test_java_reads_the_trust_store_made_from_the_systems(tmp_path):
    certificates = ssl.create_default_context().get_ca_certs(binary_form=True)[:3]
    (tmp_path / "system.jks").write_bytes(trust_store(certificates))
    keytool = [java_home() / "bin" / "keytool", "-list", "-keystore", "system.jks", "-storepass", "changeit"]
    assert run("list the store", keytool, cwd=tmp_path).count("trustedCertEntry") == 3
