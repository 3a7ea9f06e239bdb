"""`scorestream-client`, installed by itself into an empty environment."""

import json
import subprocess
import sys
import tomllib

import pytest

import scorestream
import scorestream_client
from tests.support.environments import ROOT

PROGRAM = """
import importlib.util
from scorestream_client import Client, Reader
from scorestream_schemas import Reward

assert importlib.util.find_spec("scorestream") is None
with Client() as client:
    client.outcome("run-1", status="partial", reward_window_seconds=0)
with Reader("trainer") as reader:
    reward = next(reader.rewards())
assert isinstance(reward, Reward)
print(reward.trace_urn, reward.reward)
"""


@pytest.fixture(scope="module")
def python(uv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thin")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "--quiet", "--reinstall-package", "scorestream-client"]
    subprocess.run([*install, "--python", folder / "bin" / "python", ROOT / "client"], check=True)
    return folder / "bin" / "python"


def test_it_needs_at_most_ten_packages(python, uv):
    listed = subprocess.check_output([uv, "pip", "list", "--quiet", "--format", "json", "--python", python])
    names = [package["name"] for package in json.loads(listed)]
    assert "scorestream-client" in names and len(names) <= 10, names


def test_it_publishes_and_reads_a_reward_with_only_kafka(python, make_site):
    site = make_site('[kafka]\nsession_timeout = "12s"\n')
    site.start("worker")
    env = {name: value for name, value in site.env.items() if name != "SCORESTREAM_DATABASE_URL"}
    done = subprocess.run([python, "-I", "-c", PROGRAM], env=env, capture_output=True, text=True, timeout=120)
    assert done.stdout == "run-1 0.5\n", done.stderr


def test_the_full_package_has_the_same_objects_version_and_needs():
    assert all(getattr(scorestream, name) is getattr(scorestream_client, name) for name in scorestream_client.__all__)
    full, thin = (tomllib.loads((at / "pyproject.toml").read_text())["project"] for at in (ROOT, ROOT / "client"))
    assert thin["version"] == full["version"]
    assert set(thin["dependencies"]) <= set(full["dependencies"])
