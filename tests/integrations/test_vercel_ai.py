"""The real Vercel AI SDK, set up by the lines in docs/tracers.md, sends three scripted runs to one `serve`."""

import shutil
import subprocess
from pathlib import Path

import pytest

from scorestream.web.dashboard.tracers import setups
from tests.support.environments import node_modules_of
from tests.support.serving import make_key

PROGRAM = Path(__file__).parent / "programs" / "vercel_ai.mjs"
CALL = {"type": "function", "function": {"name": "find_order", "arguments": {"n": 7}}}


@pytest.fixture(scope="module")
def served(make_module_site):
    site = make_module_site('[spans]\nsettle = "200ms"')
    site.start("worker")
    return site, site.start("serve", "--port", 0).url


@pytest.fixture(scope="module", params=["vercel_ai", "vercel_ai_6"])
def outcomes(request, served, tmp_path_factory):
    """Each run's outcome, by its input."""
    (site, url), release, folder = served, request.param, tmp_path_factory.mktemp("app")
    (folder / "node_modules").symlink_to(node_modules_of(release))
    (folder / "setup.mjs").write_text(
        setups(url)[release]["lines"].replace("WRITE_KEY", make_key(site, "write", release))
    )
    subprocess.run(["node", shutil.copy(PROGRAM, folder)], check=True, timeout=120)
    site.wait()
    rows = site.sql("SELECT body FROM standing_outcomes WHERE tenant_id = %s", release)
    return {row["body"]["input"]: row["body"] for row in rows}


@pytest.mark.parametrize("asked", ["generated", "streamed"])
def test_a_run_has_its_conversation_its_labels_and_its_cost(outcomes, asked):
    expected = {"agent": "support", "status": "unknown", "output": "In Oslo.", "steps": ["find_order"]}
    expected |= {"session_id": "s1", "actor_urn": "u1", "tags": {"plan": "pro", "beta": "true"}}
    expected |= {"input_tokens": 2_000, "output_tokens": 200, "cost_usd": 0.00036}
    outcome = outcomes[asked]
    assert {name: outcome.get(name) for name in expected} == expected
    assert outcome["data"]["messages"] == [
        {"role": "system", "content": "You track orders."},
        {"role": "user", "content": asked},
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "content": "Oslo", "name": "find_order"},
        {"role": "assistant", "content": "In Oslo."},
    ]
    assert outcome["tools"][0]["function"]["parameters"]["required"] == ["n"]


def test_a_crash_has_its_error_and_the_cost_so_far(outcomes):
    outcome = outcomes["crash"]
    assert (outcome["status"], outcome["cost_usd"]) == ("failure", 0.00018)
    assert outcome["error"] == {"type": "AI_APICallError", "message": "the model broke"}
