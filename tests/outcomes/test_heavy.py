"""Outcomes that are much work wait their turn, hold up no other tenant, and score as any other."""

from datetime import UTC, datetime

import pytest

from scorestream.outcomes.arrival import arrive
from scorestream.outcomes.plain import not_null
from scorestream.outcomes.store.deferring import packed, unpacked
from scorestream.outcomes.work import HEAVY_SECONDS, Before, work_seconds
from scorestream.postgres.database import database
from scorestream.runtime import deferred
from scorestream.upkeep.doctor import examine
from scorestream.upkeep.erase import erase_actor, erase_trace
from scorestream_client.errors import ScorestreamError
from scorestream_client.kafka.topics import Topic
from scorestream_schemas import ExecutionOutcome
from tests.faults.heavy import fanning_out, long_paths
from tests.faults.topics import count
from tests.support.waiting import eventually

NOW = datetime.now(UTC)


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[rewards]\nwindow = "0s"', partitions=1)
    site.start("worker")
    return site


@pytest.fixture
def release(site):
    """Deferred outcomes stay where they are, as if another worker had taken them, until this is called."""
    site.sql("ALTER TABLE deferred ALTER taken_until SET DEFAULT '9999-01-01'")

    def release():
        site.sql("ALTER TABLE deferred ALTER taken_until SET DEFAULT 'epoch'")
        site.sql("UPDATE deferred SET taken_until = DEFAULT")
        site.wait()

    yield release
    release()


def judged(urn, **fields):
    event = {"tenant_id": "heavy", "trace_urn": urn, "feedback_source": "EVALUATOR", "score": 1, "calls": [{}] * 21}
    return event | fields


def arrived(**fields):
    return arrive(not_null(vars(ExecutionOutcome(trace_urn="t", status="success", **fields))), NOW)


@pytest.mark.parametrize(("field", "most"), [("used_traces", 10), ("steps", 256)])
def test_an_outcome_is_heavy_past_the_stated_size_unless_it_already_stands(field, most):
    light, heavy = (arrived(**{field: ["x"] * size}) for size in (most, most + 1))
    assert work_seconds(light, None) <= HEAVY_SECONDS < work_seconds(heavy, None)
    assert work_seconds(heavy, Before(heavy.version, 10_000, 1_000_000)) == 0


@pytest.mark.parametrize("before", [Before("", 11, 100), Before("", 0, 1_000_000)])
def test_a_small_outcome_is_heavy_where_it_replaces_a_large_one(before):
    assert work_seconds(arrived(), before) > HEAVY_SECONDS


def test_an_outcome_comes_out_of_the_queue_as_it_went_in():
    outcome = arrived(session_id="s", input="a\nb", steps=["é"], reward_window_seconds=1.5)
    assert unpacked(packed(outcome)) == outcome


def test_long_paths_are_mined_in_their_order(site):
    site.send("outcomes", *long_paths(patterns=3, others=6, steps=2_000))
    site.wait()
    failed = site.sql("SELECT pattern_id, matched_steps FROM standing_outcomes WHERE status = 'failure'")
    assert [row["matched_steps"] for row in failed] == [1_999] * 6
    assert len({row["pattern_id"] for row in failed}) == 3


def test_deferred_outcomes_hold_back_wait_and_their_own_tenants_rewards_only(site, release):
    light = {"trace_urn": "used 0 0", "status": "failure", "timestamp": 1_000}
    site.send("outcomes", *fanning_out(2, used=50), light | {"tenant_id": "heavy"}, light | {"tenant_id": "other"})
    rewards = "SELECT tenant_id, reward FROM rewards WHERE trace_urn = 'used 0 0' ORDER BY 1"
    [other] = eventually(lambda: site.sql(rewards))
    assert other["tenant_id"] == "other"
    with pytest.raises(ScorestreamError, match="Not all scored"):
        site.wait(0.5)
    assert any("2 heavy events wait" in found.message for found in examine(site.settings))

    release()
    eventually(lambda: len(site.sql(rewards)) == 2)
    assert site.sql(rewards)[0]["reward"] > other["reward"]  # It counts the use by the deferred outcome.
    assert count(site, "feedback_records WHERE origin_urn IS NOT NULL") == 100

    site.send("outcomes", *(event | {"timestamp": 2_000} for event in fanning_out(2, used=0)))
    site.wait()
    assert count(site, "feedback_records WHERE origin_urn IS NOT NULL") == 0


def test_erasure_reaches_the_outcomes_that_wait(site, release):
    [event] = fanning_out(1, used=20)
    site.send(
        "outcomes",
        event | {"trace_urn": "SECRET trace"},
        event | {"trace_urn": "theirs", "actor_urn": "SECRET actor", "input": "SECRET words"},
        event | {"trace_urn": "mentions", "retry_of": "SECRET trace"},
    )
    site.send(
        "signals",
        judged("SECRET trace"),
        judged("judged", actor_urn="SECRET actor"),
        judged("theirs", calls=[{"args": {"input": "SECRET words"}}] * 21),
    )
    eventually(lambda: count(site, "deferred") == 6)
    with database(site.settings) as connection:
        assert erase_trace(connection, "SECRET trace", "heavy").outcomes == 1
        assert erase_actor(connection, "SECRET actor", None).outcomes == 1
        assert count(site, "deferred WHERE position('SECRET' IN payload) > 0") == 0
    release()
    assert count(site, "outcomes WHERE trace_urn IN ('theirs', 'mentions', 'SECRET trace')") == 2
    assert count(site, "feedback_results found WHERE strpos(found::text, 'SECRET') > 0") == 0


def test_a_result_with_many_calls_is_scored_at_once_and_gets_its_calls_in_turn(site, release):
    site.send("signals", judged("many calls"))
    eventually(lambda: count(site, "trace_scores WHERE trace_urn = 'many calls' AND composite = 1"))
    assert count(site, "feedback_results WHERE trace_urn = 'many calls'") == 0
    release()
    assert count(site, "feedback_results WHERE trace_urn = 'many calls' AND jsonb_array_length(calls) = 21") == 1
    assert sum(call["trace_urn"] == "many calls" for call in site.read("calls")) == 21


def test_tenants_take_turns_of_bounded_work(make_site):
    with database(make_site().settings) as connection:
        works = [("a", 9), ("a", 0.4), ("a", 0.4), ("a", 0.4), ("b", 0.1)]
        deferred.defer(
            connection, [deferred.Deferred(tenant, Topic.OUTCOMES, NOW, work, b"") for tenant, work in works]
        )
        turns = [(("", ""), [])]
        for _ in range(5):
            turns.append(deferred.take(connection, turns[-1][0], 1))
    assert [(tenant, ids) for (tenant, _), ids in turns[1:]] == [
        ("a", [1]),
        ("b", [5]),
        ("a", [2, 3]),
        ("a", [4]),
        ("a", []),
    ]
