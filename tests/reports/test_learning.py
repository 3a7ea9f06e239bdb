"""`compare`, `patterns`, `rewards` and the example, with a real worker."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from scorestream import ScorestreamError, rank_patterns
from scorestream.postgres.database import database
from scorestream.reports.patterns import PatternQuery, ranked_patterns
from scorestream_client.query_errors import NotFound
from tests.support.reports import compare
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
TAU2 = ROOT.parent / "shared" / "data" / "tau-bench" / "tau2_ab_base_vs_finetuned.jsonl"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[rewards]\nwindow = "0s"\n')
    site.start("worker", "--port", 0)
    return site


@pytest.fixture(scope="module")
def connection(site):
    with database(site.settings) as connection:
        yield connection


def outcomes(tenant, name, count, status="success", **fields):
    return [{"tenant_id": tenant, "trace_urn": f"{name}-{i}", "status": status, **fields} for i in range(count)]


def frozen(site, tenant, count):
    query = "SELECT count(*) FROM rewards WHERE tenant_id = %s"
    eventually(lambda: site.sql(query, tenant)[0]["count"] == count, what=f"{count} rewards")


@pytest.mark.skipif(not TAU2.exists(), reason="the public data is not in ../shared/data")
def test_the_tau2_ab_file_gives_its_two_means(site):
    """tau2-bench is by Sierra Research (MIT)."""
    traces = [json.loads(line) for line in TAU2.read_text().splitlines()]
    with (site.folder / "ab.jsonl").open("w") as file:
        for number, trace in enumerate(traces):
            status = "success" if trace["reward"] == 1 else "failure"
            print(json.dumps({"trace_urn": f"t{number}", "variant": trace["agent"], "status": status}), file=file)
    site.run("publish", "outcomes", site.folder / "ab.jsonl", "--tenant", "tau2")
    frozen(site, "tau2", 280)
    base, tuned = sorted(
        {t["agent"] for t in traces}, key=lambda a: sum(t["reward"] for t in traces if t["agent"] == a)
    )
    found = site.json("compare", base, tuned)
    assert [(found[side]["n"], round(found[side]["mean"], 4)) for side in "ab"] == [(140, 0.1714), (140, 0.5857)]
    assert 0 < found["low"] < found["difference"] < found["high"]
    assert (found["verdict"], found["difference"]) == ("b", pytest.approx(58 / 140))
    assert f"{tuned} is better than {base}" in site.run("compare", tuned, base).stdout


def test_compare_counts_what_it_leaves_out_and_ignores_late_feedback(site, connection):
    site.send(
        "outcomes",
        *outcomes("left", "a", 3, variant="old"),
        *outcomes("left", "null", 2, "unknown", variant="old"),
        *outcomes("left", "pending", 4, variant="new", reward_window_seconds=3_600),
        *outcomes("left", "history", 1, variant="new", backfill=True),
    )
    frozen(site, "left", 5)
    site.send("signals", {"tenant_id": "left", "trace_urn": "a-0", "feedback_source": "USER_RATING", "score": -1})
    site.wait()
    found = compare(connection, "old", "new", tenant_id="left")
    assert [(found[side]["n"], found[side]["mean"]) for side in "ab"] == [(3, 1), (0, None)]
    assert (found["verdict"], found["difference"], found["left_out"]) == ("undecided", None, 7)
    assert "2 with a null reward, 4 still waiting for one, 1 from a backfill" in found["summary"]


def test_compare_asks_where_it_is_ambiguous_and_names_an_unknown_variant(site, connection):
    owners = [("one", "x", "p"), ("one", "x", "q"), ("one", "y", "p"), ("one", "y", "q"), ("one", "z", "r")]
    owners += [("two", "x", "p"), ("two", "x", "q"), ("two", "w", "s")]
    site.send("outcomes", *(o for t, a, v in owners for o in outcomes(t, a + v, 1, agent=a, variant=v)))
    site.wait()
    for variants, options, words in [
        ("pq", {}, r"Several tenants .*\(one, two\)"),
        ("pq", {"tenant_id": "one"}, r"Several agents .*\(x, y\)"),
        ("pr", {}, "None of the agents x, y, z"),
        ("rs", {}, "No tenant has both"),
        ("pp", {}, "two different"),
        ("pq", {"confidence": float("nan")}, "confidence"),
    ]:
        with pytest.raises(ScorestreamError, match=words):
            compare(connection, *variants, **options)
    with pytest.raises(NotFound, match="of agent x of tenant two has the variant s: choose among p, q"):
        compare(connection, "p", "s", tenant_id="two", agent="x")
    assert compare(connection, "p", "q", agent="y")["tenant_id"] == "one"
    assert "different agents, x and w" in compare(connection, "p", "s")["summary"]
    refused = site.run("compare", "p", "typo", status=1)
    assert (refused.stdout, "variant typo" in refused.stderr) == ("", True)


def test_five_lucky_traces_do_not_beat_five_hundred_good_ones(site):
    def taking(name, count, status, steps):
        when = "2020-01-01T00:00:00Z"  # History ranks as well as today's traffic.
        return outcomes("route", name, count, status, steps=steps, task_type="refund", timestamp=when, backfill=True)

    good, lucky, new = ["look", "check", "pay"], ["guess"], ["ask", "wait"]
    site.send("outcomes", *taking("g", 455, "success", good), *taking("f", 50, "failure", good), partition=0)
    site.send("outcomes", *taking("l", 10, "success", lucky), *taking("n", 5, "success", new), partition=0)
    site.send("outcomes", *outcomes("route", "other", 6, steps=["x"], task_type="other"), partition=0)
    site.wait()
    rows = site.json("patterns", "--tenant", "route", "--task-type", "refund")
    assert [(row["steps"], row["traces"]) for row in rows] == [(good, 510), (lucky, 5), (new, 0)]
    assert rows[0]["composite"] < rows[1]["composite"] == 1
    assert rows[1]["lower_bound"] == pytest.approx(2 * 5 / (5 + 1.96**2) - 1, abs=1e-4)
    assert rows[2]["lower_bound"] is None
    assert [row["taken"] for row in rows] == [455, 10, 5]
    assert len(rank_patterns(tenant_id="route", settings=site.settings)) == 4
    assert "look > check > pay" in site.run("patterns", "--tenant", "route", "--limit", 1).stdout


def test_a_mined_pattern_whose_id_a_router_sends_back_is_listed_once(site):
    site.send("outcomes", *outcomes("echo", "mined", 6, steps=["a", "b"]), partition=0)
    site.wait()
    [best] = rank_patterns(tenant_id="echo", settings=site.settings)
    site.send("outcomes", *outcomes("echo", "routed", 2, steps=["a", "b"], pattern_id=best["pattern_id"]))
    site.wait()
    rows = rank_patterns(tenant_id="echo", settings=site.settings)
    assert [(row["origin"], row["steps"], row["traces"]) for row in rows] == [("mined", ["a", "b"], 3)]


def test_old_traces_do_not_vouch_for_a_mean_that_one_new_trace_sets(site, connection):
    long_ago = (datetime.now(UTC) - timedelta(days=700)).isoformat()
    site.send(
        "outcomes",
        *outcomes("stale", "old", 100, "failure", pattern_id="outside", timestamp=long_ago, backfill=True),
        *outcomes("stale", "new", 1, pattern_id="outside", backfill=True),
    )
    site.wait()
    [row] = ranked_patterns(connection, "stale", PatternQuery())
    assert (row["traces"], row["composite"], row["effective_traces"]) == (101, pytest.approx(1), pytest.approx(1))
    assert row["lower_bound"] < 0


def test_rewards_counts_each_state_and_says_what_window_would_have_caught_late_feedback(site):
    site.send(
        "outcomes",
        *outcomes("tune", "done", 2),
        *outcomes("tune", "null", 1, "unknown"),
        *outcomes("tune", "pending", 2, reward_window_seconds=3_600),
    )
    frozen(site, "tune", 3)
    earlier = "UPDATE standing_outcomes SET window_opened_at = now() - %s::interval WHERE trace_urn = %s"
    site.sql(earlier, "20 minutes", "done-0")
    site.sql(earlier, "5 hours", "done-1")
    site.sql("INSERT INTO pending_rewards VALUES ('tune', 'held up', now() - interval '2 minutes')")
    rating = {"tenant_id": "tune", "feedback_source": "USER_RATING", "score": 1}
    site.send("signals", *(rating | {"trace_urn": f"done-{n // 3}", "id": str(n)} for n in range(4)))
    site.wait()
    assert site.json("rewards", "--tenant", "tune") == {
        "frozen": 3,
        "null": 1,
        "defaulted": 0,
        "pending": 3,
        "overdue": 1,
        "held": 0,
        "late_feedback": 4,
        "windows": [
            {"window_seconds": 2_048, "caught": 3, "share": 0.75},
            {"window_seconds": 32_768, "caught": 4, "share": 1},
        ],
    }
    assert "a window of 35m would have caught 75%" in site.run("rewards", "--tenant", "tune").stdout


def test_the_bandit_example_converges_on_the_best_variant(site):
    command = [sys.executable, ROOT / "examples" / "bandit.py", "--rounds", "6"]
    done = subprocess.run(command, env=site.env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    picks = [int(count) for count in re.findall(r"careful +(\d+)", done.stdout)]
    assert picks[0] < 20 and picks[-1] >= 36, done.stdout
    assert done.stdout.endswith("Best variant: careful\n")
