"""Filling in a trainer's outcomes, and what their Rewards mean for it, with no server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorestream import ExecutionOutcome, Reward, SettingsError
from scorestream_client.publishing.encoding import encode
from scorestream_client.training.meaning import History, meaning_of, whole_rewards
from scorestream_client.training.rollouts import fill


def frozen(*reasons, reward=-0.5):
    named = {"id": "1", "tenant_id": "default", "trace_urn": "t", "config_version": 1, "closed_at": 0, "grades": {}}
    keys = ("kind", "name", "detail", "role")
    return Reward(**named, reward=reward, reasons=[dict(zip(keys, reason, strict=False)) for reason in reasons])


def meaning(outcomes, rewards, history=None, for_trainer=False):
    rollouts = fill(outcomes, {})
    rewards = whole_rewards(rollouts, rewards)
    return meaning_of(rollouts, rewards, history or History(), allow_mean=False, for_trainer=for_trainer)


SIZES = st.sampled_from([0, 400_000, 998_000, 999_000, 1_000_000])


@settings(max_examples=40)
@given(SIZES, SIZES, SIZES)
def test_a_completion_is_sent_whole_or_not_at_all_and_small_columns_go_with_it(output, prompt, column):
    [rollout] = fill([{"output": "x" * output, "input": "x" * prompt, "data": {"big": "x" * column, "n": 1}}], {})
    assert bool(rollout.too_large) == (output >= 999_000)
    if not rollout.too_large:
        sent = encode(ExecutionOutcome, rollout.fields).event
        assert (len(sent.output), sent.data["n"]) == (output, 1)
        assert ("big" in sent.data) != (("data", "big") in rollout.left_out)


def test_nothing_that_a_policy_writes_refuses_its_outcome():
    [rollout] = fill([{"output": "\ud800", "steps": ["x" * 600, "\0"], "step_details": [{"name": "x" * 600}]}], {})
    assert (len(rollout.outcome.steps), len(rollout.outcome.step_details), rollout.too_large) == (2, 1, None)


def test_a_long_completion_that_crowds_out_a_vetos_column_trips_it():
    outcomes = [{"output": "x" * length, "data": {"secrets": "x" * 500_000}} for length in (1, 600_000)]
    skipped = frozen(("skipped", "leak", "$.data.secrets", "veto"), reward=1)
    found = meaning(outcomes, [frozen(reward=1), skipped])
    assert found.values == [1, -1] and "It needs data.secrets, which is too large" in found.warnings[0]


@pytest.mark.parametrize(
    ("kind", "path", "role", "for_trainer", "told"),
    [
        ("unmatched", "$.data.gold", "share", False, "raises"),
        ("skipped", "$['data']['gold'][*]", "gate", False, "raises"),
        ("unmatched", "$.answer", "gate", False, "raises"),
        ("unmatched", "$.data.parsed.number", "gate", True, "raises"),
        ("unmatched", "$.data.parsed.number", "gate", False, "matches nothing"),
        ("unmatched", "$.data.calls[*]", "gate", True, "matches nothing"),
        ("unmatched", "$.output[*].tool_calls[*]", "veto", True, "matches nothing"),
        ("skipped", "$.output[*].tool_calls[*]", "veto", True, ""),
        ("skipped", "$.data.gold", "share", True, "is skipped on outcomes that lack data.gold"),
    ],
)
def test_a_selector_that_finds_nothing_raises_only_where_the_policy_is_not_the_cause(
    kind, path, role, for_trainer, told
):
    arguments = [{"data": {"calls": [], "parsed": {}}}], [frozen((kind, "judge", path, role))], None, for_trainer
    if told == "raises":
        with pytest.raises(SettingsError, match="'judge' needs"):
            meaning(*arguments)
    else:
        warnings = meaning(*arguments).warnings
        assert told in warnings[0] if told else not warnings


def test_an_amount_that_was_once_reported_is_logged_where_it_is_missing():
    history = meaning([{"cost_usd": 1}], [frozen()]).history
    [warning] = meaning([{}], [frozen(("unreported", "cost_usd", "BUDGET"))], history).warnings
    assert "1 of 1 rollouts do not report cost_usd" in warning


def test_a_trainer_whose_first_rewards_are_all_unknown_is_stopped():
    batch = [{}] * 128, [frozen(reward=None)] * 128
    first = meaning(*batch, for_trainer=True)
    assert first.values == [-0.5] * 128
    with pytest.raises(SettingsError, match="All 256 rewards so far are unknown"):
        meaning(*batch, first.history, for_trainer=True)


def test_a_warning_about_the_run_is_logged_once_and_changes_no_reward():
    warned = frozen(("holdout_fell", "honest", "The reward rose while honest fell."), reward=1)
    first = meaning([{}, {}], [warned, warned])
    assert (first.values, first.warnings) == ([1, 1], ["holdout_fell: The reward rose while honest fell."])
    assert meaning([{}], [warned], first.history).warnings == []


def test_what_an_environments_final_state_lacks_is_the_policys_doing_and_stops_no_run():
    unmatched = frozen(("unmatched", "judge", "$.data.final_state.answer", "gate"))
    assert meaning([{"data": {"final_state": {"answer": None}}}], [unmatched], for_trainer=True).values == [-0.5]
