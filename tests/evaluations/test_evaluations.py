"""The life of results, on one worker."""

import urllib.request
from concurrent.futures import Future
from itertools import pairwise, permutations

import pytest

from scorestream import Client, Feedback, FeedbackCall, FeedbackResult
from scorestream.evaluations.store.definitions import store_definitions
from scorestream.evaluations.store.results import evaluation_backlog
from scorestream.postgres.database import database
from scorestream_client.kafka.config import LARGEST_WRITTEN_BYTES
from tests.support.judged import Judged
from tests.support.waiting import eventually

LATER = {"timestamp": "2026-01-02T00:00:00Z"}


@pytest.fixture(scope="module")
def judged(make_module_site):
    metrics = '[metrics.guard]\ndimension = "none"\n[metrics.rude]\nhigher_is_better = false'
    judged = Judged(make_module_site, "main other toxic guard narrow paced", 'retry_failed = "200ms"', metrics)
    judged.worker = judged.site.start("worker", "--port", 0)
    return judged


def test_a_result_is_stored_published_scored_and_in_the_reward(judged):
    judged.send("plain", main=[0.5, 1, "skip"], toxic=[0.25])
    assert judged.reward("plain") == pytest.approx(0.5)
    row = judged.result("plain", "done")
    assert (row["result"], row["attempts"], row["error"]) == (0.75, 1, None)
    assert [(call["args"]["item"], call["ret"], call["meta"]) for call in row["calls"]] == [
        (0.5, 0.5, {"why": "because 0.5"}),
        (1, 1, {"why": "because 1"}),
    ]
    records = judged.site.sql("SELECT * FROM feedback_records WHERE trace_urn = 'plain' ORDER BY metric")
    assert [(r["metric"], r["score"], r["confidence"], f"{r['timestamp']:%F}") for r in records] == [
        ("main", 0.5, 1, "2026-01-01"),
        ("toxic", 0.5, 0.5, "2026-01-01"),
    ]
    results = [FeedbackResult(**m) for m in judged.published("results", "plain") if m["name"] == "main"]
    assert [result.status for result in results] == ["none", "running", "done"]
    assert {result.feedback_result_id for result in results} == {row["feedback_result_id"]}
    calls = [FeedbackCall(**m) for m in judged.published("calls", "plain")]
    assert sorted(call.ret for call in calls if call.feedback_result_id == row["feedback_result_id"]) == [0.5, 1]
    metrics = urllib.request.urlopen(f"{judged.worker.url}/metrics").read().decode()
    assert 'scorestream_evaluation_calls_total{feedback="toxic",status="done"} 1.0' in metrics


def test_a_redelivered_or_older_outcome_calls_no_judge_twice_and_backfill_calls_none(judged):
    judged.send("again", main=[1])
    done = judged.result("again", "done")
    judged.send("again", main=[1])
    judged.send("again", {"timestamp": "2025-01-01T00:00:00Z"}, main=[0])
    judged.send("history", {"backfill": True}, main=[1])
    judged.site.wait()
    assert judged.result("again", "done") == done
    assert len(judged.calls("again")) == 1
    assert judged.site.sql("SELECT * FROM feedback_results WHERE trace_urn = 'history'") == []


def test_one_judge_scores_and_another_raises_so_the_mean_is_of_one_and_the_reward_null(judged):
    judged.send("half", main=[0.75], other=["until:never"])
    failed = judged.result("half", "failed", "other")
    assert (failed["attempts"], failed["result"]) == (3, None)
    assert failed["error"].startswith("RuntimeError: the judge is down")
    first, second = (b.at - a.at for a, b in pairwise(judged.calls("half", "other")))
    assert first >= 0.2
    assert second >= 0.4
    assert judged.reward("half") is None
    assert judged.site.sql("SELECT correctness FROM trace_scores WHERE trace_urn = 'half'") == [{"correctness": 0.5}]
    with database(judged.site.settings) as connection:
        assert evaluation_backlog(connection).failed >= 1


def test_a_failed_guard_rail_leaves_the_reward_and_even_system_exit_fails_only_its_result(judged):
    judged.send("guarded", main=[1], guard=["exit"])
    assert judged.reward("guarded") == 1
    assert judged.result("guarded", "failed", "guard")["error"].startswith("SystemExit")


def test_a_failure_that_no_retry_can_mend_is_final_at_once(judged):
    judged.send("many", main=[1] * 1_001, other=[1])
    assert judged.result("many", "failed")["attempts"] == 1
    assert judged.result("many", "done", "other")["result"] == 1


