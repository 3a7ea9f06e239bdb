"""Outcomes without a task type, as tracers send them."""

import pytest

from scorestream.postgres.schema import MIGRATIONS

LONG = ["find", 'a "quoted"\tstep', "réfund", "réfund", "reply"]


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(partitions=1)
    site.start("worker")
    return site


def runs(tenant, agent, steps, count, **fields):
    run = {"tenant_id": tenant, "agent": agent, "status": "success", "steps": steps, "backfill": True} | fields
    return [run | {"trace_urn": f"{agent}-{len(steps)}-{number}"} for number in range(count)]


def composites(site, tenant):
    rows = site.sql("SELECT trace_urn, composite FROM trace_scores WHERE tenant_id = %s", tenant)
    return {row["trace_urn"]: row["composite"] for row in rows}


def test_perfect_runs_score_1_without_tool_calls_and_beside_an_agent_that_takes_other_steps(site):
    site.send(
        "outcomes", *runs("own", "chat", [], 6), *runs("own", "search", ["look"], 6), *runs("own", "shop", LONG, 6)
    )
    site.wait()
    assert list(composites(site, "own").values()) == [1] * 18
    assert len(site.sql("SELECT 1 FROM trace_scores WHERE tenant_id = 'own' AND efficiency = 1")) == 3


def test_agents_that_name_one_task_type_share_its_patterns(site):
    task = {"task_type": "refund"}
    site.send("outcomes", *runs("shared", "quick", ["find"], 5, **task), *runs("shared", "slow", LONG, 1, **task))
    site.wait()
    assert composites(site, "shared")["slow-5-0"] == pytest.approx(0.6 + 0.2 + 0.2 * (2 / 5 - 1))


def test_rescore_mends_an_efficiency_that_was_stored_as_0(site):
    site.send("outcomes", *runs("old", "chat", [], 6))
    site.wait()
    site.sql("UPDATE standing_outcomes SET efficiency_score = 0 WHERE tenant_id = 'old' AND efficiency_score = 1")
    site.send("signals", {"tenant_id": "old", "trace_urn": "chat-0-5", "feedback_source": "USER_RATING", "score": 1})
    site.wait()
    assert composites(site, "old")["chat-0-5"] == pytest.approx(0.5)
    assert site.json("rescore", "--dry-run")["composites_moved"] == 1
    assert site.json("rescore", "--yes")["composites_moved"] == 1
    assert composites(site, "old")["chat-0-5"] == 1


def test_the_migration_gives_each_agent_the_counts_that_a_worker_would(site):
    sent = [*runs("new", "shop", LONG, 3), *runs("new", "shop", [], 2), *runs("new", "bot", LONG, 1)]
    sent += [*runs("new", "default", LONG, 1), *runs("new", "bot", ["lost"], 1, status="failure")]
    site.send("outcomes", *sent, *(run | {"tenant_id": "pooled", "agent": "default"} for run in sent))
    site.wait()
    paths = "SELECT id, kind, pool, task_type, steps::jsonb, size, traces, step_total FROM paths WHERE tenant_id = %s"
    expected = site.sql(paths + " ORDER BY id", "new")
    site.sql("DELETE FROM paths WHERE starts_with(pool, 'agent')")
    site.sql("UPDATE standing_outcomes SET agent = split_part(trace_urn, '-', 1) WHERE tenant_id = 'pooled'")
    site.sql(next(MIGRATIONS.glob("*_paths_by_agent.sql")).read_text())
    assert site.sql(paths + " ORDER BY id", "pooled") == expected
    assert len(expected) == 6
