"""Evaluators that die, freeze, hang or run different versions, beside a worker that only scores."""

import signal
import threading
from datetime import timedelta

import pytest

from scorestream.evaluations.evaluation import Verdict
from scorestream.evaluations.store import leases
from scorestream.evaluations.store.results import evaluation_backlog
from scorestream.postgres.database import database
from scorestream.rewards import freezing, pending
from scorestream.scores.store import transactions
from scorestream.upkeep.gauges import Gauges
from scorestream.upkeep.rescore_walks import brought_up_to_date
from scorestream_schemas import ResultStatus
from tests.support.judged import Judged
from tests.support.metrics import samples
from tests.support.waiting import eventually

HELD = "SELECT trace_urn FROM pending_rewards WHERE due_at > now() + interval '100 years'"


def outcomes(prefix, count, **data):
    return [{"trace_urn": f"{prefix}{n}", "status": "success", "data": data} for n in range(count)]


@pytest.fixture(scope="module")
def shared(make_module_site):
    judged = Judged(make_module_site, evaluations='retry_running = "4s"\ntimeout = "5m"')
    judged.site.start("worker", "--no-evaluations")
    return judged


@pytest.fixture
def judged(shared):
    yield shared
    for process in shared.site.processes[1:]:
        process.kill()
        process.wait()


def test_a_result_outlives_a_killed_and_a_frozen_evaluator_and_is_done_once(judged):
    def take_over(calls):
        process = judged.site.start("evaluate")
        eventually(lambda: [call for call in judged.calls("t") if call.pid == process.pid])
        eventually(lambda: judged.result("t", "running")["calls"])
        assert len(judged.calls("t")) == calls
        return process

    judged.send("t", main=[0.5, "gate:t"])
    take_over(calls=2).kill()
    frozen = take_over(calls=3)
    eventually(lambda: not judged.site.sql("SELECT id FROM outbox"))  # Or the test would wait out its turn to send.
    frozen.send_signal(signal.SIGSTOP)
    take_over(calls=4)
    assert judged.site.sql(HELD) == [{"trace_urn": "t"}]
    judged.open("t")
    done = judged.result("t", "done")
    assert (done["result"], done["attempts"], judged.reward("t")) == (0.75, 3, 0.5)
    frozen.send_signal(signal.SIGCONT)
    assert frozen.stop() == 0
    assert judged.result("t", "done") == done
    assert [m["status"] for m in judged.published("results", "t")] == ["none", *["running"] * 3, "done"]


def test_a_stopped_evaluator_hands_back_what_it_has_not_finished(judged):
    judged.send("stopped", main=[0.5, "gate:stopped"])
    process = judged.site.start("evaluate")
    eventually(lambda: len(judged.calls("stopped")) == 2)
    assert process.stop() == 0
    row = judged.result("stopped", "none")
    assert (row["attempts"], [call["ret"] for call in row["calls"]]) == (0, [0.5])
    judged.open("stopped")
    judged.site.start("evaluate")
    assert judged.reward("stopped") == 0.5
    assert len(judged.calls("stopped")) == 3


def test_a_renewed_lease_is_never_taken_and_two_evaluators_call_each_judge_once(judged):
    for process in [judged.site.start("evaluate") for _ in range(2)]:
        eventually(lambda process=process: "Evaluating main" in process.log)
    before = len(judged.calls())
    judged.site.send("outcomes", *outcomes("two", 100, main=["gate:two"]))
    eventually(lambda: len(judged.calls()) == before + 100)
    renewed = "SELECT bool_and(due_at > last_ts + interval '9s') AS all FROM results WHERE status = 'running'"
    eventually(lambda: judged.site.sql(renewed)[0]["all"], what="leases that have outlived their first term")
    judged.open("two")
    eventually(lambda: not judged.site.sql("SELECT trace_urn FROM pending_rewards"))
    calls = judged.calls()[before:]
    assert (len(calls), len({call.pid for call in calls})) == (100, 2)


