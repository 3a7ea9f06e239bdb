"""How long each page, filter and report takes on a million traces, which SQL puts in Postgres."""

import time

from benchmarks.bench import say
from benchmarks.draining import median_figure
from benchmarks.filling import TENANT, fill
from tests.support.serving import client_of

TRACES = 1_000_000
API = f"/v1/tenants/{TENANT}"
PAGES = {
    "overview": "/",
    "grid": "/traces",
    "grid, a session": "/traces?session_id=session-7",
    "grid, an actor": "/traces?actor_urn=user-7",
    "grid, a model and an environment": "/traces?model=small-2&environment=staging",
    "grid, an old policy version": "/traces?policy_version=step-0",
    "grid, a group": "/traces?group_id=group-7",
    "grid, a rare tag": "/traces?tag=shop:shop-7",
    "grid, a rare value of a metric": "/traces?metric=relevance&max_value=0.02",
    "grid, common words": "/traces?comment=wrong+refund",
    "grid, words that no comment has": "/traces?comment=absent",
    "grid, worst composite first": "/traces?sort=composite&order=asc",
    "grid, worst in a metric first": "/traces?sort=metric:relevance&order=asc",
    "breakdown of a day by model": "/explore?by=model&since=24h",
    "breakdown of a week by model": "/explore?by=model",
    "breakdown of all by model": "/explore?by=model&since=30d",
    "breakdown of all by a tag, with a metric": "/explore?by=tag:shop&metric=relevance&since=30d",
    "trends": "/trends",
    "comments": "/comments",
    "comments, rare words and a tag": "/comments?comment=order+77&tag=plan:pro",
    "review, the random queue": "/review",
    "review, where judges disagree": "/review?queue=disagree",
    "session": "/session?session_id=session-7",
    "why, on a fifth of the traces": f"{API}/why?since=24h",
    "calibrate": f"{API}/calibrate?against=stars",
}
REQUESTS = {name: (address, 1) for name, address in PAGES.items()}
"""Each request's address, and the most seconds that it may take."""
REQUESTS["grid, a word that no trace has"] = ("/traces?search=absent", 2)
REQUESTS["compare, on a sixth of the traces"] = ("/compare", 2)


def measure(bench):
    traces = bench.scaled(TRACES, least=100)
    with bench.site('[review]\nmetrics = ["stars"]') as site:
        say(f"filling Postgres with {traces:,} traces")
        fill(site.database_url, traces)
        with client_of(site.start("serve", "--port", 0)) as client:
            client.follow_redirects = True  # Review leads on to the address of its trace.
            assert client.get(f"{API}/rollups?scope=tenant").json()[0]["traces"] == traces
            for name, (address, target) in REQUESTS.items():
                client.get(address).raise_for_status()  # The first request compiles the page's template.
                yield median_figure(name, [seconds(client, address) for _ in range(bench.runs)], "s", at_most=target)


def seconds(client, address):
    started = time.perf_counter()
    client.get(address).raise_for_status()
    return time.perf_counter() - started
