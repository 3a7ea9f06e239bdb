"""A judge that sleeps 200 ms, 64 calls at once: its rate, and scoring beside a backlog of 100,000 evaluations."""

import time
from datetime import datetime

import orjson

from benchmarks.bench import say
from benchmarks.draining import appended, await_group, await_scored, await_true, median_figure, start_workers
from benchmarks.programs.sleeping_judge import SLEEP_SECONDS
from benchmarks.report import Figure, percentile
from benchmarks.stream import Event, publish, publish_steadily, rating
from benchmarks.usage import peak_memory_mb

CONCURRENCY = 64
CONFIG = f"""
[rewards]
window = "0s"
[evaluations]
modules = ["benchmarks.programs.sleeping_judge"]
concurrency = {CONCURRENCY}
"""
EVALUATIONS = 6_400
WAITING = 100_000
SPARE = 20_000
RATINGS_A_SECOND = 200
RATING_SECONDS = 10


def measure(bench):
    rates = [_rate(bench) for _ in range(bench.runs)]
    yield (rate := median_figure("evaluations", rates, "a second"))
    yield Figure("of the ideal rate", 100 * rate.value * SLEEP_SECONDS / CONCURRENCY, "%", at_least=80)
    yield from _beside_a_backlog(bench)


def judged_outcomes(count):
    for number in range(count):
        urn = f"urn:example:trace:acme:{number}"
        outcome = {"trace_urn": urn, "status": "success", "input": f"Question {number}? " * 10, "output": "Answer."}
        yield Event("outcomes", urn.encode(), orjson.dumps(outcome))


def _count(site, condition):
    return site.sql(f"SELECT count(*) FROM results WHERE {condition}")[0]["count"]


def working_seconds(results):
    """From the first claim to the last result published."""
    first = min(datetime.fromisoformat(result["last_ts"]) for _, result in results if result["status"] == "running")
    return max(at for at, result in results if result["status"] == "done") - first.timestamp()


def _rate(bench):
    """On one worker that also scores and freezes rewards."""
    count = bench.scaled(EVALUATIONS, least=10 * CONCURRENCY)
    with bench.site(CONFIG) as site:
        publish(site, list(judged_outcomes(count)))
        workers = start_workers(site)
        await_true(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == count, workers, "every reward")
        assert _count(site, "status = 'done' AND attempts = 1") == count
        assert site.sql("SELECT DISTINCT correctness FROM rewards") == [{"correctness": 0.75}]
        results = list(appended(site, "results"))
    rate = count / working_seconds(results)
    say(f"scorestream: {count:,} evaluations at {rate:,.0f} a second")
    return rate


def _beside_a_backlog(bench):
    """More are published than must wait, since the judge works on meanwhile."""
    count = bench.scaled(WAITING)
    with bench.site(CONFIG) as site:
        publish(site, list(judged_outcomes(count + SPARE)))
        workers = start_workers(site)
        await_group(site, workers)
        await_scored(site, workers)
        urns = [f"urn:example:trace:acme:rated-{n}" for n in range(RATINGS_A_SECOND * bench.scaled(RATING_SECONDS, 3))]
        sent = publish_steadily(site, [rating(urn, 1, time.time(), 1, "vote") for urn in urns], RATINGS_A_SECOND)
        await_scored(site, workers)
        waiting, peak_mb = _count(site, "status = 'none'"), peak_memory_mb(workers[0].pid)
        scored = {score["trace_urn"]: at for at, score in appended(site, "scores") if "rated" in score["trace_urn"]}
    delays = [1_000 * (scored[urn] - at) for urn, at in zip(urns, sent, strict=True)]
    yield Figure("still waiting after the ratings", waiting, "evaluations", at_least=count)
    yield Figure("peak memory", peak_mb, "MB", at_most=300)
    yield Figure("rating to score beside them, p50", percentile(delays, 50), "ms")
    yield Figure("rating to score beside them, p99", percentile(delays, 99), "ms", at_most=1_000)
