"""A roll-up's `low` and `high`, from the sink's own sums and the view."""

import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from scorestream.postgres.database import database
from scorestream.postgres.schema import MIGRATIONS
from scorestream.reports.leaderboards import leaderboard
from scorestream.scores.figures import TraceRow
from scorestream.scores.rollups import ROLLUP_SUMS, SUMS, RollupDelta
from scorestream.scores.store.rollups import add_to_rollups
from scorestream.scores.store.rules import stored_rules
from scorestream_client.rules import write_duration
from tests.compatibility.releases import RELEASES, settings_of
from tests.support.backups import restore

RUNS = 1_000
SAMPLED_RUNS = 300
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
    """The leaderboard of traces, each given as its agent, age in half-lives and composite, and perhaps its status."""
    delta = RollupDelta(HALF_LIFE)
    blank = BLANK._replace(tenant_id=tenant, variant="v")
    for agent, age, composite, *status in traces:
        row = blank._replace(agent=agent, timestamp=NOW - age * HALF_LIFE, composite=composite)
        if status:
            row = row._replace(status=status[0], composite_judged=status == ["unknown"] and composite is not None)
        delta.add(row)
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


@pytest.mark.parametrize(("count", "judged", "half_lives"), [(100, 0.1, 0), (200, 0.2, 4), (300, 0.02, 0)])
def test_the_interval_covers_the_true_mean_where_only_some_runs_are_judged(connection, count, judged, half_lives):
    def run():
        if draw.random() < 0.1:
            return -1, "failure"
        return (1 if draw.random() < 0.8 else -1) if draw.random() < judged else None, "unknown"

    draw, truth = random.Random(1), -0.1 + 0.9 * 0.6
    traces = ((str(at), draw.uniform(0, half_lives), *run()) for at in range(SAMPLED_RUNS) for _ in range(count))
    rows = [row for row in rolled_up(connection, f"judged {judged}", traces).values() if row["composite"] is not None]
    covered = sum(row["low"] <= truth <= row["high"] for row in rows) / len(rows)
    print(f"{judged:.0%} of {count} traces judged: {covered:.1%} of {len(rows)}")
    assert covered >= 0.95 and len(rows) > 0.95 * SAMPLED_RUNS
    assert all(-1 <= row["low"] <= row["composite"] <= row["high"] <= 1 for row in rows)


def test_stand_ins_carry_unscored_traces_of_other_eras_up_to_their_limit(connection):
    traces = [(agent, age, -1, "failure") for agent, age in (("near", 3), ("far", 900))]
    traces += [(agent, age, 1, "unknown") for agent, age in (("near", 3), ("far", 900))]
    traces += [("near", 0, None, "unknown"), ("far", 0, None, "unknown")]
    found = {agent: row["composite"] for agent, row in rolled_up(connection, "eras", traces).items()}
    assert found == pytest.approx({"near": (9 - 1) / (9 + 1), "far": (20 - 1) / (20 + 1)})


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
        assert site.json("rescore", "--yes")["changes"]
    assert site.sql(cells) == migrated


@pytest.mark.parametrize("half_life", [None, timedelta(hours=1), timedelta(days=7, microseconds=1)])
def test_the_migrations_weigh_any_trace_as_the_sink_does(make_site, half_life):
    site, draw, delta = make_site(partitions=1), random.Random(2), RollupDelta(half_life)
    blank = BLANK._replace(tenant_id="t", feedback_count=1, evidence=1, revision=1, correctness_evidence=1)
    rows = [
        blank._replace(
            trace_urn=str(number),
            timestamp=NOW - draw.choice((draw.uniform(0, 3_000), draw.randrange(99))) * HALF_LIFE,
            composite=draw.choice((None, 1e-300, -1, draw.uniform(-1, 1))),
            agent=draw.choice((None, "a")),
            pattern_id=draw.choice((None, "p")),
            correctness=draw.choice((None, 1e-300, draw.uniform(-1, 1))),
            status=draw.choice(("unknown", "unknown", "success", "partial", "failure")),
        )
        for number in range(2_000)
    ]
    for at, row in enumerate(rows):
        if row.status == "unknown" and row.correctness is not None and at % 2:
            rating = b'[["0", 1, null, "id", "USER_RATING"]]'
            rows[at] = row._replace(kept=rating, correctness_judged=True, composite_judged=row.composite and True)
    for row in rows:
        delta.add(row)
    with database(site.settings) as connection:
        connection.copy_in("traces", TraceRow._fields, rows)
        add_to_rollups(connection, delta)
    tables = [f"SELECT * FROM {table} ORDER BY 1, 2, 3, 4, 5" for table in ("rollup_cells", "trend_cells")]
    expected = list(map(site.sql, tables))
    site.sql("UPDATE config_versions SET half_life_seconds = %s", half_life and half_life.total_seconds())
    site.sql("UPDATE traces SET composite_judged = NULL, correctness_judged = NULL")
    for table, names in (("trend_cells", SUMS), ("rollup_cells", ROLLUP_SUMS)):
        added = [name for name in names if re.search("error|partial|judged|unscored|successes|^co.*traces", name)]
        site.sql(f"UPDATE {table} SET {', '.join(f'{name} = 0' for name in added)}")
    site.sql(next(MIGRATIONS.glob("*_stand_in_sums.sql")).read_text())
    site.sql("ALTER TABLE rollup_cells DROP composite_square_weight CASCADE, DROP composite_square_total CASCADE")
    site.sql("DROP FUNCTION interval_of_cells CASCADE")
    site.sql(next(MIGRATIONS.glob("*_intervals.sql")).read_text())
    assert list(map(site.sql, tables)) == expected
