import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.reports.ab_test import Sample, compare_samples, grown_sample, half_width, in_words
from tests.support.sampled import draw_run, growth_of, score_sums, true_mean

RUNS = 1_000


def sample(rewards):
    mean = sum(rewards) / len(rewards) if rewards else 0.0
    return Sample(len(rewards), mean, sum((reward - mean) ** 2 for reward in rewards))


def first_verdicts(rate_a, rate_b, traces_a_side, seed, share_of_a=0.5):
    """RUNS experiments side by side, looked at after every trace. -1 is a verdict for a, 1 for b and 0 none."""
    draw = np.random.default_rng(seed)
    counts, totals, verdicts = [0, 0], [np.zeros(RUNS), np.zeros(RUNS)], np.zeros(RUNS)
    while max(counts) <= traces_a_side:
        side = int(counts[0] > share_of_a * sum(counts))
        counts[side] += 1
        totals[side] += np.where(draw.random(RUNS) < (rate_a, rate_b)[side], 1, -1)
        if not all(counts):
            continue
        a, b = (Sample(n, total / n, n - total**2 / n) for n, total in zip(counts, totals, strict=True))
        now = np.sign(b.mean - a.mean) * (abs(b.mean - a.mean) > half_width(a, b, 0.95))
        new = np.flatnonzero((verdicts == 0) & (now != 0))
        verdicts[new] = now[new]
        for run in (*new, sum(counts) % RUNS):  # The arrays say what the call that users reach says.
            one = compare_samples(*(Sample(s.n, float(s.mean[run]), float(s.squares[run])) for s in (a, b)))
            assert one.verdict == {-1: "a", 0: "undecided", 1: "b"}[now[run]]
    return verdicts


@pytest.mark.parametrize(("rate", "share_of_a"), [(0.5, 0.5), (0.95, 0.5), (0.95, 0.9)])
def test_looking_after_every_trace_gives_few_false_verdicts(rate, share_of_a):
    false = np.mean(first_verdicts(rate, rate, 5_000, seed=1, share_of_a=share_of_a) != 0)
    print(f"false verdicts: {false:.1%}")
    assert false <= 0.04  # The promise is 5%; the margin keeps it from hanging on the seed.


@pytest.mark.parametrize("share_of_a", [0.5, 0.95, 0.99])
@pytest.mark.parametrize("rate", [0.02, 0.5, 0.8, 0.9, 0.99])
def test_small_samples_give_few_false_verdicts_even_without_variance(rate, share_of_a):
    false = np.mean(first_verdicts(rate, rate, round(30 * share_of_a / (1 - share_of_a)), 3, share_of_a) != 0)
    print(f"false verdicts: {false:.1%}")
    assert false <= 0.02


def test_a_few_bad_answers_against_many_good_ones_give_a_verdict():
    usual = sample([1] * 180 + [-1] * 20)
    verdicts = [compare_samples(usual, sample([-1] * bad)).verdict for bad in range(1, 16)]
    assert verdicts == ["undecided"] * 6 + ["a"] * 9


def test_rates_of_a_half_and_six_tenths_are_told_apart_within_2000_a_side():
    right = np.mean(first_verdicts(0.5, 0.6, 1_999, seed=2) == 1)
    print(f"told apart: {right:.1%}")
    assert right >= 0.9


def test_the_interval_is_the_published_boundary():
    a = b = Sample(500, 0.0, 499.0)  # A variance of 1, with the two imagined rewards.
    t, alpha, rho = 500, 0.03, (9.094 / 500) ** 0.5
    boundary = np.sqrt(2 * (t * rho**2 + 1) / (t**2 * rho**2) * np.log(np.sqrt(t * rho**2 + 1) / alpha))
    assert half_width(a, b, 0.95) == pytest.approx(2**0.5 * boundary, rel=1e-4)


@pytest.mark.parametrize(("a", "b"), [([], []), ([], [1] * 50)])
def test_too_few_rewards_give_no_verdict(a, b):
    assert compare_samples(sample(a), sample(b))[1:] == (None, None, "undecided")
    assert "too few rewards" in in_words("x", sample(a), "y", sample(b), 0.95)


@pytest.mark.parametrize(("a", "b", "verdict"), [(1, 1, "undecided"), (0.9, 1, "undecided"), (-1, 1, "b")])
def test_no_variance_is_said_and_is_not_taken_for_certainty(a, b, verdict):
    a, b = sample([a] * 40), sample([b] * 40)
    found = compare_samples(a, b)
    assert (found.verdict, found.low < found.high) == (verdict, True)
    assert "x and y have no variance" in in_words("x", a, "y", b, 0.95)


rewards = st.lists(st.floats(-1, 1), min_size=1, max_size=60)


@given(rewards, rewards)
def test_swapping_the_sides_mirrors_the_result_and_more_confidence_widens_it(a, b):
    a, b = sample(a), sample(b)
    forward, back, surer = compare_samples(a, b), compare_samples(b, a), compare_samples(a, b, 0.99)
    assert (forward.low, forward.high) == pytest.approx((-back.high, -back.low))
    assert back.verdict == {"a": "b", "b": "a", "undecided": "undecided"}[forward.verdict]
    assert surer.low <= forward.low <= forward.difference <= forward.high <= surer.high


@pytest.mark.parametrize("judged", [(1, 0.1), (0.1, 0.1), (1, 0.02)])
def test_the_interval_covers_the_true_difference_where_only_some_runs_are_judged(judged):
    chance, truth, missed = random.Random(1), true_mean(good=0.7) - true_mean(), 0
    for _ in range(200):
        counts, bounds = (Counter(), Counter()), []
        for _ in range(10):  # Each experiment is looked at ten times.
            for own, share, good in zip(counts, judged, (0.8, 0.7), strict=True):
                own.update(draw_run(chance, share, good=good) for _ in range(200))
            sides = [score_sums(own) for own in counts]
            if all(map(growth_of, sides)):
                bounds.append(compare_samples(*(grown_sample(sums, growth_of(sums)) for sums in sides))[1:3])
        assert bounds[-1][0] is not None
        missed += any(low is not None and not low <= truth <= high for low, high in bounds)
    print(f"missed: {missed / 200:.1%}")
    assert missed <= 10
