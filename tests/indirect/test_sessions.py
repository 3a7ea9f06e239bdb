"""A session's signal counts once, on the trace that the session's outcomes decide."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from scorestream import Client
from scorestream.postgres.database import database
from scorestream.upkeep.erase import erase_actor, erase_trace
from tests.support.backups import back_up, restore

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def at(minute):
    return (NOON + timedelta(minutes=minute)).isoformat()


def outcome(tenant, urn, minute, session="s"):
    return {"tenant_id": tenant, "trace_urn": urn, "status": "unknown", "session_id": session, "timestamp": at(minute)}


def rating(tenant, minute, session="s", **more):
    sent = {"tenant_id": tenant, "session_id": session, "feedback_source": "USER_RATING", "score": 1}
    return sent | {"timestamp": at(minute)} | more


def counted(site, tenant):
    """How many records each trace has, after a check that its score agrees."""
    site.wait()
    records = site.sql(
        "SELECT trace_urn, count(*), avg(score) FROM feedback_records WHERE tenant_id = %s GROUP BY 1", tenant
    )
    scores = site.sql("SELECT * FROM trace_scores WHERE tenant_id = %s AND feedback_count > 0", tenant)
    counts = {row["trace_urn"]: row["count"] for row in records}
    assert {row["trace_urn"]: row["feedback_count"] for row in scores} == counts
    return counts


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(partitions=4)
    for _ in range(2):
        site.start("worker", "--port", 0)
    return site


def test_a_signal_waits_for_a_trace_and_follows_each_outcome(site):
    site.send("signals", *[rating("follows", 10, feedback_source="EVALUATOR", metric="tone", id="r")] * 2)
    assert counted(site, "follows") == {}
    for sent, expected in [
        (("after", 30), "after"),
        (("sooner after", 20), "sooner after"),
        (("before", 5), "before"),
        (("just then", 10), "just then"),
        (("just then", 11, "another session"), "before"),
        (("before", 40), "sooner after"),
    ]:
        site.send("outcomes", outcome("follows", *sent))
        assert counted(site, "follows") == {expected: 1}
        assert site.sql("SELECT trace_urn FROM feedback_results WHERE tenant_id = 'follows'") == [
            {"trace_urn": expected}
        ]
    [record] = site.sql("SELECT * FROM feedback_records WHERE tenant_id = 'follows'")
    assert (record["session_id"], record["signal_id"]) == ("s", "r")


def test_two_workers_agree_with_the_rule_whatever_the_order(site):
    chance, events, expected = random.Random(13), [], {}
    for session in map(str, range(150)):
        standing = {}
        for number in range(chance.randint(1, 4)):
            for minute in sorted(chance.sample(range(50), chance.randint(1, 2))):
                standing[f"{session}/{number}"] = minute, chance.choice([session, session, session, None])
                events.append(("outcomes", outcome("order", f"{session}/{number}", *standing[f"{session}/{number}"])))
        traces = sorted((minute, urn) for urn, (minute, of) in standing.items() if of)
        for minute in chance.sample(range(50), 2):
            events.append(("signals", rating("order", minute, session)))
            if traces:
                _, urn = max((trace for trace in traces if trace[0] <= minute), default=traces[0])
                expected[urn] = expected.get(urn, 0) + 1
    events += chance.sample(events, 100)
    chance.shuffle(events)
    for topic, event in events:
        site.send(topic, event, partition=chance.randrange(4))
    assert counted(site, "order") == expected


def test_an_actor_has_one_vote_in_a_session_and_may_take_it_back(site):
    site.send("outcomes", outcome("votes", "first", 0), outcome("votes", "second", 10))
    with Client(settings=site.settings, tenant_id="votes") as client:
        vote = {"session_id": "s", "feedback_source": "USER_RATING", "actor_urn": "ann"}
        client.signal(**vote, value="up", timestamp=at(5))
        client.flush()
        assert counted(site, "votes") == {"first": 1}
        client.signal(**vote, value="down")
        client.flush()
        assert counted(site, "votes") == {"second": 1}
        client.signal(**vote, retracted=True)
        client.flush()
        assert counted(site, "votes") == {}
        client.add_feedback(session_id="s", name="tone", result=0.75)
        for step in "ab":
            client.add_feedback("first", step_id=step, name="tone", result=0.75)
    assert counted(site, "votes") == {"first": 2, "second": 1}


def test_erasing_its_trace_moves_a_signal_and_erasing_its_actor_removes_it(site):
    outcomes = [outcome("erased", "first", 0), outcome("erased", "second", 10)]
    vote = rating("erased", 20, actor_urn="ann", comment="private")
    site.send("outcomes", *outcomes)
    site.send("signals", vote)
    assert counted(site, "erased") == {"second": 1}
    with database(site.settings) as connection:
        erase_trace(connection, "second", "erased")
        site.send("outcomes", *outcomes)
        assert counted(site, "erased") == {"first": 1}
        assert site.sql("SELECT trace_urn FROM traces WHERE tenant_id = 'erased'") == [{"trace_urn": "first"}]
        assert erase_actor(connection, "ann", "erased").records == 1
    site.send("signals", vote, vote | {"timestamp": at(21)})
    assert counted(site, "erased") == {}
    assert not site.sql("SELECT 1 FROM placed_signals p WHERE p::text ~ 'private|ann'")


def test_a_placement_that_a_restore_lost_does_not_count_beside_the_new_one(make_site):
    site = make_site()
    backup, worker = back_up(site), site.start("worker", "--port", 0)
    site.send("outcomes", outcome("t", "first", 0))
    site.send("signals", rating("t", 20))
    assert counted(site, "t") == {"first": 1}
    worker.stop()
    site.send("outcomes", outcome("t", "second", 10))
    restore(site, backup)
    site.start("worker", "--port", 0)
    assert counted(site, "t") == {"second": 1}
    # The replay may have passed through the first trace, and left a retraction. Without one, the same must hold.
    first_placement = next(
        sent for sent in site.messages("records") if b'"placed"' in sent.value() and b'"first"' in sent.value()
    )
    site.sql("DELETE FROM records WHERE trace_urn = 'first'")
    site.send("records", first_placement.value(), key=first_placement.key())
    assert counted(site, "t") == {"second": 1}
