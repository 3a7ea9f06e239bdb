"""A ready-made judge, with its cap, against a provider on loopback that takes 200 ms: 64 calls at once."""

from benchmarks.draining import appended, await_true, median_figure, start_workers
from benchmarks.report import Figure
from benchmarks.sections.evaluations import CONCURRENCY, EVALUATIONS, judged_outcomes, working_seconds
from benchmarks.stream import publish
from benchmarks.usage import peak_memory_mb
from tests.support.provider import StandIn

PROVIDER_SECONDS = 0.2
CONFIG = """
[rewards]
window = "0s"
[evaluations]
concurrency = {concurrency}
[judging]
model = "gpt-4o-mini"
base_url = "{url}"
[judges.helpfulness]
"""


def measure(bench):
    rates, peaks_mb = zip(*(_run(bench) for _ in range(bench.runs)), strict=True)
    yield (rate := median_figure("judged", rates, "a second"))
    yield Figure("of the ideal rate", 100 * rate.value * PROVIDER_SECONDS / CONCURRENCY, "%", at_least=80)
    yield Figure("peak memory, with the judges' process", max(peaks_mb), "MB", at_most=300)


def _run(bench):
    """On one worker that also scores and freezes rewards."""
    count = bench.scaled(EVALUATIONS, least=10 * CONCURRENCY)
    with (
        StandIn(delay_seconds=PROVIDER_SECONDS) as provider,
        bench.site(CONFIG.format(concurrency=CONCURRENCY, url=provider.url)) as site,
    ):
        publish(site, list(judged_outcomes(count)))
        workers = start_workers(site)
        await_true(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == count, workers, "every reward")
        peak_mb = peak_memory_mb(workers[0].pid)
        assert site.sql("SELECT DISTINCT result, attempts FROM results") == [{"result": 1, "attempts": 1}]
        assert site.sql("SELECT sum(requests) FROM judge_spending")[0]["sum"] == len(provider.asked) == count
        results = list(appended(site, "results"))
    return count / working_seconds(results), peak_mb
