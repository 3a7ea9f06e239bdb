"""The statistics of `calibrate`. LLMBar (MIT, princeton-nlp) was labelled by its authors, and is kept outside."""

import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scorestream.reports.calibration.agreement import among_reviewers, choices_of, judge_against
from scorestream.reports.calibration.fitting import fit_shares
from scorestream.reports.calibration.inference import estimate
from scorestream.reports.calibration.rubric_text import rubric_text
from scorestream_client.rules import BUILT_IN_TERMS, Rules
from tests.support.llmbar import JUDGES, needs_llmbar, verdicts


def draws(traces, labels, count=200):
    return (np.random.default_rng(seed).choice(traces, labels, replace=False) for seed in range(count))


def coverage(judges, people, labels):
    found = [estimate(judges[at], people[at], judges.mean(axis=0), len(people)) for at in draws(len(people), labels)]
    covered = np.mean([each.powered.low <= people.mean() <= each.powered.high for each in found])
    return covered, np.mean([each.worth or np.inf for each in found])


@needs_llmbar
def test_on_llmbar_100_labels_fit_to_068_and_cover_the_truth_92_times_in_100():
    table = np.array([[float(row[name]) for name in ("people", *JUDGES)] for row in verdicts()])
    people, judges = table[:, 0], table[:, 1:]
    equal, best, fitted = np.mean([fit_shares(judges[at], people[at])[2:] for at in draws(len(people), 100)], axis=0)
    covered, worth = coverage(judges, people, 100)
    print(f"equal {equal:.3f}, best {best:.3f}, fitted {fitted:.3f}, coverage {covered:.3f}, worth {worth:.2f}")
    assert fitted >= 0.68
    assert covered >= 0.92
    assert worth >= 1.8
    assert equal == pytest.approx(0.33, abs=0.02)


@pytest.mark.parametrize(("good", "wrong", "labels"), [(0.95, 0.1, 30), (0.9, 0.02, 100), (0.7, 0.5, 100)])
def test_the_interval_covers_where_failures_are_rare_and_judges_are_near_perfect_or_useless(good, wrong, labels):
    chance = np.random.default_rng(1)
    people = (chance.random(20_000) < good).astype(float)
    judges = np.abs(people[:, None] - (chance.random((20_000, 3)) < wrong))
    covered, worth = coverage(judges, people, labels)
    assert covered >= 0.92
    assert worth >= 0.95


def test_twenty_judges_that_know_nothing_get_no_credit_for_the_labels_that_they_were_fitted_on():
    tables = [np.random.default_rng(seed).random((40, 21)) for seed in range(20)]
    best, fitted = np.mean([fit_shares(table[:, 1:], table[:, 0])[3:] for table in tables], axis=0)
    assert max(best, fitted) < 0.1


def test_a_judge_that_goes_against_people_gets_no_share_however_little_it_varies():
    chance = np.random.default_rng(1)
    people = (chance.random(200) < 0.6).astype(float)
    honest = np.abs(people[:, None] - (chance.random((200, 2)) < 0.2))
    shares = fit_shares(np.column_stack([honest, 1 - honest[:, 0] / 10, np.ones(200)]), people).shares
    assert (shares[:2].min() > 0.3, *shares[2:]) == (True, 0, 0)


@given(st.integers(1, 4).flatmap(lambda n: arrays(float, (30, n + 1), elements=st.integers(0, 4).map(lambda x: x / 4))))
def test_any_labels_give_shares_that_add_up_and_an_interval_of_some_width(table):
    people, judges = table[:, 0], table[:, 1:]
    shares = fit_shares(judges, people).shares
    assert (shares.min() >= 0, shares.sum()) == (True, pytest.approx(1))
    for mean, low, high in estimate(judges, people, np.full(judges.shape[1], 0.5), 1_000)[:2]:
        assert 0 <= low <= mean <= high <= 1
        assert high - low > 0.09
    assert estimate(judges, people, judges.mean(axis=0), 30).powered == pytest.approx([people.mean()] * 3)


def test_kappa_and_alpha_are_as_worked_by_hand():
    judge = np.array([1.0] * 30 + [0.0] * 20 + [np.nan, 1.0])
    people = np.array([1.0] * 20 + [0.0] * 10 + [1.0] * 5 + [0.0] * 15 + [1.0, 0.5])
    found = judge_against(judge, people, is_yes_no=True)
    assert found["confusion"] == {"true_pass": 20, "false_pass": 10, "false_fail": 5, "true_fail": 15}
    assert (found["n"], found["kappa"], found["bias"]) == pytest.approx((51, (0.7 - 0.5) / 0.5, 5.5 / 51))
    # Of 8 labels, 3 are 1. One pair in 4 differs, and by chance 30 in 56 would.
    assert among_reviewers([[1, 1], [0, 0], [0, 0], [1, 0], [1]]) == pytest.approx((4, 0.75, 1 - 0.25 / (30 / 56)))


def test_two_words_of_one_grade_disagree_and_a_word_agrees_with_itself_and_with_its_own_grade():
    good, made_up, rude = (1.0, "good"), (0.0, "made_up"), (0.0, "rude")
    choices = choices_of([[good, (1.0, None)], [made_up, rude], [rude, made_up], [rude, (0.0, "RUDE")]])
    # Two pairs in 4 differ, and by chance 40 in 56 would.
    assert among_reviewers(choices) == pytest.approx((4, 0.5, 1 - 0.5 / (40 / 56)))


@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=20) | st.sampled_from(BUILT_IN_TERMS))
def test_any_name_is_printed_as_itself_in_a_rubric(name):
    text = rubric_text(name, {name: 1}, {name: 0.5})
    term = name.lower() if name in BUILT_IN_TERMS else name
    assert tomllib.loads(text) == {"rubrics": {name: {"shares": {term: 1}}}}
    if name.isalnum():
        assert Rules(**tomllib.loads(text.replace("# missing", "missing"))).rubrics[name].missing == {term: 0.5}
