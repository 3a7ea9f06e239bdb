"""Feedbacks with `isolate`, whose calls run in other processes."""

import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from queue import SimpleQueue

import psutil
import pytest

from scorestream.evaluations.running.alone import LoneProcesses
from scorestream.evaluations.running.judge_process import Setup
from scorestream.evaluations.running.tasks import Question
from scorestream_client.settings import Settings
from tests.support.waiting import eventually

MODULE = "tests.support.isolated_judges"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(f'[evaluations]\nmodules = ["{MODULE}"]\ntimeout = "2s"')
    site.env["PYTHONPATH"] = str(Path(__file__).parents[2])
    site.worker = site.start("worker")
    return site


def result(site, urn, name="checker", **data):
    site.send("outcomes", {"trace_urn": urn, "status": "success", "data": data})
    query = "SELECT * FROM feedback_results WHERE trace_urn = %s AND name = %s AND status NOT IN ('none', 'running')"
    return eventually(lambda: site.sql(query, urn, name))[0]


def have_ended(file):
    for pid in file.read_text().split():
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_calls_share_a_process_that_is_not_the_workers_and_inherit_no_alarm(site):
    done = result(site, "two", checker=["leave an alarm", "pass"])
    first, second = (call["meta"] for call in done["calls"])
    assert (done["status"], done["multi_result"]) == ("done", {"passed": 1})
    assert first["pid"] == second["pid"] != site.worker.pid
    assert (first["alarm"], second["alarm"]) == (True, False)


@pytest.mark.parametrize(
    ("order", "status", "why"),
    [
        ("alarm", "failed", "TimeoutError: the alarm rang"),
        ("crash", "failed", "ended by signal 9"),
        ("exit", "failed", "exited with 3"),
        ("skip", "skipped", "Nothing to check."),
        ("none", "skipped", "returned None"),
    ],
)
def test_a_call_that_gives_no_score_says_why(site, order, status, why):
    found = result(site, order, checker=[order])
    assert (found["status"], found["retry_at"]) == (status, None)
    assert why in found["error"]


def test_an_async_function_is_awaited(site):
    assert result(site, "async", "awaited", awaited=0.25)["result"] == 0.25


def test_a_call_that_spins_is_killed_with_what_it_started_and_the_next_call_runs(site, tmp_path):
    failed = result(site, "spin", checker=[f"spin:{tmp_path}/pids", "pass"])
    assert failed["error"].startswith("Timeout: the call timed out after 2s.")
    assert [call["args"] for call in failed["calls"]] == [{"order": "pass"}]
    eventually(lambda: have_ended(tmp_path / "pids"))


def test_a_killed_worker_leaves_no_process_behind(site, tmp_path):
    pids = tmp_path / "pids"
    site.send("outcomes", {"trace_urn": "last", "status": "success", "data": {"checker": [f"spin:{pids}"]}})
    eventually(lambda: pids.exists() and pids.read_text())
    site.worker.kill()
    eventually(lambda: have_ended(pids))


def test_the_time_to_import_a_judge_does_not_count_and_a_process_that_died_idle_is_replaced(monkeypatch):
    from tests.support.isolated_judges import checker

    monkeypatch.setenv("JUDGES_IMPORT_SECONDS", "1")
    settings = Settings(evaluations={"modules": [MODULE], "timeout": timedelta(seconds=0.9)})
    processes = LoneProcesses(Setup(settings, sys.path), 1, keeps_idle=True)

    def ask(order, definition_id=checker.feedback_definition_id):
        answers = SimpleQueue()
        processes.ask(Question(definition_id, {"order": order}), lambda answer, _: answers.put(answer))
        return answers.get(timeout=60)

    first = psutil.Process(ask("pass").returned[1]["pid"])
    first.kill()
    eventually(lambda: first.status() == psutil.STATUS_ZOMBIE)
    assert ask("pass").returned[1]["pid"] != first.pid
    changed = ask("pass", "the id that it had when the worker started")
    assert (changed.status, "restart the worker" in changed.why) == ("waiting", True)
    assert "exited with 3" in ask("exit").why