def test_racing_claims_share_nothing_and_a_reward_waits_for_the_sink_without_being_rescanned(judged):
    site, settings = judged.site, judged.site.settings
    site.send("outcomes", *outcomes("race", 600, main=[1]))
    eventually(lambda: len(site.sql(HELD)) == 600)
    with database(settings) as connection:
        assert pending.any_due(connection) is None
        backlog = evaluation_backlog(connection)
    assert samples(Gauges(settings).scrape())["scorestream_held_rewards"] == {(): 600}
    assert site.json("rewards").items() >= {"pending": 600, "held": 600, "overdue": 0}.items()
    assert (backlog.waiting, backlog.running, backlog.failed) == (600, 0, 0)
    assert backlog.oldest_seconds > 0
    wanted, claims = {site.sql("SELECT * FROM feedback_definitions")[0]["feedback_definition_id"]: 7}, []
    evaluations = settings.evaluations.model_copy(update={"retry_running": timedelta(minutes=5)})

    def claim_all():
        with database(settings) as connection:
            while True:
                with transactions.shared(connection) as transaction:
                    if not (some := leases.claim(transaction, wanted, evaluations)):
                        return
                claims.extend(some)

    threads = [threading.Thread(target=claim_all) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(claims) == len({claim["trace_urn"] for claim in claims}) == 600

    # Inside this transaction the results are done, and their records cannot have reached the sink.
    with database(settings) as connection, transactions.shared(connection) as transaction:
        eventually(lambda: pending.take_turn(connection))
        reports = [leases.Completion(claim, Verdict(ResultStatus.DONE, 0.0), [], []) for claim in claims]
        assert len(leases.save(transaction, reports, evaluations)) == 600
        pending.release_woken(connection)
        assert freezing.more_due(connection, transaction.now)
        assert freezing.freeze(transaction, brought_up_to_date, transaction.now, None) == 0
    query = "SELECT count(*), max(abs(reward)) FROM rewards WHERE trace_urn ^@ 'race'"
    eventually(lambda: site.sql(query) == [{"count": 600, "max": 0}])


def test_a_new_version_takes_over_and_an_older_evaluator_does_not_bring_the_old_one_back(judged):
    def versions():
        return {row["version"]: row["state"] for row in judged.site.sql("SELECT * FROM feedback_definitions")}

    site = judged.site
    site.send("outcomes", {"trace_urn": "old", "status": "unknown", "agent": "a", "data": {"main": [1]}})
    first = site.start("evaluate")
    old = judged.result("old", "done")
    first.kill()
    judged.send("waiting", main=[1])
    judged.send("history", {"backfill": True, "agent": "a"}, main=[0])
    judged.result("waiting", "none")
    site.start("evaluate", env={"JUDGES_VERSION": "2"})
    new_id = judged.result("waiting", "done")["feedback_definition_id"]
    assert new_id != old["feedback_definition_id"]
    older = site.start("evaluate")
    eventually(lambda: "older than the stored one" in older.log)
    assert versions() == {"1": "replaced", "2": "current"}

    assert "main: 2" in site.run("evaluations", "run", "main", "--agent", "a", input="n\n", status=1).stdout
    assert judged.result("old", "done") == old
    assert "Queued 2" in site.run("evaluations", "run", "main", "--agent", "a", "--yes").stdout
    assert [judged.result(urn, "done")["feedback_definition_id"] for urn in ("old", "history")] == [new_id] * 2
    assert (judged.scores("old"), judged.scores("history")) == ({"main": 1}, {"main": -1})
    site.run("init")
    assert versions() == {"1": "current", "2": "replaced"}


def test_retiring_frees_the_rewards_and_holds_until_restored(judged):
    site = judged.site
    judged.send("stuck", {"status": "success"}, main=[0])
    eventually(lambda: site.sql(HELD))
    assert "skipped: 1" in site.run("evaluations", "retire", "main").stdout
    assert judged.reward("stuck") == 1
    assert "Left retired" in site.run("init").stdout
    judged.send("unowed", {"status": "success"}, main=[0])
    assert judged.reward("unowed") == 1
    assert "'mian'" in site.run("evaluations", "retire", "mian", status=1).stderr
    site.run("evaluations", "restore", "main")
    assert site.json("evaluations", "list")[0]["state"] == "current"


def test_judges_that_never_return_hold_up_no_other_nor_the_exit(make_site):
    judged = Judged(make_site, "main other awaited blocking", 'timeout = "3s"\nmax_attempts = 1')
    site = judged.site
    worker = site.start("worker")
    judged.send("blocked", blocking=["hang"])
    eventually(lambda: judged.calls("blocked", "blocking"))
    site.send("outcomes", *outcomes("t", 200, main=["hang"], other=[1]))
    eventually(lambda: "blocks its event loop" in worker.log or judged.send("nudge", {"timestamp": None}, awaited=[1]))
    judged.send("async", awaited=[0.5])
    judged.send("async-hang", awaited=["hang"])
    assert judged.result("async", "done", "awaited")["result"] == 0.5
    assert "timed out after 3s" in judged.result("async-hang", "failed", "awaited")["error"]
    eventually(lambda: judged.count("done", "other") == 200 and len(judged.calls()) == 200)
    assert "timed out after 3s" in judged.result("t0", "failed")["error"]
    assert worker.stop() == 0
    assert judged.count("running") == 0


def test_a_module_that_does_not_import_stops_the_start(make_site):
    site = make_site('[evaluations]\nmodules = ["no_such_judges"]', init=False)
    for command in ("init", "evaluate", "worker"):
        error = site.run(command, status=1).stderr
        assert "'no_such_judges'" in error
        assert "Traceback" not in error
