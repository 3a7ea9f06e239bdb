"""Judges that raise, meet an outage or hold the interpreter, and outcomes that change, with default retries."""

from html import unescape
from itertools import pairwise
from urllib.request import urlopen

import pytest

from tests.support.judged import Judged
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def judged(make_module_site):
    judged = Judged(make_module_site, "main other guard toxic narrow ranked", 'timeout = "3s"')
    judged.worker = judged.site.start("worker")
    return judged


def test_a_verifier_that_raises_holds_only_a_reward_that_nobody_waits_for(judged):
    judged.send("unhurried", {"reward_window_seconds": 600}, main=["I-don't-know"])
    judged.send("awaited", main=["I-don't-know"])
    assert judged.reward("awaited") is None
    assert judged.result("awaited", "failed")["attempts"] == 3
    unhurried = judged.result("unhurried", "failed", final=False)
    assert (unhurried["retry_at"] - unhurried["last_ts"]).total_seconds() == 300


def test_an_outage_uses_no_attempt_obeys_retry_after_and_says_why_it_waits(judged):
    site = judged.site
    judged.send("outage", other=["down:up"], guard=["busy:up"], narrow=["budget:up"])
    eventually(lambda: len(judged.calls("outage", "other")) > 3 and len(judged.calls("outage", "guard")) > 1)
    reasons = {
        "other": "The judge cannot reach its provider (ConnectionRefusedError).",
        "guard": "The judge's provider answered 429 (HTTPError).",
        "narrow": "Today's budget is spent.",
    }
    assert {one["name"]: one["reason"] for one in site.json("lag")["waiting_evaluations"]} == reasons
    said = [
        site.run("lag", env={"COLUMNS": "200"}).stdout,
        " ".join(one["message"] for one in site.json("doctor") if one["check"] == "evaluations"),
        unescape(urlopen(f"{site.start('serve', '--port', 0).url}/operations").read().decode()),
    ]
    assert all(reason in text for reason in reasons.values() for text in said)
    assert not site.sql("SELECT FROM rewards WHERE trace_urn = 'outage'")
    judged.open("up")
    assert judged.reward("outage") == 1
    done = [judged.result("outage", "done", name) for name in reasons]
    assert [(row["attempts"], row["error"]) for row in done] == [(1, None)] * 3
    assert min(b.at - a.at for a, b in pairwise(judged.calls("outage", "guard"))) >= 2
    assert "sk-secret" not in f"{judged.published('results', 'outage')}{judged.worker.log}{said}"


def test_a_fault_that_keeps_coming_for_one_trace_fails_it(judged):
    judged.send("sound", toxic=[0, 0])
    judged.result("sound", "done", "toxic")
    judged.send("poisoned", toxic=["down:never"])
    assert "while other calls succeeded" in judged.result("poisoned", "failed", "toxic")["error"]
    assert len(judged.result("sound", "done", "toxic")["calls"]) == 2


def test_a_changed_outcome_runs_again_only_the_judges_whose_inputs_changed(judged):
    same = {"main": [1], "guard": ["no-number"], "narrow": ["gate:changed"]}
    judged.send("changed", other=[1], **same)
    unhashed = "SELECT FROM results WHERE trace_urn = 'changed' AND inputs_hash IS NULL"
    judged.result("changed", "done")
    eventually(lambda: not judged.site.sql(unhashed))
    judged.send("changed", {"timestamp": "2026-01-02T00:00:00Z", "tags": {"a": "b"}}, other=[0], **same)
    eventually(lambda: judged.result("changed", "done", "other")["result"] == 0)
    judged.open("changed")
    judged.result("changed", "done", "narrow")
    judged.result("changed", "failed", "guard")
    judged.send("changed", {"timestamp": "2026-01-03T00:00:00Z"}, other=[0], **same)
    assert judged.scores("changed") == {"main": 1, "other": -1, "narrow": 1}
    counts = {name: len(judged.calls("changed", name)) for name in ("main", "other", "narrow", "guard")}
    assert counts == {"main": 1, "other": 2, "narrow": 1, "guard": 3}
    query = "SELECT DISTINCT timestamp FROM feedback_records WHERE trace_urn = 'changed' AND metric IS NOT NULL"
    assert [row["timestamp"].day for row in judged.site.sql(query)] == [3]


def test_calls_that_hold_or_end_the_interpreter_fail_and_those_beside_them_do_not(judged):
    judged.send("bad", main=["regex"], other=["spin"], ranked=[0.13, 1], narrow=["socket"])
    judged.send("beside", main=[0.5], ranked=[0, 0.25, 1])
    assert [judged.result("beside", "done", name)["result"] for name in ("main", "ranked")] == [0.5, 0.25]
    for name in ("main", "other", "ranked"):
        assert "timed out after 3s" in judged.result("bad", "failed", name, final=False)["error"]
    assert judged.result("bad", "failed")["attempts"] == 1
    waits = "SELECT FROM results WHERE trace_urn = 'bad' AND error ~ 'did not answer within 3s' AND failures = 0"
    eventually(lambda: judged.site.sql(waits))

    judged.send("bad", {"timestamp": "2026-01-02T00:00:00Z"}, guard=["crash"])
    assert "exited with 3" in judged.result("bad", "failed", "guard", final=False)["error"]
    # The Feedback that froze a process still makes its calls at once.
    judged.send("wide", main=["gate:wide"] * 20)
    eventually(lambda: len(judged.calls("wide")) >= 20)
    judged.open("wide")
    assert judged.result("wide", "done")["attempts"] == 1
