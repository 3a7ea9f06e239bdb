"""A user's program over what 0.2 added. It imports nothing that is not public.

Its argument is the host:port of `scorestream serve`. It needs a worker, and the settings in this folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from math import isclose
from pathlib import Path

import httpx

from scorestream_client import Client, RewardFunction

NOW = datetime.now(UTC)
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
FIELDS = {
    "task_id": "task-1",
    "model": "small",
    "environment": "production",
    "tags": {"plan": "pro"},
    "input_tokens": 12,
    "output_tokens": 3,
    "tools": [{"name": "find"}],
}


def command(*arguments):
    line = [sys.executable, "-m", "scorestream", *map(str, arguments)]
    return subprocess.run(line, input="", stdout=subprocess.PIPE, text=True, check=True).stdout


def report(*arguments):
    return json.loads(command(*arguments, "--json"))


def get(api, route, **parameters):
    return api.get(route, params=parameters).raise_for_status().json()


def publish_a_session_and_two_days():
    with Client(tenant_id="shop") as client:
        client.signal(session_id="chat", feedback_source="USER_RATING", value=True, actor_urn="ann", timestamp=NOW)
        for turn, minutes in (("turn-1", -2), ("turn-2", -1), ("turn-3", 1)):
            at, details = NOW + timedelta(minutes=minutes), [{"id": "1", "name": "find", "args": {"order": 7}}]
            client.outcome(turn, status="success", session_id="chat", timestamp=at, step_details=details, **FIELDS)
        for number in range(3):
            client.signal("turn-1", feedback_source="USER_RATING", value=True, actor_urn=f"rater-{number}", step_id="1")
        # The model `small` fails on the second day. The metric `lenient` passes all, and people pass three in four.
        for number in range(80):
            urn, model, is_later = f"day-{number}", ("small", "large")[number % 2], number >= 40
            status = "failure" if is_later and model == "small" else "success"
            at = NOW - timedelta(hours=12 if is_later else 36)
            client.outcome(urn, status=status, agent="support", model=model, timestamp=at, backfill=True)
            client.signal(urn, feedback_source="EVALUATOR", metric="lenient", value=1, scale=(0, 1), timestamp=at)
            client.signal(urn, feedback_source="USER_RATING", metric="correct", value=number % 4 > 0, timestamp=at)
        client.outcome("old", status="success", timestamp=NOW - timedelta(days=60), backfill=True)


def export_spans(api):
    def span(number, attributes, **more):
        start = int(NOW.timestamp()) * 10**9
        times = {"startTimeUnixNano": str(start + number), "endTimeUnixNano": str(start + 10**9 - number)}
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        return {"traceId": TRACE, "spanId": f"{number:016x}", "name": "span", "attributes": pairs} | times | more

    spans = [
        span(1, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "traced"}),
        span(2, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}, parentSpanId=f"{1:016x}"),
    ]
    resource = {"attributes": [{"key": "scorestream.tenant_id", "value": {"stringValue": "shop"}}]}
    request = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
    assert api.post(api.base_url.join("/v1/traces"), json=request).status_code == 200


def train():
    """The right answer takes twice its budget and has no stars, so both of its shares grade 0.5."""
    with RewardFunction(agent="solver", task_type="proof", tenant_id="shop", timeout_seconds=120) as rewards:
        batch = {"prompts": ["Why?"] * 2, "completions": ["answer 999", "answer 0"], "completion_ids": [[7] * 4] * 2}
        assert rewards(**batch) == [0.5, -0.5]
        right, wrong = rewards.last_rewards
        assert right.grades.items() >= {"graded": 1, "BUDGET": 0.5}.items() and wrong.metrics == {"graded": -1}
        assert right.group_id == wrong.group_id
        assert rewards.score([{"output": "answer 999", "output_tokens": 2}]) == [0.875]


def read_traces(api):
    outcome = get(api, "/trace", urn=TRACE)["outcome"]
    assert (outcome["agent"], outcome["status"], outcome["steps"]) == ("traced", "unknown", ["find"])
    outcome = get(api, "/trace", urn="turn-1")["outcome"]
    assert {name: outcome[name] for name in FIELDS} == FIELDS and outcome["step_details"][0]["args"] == {"order": 7}
    assert len(get(api, "/traces", tag="plan:pro", session_id="chat")["items"]) == 3
    assert "ann" in [record["actor_urn"] for record in get(api, "/trace", urn="turn-2")["records"]]

    first = report("show", "turn-1", "--limit", 3)
    last = get(api, "/trace", urn="turn-1", limit=3, offset=first["next_offset"])
    assert (len(first["records"]), len(last["records"]), last["counts"]["records"]) == (3, 1, 4)
    assert last["next_offset"] is None


def ask_why_and_calibrate(api):
    why = report("why", "--agent", "support", "--tenant", "shop", "--since", "24h", "--figure", "success_rate")
    cause = why["causes"][0]
    assert (why["before"]["mean"], why["after"]["mean"]) == (1, 0.5)
    assert (cause["field"], cause["value"], cause["kind"]) == ("model", "small", "worse")
    assert isclose(cause["contribution"], -0.5)

    found = get(api, "/calibrate", against="correct", agent="support")
    [judge] = found["judges"]
    assert (judge["metric"], judge["n"]) == ("lenient", 80) and isclose(judge["bias"], 0.25)
    assert found["estimate"]["low"] <= 0.75 <= found["estimate"]["high"]


def review(api):
    drawn = get(api, "/review", queue="random", agent="traced")["trace"]["trace_urn"]
    api.post("/review", json={"trace_urn": drawn, "labels": {"correct": "yes"}, "comment": "Fine."}).raise_for_status()
    command("wait")
    [label] = [record for record in get(api, "/trace", urn=TRACE)["records"] if record["metric"] == "correct"]
    assert (label["actor_urn"], label["score"], label["metadata"]["review_queue"]) == ("reviewer", 1, "random")


def erase_and_prune(api, folder):
    def exists(urn):
        return {200: True, 404: False}[api.get("/trace", params={"urn": urn}).status_code]

    (folder / "ids.csv").write_text("tenant_id,trace_urn\nshop,turn-3\nshop,never\n")
    assert len(report("erase", "--traces-from", folder / "ids.csv", "--yes")["unmatched"]) == 1
    assert not exists("turn-3") and exists("old")

    def counted():
        return {row["agent"]: row["traces"] for row in get(api, "/rollups", scope="agent")}

    before, config = counted(), folder / "settings.toml"
    config.write_text(Path(os.environ["SCORESTREAM_CONFIG"]).read_text() + '[retention.tenants.shop]\ntraces = "30d"\n')
    command("init", "--config", config, "--partitions", 1, "--yes")
    command("prune", "--config", config, "--yes")
    assert not exists("old") and exists("turn-1") and counted() == before
    late = {"trace_urn": "old", "status": "success", "timestamp": str(NOW - timedelta(days=60))}
    assert api.post("/outcomes", json=late).status_code == 422
    command("wait")
    assert not exists("old")


def main(address):
    headers = {"Authorization": f"Bearer {command('keys', 'create', '--role', 'admin', '--name', 'reviewer').strip()}"}
    with (
        httpx.Client(base_url=f"http://{address}/v1/tenants/shop", headers=headers, timeout=60, trust_env=False) as api,
        tempfile.TemporaryDirectory() as folder,
    ):
        publish_a_session_and_two_days()
        export_spans(api)
        train()
        command("wait")
        read_traces(api)
        ask_why_and_calibrate(api)
        review(api)
        erase_and_prune(api, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1])
