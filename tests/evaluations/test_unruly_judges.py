"""Judges that raise, meet an outage or hold the interpreter, and outcomes that change, with default retries."""

from html import unescape
from itertools import pairwise
from urllib.request import urlopen

import pytest

from tests.support.judged import Judged
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def judged(make_module_site):
    """It begins all that takes seconds of waiting, so that the tests wait side by side.

    The judges that hold the interpreter have a process of their own, since replacing it repeats the calls in flight.
    """
    polite, unruly = "main other guard toxic narrow", "freezing spinning ranked silent crashing"
    judged = Judged(make_module_site, f"{polite} {unruly}", 'timeout = "2s"')
    patient = judged.site.folder / "patient.toml"
    patient.write_text(judged.site.config.read_text().replace('"2s"', '"60s"'))
    judged.worker = judged.site.start("worker", env={"JUDGES": polite, "SCORESTREAM_CONFIG": str(patient)})
    judged.site.start("evaluate", "--port", 0, env={"JUDGES": unruly})
    server = judged.site.start("serve", "--port", 0)
    judged.send("outage", other=["down:up"], guard=["busy:up"], narrow=["budget:up"])
    judged.send("sound", toxic=[0, 0])
    judged.result("sound", "done", "toxic")
    judged.send("poisoned", toxic=["down:never"])
    # A call that starting processes keep from the CPU would not count as computing, so wait until they are up.
    judged.url = server.url
    judged.result("sound", "skipped", "freezing")
    judged.send("bad", freezing=["regex"], spinning=["spin"], ranked=[0.13, 1], silent=["socket"])
    judged.send("beside", freezing=[0.5], ranked=[0, 0.25, 1])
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
    eventually(lambda: len(judged.calls("outage", "other")) > 3 and len(judged.calls("outage", "guard")) > 1)
    reasons = {
        "other": "The judge cannot reach its provider (ConnectionRefusedError).",
        "guard": "The judge's provider answered 429 (HTTPError).",
        "narrow": "Today's budget is spent.",
    }
    waiting = {one["name"]: one["reason"] for one in site.json("lag")["waiting_evaluations"]}
    assert {name: why for name, why in waiting.items() if name not in ("toxic", "silent")} == reasons
    said = [
        site.run("lag", env={"COLUMNS": "200"}).stdout,
        " ".join(one["message"] for one in site.json("doctor") if one["check"] == "evaluations"),
        unescape(urlopen(f"{judged.url}/operations").read().decode()),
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
    assert [judged.result("beside", "done", name)["result"] for name in ("freezing", "ranked")] == [0.5, 0.25]
    for name in ("freezing", "spinning", "ranked"):
        assert "timed out after 2s" in judged.result("bad", "failed", name, final=False)["error"]
    assert judged.result("bad", "failed", "freezing")["attempts"] == 1
    waits = "SELECT FROM results WHERE trace_urn = 'bad' AND error ~ 'did not answer within 2s' AND failures = 0"
    eventually(lambda: judged.site.sql(waits))

    judged.send("bad", {"timestamp": "2026-01-02T00:00:00Z"}, crashing=["crash"])
    assert "exited with 3" in judged.result("bad", "failed", "crashing", final=False)["error"]
    # The Feedback that froze a process still makes its calls at once.
    judged.send("wide", freezing=["gate:wide"] * 20)
    eventually(lambda: len(judged.calls("wide", "freezing")) >= 20)
    judged.open("wide")
    assert judged.result("wide", "done", "freezing")["attempts"] == 1


def test_a_claim_of_success_gets_no_kto_label_if_its_verifier_failed(judged, tmp_path):
    for urn, verdict in (("verified", 1), ("unverified", "no-number")):
        judged.send(urn, {"agent": "claims", "status": "success", "input": "q", "output": "a"}, toxic=[verdict])
        judged.reward(urn)
    done = judged.site.json("export", "kto", "--agent", "claims", "--out", tmp_path / "f.jsonl")
    assert (done["rows"], done["left_out"]) == (1, {"failed": 1})
