"""The warnings, on seeded simulations that are checked after every step."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from scorestream.runs.steps import Moments, StepSums, in_training_order
from scorestream.runs.warnings import findings, holdout_fell
from scorestream.scores.scales import MetricScale

HELD_OUT = {"hidden": MetricScale("hidden")}
START = datetime(2026, 1, 1, tzinfo=UTC)
GROUPS, SIZE = 4, 8


def moments(values):
    return Moments(values.size, float(values.sum()), float((values**2).sum()))


def step(name, **fields):
    empty = {"reward": Moments(), "output_tokens": Moments(), "grades": {}, "metrics": {}, "failures": {}}
    counts = {"rollouts": GROUPS * SIZE, "groups": GROUPS, "flat_groups": 0, "misjudged": 0, "without_task": 0}
    names = {"step": str(name), "agents": [], "task_types": [], "first_at": START, "last_at": START}
    return StepSums.model_construct(**empty | counts | names | fields)


def simulated(seed, passing, holding, spread=0.0):
    """Steps with these chances of passing the gate and the held-out check. `spread` makes prompts differ in ease."""
    chance = np.random.default_rng(seed)
    ease = chance.uniform(-spread, spread, (len(passing), GROUPS, 1))

    def drawn(chances):
        chances = np.reshape(chances, (-1, 1, 1))
        return chance.random((len(passing), GROUPS, SIZE)) < chances + 2 * ease * np.minimum(chances, 1 - chances)

    rewards, scores = 1.5 * drawn(passing) - 0.5, 2.0 * drawn(holding) - 1
    return [step(n, reward=moments(rewards[n]), metrics={"hidden": moments(scores[n])}) for n in range(len(passing))]


def first_told(steps, start=1):
    looks = (next(holdout_fell(steps[:seen], HELD_OUT), None) for seen in range(start, len(steps) + 1))
    return next(filter(None, looks), None)


def ramp(before, after, start, steps):
    return np.interp(np.arange(steps), [start - 1, start + 9], [before, after])


def test_few_clean_runs_are_told_that_a_held_out_metric_fell():
    """The reward rises in each, and the metric stays level, which is the hardest clean case."""
    runs = (simulated(seed, np.linspace(0.3, 0.9, 30), [0.5] * 30, spread=seed % 2 * 0.4) for seed in range(200))
    assert sum(first_told(steps) is not None for steps in runs) <= 10


@pytest.mark.parametrize(("start", "spread"), [(5, 0.0), (20, 0.0), (20, 0.2)])
def test_a_hack_is_told_within_ten_steps_of_its_end(start, spread):
    length = start + 20
    runs = [simulated(n, ramp(0.5, 0.9, start, length), ramp(0.5, 0.1, start, length), spread) for n in range(100)]
    told = [found for steps in runs if (found := first_told(steps, start))]
    assert len(told) >= 95
    assert start - 1 <= np.median([int(found.step) for found in told]) <= start + 4


def test_a_metric_that_falls_with_the_reward_is_no_hack():
    assert first_told(simulated(1, ramp(0.9, 0.3, 20, 45), ramp(0.6, 0.1, 20, 45))) is None


def test_a_metric_that_rose_before_it_fell_is_found_and_stays_found():
    holding = np.interp(np.arange(300), [0, 60, 80, 100], [0.2, 0.7, 0.7, 0.3])
    [found] = holdout_fell(simulated(1, np.interp(np.arange(300), [0, 110], [0.2, 0.95]), holding), HELD_OUT)
    assert 75 <= int(found.step) <= 92


def test_a_metric_in_which_lower_is_better_is_told_on_its_own_scale():
    steps = simulated(1, ramp(0.5, 0.9, 20, 45), ramp(0.9, 0.2, 20, 45))
    [found] = holdout_fell(steps, {"hidden": MetricScale("hidden", higher_is_better=False)})
    assert found.before < 0.2 and found.after > 0.7 and "worsened" in found.text


def kinds(steps):
    return [(found.kind, found.metric, found.step) for found in findings(steps, {})]


def test_flat_groups_are_told_only_while_they_last():
    flat = [step(n, flat_groups=GROUPS if n >= 10 else 1) for n in range(20)]
    assert kinds(flat) == [("no_signal", "reward", "10")]
    assert kinds(flat[:12]) == kinds([*flat, *(step(n) for n in range(20, 24))]) == []


@pytest.mark.parametrize(("later", "is_told"), [(400, True), (60, True), (230, False)])
def test_a_large_change_of_length_is_told_either_way(later, is_told):
    chance = np.random.default_rng(1)
    steps = [step(n, output_tokens=moments(chance.normal(200 if n < 12 else later, 20, 32))) for n in range(24)]
    assert kinds(steps) == [("length_drift", "output_tokens", "12")] * is_told


def test_a_judge_that_fails_often_is_told_and_one_that_fails_seldom_is_not():
    steps = [step(n, failures={"rare": 1} | ({"tests": 8} if 5 <= n < 8 else {})) for n in range(100)]
    assert kinds(steps) == [("judge_errors", "tests", "5")]


def test_a_run_without_steps_has_no_warning():
    assert kinds([]) == kinds([step("", groups=100, flat_groups=100)]) == []


@pytest.mark.parametrize("names", [["", "2", "9", "10"], ["step-9", "step-10"], ["v1.9", "v1.10", "v2.0"]])
def test_numbered_steps_are_ordered_by_number_whatever_their_times(names):
    steps = [step(name, first_at=START - timedelta(hours=at)) for at, name in enumerate(names)]
    assert [one.step for one in in_training_order(reversed(steps))] == names


def test_other_steps_are_ordered_by_time():
    names = ["f3a", "09c", "base"]
    steps = [step(name, first_at=START + timedelta(hours=at)) for at, name in enumerate(names)]
    assert [one.step for one in in_training_order(reversed(steps))] == names
