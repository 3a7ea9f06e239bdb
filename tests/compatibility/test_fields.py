"""The columns and sums that reports read are filled in from what 0.1 stored."""

from tests.compatibility.releases import RELEASES, settings_of
from tests.support.backups import restore

_FIELDS = ("session_id", "actor_urn", "duration_ms", "cost_usd")


def test_old_outcomes_gain_their_columns_and_the_new_sums_are_a_workers_own(make_site):
    site = make_site(settings_of(RELEASES[0]), init=False)
    restore(site, (RELEASES[0] / "dump.sql").read_bytes())
    site.init(1)
    outcomes = site.sql("SELECT * FROM standing_outcomes")
    assert [[o[name] for name in _FIELDS] for o in outcomes] == [[o["body"].get(n) for n in _FIELDS] for o in outcomes]
    assert any(outcome["session_id"] for outcome in outcomes)

    def derived():
        return [
            site.sql(f"SELECT {columns} FROM {table} ORDER BY 1, 2, 3, 4, 5")
            for columns, table in (
                ("*", "metric_trend_cells"),
                ("tenant_id, agent, variant, pattern_id, era, success_traces", "rollup_cells WHERE traces > 0"),
                ("tenant_id, trace_urn, duration_ms, cost_usd, model", "traces"),
            )
        ]

    migrated = derived()
    site.run("rescore", "--yes")
    assert all(migrated) and migrated == derived()
