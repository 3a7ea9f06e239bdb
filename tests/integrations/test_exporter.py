"""OpenTelemetry's own exporter, with its default limits, loses no batch."""

import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.environments import python_of
from tests.support.serving import client_of, make_key
from tests.support.waiting import eventually
from tests.web.test_serve import postgres_away

PROGRAM = Path(__file__).parent / "programs" / "with_exporter.py"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "200ms"')
    site.server = ready(site.start("serve", "--port", 0), "/readyz")
    site.start("worker")
    return site


def ready(server, probe):
    eventually(lambda: client_of(server).get(probe).is_success)
    return server


def exporter(server, key, runs, compression="none"):
    command = [python_of("tracers"), "-u", PROGRAM, server.url, key, str(runs), compression]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outcomes(site, tenant):
    site.wait()
    return len(site.sql("SELECT 1 FROM outcomes WHERE tenant_id = %s", tenant))


@pytest.mark.parametrize(("runs", "compression"), [(660, "none"), (110, "deflate"), (110, "gzip")])
def test_a_batch_of_prompts_of_100_kb_is_taken_up_to_the_exporters_own_limit(site, runs, compression):
    said, _ = exporter(site.server, make_key(site, "write", compression), runs, compression).communicate()
    assert said.endswith("SUCCESS\n"), said
    assert outcomes(site, compression) == runs


def test_while_kafka_is_away_the_exporter_has_time_for_three_retries(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = site.start("serve", "--port", 0, env={"SCORESTREAM_KAFKA": f"127.0.0.1:{deaf.getsockname()[1]}"})
        said, _ = exporter(ready(server, "/healthz"), make_key(site, "write", "away"), 1).communicate()
    assert said.count("retrying in 1.00s") >= 3, said


def test_a_batch_that_meets_a_short_outage_is_sent_again_and_counts_once(site):
    key = make_key(site, "write", "outage")
    with postgres_away(site):
        program = exporter(site.server, key, 3)
        assert "retrying in 1.00s" in program.stdout.readline()
    assert program.communicate()[0].endswith("SUCCESS\n")
    assert outcomes(site, "outage") == 3
