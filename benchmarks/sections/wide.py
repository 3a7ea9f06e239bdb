"""Very many tenants, or a run's id in a field that names a roll-up: the drain, and then all that reads the result."""

import time
from statistics import median

from benchmarks.bench import say
from benchmarks.copying import copy_runs
from benchmarks.draining import await_true, drain_on, plain_rate, plain_runs
from benchmarks.report import Figure
from benchmarks.sections.questions import seconds
from benchmarks.stream import EVENTS_A_TRACE, PLAIN_EVENTS, plain_stream
from benchmarks.usage import peak_memory_mb
from scorestream.upkeep.names import MANY_NAMES
from tests.support.serving import client_of

TENANTS = 10_000
COPIES = 3
"""The drain gives 25,000 names, and SQL copies them up to 100,000."""
TENANT = "acme"
ALERTS = (
    '[alerts.low]\nbelow = -0.9\nwindow = "1h"\n[alerts.fallen]\nfigure = "success_rate"\ndrop = 0.5\nwindow = "1h"'
)
PAGES = [
    *("/", "/?scope=variant&order=worst&page=2", "/traces", "/explore", "/explore?by=agent", "/explore?by=variant"),
    *("/trends", "/comments", "/patterns", "/compare", "/compare?by=agent", "/why", "/alerts", "/operations"),
    *("/review", "/calibrate"),
]
ROUTES = [
    *(f"/v1/tenants/{TENANT}/rollups?limit=100&scope={scope}" for scope in ("tenant", "agent", "variant", "pattern")),
    *(f"/v1/tenants/{TENANT}/{route}" for route in ("traces", "patterns", "breakdown?by=task_type", "alerts")),
]


def measure(bench):
    tenants = [TENANT, *(f"tenant-{number}" for number in range(1, bench.scaled(TENANTS)))]
    yield from _measure(bench, "tenant_id", plain_stream(bench.scaled(PLAIN_EVENTS), tenants=tenants))
    events = bench.scaled(PLAIN_EVENTS, least=EVENTS_A_TRACE * MANY_NAMES)
    for field in ("agent", "variant", "metric", "task_type"):
        yield from _measure(bench, field, plain_stream(events, tenants=[TENANT], run_id_in=[field]))


def _measure(bench, field, stream):
    plain_cpu = median(map(_cpu, plain_runs(bench)))
    with bench.site(ALERTS) as site:
        run = drain_on(bench, site, stream)
        (worker,) = site.processes
        yield Figure(f"{field}: of the plain rate", 100 * run.rate / plain_rate(bench), "%", at_least=70)
        yield Figure(f"{field}: the same, by the CPU of the worker and Postgres", 100 * plain_cpu / _cpu(run), "%")
        copy_runs(site.database_url, 0 if field == "tenant_id" else COPIES, with_patterns=field == "task_type")
        _await_alerts(site, worker)
        yield Figure(f"{field}: the worker's peak memory", peak_memory_mb(worker.pid), "MB", at_most=300)
        worker.kill()

        server = site.start("serve", "--port", 0)
        with client_of(server) as client:
            client.follow_redirects = True  # Review leads on to the address of its trace.
            for kind, addresses, target in (("page", PAGES, 1), ("route", [*ROUTES, "/metrics"], 1)):
                taken, address = _slowest(bench, client, addresses)
                yield Figure(f"{field}: the slowest {kind}, {address}", taken, "s", at_most=target)
        yield Figure(f"{field}: peak memory of serve", peak_memory_mb(server.pid), "MB", at_most=300)

        started = time.perf_counter()
        site.run("top", "--scope", "variant")
        yield Figure(f"{field}: top", time.perf_counter() - started, "s")
        named = [finding for finding in site.json("doctor") if finding["check"] == "names"]
        say(named[0]["message"])
        yield Figure(f"{field}: doctor names it", sum(f"`{field}`" in each["message"] for each in named), at_least=1)


def _cpu(run):
    return (run.cpu_seconds["worker"] + run.cpu_seconds["Postgres"]) / run.events


def _await_alerts(site, worker):
    """Until each alert has been checked on all the traces."""
    since = site.sql("SELECT now()")[0]["now"]
    query = "SELECT 1 FROM alerts WHERE checked_at > %s"
    await_true(lambda: len(site.sql(query, since)) == 2, [worker], "a check of each alert")


def _slowest(bench, client, addresses):
    """The first request also compiles the page's template, so it only picks the addresses that are timed."""
    slow = sorted(addresses, key=lambda address: -seconds(client, address))[:3]
    return max((median(seconds(client, address) for _ in range(bench.runs)), address) for address in slow)
