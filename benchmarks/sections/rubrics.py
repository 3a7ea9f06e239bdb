"""The plain stream under a rubric, with each composite checked by the rubric's formula."""

from statistics import fmean

from rapidfuzz.distance import LCSseq

from benchmarks.draining import cpu_figure, drain, median_figure, memory_figure, plain_rate, rate_figure
from benchmarks.report import Figure
from benchmarks.stream import PLAIN_EVENTS, plain_stream

CONFIG = """
[rubrics."*"]
gate = "OUTCOME"
pass_at = 0.5
shares = { USER_RATING = 3, PATH = 2, BUDGET = 1, COMPLAINTS = 1 }
budget = { steps = 6 }
"""


def rubric_composite(status, votes, steps, expected):
    """No trace of the stream has a complaint."""
    rating = fmean((score + 1) / 2 for _, score in votes[1:])
    path = LCSseq.similarity(steps, expected) / max(len(steps), len(expected))
    quality = (3 * rating + 2 * path + 6 / max(6, len(steps)) + 1) / 7
    return {"success": 1, "partial": 0.5}.get(status, 0) * (0.5 + quality) - 0.5


def measure(bench):
    stream = plain_stream(bench.scaled(PLAIN_EVENTS), formula=rubric_composite)
    runs = [drain(bench, stream, CONFIG) for _ in range(bench.runs)]
    yield (rate := rate_figure("under a rubric", runs))
    yield Figure("of the plain rate", 100 * rate.value / plain_rate(bench), "%")
    yield memory_figure("peak memory", runs, at_most=300)
    for part in ("worker", "Postgres"):
        yield cpu_figure(f"CPU for each event: {part}", runs, part)
    yield median_figure("in Postgres for each trace", (r.stored_bytes / len(stream.composites) for r in runs), "bytes")
