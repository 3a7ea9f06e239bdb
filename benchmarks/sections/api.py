"""`serve`: reads as the traces grow tenfold, events in over HTTP against one worker's rate, and memory."""

import json
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import psycopg

from benchmarks.bench import say
from benchmarks.draining import await_scored, check_scores, median_figure, start_workers
from benchmarks.report import Figure
from benchmarks.stream import EVENTS_A_TRACE, PLAIN_EVENTS, plain_stream, publish
from benchmarks.usage import peak_memory_mb
from scorestream_schemas.fields import tenant_in
from tests.support.serving import client_of, make_key

TRACES = 25_000
GROWTH = 10
BATCH_EVENTS = 100
CONNECTIONS = 4
READS = 60
SHOW_ALL_PAGE = 2_000  # As grid.js asks.
TENANT = "acme"


def measure(bench):
    peaks = []
    yield from reads(bench, peaks)
    runs = [intake(bench, peaks) for _ in range(bench.runs)]
    yield median_figure(f"HTTP, batches of {BATCH_EVENTS}", (http for http, _ in runs), "events/s")
    yield median_figure("one worker, on the same events", (worker for _, worker in runs), "events/s")
    yield median_figure("HTTP against one worker", (http / worker for http, worker in runs), "times", at_least=1)
    yield Figure("peak memory of serve", max(peaks), "MB", at_most=300)


def serve(site):
    token = make_key(site, "admin")
    server = site.start("serve", "--port", 0)
    return server, client_of(server, token)


def intake(bench, peaks):
    """Events a second: posted while no worker runs, and then drained by one."""
    stream = plain_stream(bench.scaled(PLAIN_EVENTS))
    routes = defaultdict(list)
    for event in stream.events:
        routes[f"/v1/tenants/{tenant_in(event.key.decode())}/{event.topic}"].append(event.value)
    batches = [
        (start / len(events), route, b"[%s]" % b",".join(events[start : start + BATCH_EVENTS]))
        for route, events in routes.items()
        for start in range(0, len(events), BATCH_EVENTS)
    ]
    with bench.site() as site:
        server, client = serve(site)
        with client, ThreadPoolExecutor(CONNECTIONS) as threads:
            client.get("/readyz").raise_for_status()
            started = time.perf_counter()
            replies = list(threads.map(lambda batch: client.post(batch[1], content=batch[2]), sorted(batches)))
            posting_seconds = time.perf_counter() - started
        assert sum(reply.raise_for_status().json()["accepted"] for reply in replies) == len(stream.events)
        peaks.append(peak_memory_mb(server.pid))
        server.stop()

        site.sql("CHECKPOINT")
        (worker,) = start_workers(site)
        await_scored(site, [worker])
        scoring_seconds = check_scores(site, stream) - json.loads(worker.clock.read_text())["first"]
    rates = len(stream.events) / posting_seconds, len(stream.events) / scoring_seconds
    say(f"HTTP took {rates[0]:,.0f} events a second, and one worker scored {rates[1]:,.0f}")
    return rates


def reads(bench, peaks):
    """Two sites, asked in turn, so that whatever else slows the machine slows both."""
    stream = plain_stream(bench.scaled(TRACES, least=10) * EVENTS_A_TRACE)
    events = [
        event._replace(value=event.value.replace(b":%s:" % tenant_in(event.key.decode()).encode(), b":acme:", 1))
        for event in stream.events
    ]
    with ExitStack() as held:
        sites = [held.enter_context(bench.site()) for _ in range(2)]
        for site, copies in zip(sites, (1, GROWTH), strict=True):
            fill(site, events, copies)
        servers, clients = zip(*map(serve, sites), strict=True)
        for client in clients:
            held.enter_context(client)
        counts = [client.get(f"/v1/tenants/{TENANT}/rollups?scope=tenant").json()[0]["traces"] for client in clients]
        assert counts == [len(stream.composites), len(stream.composites) * GROWTH], counts

        sample = f"SELECT trace_urn FROM traces ORDER BY md5(trace_urn) LIMIT {READS}"
        urns = [[row["trace_urn"] for row in site.sql(sample)] for site in sites]
        for name, route in (("first page of traces", "traces"), ("one trace", "trace"), ("leaderboard", "rollups")):
            times = [[], []]
            for number in range(READS):
                for client, own_urns, own_times in zip(clients, urns, times, strict=True):
                    query = {"urn": own_urns[number % len(own_urns)]} if route == "trace" else {}
                    started = time.perf_counter()
                    client.get(f"/v1/tenants/{TENANT}/{route}", params=query).raise_for_status()
                    own_times.append((time.perf_counter() - started) * 1_000)
            small, large = map(median, times)
            yield Figure(f"{name}, {counts[0]:,} traces", small, "ms")
            yield Figure(f"{name}, {counts[1]:,} traces", large, "ms")
            yield Figure(f"{name}, slower by", large / small, "times", at_most=1.5)

        clients[1].get("/").raise_for_status()
        started = time.perf_counter()
        assert show_all(clients[1]) == counts[1]
        yield Figure(f'"Show all" of {counts[1]:,} traces, without the browser', time.perf_counter() - started, "s")
        peaks += [peak_memory_mb(server.pid) for server in servers]


def fill(site, events, copies):
    """One worker scores the events. SQL then copies each trace under new URNs, and multiplies the roll-ups to match."""
    publish(site, events)
    (worker,) = start_workers(site)
    await_scored(site, [worker])
    worker.stop()
    for table in ("traces", "standing_outcomes", "records"):
        columns = columns_of(site, table)
        values = ["trace_urn || '-' || copy" if name == '"trace_urn"' else name for name in columns]
        site.sql(
            f"INSERT INTO {table} ({', '.join(columns)}) "
            f"SELECT {', '.join(values)} FROM {table}, generate_series(2, {copies}) copy"
        )
    for table in ("rollup_cells", "trend_cells"):
        sums = [
            name for name in columns_of(site, table) if name.endswith(('traces"', 'successes"', 'weight"', 'total"'))
        ]
        site.sql(f"UPDATE {table} SET {', '.join(f'{name} = {name} * {copies}' for name in sums)}")
    with psycopg.connect(site.database_url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


def columns_of(site, table):
    query = """SELECT column_name FROM information_schema.columns
               WHERE table_schema = 'scorestream' AND table_name = %s AND is_generated = 'NEVER'"""
    return [f'"{row["column_name"]}"' for row in site.sql(query, table)]


def show_all(client):
    """The requests that the grid makes. Returns how many different traces they gave."""
    seen, query = set(), {"tenant": TENANT, "limit": SHOW_ALL_PAGE}
    while True:
        page = client.get("/traces/rows", params=query).raise_for_status().json()
        seen.update(row["urn"] for row in page["rows"])
        if page["next_cursor"] is None:
            return len(seen)
        query["cursor"] = page["next_cursor"]
