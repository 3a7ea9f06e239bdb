"""The migration that adds the stand-ins' sums, on a database with pruned traces or an unfinished `rescore`."""

import time

import pytest

from scorestream.postgres.database import database
from scorestream.postgres.schema import MIGRATIONS
from scorestream.upkeep.rescore import _switch
from tests.reports.test_stand_ins import AGENTS, DAY, publish

_NEW_COLUMNS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'scorestream' AND table_name IN ('rollup_cells', 'trend_cells')
      AND column_name ~ '^error_|^partial_|_judged_|_unscored_|^(composite_traces|correctness_traces|successes)$'"""


def migrate_again(site):
    """Leave only what release 0.2 stored, and work the rest out from it."""
    cleared = [f"UPDATE {row['table_name']} SET {row['column_name']} = 0" for row in site.sql(_NEW_COLUMNS)]
    site.sql(";".join([*cleared, "UPDATE traces SET composite_judged = NULL, correctness_judged = NULL"]))
    site.sql(next(MIGRATIONS.glob("*_stand_in_sums.sql")).read_text())


def test_it_gives_the_workers_own_sums_in_the_middle_of_a_rescore_and_still_counts_pruned_traces(make_site):
    def cells():
        return [
            site.sql(f"SELECT * FROM {table} ORDER BY agent, {time}")
            for table, time in (("rollup_cells", "era"), ("trend_cells", "hour"))
        ]

    site = make_site(partitions=1)
    site.now = time.time()
    publish(site, "shop", "tenth", *AGENTS["tenth"][:3], backfill=True)
    publish(site, "shop", "old", 1, [], ["success"] * 3, at=site.now - 40 * DAY, backfill=True)
    worker = site.start("worker")
    site.wait()
    worker.stop()

    site.config.write_text('[scoring]\nhalf_life = "1d"\n')
    with database(site.settings) as connection:
        _switch(connection, lambda: database(site.settings), site.settings.rules_over)
    midway = cells()
    migrate_again(site)
    assert cells() == midway
    site.run("rescore", "--yes")
    finished = cells()
    migrate_again(site)
    assert cells() == finished != midway

    site.config.write_text('[retention]\ntraces = "30d"\n')
    site.run("init", "--yes")
    assert site.json("prune", "--yes")["traces"] == 4
    migrate_again(site)
    board = {row["agent"]: (row["composite"], row["scored_traces"], row["successes"]) for row in site.json("top")}
    assert board == {"tenth": (pytest.approx(0.62), 19, 0), "old": (pytest.approx(0.5), 4, 3)}
