"""The real SDKs, set up by the lines in docs/tracers.md, take the tests that `make test` gives their recordings."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from scorestream.web.dashboard.tracers import setups
from tests.indirect import test_foreign
from tests.support.environments import python_of
from tests.support.recordings import recorder, save_recording
from tests.support.serving import make_key
from tests.tracers.test_tracers import *  # noqa: F403
from tests.tracers.test_tracers import OWN_FIELDS, RECORDED

PROGRAMS = Path(__file__).parent / "programs"
QUIET = {"TRACELOOP_TELEMETRY": "false", "LANGFUSE_MEDIA_UPLOAD_ENABLED": "false"}


def run_program(site, server, key, sdk):
    command = [python_of("tracers"), PROGRAMS / "tracers" / f"with_{sdk}.py"]
    with recorder(server) as proxy:
        lines = setups(proxy.url)[sdk]["lines"].replace("WRITE_KEY", key)
        env = QUIET | {"PATH": os.environ["PATH"], "SETUP": lines, "TRACELOOP_BASE_URL": proxy.url}
        done = subprocess.run(command, env=env, cwd=site.folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    traces = json.loads(done.stdout.splitlines()[-1])
    save_recording(RECORDED / f"{sdk}.json", {"traces": traces, "requests": proxy.requests})
    return traces


@pytest.fixture(scope="module")
def send_runs():
    def send(site, server, key):
        with ThreadPoolExecutor(2) as pool:
            return dict(zip(OWN_FIELDS, pool.map(partial(run_program, site, server, key), OWN_FIELDS), strict=True))

    return send


def test_the_real_sdks_create_update_and_delete(make_site):
    site = make_site(test_foreign.CONFIG)
    site.start("worker")
    with recorder(site.start("serve", "--port", 0)) as proxy:
        command = [python_of("tracers"), PROGRAMS / "sdk_feedback.py", proxy.url, make_key(site, "write", "sdks")]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    test_foreign.check_the_sdks_feedback(site)
    save_recording(test_foreign.RECORDED, proxy.requests)
