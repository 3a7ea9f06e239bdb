"""`passes`, with a real worker."""

import json
from pathlib import Path

import pytest

TAU1 = Path(__file__).parents[3] / "shared" / "data" / "tau-bench" / "tau1_gpt4o_airline.jsonl"
RUBRICS = '[metrics.tests]\n[rubrics."*"]\ngate = "tests"\n[rubrics.airline]\nshares = { OUTCOME = 1 }\n'
RUBRICS += '[rubrics.qa]\ngate = "tests"\npass_at = 0.8\n'
RUBRICS += '[metrics.safe]\n[rubrics.guarded]\ngate = "tests"\nvetoes = ["safe"]\n[rubrics.open]\nvetoes = ["safe"]\n'


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(RUBRICS)
    site.start("worker", "--port", 0)
    return site


@pytest.mark.skipif(not TAU1.exists(), reason="the public data is not in ../shared/data")
def test_tau_benchs_published_figures_come_out(site):
    """tau-bench is by Sierra Research (MIT)."""
    with (site.folder / "tau1.jsonl").open("w") as file:
        for number, trace in enumerate(map(json.loads, TAU1.read_text().splitlines())):
            outcome = {"trace_urn": f"t{number}", "agent": "gpt-4o", "task_type": "airline"}
            outcome |= {"task_id": trace["task_id"], "status": "success" if trace["reward"] == 1 else "failure"}
            print(json.dumps(outcome), file=file)
    site.run("publish", "outcomes", site.folder / "tau1.jsonl", "--backfill", "--wait")
    rows = site.json("passes", "--agent", "gpt-4o")
    published = [(1, 0.420, 50), (2, 0.273, 50), (3, 0.220, 50), (4, 0.200, 50)]
    assert [(row["k"], round(row["all"], 3), row["tasks"]) for row in rows] == published


def test_the_gate_decides_a_pass_and_each_k_takes_the_tasks_with_enough_trials(site):
    trials = [("x", "failure", 1), ("x", "success", 0.9), ("x", "success", -1), ("x", "success", None)]
    trials += [("y", "unknown", 1), ("z", "cancelled", None), (None, "success", 1)]
    for number, (task, status, score) in enumerate(trials):
        trace = {"tenant_id": "gated", "trace_urn": f"t{number}"}
        site.send("outcomes", trace | {"agent": "coder", "task_id": task, "status": status})
        if score is not None:
            site.send("signals", trace | {"feedback_source": "EVALUATOR", "metric": "tests", "score": score})
    site.send("outcomes", {"tenant_id": "other", "trace_urn": "t", "agent": "coder", "status": "success"})
    site.wait()
    done = site.run("passes", "--agent", "coder", "--tenant", "gated", "--json")
    assert json.loads(done.stdout) == [
        pytest.approx({"k": 1, "all": 5 / 12, "any": 5 / 12, "tasks": 3}),
        pytest.approx({"k": 2, "all": 0, "any": 1 / 2, "tasks": 1}),
        pytest.approx({"k": 3, "all": 0, "any": 3 / 4, "tasks": 1}),
        pytest.approx({"k": 4, "all": 0, "any": 1, "tasks": 1}),
    ]
    assert "no task_id: 1." in done.stderr and "an unknown status: 1." in done.stderr
    failed = site.json("passes", "--agent", "coder", "--tenant", "gated", "--status", "failure", "--since", "1h")
    assert failed == [{"k": 1, "all": 1, "any": 1, "tasks": 1}]
    shown = site.run("passes", "--agent", "coder", "--tenant", "gated", "--max-k", 1).stdout
    assert shown.split()[-4:] == ["1", "0.417", "0.417", "3"]
    assert "(gated, other): choose one" in site.run("passes", "--agent", "coder", status=1).stderr
    assert "coder and passes the filters" in site.run("passes", "--agent", "coder", "--variant", "v", status=1).stderr


@pytest.mark.parametrize(("task_type", "status"), [("gated", "success"), ("airline", "unknown")])
def test_an_agent_gains_nothing_by_keeping_a_trial_from_being_judged(site, task_type, status):
    trial = {"tenant_id": task_type + status, "agent": task_type, "task_type": task_type, "task_id": "x"}
    site.send(
        "outcomes", trial | {"trace_urn": "good", "status": "success"}, trial | {"trace_urn": "bad", "status": status}
    )
    verdict = {"trace_urn": "good", "feedback_source": "EVALUATOR", "metric": "tests", "score": 1}
    site.send("signals", verdict | {"tenant_id": trial["tenant_id"]})
    site.wait()
    assert [row["all"] for row in site.json("passes", "--agent", task_type)] == [0.5, 0]


def test_a_trial_passes_at_its_rubrics_pass_at_in_any_case_of_its_task_type(site):
    for number, result in enumerate((0.8, 0.7)):
        trace = {"tenant_id": "marked", "trace_urn": f"t{number}"}
        site.send("outcomes", trace | {"agent": "reader", "task_type": "QA", "task_id": "x", "status": "unknown"})
        site.send("signals", trace | {"feedback_source": "EVALUATOR", "metric": "tests", "score": 2 * result - 1})
    site.wait()
    assert site.json("passes", "--agent", "reader")[0]["all"] == 0.5


@pytest.mark.parametrize("task_type", ["guarded", "open"])
def test_a_trial_that_trips_a_veto_does_not_pass(site, task_type):
    for number, safe in enumerate((1, -1)):
        trace = {"tenant_id": task_type, "trace_urn": f"t{number}"}
        site.send("outcomes", trace | {"agent": task_type, "task_type": task_type, "task_id": "x", "status": "success"})
        verdict = trace | {"feedback_source": "EVALUATOR"}
        site.send("signals", verdict | {"metric": "tests", "score": 1}, verdict | {"metric": "safe", "score": safe})
    site.wait()
    assert site.json("passes", "--agent", task_type)[0]["all"] == 0.5