def test_retries_and_the_retry_command_run_only_the_calls_that_have_not_succeeded(judged):
    judged.send("flaky", main=[0.5, "until:up", "skip"])
    assert [call["ret"] for call in judged.result("flaky", "failed")["calls"]] == [0.5]
    judged.open("up")
    judged.site.run("evaluations", "retry", "main")
    assert judged.result("flaky", "done")["result"] == 0.75
    assert sorted(call.item for call in judged.calls("flaky")) == ["0.5", "skip", *["until:up"] * 4]
    assert len(judged.published("calls", "flaky")) == 2
    assert judged.scores("flaky") == {"main": 0.5}


def test_a_replaced_outcome_supersedes_its_results(judged):
    judged.send("twice", main=[1], other=[1])
    judged.reward("twice")
    judged.send("twice", LATER, main=[0])
    judged.result("twice", "skipped", "other")
    assert judged.result("twice", "done")["result"] == 0
    assert judged.scores("twice") == {"main": -1}
    judged.send("twice", {"timestamp": "2026-01-03T00:00:00Z", "backfill": True})
    assert judged.scores("twice") == {}
    assert judged.site.sql("SELECT * FROM feedback_results WHERE trace_urn = 'twice'") == []
    assert judged.reward("twice") == 1


def test_a_late_result_for_a_replaced_outcome_is_not_stored(judged):
    judged.send("late", narrow=["gate:late"])
    eventually(lambda: judged.calls("late", "narrow"))
    judged.send("late", LATER, narrow=[0.25])
    done = judged.result("late", "done", "narrow")
    judged.open("late")
    # Both of the lane's threads are needed for these two to be in flight, so the late call has returned by then.
    judged.send("after-late", narrow=["gate:after", "gate:after"])
    eventually(lambda: len(judged.calls("after-late", "narrow")) == 2)
    judged.open("after")
    judged.result("after-late", "done", "narrow")
    assert judged.result("late", "done", "narrow") == done
    assert judged.scores("late") == {"narrow": -0.5}
    assert [call["ret"] for call in judged.published("calls", "late")] == [0.25]


def test_concurrency_and_the_rate_limit_bound_a_feedbacks_calls(judged):
    judged.send("bounded", narrow=["gate:wide"] * 5, paced=[1] * 8)
    judged.result("bounded", "done", "paced")
    times = [call.at for call in judged.calls("bounded", "paced")]
    claimed = [m for m in judged.published("results", "bounded") if (m["name"], m["status"]) == ("paced", "running")]
    assert max(times) - FeedbackResult(**claimed[0]).last_ts.timestamp() >= 0.7
    assert len(judged.calls("bounded", "narrow")) == 2
    judged.open("wide")
    assert len(judged.result("bounded", "done", "narrow")["calls"]) == 5


def test_a_thousand_wordy_calls_are_kept_and_every_message_fits(judged):
    judged.send("wordy", main=["wordy"] * 1_000)
    assert len(judged.result("wordy", "done")["calls"]) == 1_000
    assert len(judged.published("calls", "wordy")) == 1_000
    assert 500_000 < max(len(message.value()) for message in judged.site.messages("results")) < LARGEST_WRITTEN_BYTES


def test_top_shows_a_feedback_in_its_current_direction(make_site):
    judged = Judged(make_site)
    with database(judged.site.settings) as connection:
        earlier = Feedback(lambda: 0, "main", higher_is_better=False)
        store_definitions(connection, [earlier], may_go_back=True)
    judged.site.run("init")
    judged.site.start("worker")
    judged.send("T", main=[0.75])
    judged.reward("T")
    [row] = judged.site.json("top", "--metric", "main")
    assert (row["value"], row["higher_is_better"]) == (0.75, True)


def test_running_a_new_version_leaves_the_scores_of_an_erased_actors_outcomes(make_site):
    judged = Judged(make_site)
    judged.site.start("worker")
    for actor in ("eve", "bob"):
        judged.send(actor, {"actor_urn": actor}, main=[0.75])
        judged.reward(actor)
    judged.site.run("erase", "--actor", "eve", "--yes")
    judged.site.execute("init", env={"JUDGES_VERSION": "2"})
    assert "Queued 1." in judged.site.run("evaluations", "run", "main", "--yes").stdout
    assert (judged.scores("eve"), judged.scores("bob")) == ({"main": 0.5}, {})


