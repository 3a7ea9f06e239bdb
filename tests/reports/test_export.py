import codecs
import csv
import json
import os
import stat

import pyarrow.parquet
import pytest

from scorestream import Reward, ScorestreamError, TraceScore, Unavailable
from scorestream.postgres.database import database
from scorestream.reports.exports.export import export
from scorestream.reports.exports.kinds import Form
from scorestream.reports.exports.selection import ExportQuery
from tests.support.waiting import eventually

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a;=1"]


def chat(role, content, **more):
    return [{"role": role, "content": content, **more}]


def outcome(tenant, urn, status, group=None, input="2+2?", day=1, **fields):
    named = {"tenant_id": tenant, "trace_urn": urn, "group_id": group, "timestamp": f"2025-01-0{day}T00:00:00Z"}
    return named | {"status": status, "input": input, "output": f"said {urn}"} | fields


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[rewards]\nwindow = "0s"\n')
    worker = site.start("worker", "--port", 0)
    asked = chat("user", "2+2?")
    sent = [
        outcome("text", "a1", "success", "a"),
        outcome("text", "a2", "partial", "a", day=2),
        outcome("text", "a3", "failure", "a", day=3),
        outcome("text", "a4", "unknown", "a", day=3),
        outcome("text", "a5", "success", "a", day=3, reward_window_seconds=3_600, output=None),
        outcome("text", "same1", "failure", "same", day=4),
        outcome("text", "same2", "failure", "same", day=4),
        outcome("text", "apart1", "success", "apart", day=5),
        outcome("text", "apart2", "failure", "apart", day=5, input="3+3?"),
        outcome("text", "object", "success", day=6, input={"q": 1}, agent="odd"),
        outcome("text", "chat", "success", day=6, input=asked, output=chat("assistant", "4")),
        outcome("chat", "c1", "success", "a", asked, output=chat("assistant", "4", name="extra")),
        outcome("chat", "c2", "failure", "a", asked, output=chat("assistant", "5")),
        outcome("chat", "c3", "success", "a", asked, output=chat("assistant", "", tool_calls=[{"id": "1"}])),
        outcome("chat", "c4", "success"),
        *(outcome("sheet", urn, "failure", input=None) for urn in FORMULAS),
    ]
    site.send("outcomes", *sent)
    eventually(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == len(sent) - 1)
    worker.stop()
    return site


@pytest.fixture
def run(site, tmp_path):
    def run(kind, name, tenant=None, form=None, report=lambda *_: None, **more):
        with database(site.settings) as connection:
            return export(connection, tenant, ExportQuery(kind=kind, form=form, **more), tmp_path / name, report)

    return run


@pytest.fixture
def load(tmp_path, monkeypatch):
    """As a trainer loads it."""
    from datasets import load_dataset

    # Not through the environment, which is read once at import and would leave later tests offline too.
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def load(name):
        builder = "json" if name.endswith("jsonl") else "parquet"
        files = str(tmp_path / name)
        return load_dataset(builder, data_files=files, split="train", cache_dir=tmp_path / "cache").to_list()

    return load


def pair_of(chosen, rejected):
    return {"chosen_trace_urn": chosen, "rejected_trace_urn": rejected}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("kind", "table", "model"), [("scores", "trace_scores", TraceScore), ("rewards", "rewards", Reward)]
)
def test_each_format_holds_the_whole_table(site, run, tmp_path, kind, table, model):
    stored = site.sql(f"SELECT * FROM {table} WHERE tenant_id = 'text' ORDER BY timestamp, trace_urn")
    assert [run(kind, name, "text").rows for name in ("f.jsonl", "f.parquet", "f.CSV")] == [len(stored)] * 3
    assert pyarrow.parquet.read_table(tmp_path / "f.parquet").to_pylist() == stored
    assert [model(**row) for row in lines(tmp_path / "f.jsonl")] == [model(**row) for row in stored]
    with (tmp_path / "f.CSV").open(encoding="utf-8-sig", newline="") as file:
        cells = list(csv.DictReader(file))
    assert (tmp_path / "f.CSV").read_bytes().startswith(codecs.BOM_UTF8)
    assert list(cells[0]) == list(stored[0])
    assert [float(row["correctness"]) if row["correctness"] else None for row in cells] == [
        row["correctness"] for row in stored
    ]


