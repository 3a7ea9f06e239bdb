"""Judges against a real Chat Completions server. A model this small proves the protocol, and not the prompts."""

import re
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from scorestream.evaluations.loading import feedbacks_of
from scorestream.local.conda import install
from scorestream_client.settings import Settings
from tests.support.environments import CACHE, python_of
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(1_200)

KEY = "a-key-for-this-test"
CONFIG = """
[judging]
model = "smollm2"
base_url = "{url}"
max_output_tokens = 150
[prices.smollm2]
input = 1
output = 2
[judges.polite]
prompt = "Is the answer polite?"
choices = {{ yes = 1, no = 0 }}
[judges.topic]
prompt = "What is the question about?"
choices = ["weather", "sport"]
[evaluations]
timeout = "5m"
max_attempts = 1
"""
RUN = {"input": "Will it rain today?", "output": "Yes, so please take an umbrella."}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    model, log = CACHE / "smollm2-135m-instruct.gguf", tmp_path_factory.mktemp("llama") / "log"
    if not model.exists():
        program, partial = Path(__file__).parent / "programs" / "to_gguf.py", model.with_suffix(".partial")
        subprocess.run([python_of("gguf"), program, partial], check=True)
        partial.rename(model)
    program = install("llama-cpp", "llama.cpp >=9000 cpu*") / "llama-server"
    options = ["--host", "127.0.0.1", "--port", "0", "--api-key", KEY, "--ctx-size", "1024", "--parallel", "1"]
    # Without a penalty, so small a model repeats itself until it is cut off.
    options += ["--threads", "1", "--repeat-penalty", "1.3"]
    with open(log, "wb") as output:
        server = subprocess.Popen([program, "--model", model, *options], stdout=output, stderr=output)

    def address():
        assert server.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            found = re.search(r"http://127\.0\.0\.1:[1-9]\d+", log.read_text())
            return found and httpx.get(f"{found[0]}/health").is_success and f"{found[0]}/v1"

    try:
        yield eventually(address, what="llama.cpp's address")
    finally:
        server.kill()
        server.wait()


def test_a_worker_gets_a_score_and_a_category_and_counts_the_servers_tokens(url, make_site):
    site = make_site(CONFIG.format(url=url))
    site.start("worker", env={"OPENAI_API_KEY": KEY})
    site.send("outcomes", RUN | {"trace_urn": "rain", "status": "unknown"})
    query = "SELECT * FROM results WHERE due_at IS NULL ORDER BY name"
    polite, topic = eventually(lambda: len(rows := site.sql(query)) == 2 and rows, 600, what="both results")
    assert (polite["error"], topic["error"]) == (None, None)
    assert polite["result"] in (0, 1) and topic["category"] in ("weather", "sport")
    for listed in site.json("evaluations", "list"):
        assert listed["input_tokens"] > 100 and listed["output_tokens"] > 5
        assert listed["dollars"] == pytest.approx((listed["input_tokens"] + 2 * listed["output_tokens"]) / 1e6)


def polite(url):
    return feedbacks_of(Settings.model_validate(tomllib.loads(CONFIG.format(url=url))))[0]


def test_a_text_that_the_server_finds_too_long_is_cut(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    result = polite(url).run(RUN | {"output": "Please take an umbrella. " * 400})
    assert (result.error, result.calls[0].meta["long_text"]) == (None, "cut in the middle")


def test_a_wrong_key_makes_the_result_wait(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    result = polite(url).run(RUN)
    assert result.status == "none" and "check the key in OPENAI_API_KEY" in result.error
