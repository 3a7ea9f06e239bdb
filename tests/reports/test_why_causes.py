"""The statistics of `why`, on seeded traffic in which the truth is known."""

import random
from collections import Counter, defaultdict
from itertools import chain

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.reports.why.causes import find_causes, onset
from scorestream.reports.why.sums import ALL, Periods, Slice, Sums, grown_slices
from tests.support.sampled import draw_run, growth_of, score_sums

RUNS = 100
USUAL = {
    "model": {"large": 5, "small-2": 3, "mini": 2},
    "task_type": {"faq": 5, "order": 3, "refund": 2},
    "environment": {"prod": 19, "staging": 1},
    "variant": {"a": 1, "b": 1},
    "policy_version": {"v1": 1},
    "pattern_id": {f"p{number}": 1 for number in range(6)},
    "tag:plan": {"free": 6, "pro": 3, None: 1},
    "tag:customer": {f"c{number}": 1 / (number + 1) for number in range(40)},
}
SMALL, REFUND = Slice("model", "small-2"), Slice("task_type", "refund")


def usual_chance(trace):
    return 0.85 - 0.35 * (trace["task_type"] == "refund") - 0.08 * (trace["model"] == "mini")


def period(chance, size, success=usual_chance, then=lambda traces, scores: None, **mix):
    """The traces' fields as columns, and their scores, which are 1 or -1: the noisiest that a composite can be."""
    traces = {}
    for name, weights in (USUAL | mix).items():
        ends = numpy.cumsum(list(weights.values()))
        traces[name] = column(weights)[ends.searchsorted(chance.random(size) * ends[-1], "right")]
    scores = numpy.where(chance.random(size) < success(traces), 1.0, -1.0)
    then(traces, scores)
    return traces, scores


def column(values):
    return numpy.array(list(values), object)


def tallied(periods, within):
    """For each slice of the traces within this one, how many have each score in each period."""
    found = defaultdict(lambda: ({}, {}))
    for at, (traces, scores) in enumerate(periods):
        inside = numpy.full(len(scores), True) if within == ALL else traces[within.field] == within.value
        for score in set(scores[inside].tolist()):
            alike = inside & (scores == score)
            found[ALL][at][score] = int(alike.sum())
            for name, values in traces.items():
                for value, n in Counter(values[alike].tolist()).items():
                    found[name, value][at][score] = n
    return {Slice(*pair): both for pair, both in found.items()}


def causes_of(*periods):
    def sums(counts):
        count, total, squares = 0, 0.0, 0.0
        for score, n in counts.items():
            count, total, squares = count + n, total + n * score, squares + n * score**2
        return Sums(count, total, squares)

    def split(within):
        return {ALL: Periods()} | {each: Periods(*map(sums, both)) for each, both in tallied(periods, within).items()}

    return find_causes(split)


def runs(before=None, sizes=(1_200, 1_200), count=RUNS, **after):
    for seed in range(count):
        chance = numpy.random.RandomState([seed])
        yield causes_of(period(chance, sizes[0], **before or {}), period(chance, sizes[1], **after))


def named_first(found, planted, kind):
    return sum(bool(causes) and causes[0][:2] == (planted, kind) for causes in found)


def lower(planted, by):
    return lambda trace: usual_chance(trace) - by * (trace[planted.field] == planted.value)


@pytest.mark.parametrize(
    ("planted", "by"),
    [(SMALL, 0.25), (Slice("pattern_id", "p3"), 0.35), (Slice("tag:plan", "pro"), 0.25), (Slice("variant", "b"), 0.2)],
)
def test_a_slice_that_got_worse_is_named_first_in_95_of_100_runs(planted, by):
    assert named_first(runs(success=lower(planted, by)), planted, "step") >= 95


@pytest.mark.parametrize("share_of_old", [3, 0])
def test_a_new_slice_is_named_first_in_95_of_100_runs_even_where_it_took_all_the_traffic(share_of_old):
    new = Slice("policy_version", "v2")
    found = runs(success=lower(new, 0.2), policy_version={"v1": share_of_old, "v2": 1})
    assert named_first(found, new, "mix") >= 95


