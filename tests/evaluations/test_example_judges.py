"""The judges in examples/ and the demo's, run as the docs say."""

import runpy
import sys
from types import SimpleNamespace

import pytest

from scorestream.demo import judges
from tests.support.environments import ROOT
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(900)  # The first run downloads a model.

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
    ],
)
def test_an_example_runs_alone(example, printed, capsys):
    runpy.run_path(EXAMPLES / f"{example}.py", run_name="__main__")
    assert printed in capsys.readouterr().out


def test_the_model_runs_alone_and_takes_empty_and_very_long_text(downloads, capsys):
    feedback = runpy.run_path(EXAMPLES / "relevance.py", run_name="__main__")["context_relevance"]
    assert " Refunds reach your card" in capsys.readouterr().out
    result = feedback.run({"input": "Where is it?", "data": {"contexts": ["", "word " * 5_000]}})
    assert (result.status, len(result.calls)) == ("done", 2)


def test_the_examples_judge_the_stream(make_site, downloads):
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


class Provider:
    """It has the shape and the reply of TruLens's, which tests/integrations runs."""

    def __init__(self, base_url, model_engine, api_key):
        pass

    def relevance_with_cot_reasons(self, prompt, response, criteria=None, temperature=0.0, **kwargs):
        return 2 / 3, {"reason": f"Criteria: {prompt}\nSupporting Evidence: {response}\n"}


def test_the_example_makes_a_providers_method_a_judge(monkeypatch):
    monkeypatch.setitem(sys.modules, "trulens.providers.openai", SimpleNamespace(OpenAI=Provider))
    for name in ("JUDGE_URL", "JUDGE_MODEL", "JUDGE_KEY"):
        monkeypatch.setenv(name, "unused")
    result = runpy.run_path(EXAMPLES / "trulens_provider.py")["answer_relevance"].run(OUTCOME)
    (call,) = result.calls
    assert (result.result, call.args) == (2 / 3, {"prompt": OUTCOME["input"], "response": OUTCOME["output"]})
    assert OUTCOME["output"] in call.meta["reason"]


def test_the_demos_judges_tell_an_invented_answer_from_a_faithful_one():
    facts = ["Orders can be refunded within 30 days.", "A refund reaches the card in five working days."]

    def results(*said):
        outcome = {"output": " ".join(said), "data": {"contexts": facts}}
        return [judge.run(outcome).result for judge in (judges.full_answer, judges.overclaiming, judges.groundedness)]

    assert results(*facts) == [1, 0, 1]
    assert results(facts[0], "We never say no.") == [0, 0.5, 0.5]
    assert results("...") == [0, None, None]
