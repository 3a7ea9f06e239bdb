"""The real smolagents, whose instrumentor never ends the agent's span of a run that crashed."""

import subprocess
from pathlib import Path

import pytest

from tests.support.environments import python_of
from tests.support.serving import make_key
from tests.support.waiting import eventually

PROGRAM = Path(__file__).parent / "programs" / "with_smolagents.py"


@pytest.mark.parametrize(("way", "agent", "runs"), [("plain", "ToolCallingAgent.run", 2), ("wrapped", "support", 3)])
def test_a_crash_is_filed_with_its_agents_other_runs(make_site, way, agent, runs):
    site = make_site('[spans]\nsettle = "200ms"\ngive_up = "2s"')
    site.start("worker")
    key, url = make_key(site, "write", "acme"), site.start("serve", "--port", 0).url
    subprocess.run([python_of("smolagents"), PROGRAM, f"{url}/v1/traces", key, way], check=True, timeout=120)
    eventually(lambda: len(site.sql("SELECT FROM outcomes")) == runs)
    outcomes = {row["input"]: row for row in site.sql("SELECT * FROM outcomes")}
    assert {row["agent"] for row in outcomes.values()} == {agent}
    assert (outcomes["good"]["output"], outcomes["good"]["input_tokens"]) == ("Oslo", 10)
    assert outcomes["crash"]["status"] == "failure"
    assert "the model broke" in outcomes["crash"]["error"]["message"]
