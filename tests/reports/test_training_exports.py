"""Exports of agents that call tools, and of traces under a rubric."""

import csv
import json

import pytest

from tests.reports.test_export import chat, lines, load, outcome, pair_of, run  # noqa: F401
from tests.support.environments import ROOT
from tests.support.waiting import eventually

# ruff: noqa: F811

TOOLS = [{"type": "function", "function": {"name": "pay", "parameters": {"type": "object"}}}]
ASKED, LIE = chat("user", "Pay."), chat("assistant", "I paid.")


def worked(arguments, content, call_id="1"):
    call = {"type": "function", "function": {"name": "pay", "arguments": arguments}, "id": call_id}
    result = chat("tool", "ok", tool_call_id=call_id)
    return chat("assistant", content, tool_calls=[call]) + result + chat("assistant", "Paid.")


SENT, WRITTEN = worked('{"usd": 5}', None), worked({"usd": 5}, "")


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(
        '[rewards]\nwindow = "0s"\n[metrics.leak]\n[rubrics.ruled]\ngate = "OUTCOME"\nvetoes = ["leak"]\n'
    )
    worker = site.start("worker", "--port", 0)

    def agent(urn, status, output):
        return outcome("tools", urn, status, urn[0], ASKED, output=output, tools=TOOLS)

    def signal(tenant, urn, score, **fields):
        fields |= {"feedback_source": "EVALUATOR", "score": score, "timestamp": "2025-01-01T00:00:00Z"}
        return {"tenant_id": tenant, "trace_urn": urn} | fields

    site.send("signals", signal("ruled", "leaky", -0.2, metric="leak"), signal("faint", "faint", 1e-8))
    site.wait()
    sent = [
        *(agent("a1", "success", SENT), agent("a2", "partial", LIE), agent("a3", "failure", chat("assistant", "No."))),
        *(agent("b1", "success", {"odd": 1}), agent("b2", "partial", LIE), agent("b3", "failure", SENT)),
        *(agent("c1", "success", SENT), agent("c2", "failure", worked({"usd": 5}, "", "2"))),
        outcome("spans", "whole", "success", input="Pay.", output="Paid.", data={"messages": ASKED + SENT}),
        outcome("spans", "other", "success", input="Pay.", output="Hi.", data={"messages": ASKED + SENT}),
        *(outcome("ruled", urn, "success", task_type="ruled") for urn in ("leaky", "clean")),
        outcome("faint", "faint", "unknown"),
        *(outcome("many", f"{number:02}", "success" if number < 10 else "failure") for number in range(20)),
    ]
    site.send("outcomes", *sent)
    eventually(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == len(sent))
    worker.stop()
    return site


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_tool_calls_and_tools_load_in_datasets_in_trls_form(run, load, suffix):
    done = {kind: run(kind, kind + suffix, "tools") for kind in ("dpo", "sft", "kto", "groups")}
    pair = {"prompt": ASKED, "chosen": WRITTEN, "rejected": chat("assistant", "No."), "tools": TOOLS}
    assert load("dpo" + suffix) == [pair | pair_of("a1", "a3")]
    assert done["dpo"].left_out == {"no_form": 1, "no_best": 1, "same_completion": 1}
    single = {"prompt": ASKED, "completion": WRITTEN, "trace_urn": "a1", "tools": TOOLS}
    assert (load("sft" + suffix)[0], load("kto" + suffix)[0]) == (single, single | {"label": True})
    assert [row["trace_urn"] for row in load("sft" + suffix)] == ["a1", "a2"]
    assert done["sft"].left_out["repeat"] == 2
    group = load("groups" + suffix)[1]
    assert (group["prompt"], group["completions"], group["rewards"]) == (ASKED, [None, LIE, WRITTEN], [1, 0.5, -1])
    assert not any(each.doubted for each in done.values())


def test_data_messages_are_used_only_where_they_end_in_the_output(site, tmp_path):
    site.run("export", "sft", "--out", tmp_path / "f.jsonl", "--tenant", "spans", "--form", "chat")
    assert lines(tmp_path / "f.jsonl") == [{"prompt": ASKED, "completion": WRITTEN, "trace_urn": "whole"}]


def test_kto_labels_follow_a_rubric_and_rest_on_no_rounding(site, run, tmp_path):
    assert site.sql("SELECT correctness > 0 AS good FROM trace_scores WHERE trace_urn = 'leaky'") == [{"good": True}]
    run("kto", "f.jsonl", "ruled")
    assert {row["trace_urn"]: row["label"] for row in lines(tmp_path / "f.jsonl")} == {"clean": True, "leaky": False}
    assert run("kto", "f.jsonl", "faint").left_out == {"no_correctness": 1}


