"""A roll-up's `low` and `high`, from the sink's own sums and the view."""

import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from scorestream.postgres.database import database
from scorestream.postgres.schema import MIGRATIONS
from scorestream.reports.leaderboards import leaderboard
from scorestream.scores.figures import TraceRow
from scorestream.scores.rollups import RollupDelta
from scorestream.scores.store.rollups import add_to_rollups
from scorestream.scores.store.rules import stored_rules
from scorestream_client.rules import write_duration
from tests.compatibility.releases import RELEASES, settings_of
from tests.support.backups import restore

RUNS = 1_000
HALF_LIFE = timedelta(days=7)
NOW = datetime(1970, 1, 1, tzinfo=UTC) + HALF_LIFE * (32 * 91 + 1)
"""Two half-lives into an era, so that older traces fall in the era before."""
BLANK = TraceRow._make([None] * len(TraceRow._fields))
WORLDS = {
    "coin flips": (0, lambda draw: draw.choice((-1, 1))),
    "rare failures": (0.9, lambda draw: -1 if draw.random() < 0.05 else 1),
    "a steady judge": (0.6, lambda draw: draw.uniform(0.4, 0.8)),
    "rare crashes": (0.764, lambda draw: -1 if draw.random() < 0.02 else draw.uniform(0.7, 0.9)),
}


@pytest.fixture(scope="module")
def connection(make_module_site):
    with database(make_module_site(partitions=1).settings) as connection:
        yield connection


def rolled_up(connection, tenant, traces):
    """The leaderboard of traces, each given as its agent, age in half-lives and composite."""
    delta = RollupDelta(HALF_LIFE)
    blank = BLANK._replace(tenant_id=tenant, variant="v")
    for agent, age, composite in traces:
        delta.add(blank._replace(agent=agent, timestamp=NOW - age * HALF_LIFE, composite=composite))
    changes = delta.changes()._replace(trends={})
    delta.changes = lambda: changes  # Trends take the most time to store, and have no interval.
    add_to_rollups(connection, delta)
    return {row["agent"]: row for row in leaderboard(connection, "agent", tenant)}


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("count", "half_lives"), [(3, 0), (30, 0), (100, 8)])
def test_the_interval_covers_the_true_mean(connection, world, count, half_lives):
    (truth, composite), draw = WORLDS[world], random.Random(1)
    traces = ((str(run), draw.uniform(0, half_lives), composite(draw)) for run in range(RUNS) for _ in range(count))
    rows = rolled_up(connection, f"{world} {count}", traces).values()
    covered = sum(row["low"] <= truth <= row["high"] for row in rows) / RUNS
    print(f"{world}, {count} traces: {covered:.1%}")
    assert covered >= 0.95
    assert all(-1 <= row["low"] <= row["composite"] <= row["high"] <= 1 for row in rows)


def test_the_width_follows_the_number_the_spread_and_the_age_of_the_traces(connection):
    traces = [("three", 0, 1)] * 3 + [("unscored", 0, None)] + [("stale", 40, 1)] * 3_000 + [("stale", 0, 1)] * 3
    traces += [("spread", 0, -1), ("spread", 0, 1), ("steady", 0, -0.1), ("steady", 0, 0.1)] * 1_500
    found = {agent: (row["low"], row["high"]) for agent, row in rolled_up(connection, "widths", traces).items()}
    assert found["three"] == pytest.approx((-0.269, 1), abs=1e-3) == found["stale"]
    assert found["spread"] == pytest.approx((-1.96 / 3_000**0.5, 1.96 / 3_000**0.5), abs=1e-3)
    assert found["steady"] == pytest.approx((-0.196 / 3_000**0.5, 0.196 / 3_000**0.5), abs=1e-3)
    assert found["unscored"] == (None, None)


def test_a_migrated_database_has_the_very_sums_that_a_rescore_gives(make_site):
    site = make_site(settings_of(RELEASES[0]), init=False)
    restore(site, (RELEASES[0] / "dump.sql").read_bytes())
    site.init(1)
    cells = "SELECT * FROM rollup_cells WHERE traces > 0 OR composite_square_weight <> 0 ORDER BY 1, 2, 3, 4, 5"
    migrated = site.sql(cells)
    assert all(row["low"] < row["composite"] <= row["high"] for row in site.json("top", "--scope", "variant"))
    for half_life in ("5h", write_duration(stored_rules(site.settings).scoring.half_life)):
        site.config.write_text(re.sub(r"half_life = .*", f'half_life = "{half_life}"', settings_of(RELEASES[0])))
        assert site.json("rescore")["changes"]
    assert site.sql(cells) == migrated


@pytest.mark.parametrize("half_life", [None, timedelta(hours=1), timedelta(days=7, microseconds=1)])
def test_the_migration_weighs_any_trace_as_the_sink_does(make_site, half_life):
    site, draw, delta = make_site(partitions=1), random.Random(2), RollupDelta(half_life)
    blank = BLANK._replace(tenant_id="t", feedback_count=1, evidence=1, revision=1, correctness_evidence=1)
    rows = [
        blank._replace(
            trace_urn=str(number),
            timestamp=NOW - draw.choice((draw.uniform(0, 3_000), draw.randrange(99))) * HALF_LIFE,
            composite=draw.choice((None, 1e-300, -1, draw.uniform(-1, 1))),
            agent=draw.choice((None, "a")),
            pattern_id=draw.choice((None, "p")),
        )
        for number in range(2_000)
    ]
    for row in rows:
        delta.add(row)
    with database(site.settings) as connection:
        connection.copy_in("traces", TraceRow._fields, rows)
        add_to_rollups(connection, delta)
    cells = "SELECT * FROM rollup_cells ORDER BY 1, 2, 3, 4, 5"
    expected = site.sql(cells)
    site.sql("UPDATE config_versions SET half_life_seconds = %s", half_life and half_life.total_seconds())
    site.sql("ALTER TABLE rollup_cells DROP composite_square_weight CASCADE, DROP composite_square_total CASCADE")
    site.sql("DROP FUNCTION add_squares, interval_of_cells CASCADE")
    site.sql(next(MIGRATIONS.glob("*_intervals.sql")).read_text())
    assert site.sql(cells) == expected
