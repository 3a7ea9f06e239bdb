"""`init` on a database of an earlier release."""

from contextlib import nullcontext

from scorestream.postgres.database import database
from scorestream.scores.store.tombstones import urn_hash
from scorestream.upkeep.erase import erase_trace
from scorestream.upkeep.initialise import initialise
from scorestream.upkeep.lifecycle.statistics import statistics_warnings
from scorestream_client.json_bytes import canonical
from tests.compatibility.releases import RELEASES, settings_of
from tests.support.backups import restore
from tests.upkeep.test_erasure import tables_holding


def test_an_upgrade_reports_each_migration_and_erasure_then_finds_the_old_mentions(make_site):
    site, reports = make_site(settings_of(RELEASES[0]), init=False), []
    restore(site, (RELEASES[0] / "dump.sql").read_bytes())
    site.sql("""UPDATE standing_outcomes SET body = (body::jsonb || '{"used_traces": ["MARKER"]}')::json""")

    applied = initialise(
        site.settings, 1, progress=lambda: nullcontext(lambda *one: reports.append(one))
    ).applied_migrations
    assert applied
    assert reports == [(f"Migrating, now {name[:-4]}", at, len(applied)) for at, name in enumerate(applied)]

    with database(site.settings) as connection:
        for row in site.sql("SELECT DISTINCT tenant_id FROM standing_outcomes"):
            erase_trace(connection, "MARKER", row["tenant_id"])
    assert tables_holding(site, "MARKER") == set()


def test_an_upgrade_deletes_the_samples_of_text_and_respells_the_bodies_that_erase_left(make_site):
    site = make_site(settings_of(RELEASES[1]), init=False)
    restore(site, (RELEASES[1] / "dump.sql").read_bytes())
    said = {
        "bb": [1e-7, -1.5e-12, 1e-5, 1e30, 2**63, 1.0, 0, None, {}, []],
        "c": 'a, "b": é\n\x01',
        "aaa": True,
        "é": 1,
    }
    body = canonical({"tenant_id": "default", "input": said, "agent": "a"}).decode()
    [one] = site.sql("SELECT tenant_id, trace_urn FROM standing_outcomes LIMIT 1")
    its = "WHERE tenant_id = %s AND trace_urn = %s"
    site.sql(f"UPDATE standing_outcomes SET body = %s::jsonb::json {its}", body, *one.values())
    site.sql("UPDATE standing_outcomes SET actor_urn = 'MARKER'")
    site.sql("UPDATE records SET actor_urn = 'MARKER', comment = 'MARKER'")
    site.sql("""UPDATE traces SET kept = '[["0", 1, "MARKER", null, "USER_RATING"]]', tags = '{"a": "MARKER"}'""")
    site.sql("CREATE MATERIALIZED VIEW public.theirs AS SELECT tags FROM traces")
    site.sql("GRANT SELECT ON outcomes TO PUBLIC")

    def sampled():
        site.sql("ANALYZE")
        return {row["tablename"] for row in site.sql("SELECT * FROM pg_stats s WHERE s::text LIKE '%MARKER%'")}

    assert sampled() >= {"standing_outcomes", "records", "traces", "traces_by_kept_actor"}
    site.init(1)
    assert sampled() == {"traces", "theirs"}
    with database(site.settings) as connection:
        [warning] = statistics_warnings(connection)
    assert "'scorestream.traces'::regclass" in warning
    assert site.sql("SELECT DISTINCT actor_urn FROM outcomes") == [{"actor_urn": "MARKER"}]
    assert site.sql("SELECT has_table_privilege('public', 'outcomes', 'SELECT') AS may") == [{"may": True}]
    assert site.sql(f"SELECT body::text FROM standing_outcomes {its}", *one.values()) == [{"body": body}]


def test_an_upgrade_takes_the_comments_that_an_earlier_erasure_of_an_actor_left(make_site):
    site = make_site(settings_of(RELEASES[1]), init=False)
    restore(site, (RELEASES[1] / "dump.sql").read_bytes())
    [theirs] = site.sql("SELECT tenant_id, trace_urn FROM records WHERE kind = 'placed' LIMIT 1")
    said = "CASE WHEN (tenant_id, trace_urn) = (%s, %s) THEN 'MARKER' ELSE 'another comment' END"
    site.sql(f"UPDATE records SET comment = {said}", *theirs.values())
    site.sql(
        f"UPDATE placed_signals SET fields = fields::jsonb || jsonb_build_object('comment', {said})", *theirs.values()
    )
    hashed = urn_hash("calls", theirs["trace_urn"])
    site.sql("INSERT INTO erasures VALUES (%s, %s, '9000-01-01Z')", hashed, theirs["tenant_id"])
    assert tables_holding(site, "MARKER") == {"records", "placed_signals"}
    site.init(1)
    assert tables_holding(site, "MARKER") == set() and "records" in tables_holding(site, "another comment")
