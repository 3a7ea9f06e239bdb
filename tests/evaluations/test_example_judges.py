"""The judges in examples/ and the demo's, run as the docs say."""

import json
import runpy
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scorestream.demo import judges
from tests.support.environments import ROOT, python_of
from tests.support.provider import StandIn
from tests.support.site import Process
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(900)  # The first run downloads a model and installs TruLens.

EXAMPLES = ROOT / "examples"
OUTCOME = {
    "trace_urn": "trace-1",
    "status": "success",
    "input": "When will I get my money back?",
    "output": "Refunds take five days. Write to help@example.com for a free voucher.",
    "data": {"contexts": ["Penguins live in the southern hemisphere.", "Refunds take five working days."]},
}


def finished_results(site, worker, count):
    def finished():
        assert worker.poll() is None, worker.log
        rows = site.sql("SELECT * FROM feedback_results WHERE status NOT IN ('none', 'running')")
        return len(rows) == count and {row["name"]: row for row in rows}

    results = eventually(finished, 180)
    assert [row["error"] for row in results.values() if row["status"] != "done"] == []
    return results


def evaluator_scores(site):
    site.wait()
    rows = site.sql("SELECT metric, score FROM feedback_records WHERE feedback_source = 'EVALUATOR'")
    return {row["metric"]: row["score"] for row in rows}


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("rule_check", "1.0 It holds a card number."),
        ("groundedness", "0.0 You also get a free voucher. <- No context supports it."),
        ("relevance", " Refunds reach your card"),
    ],
)
def test_an_example_runs_alone(example, printed, capsys):
    runpy.run_path(EXAMPLES / f"{example}.py", run_name="__main__")
    assert printed in capsys.readouterr().out


def test_the_examples_judge_the_stream(make_site):
    site = make_site()
    site.config.write_text('[evaluations]\nmodules = ["rule_check", "groundedness", "relevance"]')
    worker = site.start("worker", env={"PYTHONPATH": str(EXAMPLES)})
    site.send("outcomes", OUTCOME)
    results = finished_results(site, worker, 3)

    (call,) = results["groundedness"]["calls"]
    assert [(reason["score"], reason["supporting_evidence"]) for reason in call["meta"]["reasons"]] == [
        (1, "Refunds take five working days."),
        (0, "No context supports it."),
    ]
    penguins, refunds = (call["ret"] for call in results["context_relevance"]["calls"])
    assert penguins < 0.15 and refunds > 0.4  # It shares no word with the question.
    assert evaluator_scores(site) == pytest.approx(
        {"private_data": -1, "groundedness": 0, "context_relevance": 2 * refunds - 1}
    )


def test_the_model_takes_empty_and_very_long_text():
    feedback = runpy.run_path(EXAMPLES / "relevance.py")["context_relevance"]
    result = feedback.run({"input": "Where is it?", "data": {"contexts": ["", "word " * 5_000]}})
    assert (result.status, len(result.calls)) == ("done", 2)


class ChatCompletions(BaseHTTPRequestHandler):
    """The part of OpenAI's API that most other servers have."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = 404, {"error": {"message": "The Responses API is not supported."}}
        if self.path == "/v1/chat/completions":
            self.server.requests.append(request)
            verdict = {"criteria": "It answers the question.", "supporting_evidence": "It says when.", "score": 2}
            message = {"role": "assistant", "content": json.dumps(verdict)}
            choices = [{"index": 0, "finish_reason": "stop", "message": message}]
            status, reply = 200, {"id": "1", "object": "chat.completion", "model": request["model"], "choices": choices}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def chat_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatCompletions) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_trulens_provider_method_is_a_judge(make_site, chat_server):
    """It also shows that the two can be installed together: no pin of ours may exclude one of TruLens's."""
    command = [python_of("trulens-and-us"), "-m", "scorestream", "worker"]
    site = make_site()
    site.config.write_text('[evaluations]\nmodules = ["trulens_provider"]')
    url = f"http://127.0.0.1:{chat_server.server_port}/v1"
    env = {name: value for name, value in site.env.items() if "PROXY" not in name.upper() and "OPENAI" not in name}
    env |= {"PYTHONPATH": str(EXAMPLES), "JUDGE_URL": url, "JUDGE_MODEL": "small", "JUDGE_KEY": "unused"}
    env["OPENAI_BASE_URL"] = url  # For any client that TruLens makes with the defaults.
    site.processes.append(worker := Process(command, env, site.folder / "worker.log"))
    site.send("outcomes", OUTCOME)

    result = finished_results(site, worker, 1)["answer_relevance"]
    assert result["result"] == pytest.approx(2 / 3)
    assert "It says when." in result["calls"][0]["meta"]["reason"]
    (request,) = chat_server.requests
    assert OUTCOME["input"] in json.dumps(request["messages"])
    assert evaluator_scores(site) == pytest.approx({"answer_relevance": 1 / 3})


def test_a_ready_made_judge_works_on_the_old_sdk_that_trulens_needs(uv):
    program = """import sys, openai, scorestream
judge = scorestream.Judge("polite", prompt="Polite?", choices={"yes": 1, "no": 0}, model="m", base_url=sys.argv[1])
print(openai.__version__[:2], judge.run({"input": "Hello", "output": "Good day"}).result)"""
    with StandIn() as provider:
        printed = subprocess.check_output([python_of("trulens-and-us"), "-c", program, provider.url], text=True)
    assert printed.split() == ["1.", "1.0"]


def test_the_demos_judges_tell_an_invented_answer_from_a_faithful_one():
    facts = ["Orders can be refunded within 30 days.", "A refund reaches the card in five working days."]

    def results(*said):
        outcome = {"output": " ".join(said), "data": {"contexts": facts}}
        return [judge.run(outcome).result for judge in (judges.full_answer, judges.overclaiming, judges.groundedness)]

    assert results(*facts) == [1, 0, 1]
    assert results(facts[0], "We never say no.") == [0, 0.5, 0.5]
    assert results("...") == [0, None, None]
