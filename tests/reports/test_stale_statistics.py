"""A tenant or a run that is newer than the planner's statistics is still read in time that grows with its traces."""

from scorestream.postgres.database import database, snapshot
from scorestream.reports.comments import CommentQuery, worst_comments
from scorestream.reports.compare import CompareQuery, compare
from scorestream.reports.listing import ListingQuery, page_of_traces

TRACES = 1_000
FILL = """
WITH made AS (
    INSERT INTO traces (tenant_id, trace_urn, timestamp, agent, variant, offline_run, status, composite, feedback_count,
                        evidence, revision, correctness_evidence)
    SELECT %s, md5(random()::text), now(), 'a', 'v' || mod(n, 2), %s, 'success', sin(n), 1, 1, 1, 1
    FROM generate_series(1, %s) n RETURNING *
), rewarded AS (
    INSERT INTO rewards (id, trace_urn, tenant_id, reward, status, timestamp, agent, variant, defaulted, config_version,
                         closed_at)
    SELECT trace_urn, trace_urn, tenant_id, composite, status, timestamp, agent, variant, false, 1, now() FROM made
)
INSERT INTO records (tenant_id, trace_urn, kind, id, timestamp, score, confidence, version, feedback_type,
                     feedback_source, comment)
SELECT tenant_id, trace_urn, 'signal', 'id', timestamp, composite, 1, '1', 'EXPLICIT', 'USER_RATING', 'slow'
FROM made"""
ROWS_READ = b"""
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'scorestream'::regnamespace"""


def test_a_new_tenant_or_run_is_not_read_once_for_each_of_its_traces(make_site):
    site = make_site()
    for table in ("traces", "records", "rewards"):
        site.sql(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
    site.sql(FILL, "old", None, 5 * TRACES)
    site.sql("ANALYZE traces, records, rewards")
    site.sql(FILL, "new", None, TRACES)
    site.sql(FILL, "old", "run-1", TRACES)

    def ask(report, tenant_id, query):
        with database(site.settings) as connection, snapshot(connection):
            found = report(connection, tenant_id, query)
            assert connection.value(ROWS_READ) < 100 * TRACES
            return found

    assert len(ask(worst_comments, "new", CommentQuery(limit=10))["items"]) == 10
    assert len(ask(page_of_traces, "new", ListingQuery(comment="slow"))["items"]) == TRACES
    assert len(ask(page_of_traces, "old", ListingQuery(comment="slow", run="run-1"))["items"]) == TRACES
    assert ask(compare, "old", CompareQuery(a="v0", b="v1"))["a"]["n"] == 5 * TRACES / 2
