"""What the trainers' modules make of their arguments. tests/integrations/ has the trainers themselves call them."""

import asyncio
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorestream import InvalidEvent, SettingsError
from scorestream_client.trainers import art, core, openrlhf, verl
from tests.support import answer_judge


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(answer_judge.CONFIG, partitions=1)
    site.start("worker", "--port", 0)
    return site


@pytest.fixture(scope="module")
def last_outcomes(site):
    """Sets up the trainers from the environment, and gives what their latest call published."""

    def last_outcomes():
        sent = {outcome["trace_urn"]: outcome for outcome in site.read("outcomes")}
        return [sent[reward.trace_urn] for reward in core.shared_function().last_rewards]

    with pytest.MonkeyPatch.context() as patch:
        for name, value in (site.env | {"SCORESTREAM_TASK_TYPE": "sums", "SCORESTREAM_RUN": "night"}).items():
            patch.setenv(name, value)
        with core.shared_function():
            yield last_outcomes
    core._made.cache_clear()


def test_verl_gets_the_same_keys_even_if_its_first_sample_is_too_large_to_judge(last_outcomes, monkeypatch):
    monkeypatch.setattr(verl, "_grades", core.SteadyGrades())
    results = [asyncio.run(verl.compute_score("sums", answer, "4", None)) for answer in ("4" * 1_000_000, "4", "5")]
    assert results == [{"score": score, "grades/right": grade} for score, grade in ((-1, 0), (1, 1), (-0.5, 0))]


def test_verls_samples_of_one_row_and_step_are_a_group(last_outcomes):
    def outcome(**info):
        asyncio.run(verl.compute_score("sums", "4", "4", {"index": 7, "split": "train", "hint": "even"} | info))
        return last_outcomes()[0]

    first, again, later, named = outcome(step=3), outcome(global_steps=3), outcome(step=4), outcome(group_id=9)
    assert first["group_id"] == again["group_id"] != later["group_id"] and named["group_id"] == "9"
    assert (first["policy_version"], first["task_id"], first["offline_run"]) == ("3", "sums/train/7", "night")
    assert first["data"].items() >= {"ground_truth": "4", "hint": "even"}.items()


def test_openrlhf_gets_numbers_for_one_query_and_lists_for_several(last_outcomes):
    wanted = {"rewards": -0.5, "scores": 0, "extra_logs": {"grades/right": 0}}
    assert openrlhf.reward_func(["2 + 2 =5</s>"], ["2 + 2 ="], ["4"]) == wanted
    assert openrlhf.reward_func(["Q4", "Q5"], ["Q", "Q"], ["4", "4"])["rewards"] == [1, -0.5]


@pytest.mark.parametrize(
    "shown",
    [
        "<s>Look: <image> What is it?\n",
        "<s> Look: <image> What is it ?\n",
        "<s>Look: <image><image> What is it?\n",
        "is it?\n",
    ],
)
def test_an_answer_has_none_of_its_prompt_however_that_was_decoded(shown):
    assert openrlhf.answer_in(f"{shown}A cat, is it?<|im_end|>", "<s>Look: <image> What is it?\n") == "A cat, is it?"


@settings(max_examples=100, derandomize=True)
@given(st.text("ab \n"), st.text("ab \n"))
def test_an_answer_is_whole_even_if_it_repeats_its_prompt(prompt, answer):
    assert openrlhf.answer_in(prompt + answer + prompt, prompt) == answer + prompt


def test_a_query_without_its_prompt_is_refused():
    with pytest.raises(InvalidEvent, match="begin with its prompt"):
        openrlhf.answer_in("4", "What is it?")


def said(role, content):
    return {"role": role, "content": content}


def test_arts_examples_stay_in_the_prompt(last_outcomes):
    prompt = [said("user", "1 + 1 ="), said("assistant", "2"), said("user", "2 + 2 =")]
    trajectory = SimpleNamespace(
        messages_and_choices=[*prompt, object()],
        messages=lambda: [*prompt, said("assistant", "4")],
        additional_histories=[],
        tools=None,
        initial_policy_version=0,
        metadata={},
        metrics={},
    )
    asyncio.run(art.after_each(SimpleNamespace(trajectories=[trajectory], metadata={"answer": "4"})))
    [outcome] = last_outcomes()
    assert (trajectory.reward, trajectory.metrics["grades/right"]) == (1, 1)
    assert (outcome["input"], outcome["policy_version"]) == (prompt, "0")


def test_swifts_completion_has_every_turn_of_the_policy_and_a_logged_grade_must_weigh_nothing(
    last_outcomes, monkeypatch
):
    orms = {}
    monkeypatch.setitem(sys.modules, "swift.rewards", SimpleNamespace(orms=orms))
    import_module("scorestream_client.trainers.swift").register("grades/right")
    turns = [said("assistant", "3"), said("user", "Again."), said("assistant", "4")]
    columns = {"messages": [[said("user", "2 + 2 ="), *turns]], "response_token_ids": [[[3], [4]]], "answer": ["4"]}
    assert orms["scorestream"]()(["4"], **columns) == orms["grades/right"]()(["4"], **columns) == [1]
    [outcome] = last_outcomes()
    assert (outcome["output"], outcome["output_tokens"], outcome["data"]) == (turns, 2, {"answer": "4"})
    with pytest.raises(SettingsError, match="weight 0"):
        orms["grades/right"](args=SimpleNamespace(reward_weights=None))
