import random
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.reports.ab_test import clearly_differ
from scorestream.reports.paired import Pairs, compare_pairs, rules_out
from tests.support.sampled import draw_run, growth_of, score_sums, true_mean

RUNS, TASKS = 1_000, 500


def share_with_a_verdict(win, loss, chance_of_win, chance_of_loss, seed, tasks=TASKS):
    """The shares of RUNS experiments, read after every task, whose first verdict is for a and for b."""

    @cache
    def verdict(wins, losses):  # A tie leaves the wealth as it was.
        if rules_out({win: wins, loss: losses}, 0, 0.95):
            return "b"
        return "a" if rules_out({-win: wins, -loss: losses}, 0, 0.95) else "undecided"

    draws = np.random.default_rng(seed).random((RUNS, tasks))
    wins, losses = np.cumsum(draws < chance_of_win, 1).tolist(), np.cumsum(draws > 1 - chance_of_loss, 1).tolist()
    firsts = []
    for run in range(RUNS):
        looks = enumerate(zip(wins[run], losses[run], strict=True), 1)
        seen, (won, lost) = next(
            (look for look in looks if verdict(*look[1]) != "undecided"), (tasks, (wins[run][-1], losses[run][-1]))
        )
        firsts.append(verdict(won, lost))
        if run % 20 == 0:  # The short cut says what the call that users reach says.
            assert compare_pairs([win] * won + [loss] * lost + [0] * (seen - won - lost)).verdict == firsts[-1]
    return firsts.count("a") / RUNS, firsts.count("b") / RUNS


@pytest.mark.parametrize(
    "world",
    [(2, -2, 0.25, 0.25), (2, -2, 0.05, 0.05), (0.2, -2, 10 / 11, 1 / 11)],
    ids=["coin flips", "mostly ties", "b mostly wins a little and sometimes loses a lot"],
)
def test_looking_after_every_task_gives_few_false_verdicts(world):
    false = sum(share_with_a_verdict(*world, seed=1))
    print(f"false verdicts: {false:.1%}")
    assert false <= 0.05


def test_winning_a_fifth_of_the_tasks_and_losing_a_twentieth_is_found_within_300():
    _, right = share_with_a_verdict(2, -2, 0.2, 0.05, seed=2, tasks=300)
    print(f"told apart: {right:.1%}")
    assert right >= 0.9


@pytest.mark.parametrize(("size", "wins", "verdict"), [(2, 19, "b"), (1, 19, "b"), (2, 9, "b"), (2, 8, "undecided")])
def test_a_clean_sweep_among_fifty_tasks_needs_nine_wins(size, wins, verdict):
    assert compare_pairs([size] * wins + [0] * (50 - wins)).verdict == verdict


def test_no_pair_gives_no_interval():
    assert compare_pairs([]) == (None, None, None, "undecided")


@given(st.lists(st.floats(-2, 2), min_size=1, max_size=12), st.sampled_from([1, 10, 1_000]))
def test_swapping_the_sides_mirrors_the_result_and_more_confidence_widens_it(some, copies):
    differences = some * copies
    forward, back = compare_pairs(differences), compare_pairs([-each for each in differences])
    surer = compare_pairs(differences, 0.99)
    assert (forward.low, forward.high) == pytest.approx((-back.high, -back.low), abs=1e-6)
    assert surer.low <= forward.low <= forward.difference <= forward.high <= surer.high


@pytest.mark.parametrize(
    ("counts", "differ"),
    [((0, 150, 58, 150), True), ((1, 10, 3, 10), False), ((0, 10**6, 10**4, 10**6), False), ((5, 5, 9, 9), False)],
)
def test_shares_differ_clearly_only_beyond_chance_and_by_two_points(counts, differ):
    assert clearly_differ(*counts) is differ


@pytest.mark.parametrize(("judged", "most_width"), [((1, 0.1), 1.3), ((0.4, 0.4), 1)])
def test_the_interval_covers_the_true_difference_where_only_some_runs_are_judged(judged, most_width):
    chance, truth, found = random.Random(1), true_mean(good=0.7) - true_mean(), []
    for _ in range(40):
        runs = [
            [draw_run(chance, share, good=good) for _ in range(1_000)]
            for share, good in zip(judged, (0.8, 0.7), strict=True)
        ]
        sums = {score: score_sums({score: 1}) for score in {*runs[0], *runs[1]}}
        tasks = [(sums[a], sums[b]) for a, b in zip(*runs, strict=True) if None not in (a, b)]
        pairs = Pairs.of(tasks, *(growth_of(score_sums(Counter(own))) for own in runs))
        found.append(pairs.compare(pairs, 0.95))
    assert sum(not each.low <= truth <= each.high for each in found) <= 2
    assert np.mean([each.difference for each in found]) == pytest.approx(truth, abs=0.05)
    assert max(each.high - each.low for each in found) < most_width
