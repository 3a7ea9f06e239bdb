"""How long `RewardFunction` makes a trainer wait for a step's rewards, with a judge that takes no time."""

import random
import time
import uuid
from contextlib import contextmanager
from multiprocessing import get_context
from types import SimpleNamespace

from benchmarks.draining import await_group, message_count, start_workers
from benchmarks.programs import instant_judge
from benchmarks.report import Figure, percentile
from benchmarks.stream import STEADY_EVENTS_A_SECOND, plain_stream, publish_steadily
from scorestream import Client, RewardFunction
from tests.support.waiting import eventually

CONFIG = f'[evaluations]\nmodules = ["{instant_judge.__name__}"]'
COMPLETIONS = 64
STEPS = 100
LONGEST_STEP_SECONDS = 0.4
"""The trainer pauses for up to this long between calls, so that they fall on every phase of the worker's timers."""


def measure(bench):
    steps = bench.scaled(STEPS, least=5)
    with bench.site(CONFIG) as site:
        await_group(site, start_workers(site))
        for judge, step in (("a Feedback", _judged_by_a_feedback), ("signals", _judged_by_signals)):
            waits = _waits(site, step, steps)
            yield Figure(f"judged by {judge}, p50", percentile(waits, 50), "s", at_most=0.1)
            yield Figure(f"judged by {judge}, p99", percentile(waits, 99), "s", at_most=0.3)
        with _beside_traffic(site, seconds=10 + 1.2 * steps):
            waits = _waits(site, _judged_by_a_feedback, steps)
        yield Figure("by a Feedback, beside steady traffic, p50", percentile(waits, 50), "s")
        yield Figure("by a Feedback, beside steady traffic, p99", percentile(waits, 99), "s", at_most=1)


def _waits(site, step, steps):
    """The first call, which connects, is left out. Every reward is checked."""
    rng, waits = random.Random(1), []
    with (
        RewardFunction(
            settings=site.settings, task_type=instant_judge.TASK_TYPE, allow_mean=True, run_id="bench"
        ) as rewards,
        Client(settings=site.settings) as client,
    ):
        for _ in range(1 + steps):
            time.sleep(rng.uniform(0, LONGEST_STEP_SECONDS))
            results = [rng.randrange(5) / 4 for _ in range(COMPLETIONS)]
            began_at = time.monotonic()
            given = step(rewards, client, results)
            waits.append(time.monotonic() - began_at)
            assert given == [2 * result - 1 for result in results], given
    return waits[1:]


def _judged_by_a_feedback(rewards, _, results):
    return rewards(["A prompt"] * len(results), list(map(str, results)))


def _judged_by_signals(rewards, client, results):
    urns = [uuid.uuid4().hex for _ in results]
    for urn, result in zip(urns, results, strict=True):
        client.signal(trace_urn=urn, feedback_source="EVALUATOR", metric="verifier", score=2 * result - 1)
    client.flush()
    return rewards.score({"trace_urn": urn, "task_type": "judged outside"} for urn in urns)


@contextmanager
def _beside_traffic(site, seconds):
    """Another process publishes, so that the trainer does not share its interpreter."""
    events = plain_stream(round(STEADY_EVENTS_A_SECOND * seconds)).events
    place = SimpleNamespace(prefix=site.prefix, settings=site.settings)
    publisher = get_context("spawn").Process(target=publish_steadily, args=(place, events, STEADY_EVENTS_A_SECOND))
    before = message_count(site, "signals")
    publisher.start()
    try:
        eventually(lambda: message_count(site, "signals") > before + STEADY_EVENTS_A_SECOND, what="the traffic")
        yield
        assert publisher.is_alive(), "the traffic ended before the trainer's last step"
    finally:
        publisher.kill()
        publisher.join()
