"""Single cases, each on a tenant of its own, through one worker."""

import base64
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

from scorestream import FeedbackRecord, FeedbackSource, FeedbackType

CONFIG = """
[scoring]
half_life = "1h"
infer_retries = "5m"
[metrics.toxicity]
higher_is_better = false
dimension = "none"
"""
T0 = 1_767_225_600  # 2026-01-01T00:00:00Z


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.worker = site.start("worker", "--port", "0")
    return site


class Case:
    def __init__(self, site, tenant):
        self.site, self.tenant = site, tenant

    def outcome(self, urn="T", status="success", timestamp=T0, **fields):
        event = {"tenant_id": self.tenant, "trace_urn": urn, "status": status, "timestamp": timestamp}
        self.site.send("outcomes", event | fields, key=b"in order")

    def rate(self, score=None, urn="T", timestamp=T0, **fields):
        event = {"tenant_id": self.tenant, "trace_urn": urn, "feedback_source": "USER_RATING", "timestamp": timestamp}
        self.site.send("signals", event | {"score": score} | fields)

    def rows(self, view):
        self.site.wait()
        return self.site.sql(f"SELECT * FROM {view} WHERE tenant_id = %s", self.tenant)

    def score(self, urn="T"):
        return next(row for row in self.rows("current_scores") if row["trace_urn"] == urn)

    def records(self, urn="T"):
        rows = self.rows("feedback_records")
        return sorted((row["feedback_source"], row["score"]) for row in rows if row["trace_urn"] == urn)

    def reasons(self):
        self.site.wait()
        letters = self.site.read("dead-letters")
        return sorted(x["reason"] for x in letters if self.tenant.encode() in base64.b64decode(x["payload"]))


@pytest.fixture
def case(site, request):
    return Case(site, request.node.name)


def test_the_worked_example_of_the_docs(case):
    steps = ["find", "think", "check", "think", "refund"]
    case.outcome(steps=steps, expected_steps=["find", "check", "refund", "reply"])
    case.rate(value=2, scale=[1, 5], confidence=0.5, timestamp=T0 + 3600)
    score = case.score()
    assert [score[name] for name in ("correctness", "completeness", "efficiency")] == approx([0.25, 0.75, 0.8])
    assert (score["composite"], score["evidence"], score["aggregate_score"]) == approx((-0.095, 2, 0.41875))
    shown = case.site.json("show", "T", "--tenant", case.tenant)
    assert [(r["weight"], r["share"]) for r in shown["records"]] == [(0.5, 0.5), (0.5, 1), (0.5, 1), (0.5, 0.5)]
    text = case.site.run("show", "T", "--tenant", case.tenant).stdout
    assert "composite = (0.6 x 0.250 + 0.2 x -0.625 + 0.2 x -0.600) / 1 = -0.095" in text


def test_one_id_sent_either_side_of_midnight_is_one_record(case):
    case.rate(1, id="s", timestamp="2026-01-01T23:59:59Z")
    case.rate(0.5, id="s", timestamp="2026-01-02T00:00:01Z")
    assert case.records() == [("USER_RATING", 0.5)]


def test_an_actor_has_one_vote_whatever_its_ids(case):
    case.rate(1, id="a", actor_urn="u")
    case.site.wait()
    case.rate(-1, id="b", actor_urn="u", timestamp=T0 + 1)
    assert (case.score()["composite"], case.score()["feedback_count"]) == (-1, 1)


def test_three_actors_at_one_instant_all_count(case):
    for actor, score in zip("abc", (1, 1, -1), strict=True):
        case.rate(score, actor_urn=actor)
    assert (case.score()["composite"], case.score()["feedback_count"]) == (1 / 3, 3)


