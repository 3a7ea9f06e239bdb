"""A broker as a platform team runs one: TLS, SASL, rights, and topics that only they may create."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)

from scorestream import Client, DeliveryError
from scorestream.kafka.creation import create_topics
from scorestream.local.kafka import KafkaServer
from scorestream.local.process import free_port
from scorestream.upkeep.doctor import examine
from scorestream_client.kafka.cluster import Cluster, Denied
from scorestream_client.kafka.topics import Topic
from scorestream_client.settings import load_settings
from tests.support.certificates import make_certificates
from tests.support.site import Site
from tests.support.waiting import eventually

PASSWORD = "s3cret-Zq9"
PUBLISH = "import scorestream, sys\nwith scorestream.Client() as c: c.outcome(trace_urn=sys.argv[1], status='success')"
EVERYDAY = (AclOperation.READ, AclOperation.WRITE, AclOperation.DESCRIBE_CONFIGS)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """Its plain listener is the administrator's. The others are named by `broker.ports`."""
    folder, ports = tmp_path_factory.mktemp("secure"), {}
    make_certificates(folder, PASSWORD)
    for listener in ("PLAINTEXT", "CONTROLLER", "SASL_SSL", "SSL"):
        ports[listener] = free_port(avoid=ports.values())
    login = "org.apache.kafka.common.security.{}LoginModule required{};"
    properties = {
        "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login.format("plain.Plain", f' user_app="{PASSWORD}"'),
        "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": login.format("scram.Scram", ""),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login.format("scram.Scram", ""),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    server = KafkaServer(
        folder / "kafka",
        properties=properties,
        port=ports["PLAINTEXT"],
        controller_port=ports["CONTROLLER"],
        format_arguments=[f"--add-scram=SCRAM-SHA-{bits}=[name=app,password={PASSWORD}]" for bits in (256, 512)],
    )
    server.ports, server.certificates = ports, folder
    try:
        server.start()
        yield server
    finally:
        server.kill()


class Tenancy(Site):
    """A site whose own methods act as the administrator, while `login` gives a command our user's environment."""

    def __init__(self, servers, broker, folder):
        super().__init__(replace(servers, kafka=broker.address), folder)
        self.broker = broker

    def provide(self, topics=Topic, rights=EVERYDAY, group=True):
        grants = [(ResourceType.TOPIC, right) for right in rights] + [(ResourceType.GROUP, AclOperation.READ)] * group
        prefixed = (self.prefix, ResourcePatternType.PREFIXED, "User:app", "*")
        acls = [AclBinding(kind, *prefixed, right, AclPermissionType.ALLOW) for kind, right in grants]
        for answer in self.cluster.admin.create_acls(acls).values():
            answer.result()
        for answer in self.cluster.admin.create_topics([NewTopic(self.prefix + name, 1) for name in topics]).values():
            answer.result()
        eventually(lambda: {self.prefix + name for name in topics} <= self.cluster.metadata().topics.keys())

    def login(self, mechanism="PLAIN", password=PASSWORD, ca="ca", host="127.0.0.1"):
        files, config = self.broker.certificates, self.folder / f"login-{mechanism}-{password}-{ca}.toml"
        secret = config.with_suffix(".secret")
        secret.write_text(password + "\n")
        if mechanism == "certificate":
            protocol, variable = "SSL", "SCORESTREAM_KAFKA_KEY_PASSWORD_FILE"
            lines = f"certificate_file = '{files}/app.crt'\nkey_file = '{files}/app.key'"
        else:
            protocol, variable = "SASL_SSL", "SCORESTREAM_KAFKA_PASSWORD_FILE"
            lines = f"sasl_mechanism = '{mechanism}'\nusername = 'app'"
        config.write_text(f"[kafka]\nsecurity_protocol = '{protocol}'\nca_file = '{files}/{ca}.crt'\n{lines}")
        address = f"{host}:{self.broker.ports[protocol]}"
        return {"SCORESTREAM_KAFKA": address, "SCORESTREAM_CONFIG": str(config), variable: str(secret)}

    def publish(self, trace_urn, login):
        command = [sys.executable, "-c", PUBLISH, trace_urn]
        return subprocess.run(command, env=self.env | login, capture_output=True, text=True, timeout=120)


@pytest.fixture
def empty(servers, broker, tmp_path):
    site = Tenancy(servers, broker, tmp_path)
    yield site
    site.close()


@pytest.fixture(scope="module")
def site(servers, broker, tmp_path_factory):
    site = Tenancy(servers, broker, tmp_path_factory.mktemp("site"))
    site.provide()
    site.init_said = site.execute("init", env=site.login())
    yield site
    site.close()


def test_init_needs_no_right_to_create_topics_that_are_there(site):
    assert "all there already" in site.init_said.stdout
    assert "message.timestamp.type=LogAppendTime" in site.init_said.stderr
    assert "dead-letters" in site.init_said.stderr  # The broker's default keeps them for less than 30 days.
    found = json.loads(site.execute("doctor", "--json", env=site.login("SCRAM-SHA-256")).stdout)
    assert [each["check"] for each in found if each["status"] != "ok"] == [*["topic settings"] * 3, "workers"]


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512", "certificate"])
def test_the_client_a_worker_and_lag_work_over_tls(site, mechanism):
    login = site.login(mechanism)
    worker = site.start("worker", env=login)
    published = site.publish(mechanism, login)
    assert published.returncode == 0, published.stderr
    site.wait()
    assert site.sql("SELECT composite FROM trace_scores WHERE trace_urn = %s", mechanism) == [{"composite": 1}]
    assert json.loads(site.execute("lag", "--check", "--json", env=login).stdout)["lag"] == 0
    assert worker.stop() == 0
    assert PASSWORD not in worker.log
    assert "WARNING" not in worker.log


def test_a_wrong_login_ends_in_one_sentence_with_no_secret(site):
    cases = [
        ("lag", site.login(password="wrong-Zq9"), "refused our credentials"),
        ("worker", site.login("SCRAM-SHA-512", password="wrong-Zq9"), "refused our credentials"),
        ("lag", site.login(ca="stranger"), "check ca_file"),
        ("lag", site.login(host="localhost"), "the host's name"),
        ("lag", site.login("certificate", password="wrong-Zq9"), "Mend the [kafka] settings"),
    ]
    with ThreadPoolExecutor(len(cases)) as threads:
        ended = list(threads.map(lambda case: site.execute(case[0], env=case[1], status=1), cases))
    for done, (_, _, cause) in zip(ended, cases, strict=True):
        [sentence] = done.stderr.splitlines()
        assert cause in sentence
        assert "Zq9" not in sentence + done.stdout


@pytest.mark.parametrize(
    ("login", "cause"), [({"password": "wrong-Zq9"}, "refused our credentials"), ({"ca": "stranger"}, "ca_file")]
)
def test_the_client_names_a_wrong_password_or_ca(site, monkeypatch, login, cause):
    for name, value in (site.env | site.login(**login)).items():
        monkeypatch.setenv(name, value)
    client = Client()
    client.outcome(trace_urn="never", status="success")

    def failure(finish):
        with pytest.raises(DeliveryError) as raised:
            finish(0.2)
        return str(raised.value)

    eventually(lambda: cause in failure(client.flush))
    assert "Zq9" not in failure(client.close)


def test_init_lists_the_topics_that_it_may_not_create(empty):
    empty.provide(topics=[topic for topic in Topic if topic not in ("calls", "results")])
    [sentence] = empty.execute("init", env=empty.login(), status=1).stderr.splitlines()[-1:]
    assert f"may not create topics: have {empty.prefix}calls, {empty.prefix}results created" in sentence


def test_doctor_names_a_missing_right_on_the_group(empty, monkeypatch):
    empty.provide(rights=[AclOperation.READ], group=False)
    for name, value in (empty.env | empty.login()).items():
        monkeypatch.setenv(name, value)
    said = {found.check: found for found in examine(load_settings())}
    assert "DescribeConfigs" in said["topic settings"].message
    assert f"Read on the group {empty.prefix}workers" in said["kafka rights"].message
    assert create_topics(Cluster(load_settings())) == []
    with pytest.raises(Denied, match="rights on the groups"):
        Cluster(load_settings()).committed(empty.prefix + "workers")


def test_doctor_names_the_topics_that_a_worker_may_not_write(empty, monkeypatch):
    empty.provide(rights=[AclOperation.READ])
    for name, value in (empty.env | empty.login()).items():
        monkeypatch.setenv(name, value)
    failed, warning = [found for found in examine(load_settings()) if found.check == "kafka rights"]
    assert (failed.status, warning.status) == ("failed", "warning")
    assert f"Write on {empty.prefix}records, " in failed.message
    assert f"Write on {empty.prefix}outcomes, {empty.prefix}signals" in warning.message


def test_a_reward_function_needs_no_right_on_any_group(empty):
    empty.provide(group=False)
    code = "import scorestream\nprint(scorestream.RewardFunction(timeout_seconds=60).score([{'trace_urn': 't'}]))"
    with subprocess.Popen(
        [sys.executable, "-c", code], env=empty.env | empty.login(), stdout=subprocess.PIPE
    ) as trainer:
        eventually(lambda: empty.read("outcomes"))
        frozen = {"id": "1", "config_version": 1, "closed_at": "2026-01-01T00:00:00Z"}
        empty.send("rewards", {"tenant_id": "default", "trace_urn": "t", "reward": 0.5, **frozen})
        assert trainer.stdout.read() == b"[0.5]\n"
