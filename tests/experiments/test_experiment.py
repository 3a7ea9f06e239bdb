"""`export tasks` and `experiment`, with judges that take a sample, no rubric and the default reward window."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import fmean
from unittest.mock import patch
from xml.etree import ElementTree

import pytest

from scorestream.runs.comparison import RunTasksReply
from tests.support import spans
from tests.support.reports import checked
from tests.support.serving import bearer, client_of, make_key
from tests.support.waiting import eventually

CONFIG = '[evaluations]\nmodules = ["tests.experiments.judges"]\n[spans]\nsettle = "200ms"'
INPUTS = ("crash", "hang", "silent", "proud", "flaky", "steady")


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    site.server = site.start("serve", "--port", 0)
    site.write_key, site.read_key = (make_key(site, role, "default") for role in ("write", "read"))
    site.over_http = {
        **dict.fromkeys(("SCORESTREAM_KAFKA", "SCORESTREAM_DATABASE_URL", "SCORESTREAM_CONFIG"), ""),
        "SCORESTREAM_HOME": str(site.folder / "no-stack"),
        "SCORESTREAM_URL": site.server.url,
        "SCORESTREAM_KEY": site.write_key,
        "SCORESTREAM_READ_KEY": site.read_key,
    }
    return site


@pytest.fixture(scope="module")
def tasks(site):
    path = site.folder / "tasks.csv"
    path.write_text("Task ID;Input;Agent\n" + "".join(f"{asked};{asked};support\n" for asked in INPUTS))
    first = experiment(site, path, "first", "v1")
    assert (first["counts"]["unpaired"], first["regressions"]) == (6, [])
    return path


def experiment(site, path, function, run, *more, status=0, how="run", **options):
    call = ["--call", f"tests.experiments.agents:{function}"] if function else []
    done = getattr(site, how)("experiment", path, *call, "--run", run, "--json", *more, status=status, **options)
    return json.loads(done.stdout)


def by_id(rows):
    return {row["task_id"]: row for row in rows}


def test_a_worse_agent_fails_ci_over_http_alone(site, tasks):
    report = site.folder / "report.xml"
    flags = ("--against", "v1", "--timeout", 0.5, "--junit", report)
    found = experiment(site, tasks, "second", "v2", *flags, status=1, how="execute", env=site.over_http)
    worse = by_id(found["regressions"])
    assert worse.keys() == {"crash", "hang", "silent", "proud"}
    assert [task["after"]["retries"] for task in worse.values()] == [5] * 4
    proud = worse["proud"]
    assert (proud["before"]["output"], proud["after"]["output"]) == ("0.9 good", "0.8 thin")
    assert (proud["difference"], proud["after"]["reason"]) == (pytest.approx(-0.2), "quality (0.60): It is thin.")
    assert worse["hang"]["after"]["reason"] == "Timeout: The agent did not answer in 0.5 s."
    [flaky] = found["flaky"]
    assert flaky["after"]["scores"] == pytest.approx([-1, -1, 0.72])
    assert found["difference"] == pytest.approx((0 - 1.8 * 3 - 0.2 - 0.08) / 6)
    assert found["low"] < found["difference"] < found["high"]
    assert found["cost_usd"] == pytest.approx({"before": 0.01, "after": 0.02})

    suite = ElementTree.parse(report).getroot()[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["6", "4", "0"]
    assert "KeyError: '<order>\\x1b'" in suite.find("testcase[@name='crash']/failure").text

    with client_of(site.server, site.read_key) as client:
        served = client.get("/v1/tenants/default/run-tasks", params={"run": "v2", "against": "v1"}).json()
        assert checked(RunTasksReply, served)["tasks"] == found["tasks"]
        client.post("/sign-in", data={"key": site.read_key})
        page = client.get("/run", params={"run": "v2", "against": "v1"}).text
    assert (page.count('data-verdict="regression"'), page.count('data-verdict="flaky"')) == (4, 1)
    assert "It is thin." in page and "<order>" not in page

    site.wait()
    trials = site.sql("SELECT composite FROM traces WHERE offline_run = 'v2' ORDER BY timestamp LIMIT 6")
    expected = (6, pytest.approx(fmean(row["composite"] for row in trials)))
    assert len(site.json("traces", "--run", "v2")) == 6 + 4 * 5 + 2
    [step] = site.json("runs", "show", "v2")["steps"]
    [sliced] = site.json("top", "--by", "run", "--run", "v2")
    assert [(step["rollouts"], step["reward"]), (sliced["traces"], sliced["composite"])] == [expected] * 2
    for flags in ([], ["--live"], ["--paired"]):
        side = site.json("compare", "v1", "v2", "--by", "run", *flags)["b"]
        assert (side["n"], side["mean"], sum(side["left_out"].values())) == (*expected, 0)
    assert [(row["k"], row["tasks"]) for row in site.json("passes", "--agent", "support", "--run", "v2")] == [(1, 6)]

    # The name is used again, and only the new tries count, on either side.
    again = experiment(site, tasks, "streaming", "v2", "--against", "v1", "--trials", 2)
    assert (again["counts"]["same"], again["counts"]["better"], again["flaky"]) == (5, 1, [])
    text = site.run(
        "experiment",
        tasks,
        "--call",
        "tests.experiments.agents:first",
        "--run",
        "v3",
        "--against",
        "v2",
        "--max-regressions",
        1,
    ).stdout
    assert "Regression crash: 0.80 -> -1.00" in text and "  v2: 0.9 streamed\n  v3: 0 the worst\n" in text
    assert "v2 has only 2 tries of a task that looks worse" in text


def test_an_async_function_that_blocks_its_loop_loses_only_its_own_task(site, tasks):
    with patch("scorestream.experiments.agents._STUCK_SECONDS", 0.1), patch("os._exit"):
        found = experiment(site, tasks, "blocking", "blocked", "--against", "v1", "--timeout", 0.3, status=1)
    assert by_id(found["regressions"]).keys() == {"hang"}


def test_what_it_cannot_tell_exits_2(site, tasks):
    def summary(path, function, *more, **options):
        return experiment(site, path, function, "doubt", *more, status=2, **options)["summary"]

    other, report = site.folder / "other.jsonl", site.folder / "doubt.xml"
    other.write_text('{"input": "unheard of", "agent": "support"}')
    assert "share no task" in summary(other, "first", "--against", "v1", "--junit", report)
    assert ElementTree.parse(report).getroot().get("errors") == "1"
    other.write_text('{"input": "steady", "task_id": "steady", "agent": "support", "expected": "changed"}')
    assert "share no task" in summary(other, "first", "--against", "v1")
    other.write_text('{"input": "proud", "task_id": "proud"}')
    assert "No judge applied" in summary(other, "second", "--against", "v1")
    assert "There is no run v0" in summary(tasks, "first", "--against", "v0")
    assert "Cannot load" in summary(tasks, "absent")
    assert "SCORESTREAM_READ_KEY" in summary(tasks, "first", env=site.over_http | {"SCORESTREAM_READ_KEY": ""})


def test_a_traced_functions_spans_join_its_try_and_stay_out_of_production(site):
    path = site.folder / "traced.jsonl"
    path.write_text('{"input": "Where is order 7?"}')
    call = ("--call", "tests.experiments.traced_agent:answer")
    [task] = experiment(site, path, None, "traced", *call, how="execute", env=site.over_http)["tasks"]
    assert (task["after"]["score"], task["after"]["is_traced"]) == (1, True)
    assert spans.stored_outcome(site, task["after"]["trace_urn"])["steps"] == ["search"]
    site.wait()
    assert site.sql("SELECT offline_run FROM traces WHERE agent = 'traced'") == [{"offline_run": "traced"}] * 2


def test_a_service_gets_the_row_and_its_late_spans_are_waited_for(site):
    rows, tool, timers = [], ["search"], []

    def send_spans(trace):
        run = [
            spans.span(2, 9, 0, 9, spans.agent("traced"), trace=trace, has_remote_parent=True),
            spans.span(3, 2, 1, 2, spans.tool(tool[0]), trace=trace),
        ]
        headers = bearer(site.write_key) | {"Content-Type": "application/x-protobuf"}
        with client_of(site.server) as client:
            client.post("/v1/traces", content=spans.protobuf(run), headers=headers).raise_for_status()

    class Agent(BaseHTTPRequestHandler):
        def do_POST(self):
            rows.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            trace = self.headers["traceparent"].split("-")[1]
            if len(rows) == 2:  # These spans come only after their outcome.
                timers.append(
                    threading.Thread(
                        target=lambda: eventually(lambda: spans.stored_outcome(site, trace)) and send_spans(trace)
                    )
                )
                timers[-1].start()
            else:
                send_spans(trace)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"In Oslo.")

        def log_message(self, *_):
            pass

    path = site.folder / "served.jsonl"
    path.write_text('{"input": "Where is order 7?", "task_id": 7, "Expected": "Oslo"}')
    with ThreadingHTTPServer(("127.0.0.1", 0), Agent) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = ("--url", f"http://127.0.0.1:{server.server_port}/answer")
        experiment(site, path, None, "served-1", *url)
        [task] = experiment(site, path, None, "served-2", *url, "--against", "served-1")["tasks"]
        server.shutdown()
    assert (task["verdict"], task["after"]["score"], task["after"]["output"]) == ("same", 1, "In Oslo.")
    assert (rows[0]["task_id"], rows[0]["data"]) == ("7", {"expected": "Oslo"})


def test_export_tasks_takes_the_worst_inputs_once_each(site, tasks):
    def said(role, content):
        return {"role": role, "content": content}

    chat = [said("user", "Hi"), said("assistant", "Hello"), said("user", "=Refund it")]
    data = {
        "messages": [said("system", "Old prompt"), *chat, said("assistant", "No")],
        "contexts": ["old"],
        "expected": "Yes",
    }
    outcomes = [
        {"trace_urn": "chat", "status": "failure", "input": "=Refund it", "output": "No", "data": data},
        {"trace_urn": "first", "status": "failure", "input": "-1 or 1?"},
        {"trace_urn": "repeat", "status": "failure", "input": "-1 or 1?\n"},
        {"trace_urn": "mute", "status": "failure"},
        {"trace_urn": "middling", "status": "partial", "input": "Where?", "task_id": "where"},
        {"trace_urn": "fine", "status": "success", "input": "When?", "task_id": "where"},
        {"trace_urn": "unscored", "status": "unknown", "input": "Who?"},
        *(
            {"trace_urn": f"{task}-{at}", "status": status, "input": task, "task_id": task, "offline_run": "rl"}
            for task, statuses in {
                "easy": "success success",
                "hard": "failure failure",
                "fair": "success failure",
            }.items()
            for at, status in enumerate(statuses.split())
        ),
    ]
    site.send(
        "outcomes",
        *(one | {"agent": "shop", "timestamp": f"2026-01-01T00:00:{at:02}Z"} for at, one in enumerate(outcomes)),
    )
    site.wait()

    def export(name, *flags):
        from scorestream.experiments.tasks import read_tasks

        counts = site.json("export", "tasks", "--agent", "shop", "--out", site.folder / name, *flags)
        return counts, read_tasks(site.folder / name)

    for name in ("out.jsonl", "out.csv"):
        counts, found = export(name, "--worst", 3)
        assert [task.input for task in found] == [chat, "-1 or 1?", "Where?"]
        assert (found[0].data, found[0].trace_urn, found[2].task_id) == ({"expected": "Yes"}, "chat", "where")
        assert counts["left_out"] == {"repeated": 1, "no_input": 1}
        assert export(name, "--worst", 3, "--append")[1] == found
        counts, more = export(name, "--append")
        assert (counts["rows"], more[:3], [task.input for task in more[3:]]) == (2, found, ["When?", "Who?"])
    for solved, task in {"always": "easy", "never": "hard", "sometimes": "fair"}.items():
        assert [one.task_id for one in export("rl.jsonl", "--run", "rl", "--solved", solved)[1]] == [task]


def test_a_provider_that_is_away_is_no_verdict(site, tasks):
    """It comes last, since the judge then waits for all its calls."""
    path = site.folder / "away.jsonl"
    path.write_text('{"input": "proud", "task_id": "proud", "agent": "support"}')
    found = eventually(
        lambda: (
            (one := experiment(site, path, "away", "away", "--against", "v1", "--judge-timeout", 1, status=2))[
                "unknown"
            ]
            and "503" in one["summary"]
            and one
        )
    )
    assert found["regressions"] == []
