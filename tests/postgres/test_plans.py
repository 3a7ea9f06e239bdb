"""No batch's plan depends on statistics. The statements are found by themselves, so a new one is tested too."""

import re
from collections import defaultdict

import psycopg
import pytest

from scorestream.postgres import locks
from scorestream.postgres.connection import connect
from scorestream.postgres.plans import keyed
from scorestream.scores.store import traces
from scorestream.upkeep.lifecycle.declared import TABLES
from tests.support.plans import Plans, all_statements, fill, takes_a_batch

GROWING = sorted(
    {table.name for table in TABLES if table.trace or table.is_queue or table.name.endswith("_cells")}
    | {"paths", "group_baselines", "erasures", "erasing", "outbox", "deferred"}
)
STATISTICS = {
    "none": [],
    "of new tables": ["ANALYZE"],
    "of a few rows": [range(3), "ANALYZE", range(3, 600)],
    "of erased rows": ["DELETE FROM", "ANALYZE", range(600)],
    "true": ["ANALYZE"],
}
"""The steps that lead to each kind of statistics from the one before. A range adds rows."""
NOT_BY_KEY = (
    "rewards/counts:counts|upkeep/(vitals|names|retention/counting):.*|upkeep/erase_tenant:(any|count|find) .*"
    "|scores/store/reweighing:weigh_all .*|scores/store/rollups:(cells|agent_composites) (?!rollups).*"
)
"""Statements that sum whole tables for a command or a scrape, or are never run on the table in their name."""
SEARCHES = {
    "reward_wakes": ".*:(tenants_of|trace)",  # It is emptied several times a second, and has no index by trace.
    "deferred": "runtime/deferred:holding",  # An erasure looks inside each waiting event.
    "traces": ".*unused_scales",  # An erasure looks for a metric's name in the tenant's offline traces.
}


def bring_about(site, steps):
    for step in steps:
        if isinstance(step, range):
            fill(site, GROWING, step)
        else:
            site.sql(";".join(f"{step} {table}" for table in GROWING))


def growing_reads(plans, name, statement):
    try:
        reads = plans.reads(statement)
    except psycopg.ProgrammingError as error:
        pytest.fail(f"{name} cannot be planned without values. If it lacks a parameter's type, add a cast: {error}")
    return frozenset(r for r in reads if r.table in GROWING and not re.fullmatch(SEARCHES.get(r.table, ""), name))


def test_each_statement_reads_the_growing_tables_in_one_way_and_a_batch_reads_none_whole(make_site):
    """A statement that takes no batch may read a table whole, once. postgres/plans.py has the cures for a failure."""
    site = make_site('[retention]\ntraces = "400d"\npayloads = "30d"', partitions=1)
    site.sql(";".join(f"ALTER TABLE {table} SET (autovacuum_enabled = false)" for table in GROWING))
    statements = {name: text for name, text in all_statements().items() if not re.fullmatch(NOT_BY_KEY, name)}
    assert sum(map(takes_a_batch, statements.values())) > 100
    seen = defaultdict(dict)
    for statistics, steps in STATISTICS.items():
        bring_about(site, steps)
        with connect(site.settings) as connection, locks.shared(connection):
            plans = Plans(connection)
            for name, statement in statements.items():
                seen[name][statistics] = growing_reads(plans, name, statement)
    faults = []
    for name, ways in seen.items():
        for read in frozenset().union(*ways.values()):
            when = [statistics for statistics, reads in ways.items() if read in reads]
            is_too_much = read.is_whole_in_a_loop or (read.is_whole and takes_a_batch(statements[name]))
            if is_too_much or when != list(STATISTICS):
                faults.append(f"{name}: {read}, with the statistics {when}")
    assert not faults, "\n".join(faults)


def test_a_plain_join_would_read_a_table_whole_if_it_were_not_keyed(make_site):
    site = make_site(partitions=1)
    bring_about(site, [range(600), *STATISTICS["of erased rows"]])
    with connect(site.settings) as connection, locks.shared(connection):
        for connection.finds_by_key in (True, False):
            [read] = Plans(connection).reads(traces._SQL["take"])
            assert (read.index, read.is_whole_in_a_loop) == ("traces_pkey", not connection.finds_by_key)


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("w JOIN scorestream.a t ON t.k = w.k AND j = w.j", "ON t.k = ANY(ARRAY[w.k]) AND j = w.j"),
        ("w JOIN scorestream.a t ON w.k = t.k", "ON t.k = ANY(ARRAY[w.k])"),
        ("scorestream.a t SET x = w.x, y = w.y FROM w WHERE t.k = w.k", "y = w.y FROM w WHERE t.k = ANY(ARRAY[w.k])"),
        ("(SELECT FROM w JOIN scorestream.a t ON t.k = w.k LIMIT 1)", "ON t.k = ANY(ARRAY[w.k]) LIMIT 1)"),
        ("ON t.k = w.k AND NOT t.flag", "AND t.flag = (num_nulls(w.k) < 0)"),
        ("ON t.k = w.k AND t.flag", "AND t.flag = (num_nulls(w.k) >= 0)"),
        ("ON t.k = w.k AND t.x IS NULL", "ON t.k = ANY(ARRAY[w.k]) AND t.x IS NULL"),
    ],
)
def test_a_join_becomes_a_look_up(written, run):
    assert keyed(written.encode()).decode().endswith(run)


@pytest.mark.parametrize(
    "written",
    [
        "w, LATERAL (SELECT FROM scorestream.a WHERE k = w.k ORDER BY due_at LIMIT 1) first",
        "(SELECT min(t.due_at) FROM scorestream.a t WHERE t.k = w.k)",
        "WHERE t.k = w.k + 1 AND t.j = w.j::text AND t.m = w.m[1] AND t.n = scorestream.f(w.n) AND t.o = 1.5",
        "WHERE t.k = w.k AT TIME ZONE 'UTC' AND t.j = w.j IS NOT true",
        "-- It's found ON t.k = w.k\nSELECT ' WHERE t.k = w.k AND )'",
    ],
)
def test_ordered_subqueries_expressions_and_texts_stay_as_written(written):
    assert keyed(written.encode()).decode() == written
