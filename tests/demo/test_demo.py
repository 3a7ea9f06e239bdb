"""The demo, from a wheel and outside the checkout, on a stack of its own."""

import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tests.support.site import Process
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
DEMO = [sys.executable, "-m", "scorestream", "demo"]


@pytest.fixture(scope="module")
def installed(own_servers, uv, tmp_path_factory):
    """The wheel's files come first on the path; only its dependencies are this environment's."""
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([uv, "--quiet", "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "packages")
    stack = own_servers(folder / "my home")
    env = os.environ | {
        "PYTHONPATH": str(folder / "packages"),
        "SCORESTREAM_HOME": str(stack.home),
        # A real installation's, which the demo must leave alone.
        "SCORESTREAM_KAFKA": "127.0.0.1:1",
        "SCORESTREAM_CONFIG": str(folder / "absent.toml"),
    }
    yield SimpleNamespace(folder=folder, stack=stack, env=env)
    stack.stop()


def running_in(folder):
    """A worker that the demo left behind would still have the demo's working folder."""
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder.resolve())]


def test_the_wheel_holds_our_three_packages_and_nothing_else(installed):
    packages = installed.folder / "packages"
    assert {each.name for each in packages.iterdir() if each.suffix != ".dist-info"} == {
        "scorestream",
        "scorestream_client",
        "scorestream_schemas",
    }
    where = subprocess.check_output(
        [sys.executable, "-c", "import scorestream; print(scorestream.__file__)"], env=installed.env, text=True
    )
    assert where.startswith(str(packages))


def test_once_prints_the_leaderboard_and_stops_what_it_started(installed):
    done = subprocess.run(
        [*DEMO, "--once"], cwd=installed.folder, env=installed.env, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stderr
    heading, *rows = (line.split() for line in done.stdout.splitlines() if re.match(r" *(#|\d+) ", line))
    composites = [float(row[heading.index("composite")]) for row in rows]
    assert (len(composites), composites) == (12, sorted(composites, reverse=True))
    assert sum(int(row[heading.index("traces")]) for row in rows) == 1_440
    assert (installed.stack.kafka.pid, installed.stack.postgres.pid, running_in(installed.folder)) == (None, None, [])


def test_the_live_demo_serves_the_dashboard_and_ctrl_c_spares_a_server_that_ran_before(installed):
    installed.stack.postgres.start()
    postgres = installed.stack.postgres.pid
    demo = Process(DEMO, installed.env, installed.folder / "demo.log")
    try:
        eventually(lambda: "Leaderboard" in demo.log or demo.poll() is not None, 240)
        with httpx.Client(base_url=demo.url, timeout=60, trust_env=False) as client:
            assert "small-model" in client.get("/?scope=variant").text
            assert client.get("/static/style.css").is_success
        children = [each for each in psutil.Process(demo.pid).children() if {"worker", "serve"} & {*each.cmdline()}]
        assert len(children) == 2

        hints = "\n".join(
            re.findall(r"^  (?:eval|\S+ -m scorestream (?:top|show|why|calibrate|runs)) ?.*", demo.log, re.MULTILINE)
        )
        said = subprocess.check_output(["sh", "-ec", hints], env=installed.env, text=True)
        assert ("research" in said, "composite = " in said) == (True, True)
        assert "model = small-2 got worse" in said
        assert re.search(r"holdout_fell: From step 1\d, .* hidden_tests", said)
        assert float(re.search(r"sounds_right +\d+ +\S+ +(\S+)", said)[1]) > 0.3
        assert ("sounds_right goes against people" in said, "sounds_right = " in said) == (True, False)
    finally:
        demo.send_signal(signal.SIGINT)
        status = demo.wait(120)
    assert status == 0, demo.log
    assert (installed.stack.kafka.pid, installed.stack.postgres.pid) == (None, postgres)
    assert not any(child.is_running() for child in children)
