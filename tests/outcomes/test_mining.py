"""Mining, against the rule written out plainly."""

from functools import cache
from itertools import groupby, permutations
from statistics import mean

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from scorestream.outcomes.derived import Measure
from scorestream.outcomes.mining import MAX_PATTERNS, Miner
from scorestream.outcomes.paths import path_id, task_pool

POOL = task_pool({"task_type": "task", "agent": "a"})


def outcome(steps, status="success"):
    return {"tenant_id": "t", "task_type": "task", "status": status, "steps": list(steps), "step_count": len(steps)}


def miner_after(history):
    miner = Miner()
    miner.candidates["t", POOL] = {}
    for steps in history:
        miner.measure(outcome(steps))
        miner.count(outcome(steps), 1)
    return miner


@cache
def lcs(one, other):
    if not one or not other:
        return 0
    return 1 + lcs(one[1:], other[1:]) if one[0] == other[0] else max(lcs(one[1:], other), lcs(one, other[1:]))


def collapsed(steps):
    return tuple(step for step, _ in groupby(steps))


paths = st.lists(st.sampled_from(["a", "b", "look up"]), max_size=5).map(tuple)


@given(st.lists(st.tuples(paths, st.integers(1, 6)), max_size=8), paths)
def test_a_trace_gets_the_nearest_pattern_and_its_mean_step_count(taken, steps):
    history = [path for path, times in taken for _ in range(times)]
    counts = {key: [len(path) for path in history if collapsed(path) == key] for key in map(collapsed, history)}
    patterns = [key for key, lengths in counts.items() if key and len(lengths) >= 5]
    own = collapsed(steps)
    best = min(
        patterns, key=lambda p: (-2 * lcs(own, p) / (len(own) + len(p)), -len(p), path_id(POOL, p)), default=None
    )

    measure = miner_after(history).measure(outcome(steps, "failure"))
    if best is None:
        assert (measure.pattern_id, measure.pattern_score) == (None, None)
        assert measure.baseline == (approx(mean(map(len, history))) if len(history) >= 5 else None)
    else:
        assert measure.pattern_id == path_id(POOL, best)
        assert (measure.pattern_score, measure.baseline) == approx(
            (lcs(steps, best) / len(best) / 2, mean(counts[best]))
        )


def test_past_the_bound_a_trace_still_gets_the_pattern_that_it_took_exactly():
    many = list(permutations("abcde"))
    miner = miner_after(many * 5)
    assert len(miner.candidates["t", POOL]) == MAX_PATTERNS < len(many)
    assert miner.measure(outcome(many[-1])).pattern_id == path_id(POOL, many[-1])


@given(st.integers(0, 6), st.floats(0, 6))
def test_efficiency_is_1_exactly_where_the_steps_do_not_exceed_the_baseline(steps, baseline):
    efficiency = Measure(step_count=steps, baseline=baseline).efficiency_score
    assert efficiency == (1 if steps <= baseline else baseline / steps)
