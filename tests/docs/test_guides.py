"""Each guide is followed as it is written, block by block."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.provider import StandIn, verdict
from tests.support.waiting import eventually

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
BLOCKS = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
GIVEN = (["pip"], ["export"], ["scorestream", "local", "start"])
"""The site has the package, the servers and their variables."""


@pytest.fixture
def follow(make_site, monkeypatch):
    """`follow(name, **variables)` gives the site, and what each of the guide's commands printed or started."""

    def follow(name, **variables):
        site, results = make_site(init=False), {}
        site.env |= variables
        monkeypatch.chdir(site.folder)
        for language, text in BLOCKS.findall((GUIDES / name).read_text()):
            first, _, rest = text.partition("\n")
            if language == "console":
                assert run(site, shlex.split(first)[1:]) == rest
            elif language == "sh":
                for words in (shlex.split(line, comments=True) for line in text.splitlines()):
                    if not any(words[: len(given)] == given for given in GIVEN):
                        results[" ".join(words).removeprefix("scorestream ")] = run(site, words)
            else:
                Path(first.removeprefix("# ")).write_text(text)
        return site, results

    return follow


def run(site, words):
    if words[0] == "python":
        return subprocess.run([sys.executable, *words[1:]], env=site.env, stdout=-1, text=True, check=True).stdout
    if words[-1] == "&":
        process = site.start(words[1], "--port", 0, env={"PYTHONPATH": str(site.folder)})
        eventually(lambda: httpx.get(process.url + "/readyz").is_success)
        return process
    return site.run(*words[1:], env={"PYTHONPATH": str(site.folder)}).stdout


def test_an_agent_is_scored_by_a_judge_and_a_user(follow):
    def reply(asked):
        return verdict(asked.choices[-1 if "No idea" in str(asked.texts) else 0], "Seen by the judge.")

    with StandIn(reply, delay_seconds=1) as provider:
        site, results = follow("score-an-agent.md", OPENAI_BASE_URL=provider.url, OPENAI_API_KEY="key")
    assert "support" in results["top"]
    assert "helpfulness, gave 0" in results["show run-2"]
    assert "No help at all" in results["comments"]
    composites = {row["trace_urn"]: row["composite"] for row in site.sql("SELECT * FROM trace_scores")}
    assert composites == {"run-1": 1, "run-2": -1}
    assert "support" in httpx.get(results["serve &"].url).text


def test_a_trainer_gets_the_rewards_that_the_guide_prints(follow):
    _, results = follow("train-on-rewards.md")
    assert "0.167" in results["runs show first-run"]
    assert "first-run" in httpx.get(results["serve &"].url + "/runs").text


def test_a_deployment_passes_its_checks_and_asks_for_a_key(follow):
    _, results = follow("run-in-production.md")
    assert "failed" not in results["doctor"]
    route = results["serve &"].url + "/v1/tenants/shop/outcomes"
    key = re.search(r"ssk_\S+", results["keys create --role write --tenant shop --name agents"])[0]
    outcome = {"trace_urn": "run-1", "status": "success"}
    assert httpx.post(route, json=outcome).status_code == 401
    assert httpx.post(route, json=outcome, headers={"authorization": f"Bearer {key}"}).status_code == 202
