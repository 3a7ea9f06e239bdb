"""How long a training run of 1,000 steps of 512 rollouts takes to open. A worker scores one step, and SQL copies it."""

import random
import time

import psycopg

from benchmarks.bench import say
from benchmarks.draining import median_figure
from benchmarks.report import Figure
from benchmarks.sections.questions import seconds
from tests.runs.conftest import CONFIG
from tests.runs.training import rollouts, settled
from tests.support.serving import client_of
from tests.support.waiting import eventually

STEPS, GROUPS, GROUP_SIZE = 1_000, 64, 8
TENANT, RUN = "default", "grpo"
REQUESTS = {
    "the run, from the API": f"/v1/tenants/{TENANT}/run?run={RUN}",
    "the run's page": f"/run?run={RUN}",
    "a step's page": f"/run-step?run={RUN}&step=1",
    "the list of runs": "/runs",
}
_COLUMNS = """SELECT column_name FROM information_schema.columns
              WHERE table_schema = 'scorestream' AND table_name = %s AND is_generated = 'NEVER'"""
_COPIED = {name: f"{name} || '.' || n" for name in ("trace_urn", "group_id", "task_id")} | {"policy_version": "n::text"}


def measure(bench):
    steps, chance = bench.scaled(STEPS, least=2), random.Random(1)
    with bench.site(CONFIG) as site:
        site.start("worker")
        for task in range(GROUPS):
            verdicts = [(chance.randint(0, 1), chance.randint(0, 1)) for _ in range(GROUP_SIZE)]
            site.send("outcomes", *rollouts(TENANT, RUN, 1, f"task-{task}", verdicts))
        settled(site, TENANT)
        say(f"copying the step to {steps:,}")
        _copy_step(site.database_url, steps)

        started = time.monotonic()
        site.sql(
            "INSERT INTO run_changes (tenant_id, run, step) SELECT %s, %s, n FROM generate_series(2, %s) n",
            *(TENANT, RUN, steps),
        )
        eventually(lambda: not site.sql("SELECT FROM run_changes LIMIT 1"), 600)
        yield Figure("a worker sums a step", 1000 * (time.monotonic() - started) / (steps - 1), "ms")

        with client_of(site.start("serve", "--port", 0)) as client:
            assert client.get(REQUESTS["the run, from the API"]).json()["rollouts"] == steps * GROUPS * GROUP_SIZE
            for name, address in REQUESTS.items():
                client.get(address).raise_for_status()  # The first request compiles the page's template.
                yield median_figure(name, [seconds(client, address) for _ in range(bench.runs)], "s", at_most=2)
        started = time.monotonic()
        site.execute("runs", "show", RUN)
        yield Figure("`runs show`, with the command's start", time.monotonic() - started, "s", at_most=2)


def _copy_step(database_url, steps):
    """Each step has tasks of its own, which makes the lists of tasks as long as they get."""
    with psycopg.connect(database_url, autocommit=True, options="-c search_path=scorestream -c jit=off") as connection:
        for table in ("standing_outcomes", "traces", "results", "rewards"):
            names = [name for (name,) in connection.execute(_COLUMNS, [table])]
            listed = ", ".join(f'"{name}"' for name in names)
            values = ", ".join(_COPIED.get(name, f'"{name}"') for name in names)
            connection.execute(
                f"""INSERT INTO {table} ({listed}) WITH first AS MATERIALIZED (TABLE {table})
                    SELECT copies.* FROM generate_series(2, {steps}) n,
                                         LATERAL (SELECT {values} FROM first OFFSET 0) copies"""
            )
        connection.execute("VACUUM ANALYZE")
