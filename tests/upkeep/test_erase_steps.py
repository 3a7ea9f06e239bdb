"""`erase` in steps: what it reads, what a stop leaves, files of ids, and whole tenants."""

from collections import Counter

import pytest

from scorestream.postgres.database import database
from scorestream.review.queues import Reviewer, note_assignment
from scorestream.upkeep import erase as erasing
from scorestream.upkeep.erase import erase, erase_actor, erase_trace
from scorestream.upkeep.erase_tenant import SWEPT
from scorestream.upkeep.erasing import Asked
from tests.support.spans import of_tenant, protobuf, run
from tests.support.waiting import eventually
from tests.upkeep.test_erasure import T0, replay_everything, tables_holding
from tests.upkeep.test_rescore_steps import Stopped, upkeep_finding

CONFIG = '[scoring]\nhalf_life = "off"\n[rewards]\nwindow = "0s"\n[spans]\nsettle = "1s"\n'
TABLES = [table.name for table in SWEPT]
TRACE = "abcdef01" * 4


def publish_every_kind(site, tenant, ann="ann"):
    at = {"tenant_id": tenant, "timestamp": T0}
    outcome = at | {"status": "success", "agent": "a", "steps": ["s"], "session_id": "chat", "group_id": "g"}
    site.send(
        "outcomes",
        outcome | {"trace_urn": "first", "actor_urn": ann, "input": "q", "reward_window_seconds": 3_600},
        outcome | {"trace_urn": "second", "retry_of": "first", "used_traces": ["first", TRACE]},
        at | {"trace_urn": TRACE, "status": "partial", "used_traces": ["first"], "backfill": True},
    )
    vote = at | {"feedback_source": "USER_RATING", "score": 1, "actor_urn": ann}
    site.send(
        "signals",
        vote | {"trace_urn": "second"},
        vote | {"trace_urn": "second", "metric": "stars", "comment": "Good."},
        vote | {"trace_urn": "taken back", "retracted": True},
        vote | {"session_id": "chat"},
        vote | {"session_id": "no such session", "retracted": True},
        vote | {"trace_urn": "first", "feedback_source": "EVALUATOR", "metric": "tone", "calls": [{"ret": 1}]},
    )
    site.send("spans", protobuf(of_tenant(tenant, run(TRACE, root={"user.id": ann}))))
    with database(site.settings) as connection:
        note_assignment(connection, Reviewer(tenant, ann, ("stars",)), "second", "random", "labelled")


def rows_of(site, tenant):
    found = {
        table: site.sql(f"SELECT t::text FROM {table} t WHERE tenant_id = %s ORDER BY 1", tenant) for table in TABLES
    }
    return {table: rows for table, rows in found.items() if rows}


def settle(site):
    site.wait()
    eventually(lambda: not site.sql("SELECT 1 FROM pending_rewards WHERE due_at < now()"))
    site.wait()


def stop_at(activity):
    def report(reported, done, total):
        if reported == activity:
            raise Stopped

    return report


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.worker = site.start("worker")
    return site


def test_an_erased_tenant_is_in_no_table_after_a_stop_and_a_replay_and_the_others_are_untouched(site):
    for tenant in ("MARKER", "stays"):
        publish_every_kind(site, tenant)
    site.run("keys", "create", "--role", "review", "--tenant", "MARKER", "--name", "ann")
    settle(site)
    others = rows_of(site, "stays")
    assert len(rows_of(site, "MARKER")) >= 18
    site.run("erase", "--tenant", "MARKER", "--yes", status=2)

    with database(site.settings) as connection, pytest.raises(Stopped):
        erase(connection, [Asked("tenant", "MARKER")], stop_at("Erasing traces"))
    assert "erase --resume`: the erasure of 1 tenant" in upkeep_finding(site).message
    site.send("outcomes", {"tenant_id": "MARKER", "trace_urn": "meanwhile", "status": "success"})
    site.wait()
    assert tables_holding(site, "meanwhile") == set()

    assert site.json("erase", "--resume")["outcomes"] == 3
    assert upkeep_finding(site).status == "ok"
    assert tables_holding(site, "MARKER") == {"api_keys"}
    assert site.sql("SELECT name FROM api_keys WHERE revoked_at IS NOT NULL") == [{"name": "erased"}]
    assert rows_of(site, "stays") == others
    site.worker = replay_everything(site, site.worker, settle)
    assert tables_holding(site, "MARKER") == {"api_keys"}
    scores = sorted(
        (score for score in site.read("scores") if score["tenant_id"] == "MARKER"), key=lambda s: s["revision"]
    )
    assert set({score["trace_urn"]: score["erased"] for score in scores}.values()) == {True}

    site.send("outcomes", {"tenant_id": "MARKER", "trace_urn": "later", "status": "success"})
    settle(site)
    assert site.json("erase", "--tenant", "MARKER", "--everything", "--yes")["rewards"] == 1


