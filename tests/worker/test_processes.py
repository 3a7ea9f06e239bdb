"""`worker --processes`: one port, one signal, and children that die."""

import json
import signal

import psutil

from scorestream import RewardFunction
from tests.faults.trial import metric, probe
from tests.support.metrics import samples
from tests.support.waiting import eventually

_CONFIG = '[kafka]\nsession_timeout = "3s"\n[evaluations]\nmodules = ["tests.support.trainer_judge"]'


def _ready(worker):
    eventually(lambda: probe(worker, "/readyz").status_code == 200)
    return psutil.Process(worker.pid).children()


def _have_ended(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


def test_children_share_a_port_and_a_signal_and_one_that_dies_starts_again(make_site):
    site = make_site(_CONFIG)
    worker = site.start("worker", "--processes", 2, "--port", 0, "--json-logs")
    children = _ready(worker)
    eventually(lambda: [len(held) for held in site.cluster.members(site.prefix + "workers")] == [4, 4])
    with RewardFunction(settings=site.settings, timeout_seconds=60, allow_mean=True) as rewards:
        given = rewards(["?"] * 40, ["0", "1"] * 20)
    assert given == [-1, 1] * 20
    eventually(lambda: metric(worker, "messages_total", topic="outcomes") == 40)
    found = samples(probe(worker, "/metrics").content)
    assert all(found["scorestream_messages_total"][process, "outcomes"] for process in "12")
    assert found["process_start_time_seconds"].keys() == {("1",), ("2",)}

    children[0].suspend()
    frozen = probe(worker, "/healthz")
    assert (frozen.status_code, frozen.text.partition(": ")[2]) == (503, "It does not answer.\n")
    site.config.write_text("a file that is being edited")
    children[0].kill()
    eventually(lambda: "It is starting" in probe(worker, "/readyz").text)
    assert probe(worker, "/healthz").status_code == 200
    now = _ready(worker)
    assert (len(now), children[1] in now, metric(worker, "restarts_total")) == (2, True, 1)

    assert worker.stop() == 0
    assert _have_ended(now)
    lines = [json.loads(line) for line in worker.log.splitlines()]
    assert {line.get("process") for line in lines if line["message"] == "Stopped"} == {None, 1, 2}
    assert sum("Signal 9 ended it" in line["message"] for line in lines) == 1


def test_children_end_when_their_parent_is_killed(make_site):
    worker = make_site().start("worker", "--processes", 2, "--port", 0)
    children = _ready(worker)
    worker.send_signal(signal.SIGKILL)
    eventually(lambda: _have_ended(children))
    assert worker.log.count("Stopped") == 2


def test_a_judge_that_does_not_import_ends_them_all_with_one_message(make_site):
    site = make_site()
    site.config.write_text('[evaluations]\nmodules = ["absent"]')
    said = site.run("worker", "--processes", 2, status=1).stderr
    assert (said.count("The module 'absent' in [evaluations] does not import"), "Traceback" in said) == (1, False)
