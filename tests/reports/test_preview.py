"""`evaluations try`, with a real worker and a stand-in for the model."""

import json

import pytest
from pytest import approx

from scorestream import Feedback, WaitEval
from scorestream.evaluations.trial import Trial
from scorestream.reports.preview.report import agreement_of
from tests.support.provider import StandIn, refuses, verdict
from tests.support.waiting import eventually

SETTINGS = """
[judging]
model = "m"
base_url = "{url}"
max_usd_per_day = 10
[prices.m]
input = 1000
output = 1000
[metrics.correct]
dimension = "none"
[metrics.sort]
categories = ["good", "bad"]
[judges.fine]
prompt = "Lenient?"
choices = {{ good = 1, bad = 0 }}
when = {{ task_type = "CHAT" }}
max_output_tokens = 100
"""
ANSWERS = {"a": "right", "b": "wrong", "c": "right", "d": "wrong"}
SORT = '[judges.sorter]\nprompt = "Strict?"\nchoices = ["good", "bad"]\nmax_output_tokens = 100\n'


def reply(asked):
    if "Down?" in asked.instructions:
        return refuses(429, headers={"Retry-After": "60"})
    return verdict("bad" if "Strict?" in asked.instructions and asked.texts["answer"] == "wrong" else "good")


@pytest.fixture(scope="module")
def site(make_module_site):
    with StandIn(reply) as model:
        site = make_module_site(SETTINGS.format(url=model.url))
        site.model, worker = model, site.start("worker")
        for hour, (urn, answer) in enumerate((ANSWERS | {"erased": "secret", "other": "right"}).items()):
            trace = {"trace_urn": urn, "timestamp": f"2026-01-01T0{hour}:00:00Z"}
            about = {"task_type": "mail" if urn == "other" else "chat", "actor_urn": f"user-{urn}"}
            site.send("outcomes", trace | about | {"status": "success", "input": "Well?", "output": answer})
            vote = trace | {"feedback_source": "USER_RATING", "actor_urn": "ann"}
            if urn in "abc":
                site.send("signals", vote | {"metric": "correct", "value": answer == "right"})
                site.send("signals", vote | {"metric": "sort", "value": "bad"})
        eventually(lambda: len(site.sql("SELECT FROM results WHERE name = 'fine' AND status = 'done'")) == 5)
        site.wait()
        site.run("erase", "--actor", "user-erased", "--yes")
        worker.kill()
        yield site


def tried(site, *arguments, edits=(("Lenient?", "Strict?"),), status=0):
    text = site.config.read_text() + SORT
    for old, new in edits:
        text = text.replace(old, new)
    (draft := site.folder / "draft.toml").write_text(text)
    return site.run("evaluations", "try", *arguments, env={"SCORESTREAM_CONFIG": str(draft)}, status=status)


def spent(site):
    return site.sql("SELECT sum(dollars) FROM judge_spending")[0]["sum"]


def test_a_preview_shows_where_the_files_version_differs_and_stores_only_its_cost(site):
    stored = "SELECT (SELECT array_agg(r::text) FROM results r), (SELECT count(*) FROM definitions)"
    before, spent_before, asked = site.sql(stored), spent(site), len(site.model.asked)
    found = json.loads(tried(site, "fine", "--json").stdout)
    assert [(t["trace_urn"], t["old"], t["new"], t["differs"]) for t in found["traces"]] == [
        (urn, 1, answer == "right", answer == "wrong") for urn, answer in reversed(ANSWERS.items())
    ]
    assert found["traces"][0]["old_version"] != found["version"]
    assert found["cost"] == {"requests": 4, "input_tokens": 1_200, "output_tokens": 400, "dollars": approx(1.6)}
    assert (site.sql(stored), spent(site) - spent_before) == (before, approx(1.6))
    assert len(site.model.asked) == asked + 4

    shown = " ".join(tried(site, "fine", "--last", 1, "--until", "2026-01-01T02:00:00Z").stdout.split())
    assert "b 1.000 0.000 yes Because. Tried: 1. Differing: 1." in shown and "$0.4000" in shown


def test_against_gives_both_versions_agreement_on_the_labelled_traces(site):
    found = json.loads(tried(site, "fine", "--against", "Correct", "--json").stdout)
    assert [(trace["trace_urn"], trace["label"]) for trace in found["traces"]] == [("c", 1), ("b", 0), ("a", 1)]
    assert found["agreement"]["old"] == {"n": 3, "agreement": approx(2 / 3), "correlation": None, "kappa": 0}
    assert found["agreement"]["new"] == {"n": 3, "agreement": 1, "correlation": approx(1), "kappa": 1}
    shown = " ".join(tried(site, "sorter", "--against", "sort").stdout.split())
    assert "old 0 - - - new 3 0.333 - -" in shown


def test_a_spent_budget_or_an_outage_gives_no_verdict_and_says_why(site):
    asked = len(site.model.asked)
    capped = tried(site, "fine", "--json", edits=[("per_day = 10", "per_day = 1")], status=1)
    assert ("budget for judges is spent" in capped.stderr, len(site.model.asked)) == (True, asked)
    assert {(t["new"], t["differs"]) for t in json.loads(capped.stdout)["traces"]} == {(None, False)}
    assert "answered 429" in tried(site, "fine", "--last", 1, edits=[("Lenient?", "Down?")], status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["fien"], "They have: fine, sorter"),
        (["fine", "--agent", "x"], "No trace"),
        (["sorter", "--against", "correct"], "sort"),
    ],
)
def test_what_cannot_be_tried_is_refused_with_the_cause(site, arguments, said):
    assert said in tried(site, *arguments, status=1).stderr


def test_a_function_of_ones_own_is_tried_and_its_prints_stay_out_of_the_json(site, monkeypatch):
    options = "selectors={'text': '$.output'}, higher_is_better=False"
    code = f"Feedback(lambda text: print(text) or text == 'wrong', 'bad', {options})"
    (site.folder / "previewed.py").write_text(f"from scorestream import Feedback\nbad = {code}")
    monkeypatch.syspath_prepend(site.folder)
    edits = [("[judging]", '[evaluations]\nmodules = ["previewed"]\n[judging]')]
    found = json.loads(tried(site, "bad", "--against", "correct", "--json", edits=edits).stdout)
    assert (found["cost"], found["differing"], found["agreement"]["new"]["agreement"]) == (None, 0, 1)


def test_a_trial_waits_out_a_short_outage_and_repeats_only_the_call_that_waited():
    calls = []

    def judge(item):
        calls.append(item)
        if calls == [0, 1]:
            raise WaitEval("Busy.", 0.01)
        return item

    outcome = {"tenant_id": "t", "trace_urn": "u", "data": [0, 1]}
    [one] = Trial(Feedback(judge, selectors={"item": "$.data[*]"}), 2).run([outcome])
    assert (one.verdict.result, calls) == (0.5, [0, 1, 1])


def test_agreement_leaves_out_missing_verdicts_and_those_of_the_other_kind():
    assert agreement_of([1.0, None, "loop", 0.2], [1.0, 0.0, 0.0, 1.0])["agreement"] == 0.5
    assert agreement_of(["wrong_tool", "none"], ["Wrong tool", "loop"])["agreement"] == 0.5