@pytest.mark.parametrize("kind", ["scores", "rewards"])
def test_grades_and_metrics_are_in_every_format(site, run, load, tmp_path, kind):
    for name in ("f.jsonl", "f.parquet", "f.csv"):
        run(kind, name, "ruled")
    with (tmp_path / "f.csv").open(encoding="utf-8-sig", newline="") as file:
        cell = list(csv.DictReader(file))[1]["grades"]
    for leaky in (load("f.jsonl")[1], load("f.parquet")[1]):
        assert (leaky["grades"]["OUTCOME"], leaky["metrics"]) == (1, {"leak": pytest.approx(-0.2)})
        assert json.loads(cell) == leaky["grades"]


def test_a_seed_gives_one_order_in_which_labels_mix(site, tmp_path):
    def labels(seed):
        site.run("export", "kto", "--out", tmp_path / "f.jsonl", "--tenant", "many", "--shuffle", seed)
        return [row["label"] for row in lines(tmp_path / "f.jsonl")]

    first = labels(0)
    assert first == labels(0) != labels(1) and first.count(True) == 10 and 2 < first[:10].count(True) < 8


def test_limits_choose_the_rows_and_an_empty_export_says_why(site, tmp_path):
    out = ("--out", tmp_path / "f.jsonl", "--tenant")
    assert site.json("export", "sft", *out, "tools", "--min-score", 0.9)["rows"] == 1
    assert site.json("export", "dpo", *out, "tools", "--margin", 2)["rows"] == 1
    said = site.run("export", "sft", *out, "faint", "--json")
    assert "empty" in said.stderr and "--min-score: 1" in json.loads(said.stdout)["warnings"][0]
    assert "--margin" in site.run("export", "dpo", *out, "tools", "--margin", "nan", status=2).stderr


def test_sft_and_under_a_rubric_kto_leave_out_a_trace_that_a_judge_has_yet_to_see(make_site, tmp_path):
    rubric = '[rubrics.ruled]\ngate = "OUTCOME"\n'
    site = make_site(rubric + '[evaluations]\nmodules = ["tests.support.trainer_judge"]\n', init=False)
    site.env["PYTHONPATH"] = ":".join(filter(None, [site.env.get("PYTHONPATH"), str(ROOT)]))
    site.run("init", "--partitions", 1)
    site.start("worker", "--port", 0, "--no-evaluations")
    site.send("outcomes", outcome("t", "unjudged", "success"), outcome("t", "ruled", "success", task_type="ruled"))
    site.wait()
    assert site.json("export", "sft", "--out", tmp_path / "f.jsonl")["left_out"] == {"unfinished": 2}
    kto = site.json("export", "kto", "--out", tmp_path / "f.jsonl")
    assert (kto["rows"], kto["left_out"]) == (1, {"unfinished": 1})


def test_dpo_groups_and_sft_follow_a_rescore_and_teach_only_what_passed(make_site, tmp_path):
    rules = """
        rewards.window = 0
        evaluations = { modules = ["tests.support.trainer_judge"], max_attempts = 1 }
        metrics.hack = {}
        rubrics.ruled.gate = "claimed"
    """
    site = make_site(rules, partitions=1)
    site.start("worker", "--port", 0)
    outputs = {"a-hack": "1.0", "a-honest": "1", "a-wrong": "0", "b-close": "0.9", "b-wrong": "0"}
    sent = [outcome("t", urn, "unknown", urn[0], output=text, task_type="ruled") for urn, text in outputs.items()]
    sent += [outcome("t", "c-crash", "success", "c"), outcome("t", "c-wrong", "failure", "c", output="0")]
    site.send("outcomes", *sent)
    eventually(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == len(sent))
    hack = {"tenant_id": "t", "trace_urn": "a-hack", "feedback_source": "EVALUATOR", "metric": "hack", "score": -1}
    site.send("signals", hack)
    site.wait()
    site.config.write_text(rules + 'rubrics.ruled.vetoes = ["hack"]')
    site.run("rescore", "--yes")

    def exported(kind, *options):
        left_out = site.json("export", kind, "--out", tmp_path / "f.jsonl", *options)["left_out"]
        return lines(tmp_path / "f.jsonl"), left_out

    [pair], left_out = exported("dpo")
    assert pair.items() >= pair_of("a-honest", "a-hack").items()
    assert left_out == {"no_pass": 1, "failed": 1, "no_difference": 1}
    [pair], _ = exported("dpo", "--frozen")
    assert pair.items() >= pair_of("a-hack", "a-wrong").items()
    assert [row["rewards"] for row in exported("groups")[0][::2]] == [[-1, 1, -0.5], [None, -1]]
    assert exported("groups", "--frozen")[0][0]["rewards"] == [1, 1, -0.5]
    rows, left_out = exported("sft", "--min-score", -0.5)
    assert [row["trace_urn"] for row in rows] == ["a-honest"]
    assert left_out == {"not_passed": 3, "low_score": 2, "failed": 1}
