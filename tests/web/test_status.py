"""What only Postgres knows of the workers shows in the status bar, and waiting heavy events wherever lag does."""

import re

import pytest
from pydantic import TypeAdapter

from scorestream.upkeep.lag_reply import LagReport
from tests.support.metrics import samples
from tests.support.serving import client_of
from tests.support.waiting import eventually

WAITING = """INSERT INTO deferred (tenant_id, topic, arrived_at, work_seconds, taken_until, payload)
             SELECT tenant, topic, now() - %s * interval '1 s', 1, 'infinity', ''
             FROM (VALUES ('a', 'outcomes'), ('a', 'signals'), ('b', 'outcomes')) AS w(tenant, topic)"""


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(partitions=1)
    site.server, worker = site.start("serve", "--port", 0), site.start("worker")
    eventually(lambda: "Working on" in worker.log, 90)
    return site


@pytest.fixture
def client(site):
    with client_of(site.server) as client:
        says(client)
        yield client
    site.sql("DELETE FROM deferred; DELETE FROM stuck_parts; DELETE FROM pending_rewards")


def says(client, *texts):
    eventually(lambda: [trouble["text"] for trouble in client.get("/status").json()["troubles"]] == list(texts))
    page = client.get("/").text
    assert all(text in page for text in texts)


def tiles(client):
    page = client.get("/operations").text.partition('id="lag"')[2].partition('class="columns"')[0]
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def test_heavy_events_that_wait_are_counted_wherever_lag_is_and_old_ones_are_behind(site, client):
    site.sql(WAITING, -3600)
    report = client.get("/v1/lag").json()
    assert TypeAdapter(LagReport).validate_python(report) == report
    assert (report["verdict"], report["lag"], report["deferred"], report["deferred_seconds"]) == ("ok", 0, 3, 0)

    site.sql(WAITING, 600)
    said = site.run("lag", "--check", status=1).stdout
    assert "workers: behind" in said
    assert "wait their turn: 6, the oldest for 6" in said
    report = client.get("/v1/lag").json()
    assert (report["verdict"], report["groups"][0]["verdict"], report["deferred"]) == ("behind", "behind", 6)
    found = samples(client.get("/metrics").content)
    assert found["scorestream_deferred_events"] == {(): 6}
    assert found["scorestream_deferred_seconds"][()] == pytest.approx(600, abs=90)
    assert [verdict for (_, verdict), value in found["scorestream_lag_verdict"].items() if value] == ["behind"]
    assert re.search(r"Scoring behind .* Lag 6 6 events wait, 6 of them heavy Behind 1\d", tiles(client))
    says(client, "The workers are behind, so the newest events are not scored yet.")


def test_lag_says_that_it_could_not_count_heavy_events_without_postgres(site):
    absent = {"SCORESTREAM_DATABASE_URL": site.database_url.replace(site.name, "absent")}
    assert "are not counted" in site.run("lag", "--check", env=absent).stdout


def test_the_bar_says_that_a_worker_is_stuck_though_it_has_no_lag(site, client):
    site.sql("INSERT INTO stuck_parts VALUES ('host pid 1', 'rewards', 'The disk is full.', now() + interval '1 h')")
    says(client, "A worker has made no progress for a minute: run scorestream doctor.")
    assert "Scoring stalled" in tiles(client)


def test_the_bar_says_that_rewards_are_overdue(site, client):
    site.sql("""CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER keep BEFORE INSERT ON rewards FOR EACH ROW EXECUTE FUNCTION keep()""")
    site.send("outcomes", {"trace_urn": "late", "status": "success"})
    site.wait()
    site.sql("UPDATE pending_rewards SET due_at = now() - interval '2 min'")
    says(client, "The workers leave rewards unfrozen for over a minute.")
    assert "Scoring stalled" in tiles(client)
    site.sql("DROP FUNCTION keep CASCADE")
    says(client)


def test_the_lag_tile_counts_the_records_that_a_stalled_sink_has_not_scored(site, client):
    site.sql("""CREATE FUNCTION jam() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER jam BEFORE INSERT ON traces FOR EACH ROW EXECUTE FUNCTION jam()""")
    site.send("signals", *({"trace_urn": f"t{n}", "feedback_source": "USER_RATING", "value": "up"} for n in range(7)))
    eventually(lambda: "Lag 7 0 events wait, and 7 records not yet scored" in tiles(client))
    site.sql("DROP FUNCTION jam CASCADE")
    eventually(lambda: "Lag 0 0 events wait Behind" in tiles(client))