def test_a_score_of_zero_replaced_by_one_leaves_one_in_every_rollup(case):
    case.outcome(status="unknown", pattern_id="p")
    case.rate(0, id="s", metric="m")
    case.site.wait()
    case.rate(1, id="s", metric="m", timestamp=T0 + 1)
    rollups = {row["scope"]: (row["composite"], row["traces"]) for row in case.rows("rollup_scores")}
    assert rollups == dict.fromkeys(("tenant", "agent", "variant", "pattern"), (1, 1))
    assert [(row["mean"], row["traces"]) for row in case.rows("metric_scores")] == [(1, 1)]


def test_scores_that_are_not_finite_are_dead_letters_and_their_neighbour_is_scored(case):
    start = f'{{"tenant_id": "{case.tenant}", "trace_urn": "T", "feedback_source": "USER_RATING", "score": '
    case.site.send("signals", *((start + score + "}").encode() for score in ("NaN", "1e999", "0.5")), key=b"k")
    assert case.reasons() == ["score: Input should be a finite number"] * 2
    assert case.score()["composite"] == 0.5


def test_nul_in_a_comment_is_replaced_and_the_next_event_is_scored(case):
    case.rate(1, comment="a\0b", metadata={"k\0": ["\0", 2**70]})
    case.rate(0)
    assert case.score()["feedback_count"] == 2
    kept = {row["comment"]: row["metadata"] for row in case.rows("feedback_records")}
    assert kept == {None: None, "a\ufffdb": {"k\ufffd": ["\ufffd", str(2**70)]}}


def test_values_are_never_read_by_truthiness(case):
    for urn, value in {"true": True, "false": False, "fail": "fail", "zero": 0}.items():
        case.rate(urn=urn, value=value, scale=[0, 1])
    assert {row["trace_urn"]: row["composite"] for row in case.rows("trace_scores")} == {
        "true": 1,
        "false": -1,
        "zero": -1,
    }
    assert [reason[:6] for reason in case.reasons()] == ["value:"]


def test_a_retraction_stands_against_the_older_version_coming_again(case):
    case.rate(1, id="kept", timestamp=T0 + 5)
    for _ in range(2):
        case.rate(-1, id="s")
        case.rate(-1, id="late", timestamp=T0 + 9)
        case.site.wait()
        case.rate(id="s", retracted=True)
        case.rate(id="late", retracted=True, timestamp=T0 + 9)
        score = case.score()
        assert (score["composite"], score["feedback_count"], score["evidence"]) == (1, 1, 1)
        assert score["timestamp"] == score["last_feedback_at"] == datetime.fromtimestamp(T0 + 5, UTC)


def test_taking_away_a_heavy_new_trace_leaves_light_old_ones_exact(case):
    case.rate(0.3, urn="old", timestamp=T0 - 10 * 365 * 86_400)
    case.rate(-1, id="s")
    assert case.rows("rollup_scores")[0]["composite"] == -1
    case.rate(id="s", retracted=True)
    assert [(row["composite"], row["traces"], row["evidence"]) for row in case.rows("rollup_scores")] == [(0.3, 1, 0)]
    assert (case.score("old")["decayed_composite"], case.score("old")["outcome_confidence"]) == (0, 0.5)


