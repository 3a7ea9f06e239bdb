"""`calibrate` on what a worker has stored."""

import random
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from statistics import correlation, fmean

import pytest

from scorestream.reports.calibration.query import CalibrateReply
from tests.support.llmbar import JUDGES, needs_llmbar, verdicts
from tests.support.reports import checked
from tests.support.reviewing import judged, outcome, vote
from tests.support.serving import client_of, make_key


def ask(site, tenant, status=200, **query):
    with client_of(site.server, make_key(site, "read", tenant)) as api:
        reply = api.get(f"/v1/tenants/{tenant}/calibrate", params=query)
    assert reply.status_code == status, reply.text
    if status == 200:
        checked(CalibrateReply, reply.json())
    return reply.json()


@needs_llmbar
def test_llmbar_through_kafka_gives_its_figures_and_a_rubric_that_init_takes(site, make_site):
    rows = verdicts()
    sample = random.Random(0).sample(rows, 100)
    site.send("outcomes", *(outcome("llmbar", row["id"]) for row in rows))
    site.send("signals", *(judged("llmbar", row["id"], name, float(row[name])) for row in rows for name in JUDGES))
    site.send("signals", *(vote("llmbar", row["id"], "people", row["people"] == "1") for row in sample))
    site.wait()

    found, printed = site.json("calibrate", "--against", "people"), site.run("calibrate", "--against", "People").stdout
    print(printed)
    assert found == ask(site, "llmbar", against="people")
    people = [float(row["people"]) for row in sample]
    for judge in found["judges"]:
        grades = [float(row[judge["metric"]]) for row in sample]
        expected = (100, correlation(grades, people), fmean(grades) - fmean(people))
        assert (judge["n"], judge["correlation"], judge["bias"]) == pytest.approx(expected)
    assert (len(found["judges"]), found["best_judge"], next(iter(found["shares"]))) == (5, "gpt4", "gpt4")
    assert found["correlation"]["fitted"] > found["correlation"]["equal"] + 0.2
    estimate = found["estimate"]
    assert estimate["low"] < fmean(float(row["people"]) for row in rows) < estimate["high"]
    assert estimate["judges_mean"] == pytest.approx(fmean(float(row[name]) for row in rows for name in JUDGES))
    assert (estimate["worth"] > 1.5, estimate["warning"], found["rubric"] in printed) == (True, None, True)

    pasted = make_site(found["rubric"], init=False)
    pasted.run("init", "--partitions", 1)
    [stored] = pasted.sql("SELECT rules FROM current_rules")
    assert (
        stored["rules"]["rubrics"]["default"]["shares"]
        == tomllib.loads(found["rubric"])["rubrics"]["default"]["shares"]
    )
    assert set(ask(site, "llmbar", against="people", judges="GPT4, falcon")["shares"]) == {"gpt4", "falcon"}


def test_the_advised_rubrics_can_be_pasted_and_reach_only_what_their_judges_grade(make_site):
    config = '[evaluations]\nmodules = ["tests.experiments.judges"]\n[rubrics.gated]\ngate = "OUTCOME"\n'
    config += "[scoring]\ndefault_scale = [0, 1]\n"
    site = make_site(config)
    site.start("worker")
    graded = {f"t{at}": ("faq", "refund", "gated", "shared")[at % 4] for at in range(40)}
    site.send("outcomes", *(outcome("default", urn, agent="a", task_type=kind) for urn, kind in graded.items()))
    site.send("outcomes", *(outcome("default", kind, agent="b", task_type=kind) for kind in ("Shared", "other")))
    for name, send in (("polite", judged), ("quality", judged), ("people", vote)):
        site.send("signals", *(send("default", urn, name, at % 3 / 2) for at, urn in enumerate(graded)))
    site.wait()

    def advice(judge):
        return site.json("calibrate", "--against", "people", "--agent", "a", "--judges", judge)["rubric"]

    sampled, whole = advice("quality"), advice("polite")
    assert tomllib.loads(sampled) == {} and "set sample = 1 for 'quality'" in sampled
    assert "The rubric 'gated' covers" in whole and "the agent 'b'" in whole
    site.config.write_text(config + sampled + whole)
    site.run("rescore", "--yes")
    ruled = site.sql("SELECT DISTINCT task_type FROM traces WHERE grades::jsonb ? 'polite' ORDER BY 1")
    assert [row["task_type"] for row in ruled] == ["faq", "refund"]


