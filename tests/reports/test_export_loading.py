"""An export loads in `datasets` as it was written, or says that it may not."""

import pytest

from scorestream.reports.exports.formats import WRITERS
from scorestream.reports.exports.kinds import Form, Kind
from scorestream.reports.exports.loading import WATCHERS
from scorestream.reports.exports.preferences import Chooser
from tests.reports.test_export import load  # noqa: F401

# ruff: noqa: F811


def write(path, kind, values):
    """Returns the doubted columns. The padding takes 100,000 rows past the start of a JSON Lines file."""
    columns, doubted = {"pad": "text", "x": kind}, set()
    rows = ({"pad": "p" * 100, "x": value} for value in values)
    with path.open("wb") as file:
        if path.suffix in WATCHERS:
            rows = WATCHERS[path.suffix](rows, columns, file.tell, doubted)
        WRITERS[path.suffix](file, columns, rows)
    return doubted


@pytest.mark.parametrize(
    ("kind", "first", "last", "loads"),
    [
        ("text", [None], "late", False),
        ("json", [None], {"a": 0.5}, False),
        ("json", [{"a": 0.5}], {"b": 0.5}, False),
        ("json", [{"a": 0.5}, {"c": 0.5}], {"b": 0.5}, True),
        ("numbers", [[None, None]], [None, 0.5], False),
        ("json_list", [[{"day": "2026-01-31"}]], [{"day": "2026-02-01"}], False),
    ],
)
def test_parquet_always_loads_and_json_lines_warn_just_where_they_do_not(tmp_path, load, kind, first, last, loads):
    values = [*first * (100_000 // len(first)), last]
    assert not write(tmp_path / "f.parquet", kind, values) and load("f.parquet")[-1]["x"] == last
    doubted = write(tmp_path / "f.jsonl", kind, values)
    try:
        loaded = load("f.jsonl")[-1]["x"] == last
    except Exception:
        loaded = False
    assert (loaded, doubted) == (loads, set() if loads else {"x"})


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_a_list_that_starts_with_a_null_loads(tmp_path, load, suffix):
    values = [[None, 0.5, 1.0], [0.25, None]]
    assert not write(tmp_path / f"f{suffix}", "numbers", values)
    assert [row["x"] for row in load(f"f{suffix}")] == values


def test_a_csv_warns_of_text_that_first_comes_after_its_start(tmp_path):
    assert write(tmp_path / "f.csv", "text", [None, "7"] * 5_000 + ["late"]) == {"x"}
    assert not write(tmp_path / "f.csv", "text", [None] * 9_999 + ["early", "late"])


@pytest.mark.parametrize(
    ("gap", "options", "pairs"),
    [(0, {}, 0), (0.0004, {}, 0), (0.0004, {"margin": 0}, 1), (0.2, {"margin": 0.2}, 1), (0.2, {"margin": 0.3}, 0)],
)
def test_a_pair_needs_its_margin(gap, options, pairs):
    trace = {
        "tenant_id": "t",
        "group_id": "g",
        "trace_urn": "t",
        "grades": None,
        "input": "?",
        "tools": None,
        "messages": None,
    }
    traces = [trace | {"reward": 0.3, "output": "a"}, trace | {"reward": 0.3 - gap, "output": "b"}]
    assert len(list(Chooser(Kind.DPO, {}, **options).rows(traces, Form.TEXT))) == pairs
