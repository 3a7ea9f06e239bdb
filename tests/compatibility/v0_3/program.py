"""A user's program over what 0.3 added. It imports nothing that is not public.

Its argument is the host:port of `scorestream serve`. It needs a worker, and the settings in this folder.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from math import isclose
from pathlib import Path

import httpx

from scorestream import Client, Judge, RewardFunction

AGENTS = """
def right(question):
    return "4"


def wrong(question):
    return "5"
"""


def command(*arguments, status=0, env=None):
    line = [sys.executable, "-m", "scorestream", *map(str, arguments)]
    done = subprocess.run(line, input="", stdout=subprocess.PIPE, text=True, env=os.environ | (env or {}))
    assert done.returncode == status, done.stdout
    return done.stdout


def get(api, route, **parameters):
    return api.get(route, params=parameters).raise_for_status().json()


def publish():
    call = {"model": "our-model", "input_tokens": 3000, "cached_tokens": 2000, "output_tokens": 1000}
    error = {"type": "TimeoutError", "message": "No reply from user@example.com"}
    with Client(tenant_id="shop") as client:
        client.outcome("crashed", status="failure", input="Where is my parcel?", model_calls=[call], error=error)
        client.signal("crashed", feedback_source="USER_RATING", metric="kind", value="loop", actor_urn="user-1")
        client.outcome("asked", status="unknown", agent="quiz", input="2 + 2?", output="4", data={"expected": 4})
    command("wait", "--evaluations")


def read_traces(api):
    def urns(**filters):
        return [item["trace_urn"] for item in get(api, "/traces", **filters)["items"]]

    outcome = get(api, "/trace", urn="crashed")["outcome"]
    assert isclose(outcome["cost_usd"], 0.011) and outcome["error"]["message"] == "No reply from [email]"
    assert urns(search="parcel") == urns(error="TimeoutError") == urns(category="kind:loop") == ["crashed"]
    assert urns(category="length:short") == ["asked"] and get(api, "/trace", urn="asked")["composite"] == 1
    assert Judge("valid_json").run({"input": "A list, please.", "output": "[1]"}).result == 1


def train(api, url, key):
    rollouts = [
        {"output": f"answer {answer}", "output_tokens": 2, "policy_version": step, "group_id": step}
        for step, answer in (("9", 999), ("9", 0), ("10", 999), ("10", 999))
    ]
    with RewardFunction(agent="solver", task_type="proof", tenant_id="shop", run_id="first", url=url, key=key) as f:
        assert [each.reward for each in asyncio.run(f.ascore(rollouts))] == [0.875, -0.5, 0.875, 0.875]
    steps = get(api, "/run", run="first")["steps"]
    assert [(step["step"], step["reward"], step["flat_groups"]) for step in steps] == [
        ("9", 0.1875, 0),
        ("10", 0.875, 1),
    ]
    assert "solver" not in [row["agent"] for row in get(api, "/rollups")]

    again = [rollouts[0] | {"trace_urn": "again", "task_type": "proof"}]
    first, second = (api.post("/rewards", json=again).raise_for_status().json() for _ in range(2))
    assert first == second and first[0]["reward"] == 0.875
    assert api.post("/rewards", json=[again[0] | {"output": "answer 1"}]).status_code == 409


def experiment(folder, url, key):
    tasks, agents = folder / "tasks.jsonl", folder / "agents.py"
    agents.write_text(AGENTS)
    command("export", "tasks", "--tenant", "shop", "--agent", "quiz", "--worst", 10, "--out", tasks)
    env = {"SCORESTREAM_URL": url, "SCORESTREAM_TENANT": "shop", "SCORESTREAM_KEY": key, "SCORESTREAM_READ_KEY": key}
    command("experiment", tasks, "--call", f"{agents}:right", "--run", "v1", env=env)
    second = ("--call", f"{agents}:wrong", "--run", "v2", "--against", "v1", "--json")
    found = json.loads(command("experiment", tasks, *second, status=1, env=env))
    assert ([task["after"]["output"] for task in found["regressions"]], found["flaky"]) == (["5"], [])


def main(address):
    url, key = f"http://{address}", command("keys", "create", "--role", "admin").strip()
    headers = {"Authorization": f"Bearer {key}"}
    with (
        httpx.Client(base_url=f"{url}/v1/tenants/shop", headers=headers, timeout=60, trust_env=False) as api,
        tempfile.TemporaryDirectory() as folder,
    ):
        publish()
        read_traces(api)
        train(api, url, key)
        experiment(Path(folder), url, key)


if __name__ == "__main__":
    main(sys.argv[1])
