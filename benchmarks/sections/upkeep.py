"""`erase` and `rescore` on 1,000,000 traces, and how long live events wait for their scores meanwhile."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import Event as Flag

import orjson

from benchmarks.bench import say
from benchmarks.cloning import multiply
from benchmarks.draining import await_group, await_scored, median_figure, start_workers
from benchmarks.report import Figure
from benchmarks.stream import EVENTS_A_TRACE, Sender, plain_stream, publish, rating
from scorestream.kafka.reading import read_between
from scorestream.postgres.database import database
from scorestream.upkeep.erase import erase_actor
from scorestream_client.kafka.topics import Topic

TRACES, COPIES = 1_000_000, 100
LISTED_TRACES = 10_000
LIVE_EVENTS_A_SECOND = 100
NEW_RULES = '[scoring]\nhalf_life = "3d"\nweights = { correctness = 0.5, completeness = 0.3, efficiency = 0.2 }\n'
_LIVE = b"urn:example:trace:acme:live-"
_MISMATCH = """
    SELECT (SELECT sum(traces) FROM rollup_scores WHERE scope = 'tenant') - (SELECT count(*) FROM traces) AS traces"""


def measure(bench):
    stream = plain_stream(EVENTS_A_TRACE * bench.scaled(TRACES // COPIES, least=50))
    ratings = Counter(orjson.loads(event.value)["actor_urn"] for event in stream.events if event.topic == "signals")
    actors = iter([actor for actor, count in ratings.items() if count == 1])
    traces = COPIES * len(stream.composites)
    with bench.site() as site:
        workers = _filled(site, stream)
        say(f"{traces:,} traces are stored")

        with _live_traffic(site, workers) as waits:
            inside = [_timed(_erase_here, site, next(actors)) for _ in range(3 * bench.runs)]
            whole = [_timed(_run, site, "erase", "--actor", next(actors)) for _ in range(bench.runs)]
            assert {done["records"] for _, done in inside + whole} == {COPIES}
            file = site.folder / "traces.txt"
            file.write_text("\n".join([urn for urn in stream.composites if "umbrella" not in urn][:LISTED_TRACES]))
            listed_seconds, listed = _timed(_run, site, "erase", "--traces-from", file)
            assert not listed["unmatched"]
        yield median_figure(f"erase an actor with {COPIES} votes", (s for s, _ in inside), "s", at_most=1)
        yield median_figure("the same as a command, from start to exit", (s for s, _ in whole), "s", at_most=1)
        yield Figure(f"erase a file of {listed['traces']:,} traces", listed_seconds, "s")
        yield Figure("longest wait for a score during those", max(waits), "s", at_most=2)

        site.config.write_text(NEW_RULES)
        with _live_traffic(site, workers) as waits:
            seconds, done = _timed(_run, site, "rescore", "--yes")
        assert done["composites_moved"] > 0.9 * (traces - listed["traces"]), done["composites_moved"]
        yield Figure(f"rescore {done['traces']:,} traces", done["traces"] / seconds, "traces/s")
        yield Figure("longest wait for a score during it", max(waits), "s", at_most=2)

        with _live_traffic(site, workers) as waits:
            seconds, done = _timed(_run, site, "erase", "--tenant", "umbrella", "--everything")
        yield Figure(f"erase a tenant of {done['traces']:,} traces", seconds, "s")
        yield Figure("longest wait for a score during that", max(waits), "s", at_most=2)
        assert site.sql(_MISMATCH) == [{"traces": 0}]


def _filled(site, stream):
    """A worker scores the stream, spread over ten days, and SQL copies that. Returns a worker that is ready."""
    days = {urn.encode(): timedelta(days=10 * n / len(stream.composites)) for n, urn in enumerate(stream.composites)}
    events = []
    for event in stream.events:
        fields = orjson.loads(event.value) | ({"backfill": True} if event.topic == "outcomes" else {})
        fields["timestamp"] = datetime.fromisoformat(fields["timestamp"]) - days[event.key]
        events.append(event._replace(value=orjson.dumps(fields)))
    publish(site, events)
    workers = start_workers(site)
    await_scored(site, workers)
    workers[0].stop()
    multiply(site.database_url, COPIES)
    workers = start_workers(site)
    await_group(site, workers)
    return workers


def _timed(function, *arguments):
    began = time.monotonic()
    result = function(*arguments)
    return time.monotonic() - began, result


def _erase_here(site, actor):
    with database(site.settings) as connection:
        return vars(erase_actor(connection, actor, None))


def _run(site, *arguments):
    process = site.start(*arguments, "--yes", "--json")
    assert process.wait() == 0, process.log[-2_000:]
    return json.JSONDecoder().raw_decode(process.log, process.log.index("{\n"))[0]


@contextmanager
def _live_traffic(site, workers):
    """Rate new traces until the block ends. The list then has how long each rating waited for its score."""
    sent, waits, ended, partitions = {}, [], Flag(), site.cluster.partitions([Topic.SCORES])
    starts, sender = site.cluster.ends(partitions), Sender(site)

    def send():
        while not ended.wait(1 / LIVE_EVENTS_A_SECOND):
            key = _LIVE + b"%d" % time.time_ns()
            sent[key] = time.time()
            sender.send(rating(key.decode(), "live", sent[key], 1, "1"))
        sender.flush()

    with ThreadPoolExecutor() as threads:
        sending = threads.submit(send)
        try:
            yield waits
        finally:
            ended.set()
        sending.result()
    await_scored(site, workers)
    for message in read_between(site.cluster, starts, site.cluster.ends(partitions)):
        if _LIVE in message.value() and (at := sent.pop(orjson.loads(message.value())["trace_urn"].encode(), None)):
            waits.append(message.timestamp()[1] / 1000 - at)
    assert not sent, f"{len(sent)} ratings got no score"
