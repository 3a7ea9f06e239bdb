"""`init`, `rescore` and `dead-letters replay`, as the settings change."""

import psycopg
import pytest
from pytest import approx

from tests.support.waiting import eventually

T0 = 1_767_225_600
BEFORE = """
[metrics.stars]
scale = [1, 5]
[metrics.check]
labels = { pass = 1, fail = 0 }
"""
AFTER = """
[scoring]
half_life = "1h"
infer_retries = "1m"
weights = { correctness = 1, completeness = 3, efficiency = 0 }
[metrics.stars]
scale = [0, 10]
higher_is_better = false
[metrics.check]
labels = { pass = 1, fail = 0 }
dimension = "none"
"""
VIEWS = ("trace_scores", "feedback_records", "rollup_scores", "metric_scores", "trend_cells WHERE traces > 0")


def publish(site, numbers):
    for n in numbers:
        trace = {"trace_urn": f"t{n}", "timestamp": T0 + n * 40}
        path = {"steps": ["a", "b", "c"][: n % 4], "expected_steps": ["a", "b"], "session_id": "s", "input": n // 2}
        site.send("outcomes", trace | path | {"status": ["success", "failure"][n % 3 == 0], "agent": f"a{n % 2}"})
        rating = trace | {"feedback_source": "USER_RATING", "timestamp": T0 + n * 900}
        site.send("signals", rating | {"metric": "stars", "value": 1 + n % 5})
        site.send("signals", rating | {"metric": "check", "value": ["pass", "FAIL"][n % 2]})


def figures(site):
    site.wait()
    moving = {"trace_scores": "revision", "rollup_scores": "evidence"}
    found = {view: site.sql(f"SELECT * FROM {view}") for view in VIEWS}
    return {view: sorted((row | {moving.get(view): None} for row in rows), key=str) for view, rows in found.items()}


def test_rescoring_beside_a_worker_gives_what_the_new_rules_would_have_given(make_site):
    site, fresh = make_site(BEFORE), make_site(AFTER)
    site.start("worker"), fresh.start("worker")
    publish(site, range(20)), publish(fresh, range(40))
    before = figures(site)

    site.config.write_text(AFTER)
    assert "scorestream rescore" in site.run("init", status=1).stderr
    foreseen = site.json("rescore", "--dry-run")
    assert figures(site) == before

    with psycopg.connect(site.database_url) as blocker:  # Holds the rescore as it changes the rules, to kill it there.
        blocker.execute("LOCK scorestream.metric_cells IN SHARE MODE")
        interrupted = site.start("rescore", "--yes")
        eventually(lambda: site.sql("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'metric_cells'::regclass"))
        interrupted.kill()
    assert figures(site) == before

    done = site.json("rescore", "--yes")
    assert done["composites_moved"] == foreseen["composites_moved"] > 0
    assert done["leaderboard"] == [approx(row) for row in foreseen["leaderboard"]]
    published = {score["trace_urn"]: score["composite"] for score in sorted(site.read("scores"), key=revision)}
    assert published == {row["trace_urn"]: row["composite"] for row in site.sql("SELECT * FROM trace_scores")}

    again = site.start("rescore", "--yes")
    publish(site, range(40))
    assert again.wait(60) == 0
    assert figures(site) == figures(fresh)


def revision(score):
    return score["revision"]


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(BEFORE)
    site.start("worker")
    publish(site, range(2))
    site.wait()
    return site


def test_rules_that_cannot_read_a_stored_value_are_refused(site):
    site.config.write_text("[metrics.stars]\nscale = [1, 5]")
    assert "metrics.check could move" in site.run("init", status=1).stderr
    assert "mend [metrics.check]" in site.run("rescore", "--yes", status=1).stderr


def test_a_worker_follows_the_stored_rules_and_warns_when_its_file_differs(site):
    site.config.write_text("[metrics]")
    worker = site.start("worker")
    eventually(lambda: "differ from the stored rules" in worker.log)
    assert worker.stop() == 0


def test_a_new_label_is_accepted_and_its_dead_letters_are_replayed_once_with_their_first_arrival(site):
    site.send("signals", {"trace_urn": "T", "feedback_source": "USER_RATING", "metric": "check", "value": "meh"}, b"{")
    site.wait()
    reasons = {row["reason"].partition(":")[0]: row for row in site.json("dead-letters")}
    assert {name: row["count"] for name, row in reasons.items()} == {"value": 1, "message": 1}
    assert '"meh"' in site.run("dead-letters").stdout

    site.config.write_text(BEFORE.replace("fail = 0", "fail = 0, meh = 0.25"))
    assert site.json("init")["config_version"] == 2
    assert [site.json("dead-letters", "replay")["sent"] for _ in range(2)] == [1, 0]
    site.wait()
    shown = site.json("show", "T")
    assert (shown["composite"], shown["last_feedback_at"]) == (-0.5, reasons["value"]["last_arrived_at"])
    assert [row["count"] for row in site.json("dead-letters")] == [1]
