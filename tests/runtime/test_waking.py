"""Wakeups carry a reward from loop to loop, and rounds of fetching follow the traffic."""

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.programs import instant_judge
from scorestream import Client, RewardFunction
from scorestream.evaluations.store.deferring import MOST_CALLS
from scorestream.runtime.seam.pace import round_seconds
from tests.support.waiting import eventually

RATES = st.floats(0, 1e6)


@given(RATES, RATES)
def test_rounds_are_further_apart_under_more_traffic_but_within_bounds(one, other):
    slow, fast = (round_seconds(rate, trainer_waits=False) for rate in sorted((one, other)))
    assert 0.03 <= slow <= fast <= 0.12
    assert 0 < round_seconds(max(one, other), trainer_waits=True) <= 0.03


def test_rewards_and_heavy_events_need_no_timer_and_a_waiting_trainer_keeps_the_barrier(make_site):
    site = make_site(f'[evaluations]\nmodules = ["{instant_judge.__name__}"]\nretry_running = "1h"')
    worker = site.start("worker", module="tests.support.unpolled_worker")
    eventually(lambda: "Working on" in worker.log, what="the worker's partitions")
    with (
        RewardFunction(
            settings=site.settings, task_type=instant_judge.TASK_TYPE, timeout_seconds=60, allow_mean=True
        ) as rewards,
        Client(settings=site.settings) as client,
    ):
        assert rewards(["A prompt"] * 3, ["0", "0.5", "1"]) == [-1, 0, 1]

        rating = {"feedback_source": "USER_RATING", "score": -1}
        ahead = [rating | {"trace_urn": f"other {number}"} for number in range(3_000)]
        site.send("signals", *ahead, rating | {"trace_urn": "rated"}, key=b"one partition")
        assert rewards.score([{"trace_urn": "rated", "task_type": "unjudged"}]) == [-1]

        calls = [{"args": {}, "ret": 1}] * (MOST_CALLS + 1)
        client.add_feedback("rated", name="heavy", result=1, calls=calls)
    site.wait(60)
    assert site.sql("SELECT name FROM results WHERE outside") == [{"name": "heavy"}]
