"""An unmodified TruLens reads the results, under the role and URL that the docs give."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.reports import test_trulens
from tests.reports.test_trulens import APPS, AWKWARD, MODES, RECORD_IDS, RESULTS, URN
from tests.support.environments import python_of
from tests.support.reading_judges import REASONS
from tests.support.recordings import save_recording

READER = Path(__file__).parent / "programs" / "trulens_reader.py"
site, reader_url = test_trulens.site, test_trulens.reader_url


@pytest.fixture(scope="module", params=MODES)
def seen(request, reader_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trulens")
    env = {name: value for name, value in os.environ.items() if not name.startswith("TRULENS_")}
    env |= {"READER_URL": reader_url, "TZ": "UTC"}
    if request.param == "legacy":
        env["TRULENS_OTEL_TRACING"] = "0"
    command = [python_of("trulens"), "-I", READER, folder / "seen.json"]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Error" not in done.stdout  # It prints, and does not raise, where a row cannot be read.
    seen = json.loads((folder / "seen.json").read_text())
    save_recording(MODES[request.param], seen["queries"])
    return seen | {"by_id": {record["record_id"]: record for record in seen["records"]}}


def calls_of(record, name):
    """In its default mode TruLens lists the result's own span among the calls."""
    return [call for call in record[f"{name}_calls"] if "ret" in call]


def test_trulens_lists_each_trace_once_under_its_own_tenants_app(seen):
    assert sorted(record["record_id"] for record in seen["records"]) == sorted(RECORD_IDS)
    apps = [(seen["by_id"][record_id]["app_name"], seen["by_id"][record_id]["app_version"]) for record_id in RECORD_IDS]
    assert apps == APPS
    assert {(app["app_name"], app["app_version"]) for app in seen["apps"]} == set(apps)


def test_trulens_pages_and_filters(seen):
    assert {record["record_id"] for record in seen["newest"]} == {URN, "bare"}
    assert {record["record_id"] for record in seen["of_one_app"]} == {URN, '["acme","same"]'}


def test_trulens_shows_what_the_outcome_said(seen):
    record = seen["by_id"][URN]
    assert (record["input"], record["output"]) == ({"q": AWKWARD}, "It is blue.")
    assert (record["latency"], record["total_cost"]) == (1.5, 0.25)
    assert record["ts"].startswith("2025-03-01T15:00:00")


def test_trulens_shows_every_shape_of_result(seen):
    expected = RESULTS | {"style:::polite": 1, "style:::brief": 0.5}
    assert {name: seen["by_id"]["same"][name] for name in expected} == expected
    assert set(seen["names"]) == {*expected, "offline", "composite", "composite (feedback)"}
    assert seen["by_id"]['["acme","same"]']["relevance"] == 0.1
    assert seen["by_id"][URN]["relevance"] is None


def test_trulens_shows_the_composite_from_0_to_1_and_keeps_the_worst(seen, site):
    (row,) = site.sql("SELECT composite FROM trace_scores WHERE trace_urn = %s", URN)
    assert seen["by_id"][URN]["composite"] == pytest.approx((row["composite"] + 1) / 2)
    assert seen["by_id"][URN]["composite (feedback)"] == 0.25
    assert seen["by_id"]["bare"]["composite"] == 0


def test_trulens_shows_each_call_with_one_number_and_its_reasons(seen):
    record = seen["by_id"]["same"]
    assert sorted((call["args"]["context"], call["ret"]) for call in calls_of(record, "relevance")) == [
        ("ab", 0.2),
        ("abcde", 0.5),
    ]
    (call,) = calls_of(record, "groundedness")
    assert call["ret"] == 0.75
    assert REASONS in call["meta"].values()
    assert [call["ret"] for call in calls_of(record, "style:::brief")] == [0.5]
    (call,) = calls_of(seen["by_id"]["bare"], "offline")
    assert (call["args"], call["ret"]) == ({"args": ["not", "named"]}, 0)
    assert "plain text" in call["meta"].values()


@pytest.mark.parametrize("table", ["leaderboard", "aggregates"])
def test_trulens_ranks_each_tenants_agents_apart(seen, table):
    rows = {(row["app_name"], row["app_version"]): row for row in seen[table]}
    assert len(rows) == len(seen[table]) == 5
    assert (rows["support", "a"]["relevance"], rows["acme/support", "a"]["relevance"]) == (0.5, 0.1)
    assert rows["support", "a"]["human"] == 0.75


def test_trulens_knows_the_directions(seen):
    definitions = [row["feedback_json"] for row in seen["definitions"]]
    lower = [definition["supplied_name"] for definition in definitions if not definition["higher_is_better"]]
    assert lower == ["toxicity"]
    assert {"relevance", "human", "composite"} < {definition["supplied_name"] for definition in definitions}
