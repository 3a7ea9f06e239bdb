"""Many `ascore` calls at once, by Kafka and by HTTP, and a step's rewards by HTTP, with a judge that takes no time."""

import asyncio
import random
import time

import psutil

from benchmarks.draining import await_group, start_workers
from benchmarks.programs import instant_judge
from benchmarks.report import Figure, percentile
from benchmarks.sections.trainer import COMPLETIONS, CONFIG, LONGEST_STEP_SECONDS, STEPS
from scorestream import RewardFunction
from tests.support.serving import make_key

CALLS = 256
BURSTS = 20
OPTIONS = {"task_type": instant_judge.TASK_TYPE, "allow_mean": True, "run_id": "bench"}


def measure(bench):
    rng = random.Random(1)
    with bench.site(CONFIG) as site:
        by_http = {"key": make_key(site, "write", "default"), "url": site.start("serve", "--port", 0).url}
        await_group(site, start_workers(site))
        for way, options in (("Kafka", {"settings": site.settings}), ("HTTP", by_http)):
            before = psutil.Process().num_threads()
            with RewardFunction(**OPTIONS, **options) as function:
                bursts = [asyncio.run(_burst(function, rng)) for _ in range(1 + bench.scaled(BURSTS, least=3))]
            waits, name = [seconds for seconds, _ in bursts[1:]], f"{CALLS} calls at once by {way}"
            yield Figure(f"{name}, p50", percentile(waits, 50), "s", at_most=1)
            yield Figure(f"{name}, slowest", max(waits), "s", at_most=1)
            yield Figure(f"{name}, threads", max(threads for _, threads in bursts) - before, "threads", at_most=19)
        with RewardFunction(**OPTIONS, **by_http) as function:
            waits = [_step(function, rng) for _ in range(1 + bench.scaled(STEPS, least=5))][1:]
        yield Figure(f"{COMPLETIONS} completions by HTTP, p50", percentile(waits, 50), "s", at_most=0.15)
        yield Figure(f"{COMPLETIONS} completions by HTTP, p99", percentile(waits, 99), "s")


def _after_a_pause(rng, count):
    """The results for the judge to give. The pause lets calls fall on every phase of the worker's timers."""
    time.sleep(rng.uniform(0, LONGEST_STEP_SECONDS))
    return [rng.randrange(5) / 4 for _ in range(count)]


async def _burst(function, rng):
    """The seconds that all the calls took, and the most threads that the process had meanwhile."""
    results, process, threads = _after_a_pause(rng, CALLS), psutil.Process(), []
    began_at = time.monotonic()
    calls = asyncio.gather(*(function.ascore([{"input": "A prompt", "output": str(result)}]) for result in results))
    while not calls.done():
        await asyncio.wait([calls], timeout=0.02)
        threads.append(process.num_threads())
    seconds = time.monotonic() - began_at
    assert [reward.reward for [reward] in calls.result()] == [2 * result - 1 for result in results]
    return seconds, max(threads)


def _step(function, rng):
    results = _after_a_pause(rng, COMPLETIONS)
    began_at = time.monotonic()
    given = function(["A prompt"] * len(results), list(map(str, results)))
    seconds = time.monotonic() - began_at
    assert given == [2 * result - 1 for result in results], given
    return seconds