def test_a_shift_in_the_mix_is_named_first_in_95_of_100_runs_and_blames_no_slice():
    found = list(runs(task_type={"faq": 5, "order": 3, "refund": 6}))
    assert named_first(found, REFUND, "mix") >= 95
    assert sum(any(cause.kind == "step" for cause in causes) for causes in found) <= 5


def test_a_model_that_only_took_on_more_hard_tasks_is_not_blamed():
    def route(traces, scores):
        traces["model"][traces["task_type"] == "refund"] = "small-2"

    found = runs({"then": route}, then=route, task_type={"faq": 5, "order": 3, "refund": 6})
    assert named_first(found, REFUND, "mix") >= 95


def test_the_pattern_that_failed_runs_take_does_not_hide_the_cause():
    def stray(traces, scores):
        traces["pattern_id"][scores < 0] = "gave-up"

    assert named_first(runs({"then": stray}, then=stray, success=lower(SMALL, 0.3)), SMALL, "step") >= 95


def test_a_shift_among_patterns_is_named_where_nothing_else_explains_the_change():
    hard = Slice("pattern_id", "p0")
    found = runs({"success": lower(hard, 0.4)}, success=lower(hard, 0.4), pattern_id=USUAL["pattern_id"] | {"p0": 3})
    assert named_first(found, hard, "mix") >= 95


@pytest.mark.parametrize(
    ("sizes", "success"),
    [((1_200, 1_200), usual_chance), ((40, 40), usual_chance), ((1_500, 60), lambda trace: 0.97)],
    ids=["busy", "quiet", "rare failures"],
)
def test_where_nothing_changed_a_cause_is_named_in_at_most_5_of_100_runs(sizes, success):
    assert sum(map(bool, runs({"success": success}, sizes, 200, success=success))) <= 10


def test_a_shift_between_slices_that_score_alike_is_no_cause():
    assert sum(map(bool, runs(variant={"a": 1, "b": 4}, policy_version={"v1": 1, "v2": 1}))) <= 5


@pytest.mark.parametrize("versions", [2, 5])
def test_versions_that_only_follow_time_are_not_blamed_for_a_model_that_fell_in_mid_period(versions):
    def success(trace):
        is_late = trace["policy_version"] >= f"v{versions // 2}"
        return usual_chance(trace) - 0.4 * (trace["model"] == SMALL.value) * is_late

    old, new = ({f"{letter}{at}": 1 for at in range(versions)} for letter in "uv")
    found = runs({"policy_version": old}, (10_000, 10_000), 10, success=success, policy_version=new)
    assert [[cause[:2] for cause in causes] for causes in found] == [[(SMALL, "step")]] * 10


def test_a_worse_version_is_still_named_beside_a_model_that_fell():
    new = Slice("policy_version", "v2")

    def success(trace):
        return lower(SMALL, 0.25)(trace) - 0.12 * (trace[new.field] == new.value)

    found = runs(None, (4_000, 4_000), 20, success=success, policy_version={"v1": 1, "v2": 1})
    assert sum({cause.slice for cause in causes} == {SMALL, new} for causes in found) >= 19


def test_a_fall_in_all_traffic_is_not_laid_on_one_slice():
    assert sum(map(bool, runs(success=lambda trace: usual_chance(trace) - 0.2))) <= 5


def test_two_causes_at_once_each_get_their_own_part():
    (causes,) = runs(
        None, (20_000, 20_000), 1, success=lower(SMALL, 0.3), task_type={"faq": 5, "order": 3, "refund": 4}
    )
    assert [cause[:3] for cause in causes] == [
        (SMALL, "step", pytest.approx(2 * -0.3 * 0.3, abs=0.02)),
        (REFUND, "mix", pytest.approx(2 * -0.35 * (4 / 12 - 2 / 10), abs=0.02)),
    ]


