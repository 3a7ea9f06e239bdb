"""One trace with 20,000 signals: how long its page takes, and how large a page of the API's reply is."""

from benchmarks.draining import median_figure
from benchmarks.report import Figure
from benchmarks.sections.questions import seconds
from tests.support.serving import client_of

SIGNALS = 20_000
TRACE = {"tenant_id": "acme", "trace_urn": "busy"}
API = "/v1/tenants/acme/trace?urn=busy"


def signal(number):
    """Half are people's votes, and half a judge's results, which the page also draws as cards."""
    if number % 2:
        said = {"feedback_source": "USER_RATING", "metric": "stars", "actor_urn": f"user-{number}"}
    else:
        said = {"feedback_source": "EVALUATOR", "metric": "tone", "comment": "It reads well."}
    return (
        TRACE
        | said
        | {"scale": [0, 1]}
        | {"id": f"s{number}", "timestamp": 1_800_000_000 - number, "value": number % 10 / 10}
    )


def measure(bench):
    signals = bench.scaled(SIGNALS)
    with bench.site() as site:
        site.send("outcomes", TRACE | {"status": "success"})
        site.send("signals", *map(signal, range(signals)))
        worker = site.start("worker")
        site.wait()
        worker.stop()
        with client_of(site.start("serve", "--port", 0)) as client:
            page = client.get(f"{API}&limit=200").raise_for_status()
            assert page.json()["counts"]["records"] == signals + 1
            yield Figure("a page of 200", len(page.content) / 1e6, "MB")
            for name, address in (("a page of 200", f"{API}&limit=200"), ("the trace's page", "/trace?urn=busy")):
                client.get(address).raise_for_status()
                yield median_figure(name, [seconds(client, address) for _ in range(bench.runs)], "s", at_most=1)
