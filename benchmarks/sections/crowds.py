"""`serve` in a crowd: its memory, and another tenant's writes, under the largest bodies and under slow readers."""

import gzip
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.bench import say
from benchmarks.report import Figure
from benchmarks.usage import peak_memory_mb
from tests.support.serving import client_of, make_key
from tests.support.spans import call, otlp_json, request, said, span
from tests.support.waiting import eventually

SENDERS = 60
READERS = 30
READS = 4
COMMENTS = 2_000
LARGEST_BYTES = 66_000_000
PROTOBUF, JSON = {"Content-Type": "application/x-protobuf"}, {"Content-Type": "application/json"}
RATING = {"trace_urn": "t", "feedback_source": "USER_RATING", "score": 1}


def measure(bench):
    with bench.site() as site:
        keys = [make_key(site, "write", tenant) for tenant in ("first", "second")]
        for name, body, headers in bodies():
            with crowd(site, name) as (server, figures), ThreadPoolExecutor(SENDERS) as threads:
                senders = [client_of(server, keys[n % 2]) for n in range(bench.scaled(SENDERS, least=4))]
                posts = [threads.submit(each.post, "/v1/traces", content=body, headers=headers) for each in senders]
                statuses = Counter(post.result().status_code for post in posts)
                say(f"{name}: {dict(statuses)}")
                assert statuses[200] and statuses.keys() <= {200, 503}, statuses
            yield from figures
        yield from slow_readers(bench, site)


def batch(size_bytes, prompt_bytes):
    prompt = call([said("user", os.urandom(prompt_bytes // 2).hex())])
    sent = request([span(1, None, 1, 2, prompt)])
    spans = sent.resource_spans[0].scope_spans[0].spans
    spans.extend([spans[0]] * (size_bytes // (spans[0].ByteSize() + 4) - 1))
    return sent


def bodies():
    prompts = batch(LARGEST_BYTES, 100_000)
    yield "10 MB", batch(10_000_000, 100_000).SerializeToString(), PROTOBUF
    yield "64 MiB", prompts.SerializeToString(), PROTOBUF
    yield "64 MiB in gzip", gzip.compress(prompts.SerializeToString(), 1), PROTOBUF | {"Content-Encoding": "gzip"}
    yield "64 MiB in JSON", otlp_json(prompts), JSON
    yield "64 MiB of small spans", batch(LARGEST_BYTES, 10).SerializeToString(), PROTOBUF
    one = batch(LARGEST_BYTES, LARGEST_BYTES - 1_000)
    yield "64 MiB in one span", one.SerializeToString(), PROTOBUF
    yield "64 MiB in one span, in JSON", otlp_json(one), JSON


def slow_readers(bench, site):
    """Each reads a trace whose feedback takes 20 MB."""
    comments = (
        RATING | {"tenant_id": "read", "id": str(n), "comment": os.urandom(5_000).hex()} for n in range(COMMENTS)
    )
    site.send("signals", *comments)
    worker = site.start("worker")
    eventually(lambda: site.sql("SELECT 1 FROM traces WHERE tenant_id = 'read' AND feedback_count = %s", COMMENTS), 600)
    worker.stop()
    key = make_key(site, "read", "read")
    with crowd(site, f"{READERS} readers") as (server, figures), ThreadPoolExecutor(READERS) as threads:
        client, reads = client_of(server, key), range(READERS * bench.scaled(READS))
        statuses = Counter(threads.map(lambda _: client.get("/v1/tenants/read/trace?urn=t").status_code, reads))
        say(f"{READERS} readers: {dict(statuses)}")
        assert statuses[200] and statuses.keys() <= {200, 429}, statuses
    yield from figures


@contextmanager
def crowd(site, name):
    """A new `serve`, to which another tenant writes while the block runs. The figures are there once it has ended."""
    server, figures, waits = site.start("serve", "--port", 0), [], []

    def write(client):
        while not figures:
            started = time.perf_counter()
            client.post("/v1/tenants/other/signals", json=RATING).raise_for_status()
            waits.append(time.perf_counter() - started)
            client.get("/readyz").raise_for_status()
            time.sleep(0.1)

    with client_of(server, make_key(site, "write", "other")) as client, ThreadPoolExecutor(1) as thread:
        eventually(lambda: client.post("/v1/tenants/other/signals", json=RATING).is_success)
        writing = thread.submit(write, client)
        try:
            yield server, figures
        finally:
            figures.append(Figure(f"{name}: peak memory", peak_memory_mb(server.pid), "MB", at_most=500))
        writing.result()
    figures.append(Figure(f"{name}: another tenant's slowest write", max(waits), "s", at_most=2))
    server.stop()