def test_a_large_erasure_that_stops_leaves_right_scores_and_goes_on(site, monkeypatch):
    monkeypatch.setattr(erasing, "STEP_SECONDS", 0)  # So each step is one piece, of 20 rows.
    monkeypatch.setattr("scorestream.postgres.steps._LARGEST_SIZE", 20)
    at, urns = {"tenant_id": "large", "timestamp": T0}, [f"t{n}" for n in range(25)]
    outcome = at | {"status": "success", "backfill": True}
    site.send("outcomes", *(outcome | {"trace_urn": urn, "actor_urn": "EVE", "used_traces": ["HUB"]} for urn in urns))
    site.send("outcomes", outcome | {"trace_urn": "HUB", "used_traces": urns})
    vote = at | {"feedback_source": "USER_RATING", "score": -1, "actor_urn": "EVE"}
    site.send("signals", *(vote | {"trace_urn": urn, "metric": name} for urn in urns for name in (None, "m")))
    site.wait()

    def stop_second_step(activity, done, total, steps=Counter()):  # noqa: B006
        steps[activity] += 1
        if steps[activity] == 2:
            raise Stopped

    with database(site.settings) as connection:
        for asked in (Asked("actor", "EVE"), Asked("trace", "HUB", "large")):
            with pytest.raises(Stopped):
                erase(connection, [asked], stop_second_step)
            assert "standing_outcomes" in tables_holding(site, asked.urn)
    totals = """SELECT (SELECT avg(composite) FROM trace_scores WHERE tenant_id = 'large') AS of_traces,
                       (SELECT composite FROM rollup_scores WHERE tenant_id = 'large' AND scope = 'tenant')
                       AS rolled_up"""
    [found] = site.sql(totals)
    assert found["rolled_up"] == pytest.approx(found["of_traces"]) and found["of_traces"] < 1

    site.run("erase", "--resume")
    assert tables_holding(site, "EVE") == tables_holding(site, "HUB") == set()
    counted = "SELECT composite, feedback_count, count(*) FROM trace_scores WHERE tenant_id = 'large' GROUP BY 1, 2"
    assert site.sql(counted) == [{"composite": 1, "feedback_count": 1, "count": 25}]
    assert site.sql(totals) == [{"of_traces": 1, "rolled_up": 1}]


def test_a_file_of_ids_is_erased_and_those_that_match_nothing_are_named(site):
    for tenant in ("one", "two"):
        at = {"tenant_id": tenant, "status": "success", "backfill": True}
        site.send("outcomes", *(at | {"trace_urn": f"listed {n}", "actor_urn": f"person {n}"} for n in range(3)))
    site.wait()
    done = site.execute("erase", "--actors-from", "-", "--yes", input="person 0\r\nnobody\r\nperson 1\r\n").stdout
    assert "outcomes 4, traces 4" in done and "Nothing matches 1 of the ids: nobody." in done

    file = site.folder / "ids.csv"
    file.write_text("trace_urn\nlisted 0\nlisted 1\n")
    assert "Several tenants have the trace listed 0" in site.run("erase", "--traces-from", file, "-y", status=1).stderr
    file.write_text("tenant_id;trace_urn\none;listed 0\ntwo;listed 1\ntwo;unknown\n")
    done = site.json("erase", "--traces-from", file, "--yes")
    assert (done["outcomes"], done["unmatched"]) == (2, ["unknown"])
    left = site.sql(
        "SELECT tenant_id, trace_urn, actor_urn FROM outcomes WHERE tenant_id IN ('one', 'two') ORDER BY 1, 2"
    )
    assert [tuple(row.values()) for row in left] == [
        ("one", "listed 1", None),
        ("one", "listed 2", "person 2"),
        ("two", "listed 0", None),
        ("two", "listed 2", "person 2"),
    ]


def test_erasing_reads_no_more_of_a_table_than_what_it_erases(site):
    publish_every_kind(site, "many", ann="the actor")
    settle(site)
    assert site.worker.stop() == 0
    with database(site.settings) as connection, connection.transaction(force_rollback=True):
        named = "SELECT DISTINCT table_name FROM information_schema.columns WHERE column_name = 'trace_urn'"
        tables = {name for (name,) in connection.execute(named)} & set(TABLES) - {"reward_wakes"}
        names = f"first|second|taken back|the actor|g|{TRACE}"
        for table in tables:  # Copies with other URNs, actors and ids.
            text = f"""regexp_replace(to_json(t)::text, '"({names})"', '"\\1' || n || '"', 'g')"""
            text = f"""regexp_replace({text}, '"(id)":"|"(actors)":\\["', '\\&' || n || '-', 'g')"""
            connection.execute(
                f"""INSERT INTO scorestream.{table} SELECT copy.* FROM scorestream.{table} t, generate_series(1, 300) n,
                    json_populate_record(NULL::scorestream.{table}, {text}::json) copy WHERE t.tenant_id = 'many'"""
            )
        connection.execute(
            "SELECT gin_clean_pending_list(c.oid) FROM pg_class c JOIN pg_am a ON a.oid = relam AND amname = 'gin'"
        )
        reading = """SELECT relname::text, pg_stat_get_xact_tuples_returned(oid) FROM pg_class
                     WHERE relnamespace = 'scorestream'::regnamespace"""
        for statistics in ("SELECT", "ANALYZE"):
            connection.execute(statistics)
            with connection.transaction(force_rollback=True):
                before = Counter(dict(connection.execute(reading).fetchall()))
                actor, trace = erase_actor(connection, "the actor", "many"), erase_trace(connection, "first", "many")
                read = Counter(dict(connection.execute(reading).fetchall())) - before
                assert (actor.outcomes, actor.results, trace.outcomes) == (2, 1, 1)
                assert {name: rows for name, rows in read.items() if rows >= 300} == {}, statistics
                left = "SELECT count(*) FROM scorestream.{} WHERE tenant_id = 'many'"
                assert connection.value(left.format("review_draws")) == 0
                assert connection.value(left.format("pending_rewards")) == 300