def sampled_runs(before, after, size, count=40):
    """The causes where `before` and `after` give each trace's model the arguments of `draw_run`."""
    for seed in range(count):
        chance, periods = numpy.random.RandomState([seed]), []
        for world in (before, after):
            traces, _ = period(chance, size)
            periods.append((traces, column(draw_run(chance, *world(model)) for model in traces["model"])))

        def summed(within, periods=periods):
            return {each: tuple(map(score_sums, both)) for each, both in tallied(periods, within).items()}

        def split(within, every=summed(ALL)):  # noqa: B008
            slices = every if within == ALL else summed(within)
            growths = {sums: growth_of(sums) for both in (every[ALL], *slices.values()) for sums in both}
            return grown_slices(slices, every[ALL], growths)

        yield find_causes(split)


def is_small(model):
    return model == "small-2"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda model: [0.1], lambda model: [0.1]),
        (lambda model: [0.03], lambda model: [0.03]),
        (lambda model: [1], lambda model: [0.1]),
        (lambda model: [1], lambda model: [0.1 if is_small(model) else 1]),
    ],
    ids=["a tenth", "too few to carry the rest", "fewer everywhere", "fewer in one slice"],
)
def test_how_many_runs_are_judged_is_a_cause_in_at_most_2_of_40_runs(before, after):
    assert sum(map(bool, sampled_runs(before, after, 1_200))) <= 2


@pytest.mark.parametrize("worse", [(0.2, 0.5), (0.2, 0.1, 0.25)], ids=["crashes", "judged"])
def test_a_slice_that_got_worse_is_named_first_in_38_of_40_runs_where_a_fifth_is_judged(worse):
    found = sampled_runs(lambda model: [0.2], lambda model: worse if is_small(model) else [0.2], 2_000)
    assert named_first(found, SMALL, "step") >= 38


TRACES = st.lists(
    st.tuples(
        st.sampled_from("ab"), st.sampled_from(["x", "y", None]), st.sampled_from([-1, 0.1, 1]), st.integers(1, 40)
    ),
    max_size=6,
)


@given(TRACES, TRACES)
def test_any_traffic_gives_causes_largest_first_and_the_same_traffic_twice_gives_none(before, after):
    def as_period(kinds):
        rows = [kind for *kind, times in kinds for _ in range(times)]
        models, tags, scores = (column(row[at] for row in rows) for at in range(3))
        return {"model": models, "tag:k": tags}, scores

    before, after = as_period(before), as_period(after)
    sizes = [abs(cause.contribution) for cause in causes_of(before, after)]
    assert sizes == sorted(sizes, reverse=True)
    assert causes_of(before, before) == []


def test_the_onset_is_where_the_mean_steps():
    assert onset([Sums(5, 4.0)] * 7 + [Sums(3, 0.3)] * 2) == 7
    assert onset([Sums(5, 4.0)]) is None


KIND = "category:kind"


def judged(coverage=1.0, failures=("loop", "refusal"), success="none"):
    """Gives a share of the traces a category that follows their score."""
    chance = random.Random(0)

    def kind(score):
        return (success if score > 0 else chance.choice(failures)) if chance.random() < coverage else None

    def then(traces, scores):
        traces[KIND] = column(map(kind, scores))

    return then


@pytest.mark.parametrize("success", ["none", None])
def test_a_kind_of_failure_that_spread_everywhere_is_named(success):
    worse = {"success": lambda trace: usual_chance(trace) - 0.25}
    before, after = (judged(1, kinds, success) for kinds in (["loop", "refusal"], ["loop"] + ["refusal"] * 3))
    assert named_first(runs({"then": before}, count=10, then=after, **worse), Slice(KIND, "refusal"), "mix") >= 9


def test_a_category_does_not_hide_the_model_that_got_worse():
    assert (
        named_first(runs({"then": judged()}, count=10, then=judged(), success=lower(SMALL, 0.4)), SMALL, "step") == 10
    )


@pytest.mark.parametrize("coverage", [0, 0.3])
def test_a_judge_that_now_sees_more_traces_is_no_cause(coverage):
    found = chain.from_iterable(runs({"then": judged(coverage)}, count=10, then=judged()))
    assert [cause for cause in found if cause.slice.field == KIND] == []
