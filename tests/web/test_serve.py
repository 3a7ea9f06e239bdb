"""Keys, the server without any, and the server without Kafka or Postgres."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import psycopg
import pytest
from fastapi import Request
from fastapi.testclient import TestClient

from scorestream.postgres.database import database
from scorestream.upkeep.keys import create_key, revoke_key
from scorestream.web.app import create_app
from scorestream.web.keyless import is_loopback, server_elsewhere, was_forwarded
from scorestream.web.readers import TENANT_READS
from scorestream_client.errors import ScorestreamError
from scorestream_client.settings import Settings, load_settings
from tests.faults.proxy import Proxy
from tests.support.serving import bearer, client_of, make_key
from tests.support.spans import protobuf, run
from tests.support.waiting import eventually

TRACES = "/v1/tenants/acme/traces"
SIGNALS = "/v1/tenants/acme/signals"
RATING = {"trace_urn": "t", "feedback_source": "USER_RATING", "score": 1}
PROTOBUF = {"Content-Type": "application/x-protobuf"}
POSTGRES_DOWN = 'scorestream_server_up{server="postgres"} 0.0'


@pytest.fixture(scope="module")
def shared_site(make_module_site):
    return make_module_site(partitions=1)


@pytest.fixture
def site(shared_site):
    shared_site.sql("TRUNCATE api_keys RESTART IDENTITY CASCADE")
    return shared_site


def in_process(site, may_be_open=True, **addresses):
    addresses = {"kafka": site.servers.kafka, "database_url": site.database_url} | addresses
    settings = load_settings(site.config, topic_prefix=site.prefix, **addresses)
    return TestClient(create_app(settings, may_be_open), base_url="http://127.0.0.1:8000")


@contextmanager
def postgres_away(site):
    with psycopg.connect(site.servers.database_url, autocommit=True) as outside:
        outside.execute(f"ALTER DATABASE {site.name} ALLOW_CONNECTIONS false")
        try:
            ours = "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = %s"
            outside.execute(ours, [site.name])
            yield
        finally:
            outside.execute(f"ALTER DATABASE {site.name} ALLOW_CONNECTIONS true")


def test_the_first_key_closes_the_server_and_revoking_it_does_not_open_it(site):
    server = site.start("serve", "--port", 0, "--json-logs")
    with client_of(server) as client:
        assert client.get(TRACES).status_code == 200
        (token,) = site.run("keys", "create", "--role", "read", "--tenant", "acme", "--name", "wall").stdout.split()
        assert client.get(TRACES).status_code == 401
        assert client.get(TRACES, headers=bearer(token)).status_code == 200
        assert client.post("/sign-in", data={"key": token}).status_code == 303
        assert client.get("/").status_code == 200

        site.run("keys", "revoke", 1)
        assert client.get(TRACES, headers=bearer(token)).status_code == 401
        assert client.get(TRACES).status_code == client.get("/").status_code == 401
    (key,) = site.json("keys", "list")
    assert (key["name"], key["role"], key["tenant_id"], bool(key["revoked_at"])) == ("wall", "read", "acme", True)
    assert token[4:] not in f"{site.sql('SELECT * FROM api_keys')}{key}{server.log}"
    assert server.stop() == 0
    assert all(json.loads(line)["level"] == "info" for line in server.log.splitlines())


def test_a_supplied_token_is_safe_to_repeat_and_never_printed(site, tmp_path):
    token = "0123456789abcdef" * 2
    (tmp_path / "token").write_text(f"\ufeff{token}\r\n", encoding="utf-8")
    for source in (("--token-file", tmp_path / "token"), ("--token-env", "TOKEN")):
        done = site.run("keys", "create", "--role", "admin", *source, env={"TOKEN": token})
        assert token not in done.stdout + done.stderr
    assert len(site.sql("SELECT 1 FROM api_keys")) == 1
    with in_process(site) as client:
        assert client.get(TRACES, headers=bearer(token)).status_code == 200

    with database(site.settings) as connection:
        with pytest.raises(ScorestreamError, match="another role or tenant"):
            create_key(connection, token, "read", "acme")
        with pytest.raises(ScorestreamError, match="32 to 512"):
            create_key(connection, "secret", "admin", None)
        revoke_key(connection, 1)
        with pytest.raises(ScorestreamError, match="revoked"):
            create_key(connection, token, "admin", None)


def test_a_read_key_needs_a_tenant(site):
    assert "--tenant" in site.run("keys", "create", "--role", "read", status=2).stderr


def test_without_a_key_serve_refuses_any_address_but_loopback(site):
    assert not any(map(is_loopback, ("0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "127.1")))
    # We do not know this spelling of 127.0.0.1, so even a broken guard would listen nowhere else.
    assert "keys create" in site.run("serve", "--host", "127.1", "--port", 0, status=1).stderr


def test_a_server_beyond_loopback_is_closed_even_with_no_key_left(site):
    with in_process(site, may_be_open=False) as client:
        assert {client.get(path).status_code for path in (TRACES, "/", "/metrics")} == {401}


def test_a_forwarded_request_needs_a_key_even_while_none_exists(site):
    with in_process(site) as client:
        for name in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via", "CF-Connecting-IP"):
            headers = {name: "127.0.0.1"}
            assert {client.get(path, headers=headers).status_code for path in (TRACES, "/", "/metrics")} == {401}
            assert client.post(SIGNALS, json=RATING, headers=headers).status_code == 401
        assert client.get(TRACES).status_code == 200
        assert client.get(TRACES, headers=bearer(make_key(site, "admin")) | headers).status_code == 200


def test_a_proxy_that_adds_no_header_shows_by_its_protocol():
    assert [
        was_forwarded(Request({"type": "http", "http_version": each, "headers": []})) for each in ("1.0", "1.1")
    ] == [True, False]


@pytest.mark.parametrize(
    ("kafka", "database_url", "elsewhere"),
    [
        ("localhost:9092, [::1]:9092", "postgresql://app@127.0.0.1:5432/db", None),
        ("127.0.0.1:9092", "postgresql:///db?host=/run/postgresql", None),
        ("localhost:9092,kafka.example:9092", "postgresql://localhost/db", "Kafka"),
        ("localhost:9092", "postgresql://localhost,db.example/db", "Postgres"),
        ("localhost:9092", "host=localhost hostaddr=192.0.2.1", "Postgres"),
    ],
)
def test_each_address_of_kafka_and_postgres_must_be_on_loopback(kafka, database_url, elsewhere):
    assert server_elsewhere(Settings(kafka={"bootstrap_servers": kafka}, database_url=database_url)) == elsewhere


def test_a_server_whose_kafka_is_elsewhere_is_closed_while_no_key_exists(site):
    # We do not know this spelling of 127.0.0.1, so it stands for another machine.
    with in_process(site, kafka="127.1:" + site.servers.kafka.rpartition(":")[2]) as client:
        assert {client.get(path).status_code for path in (TRACES, "/", "/metrics")} == {401}


def test_another_sites_page_cannot_use_the_open_server(site):
    with in_process(site) as client:
        for own in ("localhost:8000", "[::1]:8000", "127.0.0.1"):
            assert client.get(TRACES, headers={"Host": own, "Origin": f"http://{own}"}).status_code == 200
        for headers in (
            {"Host": "site.example:8000", "Sec-Fetch-Site": "same-origin"},
            {"Host": "127.0.0.1.site.example"},
            {"Origin": "http://site.example"},
            {"Origin": "http://127.0.0.1:9000"},
            {"Origin": "null"},
        ):
            assert {client.get(path, headers=headers).status_code for path in (TRACES, "/", "/metrics")} == {403}
            assert client.post(SIGNALS, json=RATING, headers=headers).status_code == 403


def test_signing_in_leads_only_to_our_pages_and_signing_out_ends_the_session(site):
    form = {"key": make_key(site, "read", "acme"), "next": "//site.example/"}
    with in_process(site) as client:
        assert client.post("/sign-in", data=form, headers={"Origin": "http://site.example"}).status_code == 403
        assert client.post("/sign-in", data={"key": make_key(site, "write", "acme")}).status_code == 403
        reply = client.post("/sign-in", data=form, follow_redirects=False)
        cookie = reply.headers["set-cookie"]
        assert (reply.headers["location"], "HttpOnly" in cookie, form["key"] in cookie) == ("/", True, False)
        assert (client.get("/").status_code, client.get(TRACES).status_code) == (200, 401)
        client.post("/sign-out")
        assert client.get("/", headers={"Cookie": cookie.partition(";")[0]}).status_code == 401


def test_with_kafka_away_an_event_gets_503_and_scores_can_still_be_read(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with in_process(site, kafka=f"127.0.0.1:{deaf.getsockname()[1]}") as client:
            reply = client.post(SIGNALS, json=RATING)
            assert (reply.status_code, "127.0.0.1" in reply.text) == (503, False)
            assert [client.get(path).status_code for path in ("/readyz", "/healthz", TRACES)] == [503, 200, 200]
            reply = client.post("/v1/traces", content=protobuf(run()), headers=PROTOBUF)
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
            assert reply.headers["content-type"] == PROTOBUF["Content-Type"] and b"Kafka" in reply.content


def test_slow_readers_past_their_share_get_429_while_writes_probes_and_other_tenants_go_on(site):
    with in_process(site) as client, ThreadPoolExecutor(30) as threads, psycopg.connect(site.database_url) as holder:
        holder.execute("LOCK scorestream.traces")
        reads = as_completed([threads.submit(client.get, path) for path in (TRACES, "/traces?tenant=acme") * 15])
        refused = [next(reads).result() for _ in range(30 - TENANT_READS)]
        assert {(reply.status_code, reply.headers["retry-after"]) for reply in refused} == {(429, "1")}
        assert client.post(SIGNALS, json=RATING).status_code == 202
        assert [client.get(path).status_code for path in ("/readyz", "/v1/tenants/other/alerts")] == [200, 200]
        holder.rollback()
        assert [read.result().status_code for read in reads] == [200] * TENANT_READS


def test_with_postgres_away_exporters_are_told_to_retry(site):
    with in_process(site) as client, postgres_away(site):
        for path in ("/v1/traces", "/v1/logs"):
            reply = client.post(path, json={})
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
            assert "Postgres" in reply.json()["message"]


def test_with_postgres_away_requests_get_503_until_it_is_back(site):
    with in_process(site) as client:
        assert client.get(TRACES).status_code == client.get("/metrics").status_code == 200
        with postgres_away(site):
            assert client.post(SIGNALS, json=RATING).status_code == 503
            assert POSTGRES_DOWN in client.get("/metrics").text
            assert client.get("/metrics", headers={"Host": "site.example"}).status_code == 403
        eventually(lambda: client.get(TRACES).status_code == 200)


def test_with_postgres_away_metrics_answer_only_the_admin_keys_that_were_scraping(site, monkeypatch):
    with in_process(site) as client:

        def scrape(token):
            return client.get("/metrics", headers=bearer(token) if token else {})

        assert scrape(None).status_code == 200
        revoked, scraping, idle = (make_key(site, "admin") for _ in range(3))
        reader = make_key(site, "read", "acme")
        assert [scrape(token).status_code for token in (revoked, scraping, reader)] == [200, 200, 403]
        site.sql("UPDATE api_keys SET revoked_at = now() WHERE id = 1")
        assert scrape(revoked).status_code == 401

        with postgres_away(site), ThreadPoolExecutor(6) as threads:
            others = [threads.submit(scrape, token) for token in (None, revoked, idle, reader)]
            others.append(threads.submit(client.get, TRACES, headers=bearer(scraping)))
            text = scrape(scraping).text
            assert (POSTGRES_DOWN in text, "scorestream_lag_verdict{" in text) == (True, True)
            assert [reply.result().status_code for reply in others] == [503] * 5
            monkeypatch.setattr("scorestream.web.scrapers.LAPSE_SECONDS", 0)
            assert scrape(scraping).status_code == 503


def test_a_silent_link_to_postgres_gets_503(site):
    proxy = Proxy(site.database_url)
    try:
        with in_process(site, database_url=proxy.database_url) as client:
            assert client.get("/").status_code == client.get("/metrics").status_code == 200
            proxy.silent = True
            scraped = client.get("/metrics")
            assert POSTGRES_DOWN in scraped.text
            assert scraped.elapsed.total_seconds() < 10, "Prometheus gives up after 10 s"
            page = client.get("/")
            assert (page.status_code, "A server is away" in page.text) == (503, True)
    finally:
        proxy.close()
