"""Which changes are regressions."""

import random

import pytest

from scorestream.runs.verdicts import RETRIES, Ruling, Try, judge_task

LOST = Try("t", {}, is_lost=True)


def scored(score, version="1", **others):
    return Try("t", {name: Ruling(version, value, 1) for name, value in {"quality": score, **others}.items()})


def verdict(before, after, margin=0.1):
    before, after = ([one if isinstance(one, Try) else scored(one) for one in side] for side in (before, after))
    return judge_task(before, after, margin).verdict


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([0.8], [0.7], "same"),
        ([0.8], [0.69], "regression"),
        ([0.8], [0.95], "better"),
        ([1], [-1, 1], "flaky"),
        ([1, 1, -1], [-1, -1, -1], "regression"),
        ([1, -1, -1], [-1, -1, -1], "flaky"),
        ([-1], [LOST], "regression"),
        ([-1], [LOST, -1], "flaky"),
        ([LOST], [LOST], "same"),
        ([Try("t", {}, trouble="No judge applied.")], [LOST], "regression"),
        ([Try("t", {}, trouble="No judge applied.")], [1], "unknown"),
        ([1], [Try("t", {}, trouble="The judge failed.")], "unknown"),
        ([1], [scored(1, added=-1)], "same"),
        ([1], [scored(-1, version="2")], "unknown"),
        ([1], [Try("t", {"other": Ruling("1", 1, 1)})], "unknown"),
        ([scored(1)._replace(composite=0.9)], [scored(1)._replace(composite=0.5)], "regression"),
        ([], [1], "unpaired"),
    ],
)
def test_a_tasks_verdict(before, after, expected):
    assert verdict(before, after) == expected


def share_called_worse(draw_before, draw_after, trials, tasks=4_000):
    worse = 0
    for _ in range(tasks):
        before, after = [draw_before() for _ in range(trials)], [draw_after() for _ in range(trials)]
        while (found := verdict(before, after)) == "regression" and len(after) < trials + RETRIES:
            after.append(scored(draw_after())._replace(is_retry=True))
        worse += found == "regression"
    return worse / tasks


@pytest.mark.parametrize(
    ("rate", "most_with_one", "most_with_three"), [(0.9, 0.001, 0.001), (0.5, 0.012, 0.004), (0.15, 0.07, 0.025)]
)
def test_an_unchanged_random_agent_is_seldom_called_worse(rate, most_with_one, most_with_three):
    chance = random.Random(1).random

    def draw():
        return 1 if chance() < rate else -1

    shares = share_called_worse(draw, draw, 1), share_called_worse(draw, draw, 3)
    print(rate, shares)
    assert shares[0] <= most_with_one and shares[1] <= most_with_three
