"""Runs that are not over: when their outcomes are written, and when their rewards are frozen."""

import pytest

from scorestream import Judge
from tests.support.spans import agent, call, new_trace, protobuf, run, said, span, stored_outcome, tool
from tests.support.waiting import eventually

_CALLS_A_TOOL = {"type": "tool_call", "id": "1", "name": "find", "arguments": {}}


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "100ms"\ngive_up = "1h"\n[rewards]\nwindow = "1h"')
    site.start("worker")
    return site


def send(site, *spans):
    site.send("spans", protobuf(spans))
    site.wait()


def written(site, *traces):
    return [outcome for outcome in site.read("outcomes") if outcome["trace_urn"] in traces]


def give_up(site, trace):
    """Move the trace back in time, as if it had been quiet for an hour."""
    earlier = "arrived_at = arrived_at - interval '1h', due_at = due_at - interval '1h'"
    site.sql(f"UPDATE span_traces SET {earlier} WHERE trace_urn = %s", trace)
    site.wait()


def test_a_tool_servers_spans_and_an_early_web_request_do_not_end_a_run(site):
    served, background = new_trace(), new_trace()
    send(site, span(1, None, 1, 2, trace=background))
    for n in (10, 20):
        failed = span(n + 1, n, n, n + 1, tool("find"), trace=served, has_remote_parent=True, error="busy")
        send(site, failed, span(n, 2, n, n + 1, call(), trace=background))
        send(site, span(n, 2, n, n + 2, trace=served))
    assert stored_outcome(site, served) is stored_outcome(site, background) is None
    answer = call(answer=[said("assistant", "Done.")])
    send(site, span(3, 2, 30, 40, answer, trace=served), span(2, None, 1, 50, agent(), trace=served))
    send(site, span(3, 2, 30, 40, answer, trace=background), span(2, 1, 3, 50, agent(), trace=background))
    outcomes = written(site, served, background)
    assert [(each["status"], each["output"]) for each in outcomes] == [("unknown", "Done.")] * 2


def test_a_published_unknown_leaves_a_crash_a_failure(site):
    trace = new_trace()
    site.send("outcomes", {"trace_urn": trace, "status": "unknown", "tags": {"plan": "pro"}})
    send(site, *run(trace, error="boom"))
    outcome = stored_outcome(site, trace)
    assert (outcome["status"], outcome["tags"]) == ("failure", {"plan": "pro"})


def test_each_outcome_after_a_provisional_one_begins_the_window_anew(site):
    trace, ends = new_trace(), []
    query = """SELECT reward_due_at - arrived_at AS left, due_at, reward_due_at
               FROM standing_outcomes JOIN pending_rewards USING (trace_urn) WHERE trace_urn = %s"""
    for spans in ([span(3, 2, 1, 2, call(), trace=trace)], [span(8, 2, 3, 4, trace=trace)], run(trace)):
        send(site, *spans)
        if len(spans) == 1:
            give_up(site, trace)
        [window] = site.sql(query, trace)
        assert (window["left"].total_seconds(), window["due_at"]) == (3_600, window["reward_due_at"])
        ends.append(window["due_at"])
    assert ends == sorted(set(ends))
    send(site, span(9, 2, 5, 6, tool("late"), trace=trace))
    assert site.sql(query, trace)[0]["due_at"] == ends[-1]


@pytest.mark.parametrize(
    ("parts", "status"),
    [
        ([_CALLS_A_TOOL], "skipped"),
        ([{"type": "text", "content": "Let me look."}, _CALLS_A_TOOL], "skipped"),
        ([{"type": "text", "content": "Oslo."}], "done"),
    ],
)
def test_a_provisional_outcome_is_judged_only_if_it_has_an_answer(parts, status, site):
    trace, judge = new_trace(), Judge("valid_json")
    asked = call([said("user", "Where?")], [{"role": "assistant", "parts": parts}])
    send(site, span(3, 2, 1, 2, asked, trace=trace))
    give_up(site, trace)
    assert judge.run(stored_outcome(site, trace)).status == status
    send(site, span(2, None, 1, 3, agent(), trace=trace))
    assert judge.run(stored_outcome(site, trace)).result == 0


def test_an_outcome_that_changes_after_its_reward_is_late_and_a_repeat_is_not(site):
    sent = {"tenant_id": "late", "trace_urn": "a", "status": "failure", "steps": ["find"], "reward_window_seconds": 0}
    site.send("outcomes", sent)
    eventually(lambda: site.sql("SELECT 1 FROM rewards WHERE tenant_id = 'late'"))
    counts = []
    for change in ({}, {"status": "success"}, {"status": "success", "output": "Oslo"}):
        site.send("outcomes", sent | change)
        site.wait()
        counts.append(site.json("rewards", "--tenant", "late")["late_feedback"])
    assert counts == [0, 1, 2]


def test_a_run_that_goes_on_after_a_long_pause_is_rewarded_for_how_it_ends(site):
    trace, window = new_trace(), {"scorestream.reward_window_seconds": 3}
    send(site, span(6, 2, 11, 12, call() | window, trace=trace, error="rate limit"))
    give_up(site, trace)
    send(site, *run(trace)[:2])
    assert stored_outcome(site, trace)["status"] == "failure"
    eventually(lambda: site.json("rewards", "--tenant", "default")["held"])
    send(site, *run(trace, root={"scorestream.status": "success"}))
    query = """SELECT r.status, r.closed_at - o.arrived_at AS waited
               FROM rewards r JOIN standing_outcomes o USING (trace_urn) WHERE trace_urn = %s"""
    [reward] = eventually(lambda: site.sql(query, trace))
    assert (reward["status"], reward["waited"].total_seconds() >= 3) == ("success", True)