def outside(urn, day, **fields):
    at = f"2026-01-0{day}T00:00:00Z"
    return {"trace_urn": urn, "feedback_source": "EVALUATOR", "id": "s", "metric": "human", "timestamp": at} | fields


def test_outside_signals_give_the_latest_result_in_any_order(judged):
    endings = {
        "kept": {"score": 0.5, "calls": [{"args": {"q": 1}, "ret": 0.75}]},
        "retracted": {"retracted": True},
        "other": {"feedback_source": "USER_RETRY"},
    }
    orders = list(permutations(range(3)))
    for step in range(3):
        for ending, last in endings.items():
            for number, order in enumerate(orders):
                fields = [{"score": -1}, {"score": 0}, last][order[step]]
                judged.site.send("signals", outside(f"out-{ending}-{number}", order[step] + 1, **fields))
        judged.site.wait()
    rows = judged.site.sql("SELECT * FROM feedback_results WHERE trace_urn ^@ 'out-' ORDER BY trace_urn")
    assert [(row["trace_urn"], row["name"], row["status"], row["result"], row["calls"][0]["args"]) for row in rows] == [
        (f"out-kept-{number}", "human", "done", 0.75, {"q": 1}) for number in range(6)
    ]
    judged.site.send("signals", outside("out-kept-0", 3, **endings["kept"]))
    first, replayed = judged.published("calls", "out-kept-0")
    assert first == replayed
    assert first["feedback_result_id"] == rows[0]["feedback_result_id"]


def test_add_feedback_replaces_by_name_and_actor_and_keeps_the_direction(judged):
    future = Future()
    future.set_result(Feedback(lambda: {"a": 1, "b": 0.5}, "risk", higher_is_better=False).run({"trace_urn": "added"}))
    with Client(settings=judged.site.settings) as client:
        client.add_feedback("added", name="helpful", result=0.1, actor_urn="ann")
        client.add_feedback(FeedbackResult(trace_urn="added", name="helpful", result=0.9), actor_urn="ann")
        client.add_feedback(trace_urn="added", name="helpful", result=0.9, actor_urn="bob", calls=[{"ret": 1}])
        client.add_feedback("added", name="rude", result=0.25)
        client.add_feedback(future)
    assert judged.scores("added") == {"helpful": pytest.approx(0.8), "rude": 0.5, "risk": -0.5}
    query = """SELECT name, actor_urn, result, multi_result, higher_is_better, jsonb_array_length(calls)
               FROM feedback_results WHERE trace_urn = 'added' ORDER BY 1, 2"""
    assert [tuple(row.values()) for row in judged.site.sql(query)] == [
        ("helpful", "ann", 0.9, None, True, 0),
        ("helpful", "bob", 0.9, None, True, 1),
        ("risk", None, 0.75, {"a": 1, "b": 0.5}, False, 1),
        ("rude", None, 0.25, None, False, 0),
    ]
    names = {row["name"]: row["higher_is_better"] for row in judged.site.sql("SELECT * FROM feedback_names")}
    assert names.items() >= {"helpful": True, "rude": False, "main": True, "toxic": False}.items()


def test_erasing_an_actor_ends_their_evaluations_and_no_replay_brings_results_back(judged):
    events = {
        "outcomes": {"trace_urn": "mine", "status": "success", "timestamp": "2026-01-01T00:00:00Z", "actor_urn": "eve"}
        | {"data": {"main": ["gate:MARKER"], "other": ["until:MARKER"], "toxic": ["wordy:MARKER"]}},
        "signals": outside("theirs", 1, score=1, actor_urn="eve", calls=[{"args": "MARKER", "ret": 1}]),
    }
    for topic, event in events.items():
        judged.site.send(topic, event)
    judged.result("mine", "failed", "other")
    judged.result("mine", "done", "toxic")
    judged.result("theirs", "done", "human")
    eventually(lambda: judged.calls("mine"))
    judged.site.run("erase", "--actor", "eve", "--yes")
    judged.reward("mine")
    judged.open("MARKER")
    for topic, event in events.items():
        judged.site.send(topic, event)
    judged.send("after-erasure", main=[1])
    judged.reward("after-erasure")
    assert judged.result("mine", "skipped")["calls"] == []
    assert judged.site.sql("SELECT * FROM results e WHERE e::text ~ 'MARKER' OR trace_urn = 'theirs'") == []
    judged.site.run("erase", "--trace", "mine", "--yes")
    assert judged.site.sql("SELECT * FROM results WHERE trace_urn = 'mine'") == []