def test_decayed_figures_follow_the_clock(case):
    case.rate(1, timestamp=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    score = case.score()
    assert (score["decayed_composite"], score["outcome_confidence"]) == approx((0.5, 1.5 / 2.5), abs=0.01)


def test_a_guard_rail_metric_is_counted_and_moves_no_other_figure(case):
    case.outcome()
    before = case.score()
    case.rate(value=0.9, metric="toxicity", timestamp=T0 + 7200)
    changed = {name for name, value in case.score().items() if value != before[name]}
    assert changed - {"decayed_composite", "outcome_confidence"} == {"feedback_count", "metrics", "revision"}
    assert case.rows("rollup_scores")[0]["satisfaction"] is None
    [row] = case.site.json("top", "--metric", "toxicity", "--tenant", case.tenant)
    assert (row["mean"], row["value"], row["higher_is_better"]) == (approx(-0.8), approx(0.9), False)


def test_a_replaced_outcome_takes_back_all_that_it_gave(case):
    case.outcome(steps=["a"], expected_steps=["a"], retry_of="R", used_traces=["U", "U", "T"], agent="first")
    assert [case.records(urn) for urn in "RU"] == [[("USER_RETRY", -0.3)], [("DOWNSTREAM_USE", 1)]]
    assert len(case.records()) == 3
    case.outcome(status="unknown", agent="second", timestamp=T0 + 1)
    assert case.rows("feedback_records") == []
    assert {row["agent"]: row["traces"] for row in case.rows("rollup_scores")} == {None: 1, "second": 1}
    published = [record for record in case.site.read("records") if record["tenant_id"] == case.tenant]
    standing = {(r["trace_urn"], r["id"]): r["retracted"] for r in sorted(published, key=lambda r: r["version"])}
    assert list(standing.values()) == [True] * 5


@pytest.mark.parametrize("status", ["success", "partial", "failure", "cancelled"])
def test_the_view_of_records_agrees_with_their_topic(case, status):
    asked = {"session_id": "s", "input": "q", "steps": ["a", "b", "c"], "expected_steps": ["a", "c"]}
    case.outcome(status=status, **asked)
    case.outcome("again", timestamp=T0 + 60, **asked)
    names = [name for name in FeedbackRecord.model_fields if name not in ("arrived_at", "version")]
    stored = {(row["trace_urn"], row["id"]): [row[name] for name in names] for row in case.rows("feedback_records")}
    published = [FeedbackRecord(**record) for record in case.site.read("records") if record["tenant_id"] == case.tenant]
    assert stored == {(r.trace_urn, r.id): [getattr(r, name) for name in names] for r in published}
    assert len(stored) == 7


@pytest.mark.parametrize("order", ["ABCN", "NCBA", "BNAC"])
def test_inferred_retries_do_not_depend_on_the_order_of_arrival(case, order):
    outcomes = {
        "A": {"timestamp": T0, "group_id": "g"},
        "B": {"timestamp": T0 + 10, "group_id": "g"},
        "C": {"timestamp": T0 + 300},
        "N": {"timestamp": T0 + 601, "retry_of": "B"},
    }
    for urn in order:
        case.outcome(urn, "unknown", session_id="s", input={"q": 1}, **outcomes[urn])
        case.site.wait()
    found = {(r["trace_urn"], r["confidence"], r["timestamp"].timestamp()) for r in case.rows("feedback_records")}
    assert found == {("A", 0.5, T0 + 300), ("B", 1, T0 + 601)}
    assert (case.score("A")["composite"], case.score("B")["feedback_count"]) == (-0.3, 1)


def test_a_time_far_in_the_future_is_taken_as_the_arrival_and_counted(case):
    case.rate(1, timestamp="2999-01-01T00:00:00Z")
    assert case.score()["last_feedback_at"] <= datetime.now(UTC)
    assert (
        b"scorestream_future_timestamps_total 1.0" in urllib.request.urlopen(case.site.worker.url + "/metrics").read()
    )


def test_a_feedback_record_can_be_published_as_a_signal(case):
    record = FeedbackRecord(
        trace_urn="T",
        tenant_id=case.tenant,
        feedback_type=FeedbackType.EXPLICIT,
        feedback_source=FeedbackSource.USER_RATING,
        score=0.8,
        confidence=1.0,
        actor_urn="u",
        comment="good",
    )
    case.site.send("signals", record.model_dump_json().encode())
    assert case.score()["composite"] == 0.8


def test_a_signal_cannot_overwrite_a_derived_record(case):
    case.outcome(status="failure")
    case.rate(id="outcome:status", retracted=True, timestamp=T0 + 1, kind="outcome")
    assert case.score()["composite"] == -1


def test_what_others_write_to_records_is_a_dead_letter_and_stops_nothing(case):
    case.site.send("records", {"tenant_id": case.tenant}, b'{"kind":"outcome" ' + case.tenant.encode())
    case.rate(1)
    assert case.score()["composite"] == 1
    assert ["publish to signals" in reason for reason in case.reasons()] == [True, True]


def test_users_text_cannot_style_or_move_the_terminal(case):
    case.outcome(agent="[bold red]x\x1b[2J")
    case.rate(1, comment="[/oops]\r\x1b]0;title\x07")
    case.site.wait()
    for command in (["top"], ["show", "T"]):
        text = case.site.run(*command, "--tenant", case.tenant).stdout
        assert "[bold red]x\\x1b[2J" in text and "\x1b" not in text


def test_show_asks_for_the_tenant_where_two_have_the_trace(case):
    for tenant in ("one", "two"):
        case.rate(1, urn="shared", tenant_id=tenant)
    case.site.wait()
    assert "(one, two): choose one with --tenant" in case.site.run("show", "shared", status=1).stderr
    assert "No trace nowhere" in case.site.run("show", "nowhere", status=1).stderr


def test_the_fifth_success_makes_a_pattern_and_a_replay_changes_nothing(case):
    def publish():
        for number in range(5):
            case.outcome(f"s{number}", steps=["a", "b", "b", "c"] if number else ["a", "b", "c"])
        case.outcome("T", "failure", steps=["a", "x", "x", "x", "x", "c"])
        return {row["trace_urn"]: row for row in case.rows("trace_scores")}

    first = publish()
    assert first["s4"]["pattern_id"] is None
    assert (first["T"]["completeness"], first["T"]["efficiency"]) == approx((2 / 3, 3.8 / 6))
    assert publish() == first
    [pattern] = case.site.json("top", "--scope", "pattern", "--tenant", case.tenant)
    assert (pattern["pattern_id"], pattern["steps"]) == (first["T"]["pattern_id"], ["a", "b", "c"])


def test_only_standing_outcomes_are_mined(case):
    for number in range(5):
        case.outcome(f"s{number}", steps=["a"])
    case.site.wait()
    case.outcome("s0", "failure", T0 + 1, steps=["a"])
    case.outcome(steps=["a"])
    assert (case.score()["completeness"], case.score()["efficiency"]) == (None, None)


def test_a_group_is_measured_by_what_was_in_force_at_its_first_outcome(case):
    case.outcome("early-1", "failure", steps=["a"], group_id="early")
    for number in range(5):
        case.outcome(f"s{number}", steps=["a", "b"])
    case.outcome("late-1", steps=["a", "b", "b", "b"], group_id="late")
    case.site.wait()
    case.outcome("early-2", steps=["a", "b"], group_id="early")
    case.outcome("late-2", steps=["a", "b", "b", "b"], group_id="late")
    assert [case.score(urn)["efficiency"] for urn in ("early-2", "late-1", "late-2")] == [None, 0.5, 0.5]


def test_the_traces_that_carry_a_pattern_id_are_its_pattern(case):
    for number, steps in enumerate([["a", "b"], ["a", "b"], ["c"], ["d"], ["e", "f", "g", "h"]]):
        case.outcome(f"s{number}", steps=steps, pattern_id="theirs")
    case.site.wait()
    case.outcome(steps=["a", "x", "y", "z"], pattern_id="theirs")
    assert [case.score()[name] for name in ("pattern_id", "completeness", "efficiency")] == ["theirs", 0.5, 0.5]
    assert [row["steps"] for row in case.rows("pattern_steps") if row["pattern_id"] == "theirs"] == [["a", "b"]]


def test_sequences_of_ten_thousand_steps_are_scored(case):
    steps = [f"s{number % 977}" for number in range(10_000)]
    case.outcome(steps=steps[::-1], expected_steps=steps)
    for number in range(5):
        case.outcome(f"s{number}", steps=steps)
    case.outcome("mined", steps=[*steps[:5_000], *["x"] * 5_000])
    assert case.score()["efficiency"] == 1
    assert case.score("mined")["completeness"] == 0.5
