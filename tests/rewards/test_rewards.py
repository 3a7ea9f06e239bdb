"""Rewards are frozen once, with all that was published inside the window."""

from datetime import UTC, datetime

from scorestream import Reward
from tests.support.waiting import eventually


def rating(urn, score, **fields):
    return {"trace_urn": urn, "feedback_source": "USER_RATING", "score": score} | fields


def rewards(site, count):
    eventually(lambda: len(site.read("rewards")) >= count, what=f"{count} rewards")
    return {row["trace_urn"]: row for row in site.sql("SELECT * FROM rewards")}


def test_a_reward_has_the_feedback_of_its_window_and_never_changes(make_site):
    site = make_site('[scoring]\nhalf_life = "off"\n[rewards]\nwindow = "2s"')
    site.send("outcomes", {"trace_urn": "T", "status": "success"})
    site.send("signals", *[rating(f"other{n}", 1) for n in range(3_000)], rating("T", -1), key=b"one partition")
    site.send(
        "outcomes",
        {"trace_urn": "a", "status": "failure", "group_id": "g"},
        {"trace_urn": "b", "status": "failure", "group_id": "g"},
        {"trace_urn": "no evidence", "status": "unknown", "group_id": "g"},
        {"trace_urn": "history", "status": "success", "backfill": True},
        {"trace_urn": "open", "status": "success", "reward_window_seconds": 3_600},
    )
    sent_at = datetime.now(UTC)
    eventually(lambda: (datetime.now(UTC) - sent_at).seconds >= 2, what="the windows to end with no worker running")
    site.start("worker")
    frozen = rewards(site, 4)
    assert {urn: row["reward"] for urn, row in frozen.items()} == {"T": 0, "a": -1, "b": -1, "no evidence": None}
    keys = sorted(message.key() for message in site.messages("rewards"))
    assert keys == [b'["default","T"]', *[b'["default","g"]'] * 3]

    site.send("signals", rating("T", -1, id="late"))
    site.send("outcomes", {"trace_urn": "a", "status": "success"})
    site.wait()
    site.config.write_text("")
    site.run("rescore", "--yes")
    site.send("outcomes", {"trace_urn": "last", "status": "success", "reward_window_seconds": 0})
    assert {urn: row for urn, row in rewards(site, 5).items() if urn != "last"} == frozen
    published = [Reward(**message).model_dump() for message in site.read("rewards") if message["trace_urn"] != "last"]
    assert sorted(published, key=str) == sorted((Reward(**row).model_dump() for row in frozen.values()), key=str)
    assert site.sql("SELECT composite FROM trace_scores WHERE trace_urn = 'a'") == [{"composite": 1}]
    assert site.sql("SELECT sum(records)::int AS late FROM late_feedback") == [{"late": 2}]  # A rating and an outcome.


def test_the_default_is_only_for_a_trace_without_evidence_and_the_first_arrival_sets_the_window(make_site):
    site = make_site('[rewards]\nwindow = "0s"\ndefault = 0.25')
    site.start("worker")
    site.send("outcomes", {"trace_urn": "T", "status": "unknown"}, {"trace_urn": "known", "status": "partial"})
    site.send("outcomes", {"trace_urn": "second", "status": "success", "reward_window_seconds": 3_600})
    site.wait()
    first_arrival = {"scorestream-first-arrival": "1000"}
    site.send("outcomes", {"trace_urn": "second", "status": "failure"}, headers=first_arrival)
    found = {urn: (row["reward"], row["defaulted"]) for urn, row in rewards(site, 3).items()}
    assert found == {"T": (0.25, True), "known": (0.5, False), "second": (1, False)}


def test_an_inferred_retry_that_misses_the_reward_is_counted_late_once(make_site):
    site = make_site('[scoring]\ninfer_retries = "5m"\n[rewards]\nwindow = "0s"')
    site.start("worker")
    asked = {"status": "success", "session_id": "s", "input": "q"}
    site.send("outcomes", asked | {"trace_urn": "first", "timestamp": "2026-01-01T00:00:00Z"})
    assert rewards(site, 1)["first"]["reward"] == 1
    for _ in range(2):
        site.send("outcomes", asked | {"trace_urn": "again", "timestamp": "2026-01-01T00:01:00Z"})
        site.wait()
    assert site.json("rewards")["late_feedback"] == 1