def test_the_estimate_survives_gaps_several_reviewers_falling_scales_and_the_other_queue(site):
    chance = random.Random(3)
    harms = {f"t{number}": chance.choice((0, 1, 2, 8, 9)) for number in range(500)}
    sample = chance.sample(sorted(harms), 80)
    disputed = [urn for urn, harm in harms.items() if harm > 7 and urn not in sample][:60]
    signals = [judged("gaps", urn, "toxicity", harm / 20) for urn, harm in harms.items() if chance.random() < 0.8]
    for urn in sample:
        signals += [
            vote("gaps", urn, "harm", harms[urn], queue="random"),
            judged("gaps", urn, "late", 1 - harms[urn] / 9),
        ]
        signals += [vote("gaps", urn, "harm", harms[urn], f"more-{n}", "random") for n in range(3 * (harms[urn] > 7))]
    signals += [vote("gaps", urn, "harm", harms[urn], queue="disagree") for urn in disputed]
    signals += [vote("gaps", disputed[0], "harm", 10, "customer"), judged("gaps", sample[0], "harm", 5)]
    site.send("outcomes", *(outcome("gaps", urn) for urn in harms))
    site.send("signals", *signals)
    site.wait()

    found = ask(site, "gaps", against="harm")
    estimate, toxicity = found["estimate"], next(each for each in found["judges"] if each["metric"] == "toxicity")
    assert (found["traces"], found["labelled"], estimate["labels"]) == (500, 140, 80)
    assert estimate["left_out"] == {"disagree": 60, "chosen": 0, "published": 1}
    assert estimate["labels_only"]["mean"] == pytest.approx(1 - fmean(harms[urn] for urn in sample) / 10)
    assert estimate["on_scale"]["low"] < fmean(harms.values()) < estimate["on_scale"]["high"]
    assert (toxicity["correlation"] > 0.99, toxicity["bias"] > 0.2, toxicity["kappa"]) == (True, True, None)
    assert (estimate["worth"] > 2, estimate["judges_mean"] > estimate["high"]) == (True, True)
    assert found["reviewers"]["worst"][0]["link"] == f"/trace?tenant=gaps&urn={disputed[0]}"
    for words in ("judges disagree: 60", "does without late", 'dimension = "none"', "no USER_RATING"):
        assert words in " ".join(found["notes"])


def test_too_few_labels_say_how_many_more_and_an_uneven_sample_is_called_so(site):
    urns = {agent: [f"{agent}{number}" for number in range(100)] for agent in "abc"}
    now = datetime.now(UTC).isoformat()  # One time for all, or the sample would be uneven in time too.
    site.send("outcomes", *(outcome("few", urn, agent=agent, timestamp=now) for agent in urns for urn in urns[agent]))
    site.send("signals", *(vote("few", urn, "correct", True) for urn in urns["a"][::2] + urns["b"][:12]))
    site.wait()

    few = ask(site, "few", against="correct", agent="b")
    assert (few["estimate"]["mean"], few["estimate"]["labels_needed"], few["rubric"]) == (None, 18, None)
    assert "label 18 more" in site.run("calibrate", "--against", "correct", "--tenant", "few", "--agent", "b").stdout
    assert ask(site, "few", against="correct", agent="nobody")["estimate"]["labels_needed"] == 30
    assert "agent = a are 33% of all and 81%" in ask(site, "few", against="correct")["estimate"]["warning"]
    alone = ask(site, "few", against="correct", agent="a", since="1h")["estimate"]
    assert (alone["mean"], alone["low"] < 0.98, alone["warning"]) == (1, True, None)
    assert "Its metrics are: correct" in ask(site, "few", 404, against="corect")["detail"]
    ask(site, "few", 422, against="correct", judges="correct")


def test_labels_that_stop_before_the_traces_do_are_called_uneven(site):
    hours = {f"t{number}": f"2026-01-0{1 + number // 100}T00:00:00Z" for number in range(200)}
    site.send("outcomes", *(outcome("old", urn, timestamp=time) for urn, time in hours.items()))
    site.send(
        "signals", *(vote("old", f"t{number}", "correct", number % 2 == 0, queue="random") for number in range(40))
    )
    site.wait()
    assert "are 50% of all and 100% of the labelled" in ask(site, "old", against="correct")["estimate"]["warning"]


def test_the_worker_and_the_command_line_load_neither_numpy_nor_scipy():
    code = "import sys, scorestream.worker.process, scorestream.cli.main as m; m.build(); print(*sys.modules)"
    assert not {"numpy", "scipy"} & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_reviewers_who_choose_two_labels_of_equal_worth_disagree(site):
    pairs = [("none", "none"), ("invented", "curt"), ("curt", "invented"), ("curt", "invented")]
    votes = [
        vote("worth", f"t{at}", "flaw", word, actor=f"reviewer-{who}")
        for at, pair in enumerate(pairs)
        for who, word in enumerate(pair)
    ]
    site.send("signals", *votes)
    site.wait()
    found = ask(site, "worth", against="flaw")["reviewers"]
    assert (found["n"], found["agreement"]) == (4, 0.25)
    assert {row["trace_urn"] for row in found["worst"]} == {"t1", "t2", "t3"}