def test_text_in_a_csv_cannot_become_a_formula_and_numbers_stay_numbers(run, tmp_path):
    run("rewards", "f.csv", "sheet")
    with (tmp_path / "f.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["trace_urn"] for row in rows} == {"'=1+1", "'+1", "'-1", "'@SUM(A1)", "'\t'=1", "' =1", "a;'=1"}
    assert {row["reward"] for row in rows} == {"-1.0"}


@pytest.mark.parametrize("name", ["f.jsonl", "f.parquet"])
def test_groups_keep_null_rewards_and_tenants_apart(run, load, name):
    assert run("groups", name, frozen=True).waiting_groups == 1
    groups = {(row["tenant_id"], row["group_id"]): (row["trace_urns"], row["rewards"]) for row in load(name)}
    assert groups["text", "a"] == (["a1", "a2", "a3", "a4"], [1, 0.5, -1, None])
    assert groups["chat", "a"] == (["c1", "c2", "c3"], [1, -1, 1])
    assert len(groups) == 4


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_kto_and_dpo_strings_load_in_datasets(run, load, suffix):
    kto, dpo = run("kto", "kto" + suffix, "text"), run("dpo", "dpo" + suffix, "text", frozen=True)
    rows = load("kto" + suffix)
    assert rows[0] == {"prompt": "2+2?", "completion": "said a1", "label": True, "trace_urn": "a1"}
    assert [row["trace_urn"] for row in rows if row["label"]] == ["a1", "a2", "apart1"]
    assert kto.labels == {True: 3, False: 4}
    assert kto.left_out == {"no_correctness": 1, "no_payload": 1, "no_form": 1, "other_form": 1}
    assert load("dpo" + suffix) == [
        {"prompt": "2+2?", "chosen": "said a1", "rejected": "said a3", **pair_of("a1", "a3")}
    ]
    assert dpo.left_out == {"no_reward": 1, "no_difference": 1, "prompts_differ": 1}


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_kto_and_dpo_conversations_load_in_datasets(run, load, suffix):
    asked, right, wrong = chat("user", "2+2?"), chat("assistant", "4"), chat("assistant", "5")
    assert run("kto", "kto" + suffix, "chat").left_out == {"no_form": 1, "other_form": 1}
    assert load("kto" + suffix) == [
        {"prompt": asked, "completion": right, "label": True, "trace_urn": "c1"},
        {"prompt": asked, "completion": wrong, "label": False, "trace_urn": "c2"},
    ]
    run("dpo", "dpo" + suffix, "chat")
    assert load("dpo" + suffix) == [{"prompt": asked, "chosen": right, "rejected": wrong, **pair_of("c1", "c2")}]
    assert run("kto", "text" + suffix, "chat", Form.TEXT).rows == 1


def test_the_command_filters_reports_classes_and_cuts_no_group_in_two(site, tmp_path):
    path = tmp_path / "f.jsonl"
    days = ("--tenant", "text", "--since", "2 January 2025", "--until", "2025-01-05")
    said = site.run("export", "kto", "--out", path, *days).stdout
    assert "1 desirable (label true), 3 undesirable" in said and "0 or null: 1." in said
    assert site.json("export", "groups", "--out", path, "--tenant", "text", "--until", "2025-01-02")["rows"] == 1
    assert lines(path)[0]["trace_urns"] == ["a1", "a2", "a3", "a4", "a5"]
    site.run("export", "scores", "--out", path, "--agent", "odd")
    assert [row["trace_urn"] for row in lines(path)] == ["object"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("dpo", "--out", "f.csv"), ".parquet"), (("kto", "--out", "f.jsonl", "--since", "1/2/2025"), "--since")],
)
def test_wrong_usage_names_the_cause(site, arguments, words):
    assert words in site.run("export", *arguments, status=2).stderr


@pytest.mark.parametrize("name", ["f.jsonl", "f.parquet", "f.csv"])
def test_a_lost_connection_leaves_the_old_file_and_nothing_else(site, run, tmp_path, name, monkeypatch):
    def cut(*_):
        others = "datname = current_database() AND application_name = 'scorestream'"
        site.sql(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")

    monkeypatch.setattr("scorestream.reports.exports.selection._ROWS_AT_ONCE", {"scores": 2})
    (tmp_path / name).write_text("old")
    with pytest.raises(Unavailable):
        run("scores", name, report=cut)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_an_export_reads_one_snapshot(site, run):
    def rename(doing, _):
        old, new = ("chat", "moved") if doing == "Looking at" else ("moved", "chat")
        site.sql("UPDATE traces SET tenant_id = %s WHERE tenant_id = %s", new, old)

    assert run("kto", "f.jsonl", "chat", report=rename).rows == 2


def test_a_private_file_stays_private_and_a_bad_path_is_said(run, tmp_path):
    (tmp_path / "f.jsonl").touch(0o600)
    run("scores", "f.jsonl")
    assert stat.S_IMODE(os.stat(tmp_path / "f.jsonl").st_mode) == 0o600
    with pytest.raises(ScorestreamError, match="No such file or directory"):
        run("scores", "absent/f.jsonl")


def test_frozen_dpo_pairs_no_reward_with_an_output_that_came_after_it(make_site, tmp_path):
    site = make_site('[rewards]\nwindow = "0s"\n')
    site.start("worker", "--port", 0)
    answer = chat("assistant", 'é "4"\n', zeta=1e-7, alpha=[1.0, None])

    def best(group, **fields):
        return outcome("t", f"{group}-best", "success", group, chat("user", group), **({"output": answer} | fields))

    worst = {"status": "failure", "output": chat("assistant", "6")}
    groups = ("rewritten", "restamped", "rewritten-then-restamped", "rewritten-in-time")
    site.send("outcomes", best(groups[3], output="draft", backfill=True))
    site.wait()
    site.send("outcomes", *(best(group, day=2) for group in groups))
    site.send("outcomes", *(best(g) | worst | {"trace_urn": f"{g}-worst"} for g in groups))
    eventually(lambda: site.sql("SELECT count(*) FROM rewards")[0]["count"] == 8)
    other = chat("assistant", "5")
    site.send("outcomes", best(groups[0], day=3, output=other), best(groups[2], day=3, output=other))
    site.wait()
    site.send("outcomes", best(groups[1], day=4), best(groups[2], day=4, output=other))
    site.wait()
    with database(site.settings) as connection:
        done = export(connection, "t", ExportQuery(kind="dpo", frozen=True), tmp_path / "f.jsonl", lambda *_: None)
    assert {row["prompt"][0]["content"] for row in lines(tmp_path / "f.jsonl")} == {"restamped", "rewritten-in-time"}
    assert done.left_out["replaced"] == 2
