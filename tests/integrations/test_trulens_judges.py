"""Judges in an environment that has both TruLens and scorestream."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.evaluations.test_example_judges import EXAMPLES, OUTCOME, evaluator_scores, finished_results
from tests.support.environments import python_of
from tests.support.provider import StandIn
from tests.support.site import Process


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
