"""A call that holds the interpreter, when its worker is killed and others take over."""

from tests.support.judged import Judged
from tests.support.waiting import eventually


def test_a_freezing_call_that_outlives_its_worker_fails_under_several_processes_and_harms_no_other(make_site):
    judged = Judged(make_site, evaluations='timeout = "2s"\nretry_running = "2s"')
    worker = judged.site.start("worker")
    judged.send("frozen", main=["regex"])
    eventually(lambda: judged.calls("frozen"))
    worker.kill()
    judged.site.sql("UPDATE results SET due_at = now()")  # Its lease has ended.
    judged.send("beside", main=[1])
    judged.site.start("worker", "--processes", 2)
    assert "timed out after 2s" in judged.result("frozen", "failed")["error"]
    assert (judged.reward("beside"), judged.result("beside", "done")["attempts"]) == (1, 1)
