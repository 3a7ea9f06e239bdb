"""scorestream beside MLflow and Phoenix: a chat agent's spans as OTLP, and then scores on its runs, over HTTP."""

import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from queue import Empty, SimpleQueue
from statistics import median

import orjson
import psycopg

from benchmarks.bench import say
from benchmarks.chat_runs import SPANS_IN_A_RUN, Prose, chat_runs
from benchmarks.draining import PATIENCE_SECONDS, Run, median_figure
from benchmarks.platforms import PLATFORMS, MLflow, Phoenix, Score, Scorestream
from benchmarks.report import Figure
from benchmarks.usage import peak_memory_mb

SCORED_RUNS = 1_000
SCORES_A_RUN = 10
"""Of each kind. Phoenix loses scores once over 10,922 wait at a time, as its query then has too many parameters."""
LOT = 100
KINDS = ("ratings", "judges' scores")
_RETRIED = (429, 502, 503, 504)
"""The statuses that OTLP has an exporter retry."""


def measure(bench):
    chosen = [kind for name, kind in PLATFORMS.items() if name in bench.products]
    spans, peaks, scores = defaultdict(list), defaultdict(list), defaultdict(list)
    for _ in range(bench.runs):
        for kind in chosen:
            count = bench.agent_runs or bench.scaled(kind.runs)
            scored = min(count, bench.agent_runs or bench.scaled(SCORED_RUNS), SCORED_RUNS)
            with kind.running(bench) as platform:
                spans[kind].append(time_spans(platform, runs := chat_runs(count)))
                peaks[kind].append({name: peak_memory_mb(pid) for name, pid in platform.pids.items()})
                if kind.scores_path and scored == count:
                    scores[kind].append(time_scores(platform, runs))
            if kind.scores_path and scored != count:
                with kind.running(bench) as platform:
                    time_spans(platform, runs := chat_runs(scored))
                    scores[kind].append(time_scores(platform, runs))

    for kind in chosen:
        yield from span_figures(kind, spans[kind], peaks[kind])
        yield from score_figures(kind, scores[kind])
    if Scorestream not in chosen:
        return
    for peer, target in ((MLflow, 8), (Phoenix, None)):
        if peer in chosen:
            ours, theirs = (median(run.rate for run in spans[kind]) for kind in (Scorestream, peer))
            yield Figure(f"spans, against {peer.name}", ours / theirs, "times", at_least=target)
    for what in KINDS if Phoenix in chosen else ():
        ours, theirs = ([runs[what].rate for runs in scores[kind]] for kind in (Scorestream, Phoenix))
        yield Figure(f"{what}, against Phoenix's best", median(ours) / max(theirs), "times", at_least=5)


def span_figures(kind, runs, peaks):
    count, is_ours = runs[0].events // SPANS_IN_A_RUN, kind is Scorestream
    yield median_figure(f"{kind.name}: {count:,} runs", (run.rate for run in runs), "spans/s")
    sizes = (run.stored_bytes / count for run in runs)
    yield median_figure(f"{kind.name}: in Postgres for a run", sizes, "bytes", at_most=40_000 if is_ours else None)
    for part in runs[0].cpu_seconds:
        times = (1e3 * run.cpu_seconds[part] / count for run in runs)
        yield median_figure(f"{kind.name}: CPU for a run, {part}", times, "ms")
    for part in peaks[0]:
        if part != "Postgres":  # Each of its processes counts the shared buffers again.
            limit = 300 if is_ours and part != "Kafka" else None
            yield Figure(f"{kind.name}: peak memory, {part}", max(peak[part] for peak in peaks), "MB", at_most=limit)


def score_figures(kind, rounds):
    for what in KINDS if rounds else ():
        runs = [by_kind[what] for by_kind in rounds]
        yield median_figure(f"{kind.name}: {what} in lots of {LOT}", (run.rate for run in runs), "scores/s")
        for part in runs[0].cpu_seconds:
            times = (1e6 * run.cpu_seconds[part] / run.events for run in runs)
            yield median_figure(f"{kind.name}: CPU for one of the {what}, {part}", times, "µs")


def time_spans(platform, runs):
    headers = {"Content-Type": "application/x-protobuf"} | platform.otlp_headers
    run = timed(platform, "/v1/traces", headers, runs.requests, platform.count_spans, runs.spans)
    platform.check_runs(runs)
    say(f"{platform.name}: {run.events:,} spans at {run.rate:,.0f} a second")
    return run


def time_scores(platform, runs):
    """A Run for each kind of score. Every stored score is compared with the one that was sent."""
    rng, sent, timings = random.Random(1), {}, {}
    prose = Prose(rng)
    for what in KINDS:
        scores = [
            Score(trace_id, f"{what[0]}{number}", rng.randrange(101) / 100, prose(60), rater)
            for trace_id in runs.trace_ids
            for number in range(SCORES_A_RUN)
            for rater in [f"user-{rng.randrange(5_000)}" if what == "ratings" else None]
        ]
        rng.shuffle(scores)
        lots = [orjson.dumps(platform.scores_body(scores[at : at + LOT])) for at in range(0, len(scores), LOT)]
        platform.site.sql("ANALYZE")  # So that no product's plans depend on whether autovacuum has come by.
        headers = {"Content-Type": "application/json"}
        run = timings[what] = timed(platform, platform.scores_path, headers, lots, platform.count_scores, len(scores))
        sent |= {(score.trace_id, score.name): score.value for score in scores}
        stored = platform.stored_scores()
        assert stored.keys() == sent.keys(), f"{platform.name} has {len(stored)} of {len(sent)} scores"
        assert all(abs(stored[key] - value) < 1e-6 for key, value in sent.items()), "a score was changed"
        say(f"{platform.name}: {run.events:,} {what} at {run.rate:,.0f} a second")
    return timings


def timed(platform, path, headers, bodies, counting, events):
    """From the first POST until the query `counting` finds `events` more."""
    waiting = SimpleQueue()
    for body in bodies:
        waiting.put(body)
    with psycopg.connect(platform.site.database_url, autocommit=True) as database, ThreadPoolExecutor(2) as threads:

        def number(query):
            return database.execute(query).fetchone()[0]

        database.execute("CHECKPOINT")
        size = "SELECT pg_database_size(current_database())"
        wanted, empty_bytes = number(counting) + events, number(size)
        connections = platform.two_connections()
        before, first = platform.cpu_seconds(), time.perf_counter()
        list(threads.map(lambda connection: post(connection, path, headers, waiting), connections))
        while True:
            asked = time.perf_counter()  # A query sees only what was committed when it began.
            if number(counting) >= wanted:
                break
            assert all(process.poll() is None for process in platform.processes.values()), "a process ended"
            assert asked - first < PATIENCE_SECONDS, f"{platform.name} did not store it all in {PATIENCE_SECONDS} s"
            time.sleep(max(0.03, 5 * (time.perf_counter() - asked)))  # Asking must leave the cores to the product.
        cpu = {name: seconds - before[name] for name, seconds in platform.cpu_seconds().items()}
        return Run(events, asked - first, cpu, stored_bytes=number(size) - empty_bytes)


def post(connection, path, headers, waiting):
    with closing(connection):
        while True:
            try:
                body = waiting.get_nowait()
            except Empty:
                return
            for _ in range(PATIENCE_SECONDS):
                connection.request("POST", path, body, headers)
                reply = connection.getresponse()
                answer = reply.read()
                if reply.status not in _RETRIED:
                    break
                say(f"{path} answered {reply.status}, so the request is sent again")
                time.sleep(1)
            assert reply.status < 300, f"{path} answered {reply.status}: {answer[:300]}"
