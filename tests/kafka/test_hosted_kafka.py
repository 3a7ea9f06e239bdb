"""A new broker as a cloud runs one: it takes tokens, and its defaults for topics do not suit us."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from scorestream import Client, DeliveryError, Reader
from scorestream.kafka import creation
from scorestream.kafka.fitness import faults, risks
from scorestream.upkeep.doctor import examine
from scorestream_client.kafka.topics import Topic
from scorestream_client.settings import load_settings
from tests.support.oauth import SECRET, TokenServer, token_broker, token_config
from tests.support.site import Site
from tests.support.waiting import eventually

CALLBACK = 'callback = "tests.support.oauth:like_amazons_signer"\nextensions = { logicalCluster = "one" }'
_numbers = itertools.count()


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = token_broker(
        tmp_path_factory.mktemp("hosted"), {"message.max.bytes": 500_000, "log.retention.bytes": 10**9}
    )
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


@pytest.fixture(scope="module")
def tokens():
    with closing(TokenServer()) as server:
        yield server


@pytest.fixture(scope="module")
def site(servers, broker, tokens, tmp_path_factory):
    """Its own methods use the broker's plain listener, and `login` gives a command the one that takes tokens."""

    def login(oauth, kafka=""):
        config = site.folder / f"login-{next(_numbers)}.toml"
        config.write_text('[rewards]\nwindow = "0s"\n' + token_config(oauth, kafka))
        return {"SCORESTREAM_KAFKA": broker.token_address, "SCORESTREAM_CONFIG": str(config)}

    def settings_for(oauth, kafka=""):
        config = login(oauth, kafka)["SCORESTREAM_CONFIG"]
        return load_settings(config, kafka=broker.token_address, topic_prefix=site.prefix)

    with closing(Site(replace(servers, kafka=broker.address), tmp_path_factory.mktemp("site"))) as site:
        site.login, site.settings_for = login, settings_for
        site.init_said = site.execute("init", "--partitions", 1, env=login(tokens.login()))
        site.worker = site.start("worker", env=login(tokens.login(), 'compression = "gzip"\nkeep_alive = "3m"'))
        eventually(lambda: "Working on" in site.worker.log, 90)
        yield site


def test_the_first_worker_of_a_new_cluster_logs_no_error(site):
    assert "Coordinator" not in site.worker.log.partition("Working on")[0]


def test_init_makes_topics_that_suit_whatever_the_brokers_defaults(site):
    configs = site.cluster.topic_configs(Topic)
    assert (site.init_said.stderr, faults(site.settings, configs), risks(site.settings, configs)) == ("", [], [])
    assert {int(config["segment.ms"]) for config in configs.values()} == {6 * 3_600_000}
    days = {topic: int(config["retention.ms"]) / 86_400_000 for topic, config in configs.items()}
    assert days == dict.fromkeys(Topic, 7) | {Topic.DEAD_LETTERS: 30}


def test_init_says_at_once_what_a_broker_would_not_let_it_set(make_site, monkeypatch, caplog):
    monkeypatch.setattr(creation, "segment_milliseconds", lambda _: 0)  # Kafka refuses this value.
    make_site(partitions=1)
    assert "Set segment.ms=21600000 on " in caplog.text


def test_every_client_works_on_while_its_tokens_expire(site, tokens):
    settings = site.settings_for(tokens.login() + 'audience = "brokers"')

    def renewals():
        return sum(form.get("audience") == "brokers" for form in tokens.forms)

    with Client(settings=settings) as client, Reader("trainer", settings=settings) as reader:
        rewards = reader.rewards(idle_seconds=60)
        for urn in ("before", "after"):
            client.outcome(urn, status="success")
            client.flush(60)
            assert next(rewards).trace_urn == urn
            eventually(lambda: renewals() >= 3, what="the first tokens have expired")
    assert {"grant_type": "client_credentials", "scope": "kafka", "audience": "brokers"} in tokens.forms
    assert site.worker.poll() is None
    assert SECRET not in site.worker.log
    assert "Traceback" not in site.worker.log


def test_a_callback_signs_in_both_drivers_and_the_range_consumer(site):
    site.send("signals", b"not JSON")
    site.wait()
    with ThreadPoolExecutor() as threads:
        doctor, letters = threads.map(
            lambda name: site.execute(name, env=site.login(CALLBACK)), ["doctor", "dead-letters"]
        )
    assert "answers over SASL_PLAINTEXT" in doctor.stdout
    assert "the token travels unencrypted" in doctor.stdout
    assert "token_url" not in doctor.stdout
    assert "not JSON" in letters.stdout


def test_doctor_warns_of_a_token_url_without_tls(site, tokens):
    said = [(found.status, found.message) for found in examine(site.settings_for(tokens.login()))]
    assert ("warning", "Use https for token_url in [kafka.oauth]: the client's secret travels unencrypted.") in said


def test_a_wrong_login_ends_in_one_sentence_with_no_secret(site, tokens):
    cases = [
        ("worker", tokens.login(secret="wrong-Zq9"), "refused us (HTTP 401): check token_url, client_id"),
        ("lag", tokens.login(scope="other"), "refused our credentials: check [kafka.oauth]"),
    ]
    with ThreadPoolExecutor() as threads:
        ended = list(threads.map(lambda case: site.execute(case[0], env=site.login(case[1]), status=1), cases))
    for done, (_, _, cause) in zip(ended, cases, strict=True):
        [sentence] = done.stderr.splitlines()
        assert cause in sentence
        assert "Zq9" not in sentence + done.stdout


def test_a_client_keeps_its_events_until_the_token_server_is_back(site):
    with closing(TokenServer()) as server:
        server.reply = 503, ""
        with Client(settings=site.settings_for(server.login())) as client:
            client.signal("kept", feedback_source="USER_RATING", value="up")
            with pytest.raises(DeliveryError, match=r"1 event still queued, as Kafka needs a token, .* HTTP 503"):
                client.flush(0.5)
            server.reply = None
            client.flush(60)
    assert any(b"kept" in message.value() for message in site.messages("signals"))


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd"])
def test_a_worker_reads_each_compression(site, compression):
    kafka = site.settings.kafka.model_copy(update={"compression": compression})
    with Client(settings=site.settings.model_copy(update={"kafka": kafka})) as client:
        client.outcome(compression, status="success", output="again and " * 1_000, backfill=True)
    site.wait()
    assert site.sql("SELECT composite FROM trace_scores WHERE trace_urn = %s", compression) == [{"composite": 1}]
