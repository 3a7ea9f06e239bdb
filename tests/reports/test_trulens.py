"""Reading results: with pandas, and with TruLens's queries under the role and URL that the docs give."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pandas
import psycopg
import pytest

from scorestream import Client, ScorestreamError, get_feedback_defs, get_records_and_feedback
from tests.support.environments import ROOT
from tests.support.reading_judges import FEEDBACKS
from tests.support.waiting import eventually

DOCS = (ROOT / "docs" / "trulens.md").read_text()
START = datetime(2025, 3, 1, 12, tzinfo=UTC)
URN = "urn:shop:trace:acme:7"
AWKWARD = 'it\'s "quoted", 100% \\ é\n'
# Oldest first. Two tenants share "same", and two more traces are named as a careless scheme would name others.
OUTCOMES = [
    {"trace_urn": "same", "agent": "support", "variant": "a", "input": "Why?", "data": {"contexts": ["ab", "abcde"]}},
    {"trace_urn": "same", "tenant_id": "acme", "agent": "support", "variant": "a", "data": {"contexts": ["a"]}},
    {"trace_urn": '["acme","same"]', "agent": "acme/support", "variant": "a", "input": 7, "duration_ms": 1e300},
    {
        "trace_urn": URN,
        "agent": "support",
        "variant": "b",
        "input": {"q": AWKWARD},
        "duration_ms": 1500,
        "cost_usd": 0.25,
    },
]
RECORD_IDS = ["same", '["acme","same"]', json.dumps(["default", '["acme","same"]'], separators=(",", ":")), URN, "bare"]
APPS = [
    ("support", "a"),
    ("acme/support", "a"),
    ("default/acme/support", "a"),
    ("acme/support", "b"),
    ("(no outcome)", "(no outcome)"),
]
RESULTS = {"relevance": 0.5, "groundedness": 0.75, "toxicity": 0.125, "human": 0.75, "style": 0.75}
MODES = {mode: Path(__file__).with_name(f"trulens_{mode}_queries.json") for mode in ("default", "legacy")}
"""What tests/integrations recorded of the real TruLens in each of its modes."""
MANY = 1_001


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[evaluations]\nmodules = ["tests.support.reading_judges"]\nmax_attempts = 1')
    worker = site.start("worker", env={"PYTHONPATH": str(ROOT)})
    with Client(settings=site.settings) as client:
        for number, outcome in enumerate(OUTCOMES):
            client.outcome(outcome, status="success", output="It is blue.", timestamp=START + timedelta(hours=number))
        for actor, result in (("ann", 1.0), ("bob", 0.5)):
            client.add_feedback(trace_urn="same", name="human", result=result, actor_urn=actor)
        client.add_feedback(trace_urn=URN, name="composite", result=0.25)
        client.signal(
            "bare",
            feedback_source="EVALUATOR",
            metric="offline",
            score=-1,
            calls=[{"args": ["not", "named"], "meta": "plain text"}],
            timestamp=START + timedelta(days=1),
        )
    finished = "SELECT count(*) FROM feedback_results WHERE status IN ('done', 'failed', 'skipped')"
    eventually(lambda: site.sql(finished) == [{"count": len(OUTCOMES) * len(FEEDBACKS) + 4}], 120)
    site.wait()
    worker.stop()
    return site


@pytest.fixture(scope="module")
def reader_url(site):
    role = f"{site.name}_reader"
    site.sql(re.search(r"```sql\n(.*?)```", DOCS, re.DOTALL)[1].replace("trulens_reader", role))
    documented = "".join(re.search(r'database_url="(.*)"\n +"(.*)"', DOCS).groups())
    server = urlsplit(site.database_url).netloc.partition("@")[2]
    yield documented.replace("trulens_reader", role).replace("localhost:5432/scorestream", f"{server}/{site.name}")
    site.sql(f"DROP OWNED BY {role}; DROP ROLE {role}")


def connect_as_reader(url):
    return psycopg.connect(url.replace("postgresql+psycopg", "postgresql"), autocommit=True)


@pytest.mark.parametrize("mode", MODES)
def test_the_queries_that_trulens_makes_find_as_many_rows_as_they_gave_it(reader_url, mode):
    queries = json.loads(MODES[mode].read_text())
    with connect_as_reader(reader_url) as connection:
        assert {query: connection.execute(query).rowcount for query in queries} == queries
    assert len(RECORD_IDS) in queries.values()


def test_the_views_hold_each_trace_once_under_its_own_tenants_app_with_its_results(reader_url):
    apps = "SELECT record_id, app_name, app_version FROM trulens_records JOIN trulens_apps USING (app_id)"
    results = "SELECT name, avg(result) FROM trulens_feedbacks WHERE record_id = 'same' GROUP BY name"
    with connect_as_reader(reader_url) as connection:
        assert sorted(connection.execute(apps)) == sorted((id, *app) for id, app in zip(RECORD_IDS, APPS, strict=True))
        found = dict(connection.execute(results).fetchall())
    assert {name: found[name] for name in RESULTS} == RESULTS


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("-cscorestream.newest%3D2", {URN, "bare"}),
        ("-cscorestream.tenant%3Dacme", {URN, '["acme","same"]'}),
        ("-cscorestream.tenant%3Dacme%20-cscorestream.newest%3D1", {URN}),
        ("-cscorestream.newest%3D", set(RECORD_IDS)),
    ],
)
def test_a_connection_can_narrow_the_views(reader_url, options, shown):
    with connect_as_reader(f"{reader_url}%20{options}") as connection:
        for query in (
            "SELECT record_id FROM trulens_records",
            "SELECT record_id FROM trulens_feedbacks",
            "SELECT record_attributes ->> 'ai.observability.record_id' FROM trulens_events",
        ):
            assert {record_id for (record_id,) in connection.execute(query)} == shown


def test_every_span_has_an_id_of_its_own(reader_url):
    with connect_as_reader(reader_url) as connection:
        spans, ids = connection.execute("SELECT count(*), count(DISTINCT event_id) FROM trulens_events").fetchone()
    assert spans == ids > 50


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM scorestream.outcomes",
        "DELETE FROM trulens_records",
        "UPDATE trulens_alembic_version SET version_num = '1'",
        "CREATE TABLE scorestream_trulens.trulens_dataset ()",
    ],
)
def test_the_documented_role_only_reads_the_views(reader_url, statement):
    refused = (psycopg.errors.InsufficientPrivilege, psycopg.errors.ObjectNotInPrerequisiteState)
    with connect_as_reader(reader_url) as connection, pytest.raises(refused):
        connection.execute(statement)


def test_the_frame_has_the_newest_first_and_a_column_for_each_name(site):
    frame, names = get_records_and_feedback(settings=site.settings)
    assert list(frame.trace_urn) == ["bare", *(outcome["trace_urn"] for outcome in reversed(OUTCOMES))]
    assert names == [
        *("broken", "feedback_composite", "groundedness", "human", "offline", "relevance"),
        *("style", "style:::brief", "style:::polite", "toxicity"),
    ]
    assert all(frame[name].dtype == float and f"{name}_calls" in frame for name in names)
    assert list(frame.input) == [None, {"q": AWKWARD}, 7, None, "Why?"]
    oldest = frame.iloc[-1]
    assert oldest.timestamp == START
    assert list(oldest[["relevance", "human", "toxicity", "style:::brief"]]) == [0.5, 0.75, 0.125, 0.5]
    assert [(call["args"], call["ret"], call["meta"]) for call in oldest.relevance_calls] == [
        ({"context": "ab"}, 0.2, {"reason": "2 letters"}),
        ({"context": "abcde"}, 0.5, {"reason": "5 letters"}),
    ]
    assert frame.relevance.iloc[-2] == 0.1


def test_a_failed_result_is_nan_with_its_error_beside_it(site):
    frame, _ = get_records_and_feedback(agent="support", settings=site.settings)
    assert frame.broken.isna().all()
    assert ["The judge is away." in errors["broken"] for errors in frame.feedback_errors] == [True] * 3


@pytest.mark.parametrize(
    ("filters", "urns"),
    [
        ({"tenant_id": "acme"}, [URN, "same"]),
        ({"agent": "support", "variant": "a"}, ["same", "same"]),
        ({"tenant_id": "default", "agent": "support"}, ["same"]),
        ({"limit": 3}, ["bare", URN, '["acme","same"]']),
        ({"limit": 0}, []),
        ({"agent": "support' OR true --"}, []),
    ],
)
def test_the_frame_is_filtered(site, filters, urns):
    frame, _ = get_records_and_feedback(database_url=site.database_url, **filters)
    assert list(frame.trace_urn) == urns
    assert (frame.composite.dtype, str(frame.timestamp.dt.tz)) == (float, "UTC")


def test_the_frame_holds_1000_traces_unless_asked_for_all(make_site):
    site = make_site()
    site.start("worker")
    outcomes = [
        {"trace_urn": f"t{n}", "tenant_id": f"tenant-{n % 3}", "status": "success", "timestamp": 1_700_000_000 + n}
        for n in range(MANY)
    ]
    site.send("outcomes", *outcomes)
    site.wait()
    newest = [f"t{n}" for n in reversed(range(MANY))]
    frame, names = get_records_and_feedback(settings=site.settings)
    assert (list(frame.trace_urn), names) == (newest[:1_000], [])
    assert list(get_records_and_feedback(limit=None, settings=site.settings)[0].trace_urn) == newest


def test_the_definitions_give_each_direction(site):
    frame = get_feedback_defs(settings=site.settings)
    assert list(frame.name[~frame.higher_is_better]) == ["toxicity"]
    assert set(frame.name[~frame.outside]) == {feedback.name for feedback in FEEDBACKS}
    assert set(frame.name[frame.outside]) == {"human", "composite", "offline"}
    of_acme = get_feedback_defs(tenant_id="acme", settings=site.settings)
    assert list(of_acme.name[of_acme.outside]) == ["composite"]


def test_the_documented_pandas_example_runs(site):
    example = re.search(r"```python\n(.*?)```", DOCS, re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", example], env=site.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"toxicity +False", done.stdout)


@pytest.mark.parametrize(
    "wrong", [{"limit": -1}, {"limit": "all"}, {"limit": 1.5}, {"agent": ["a"]}, {"variant": "\0"}]
)
def test_a_wrong_argument_is_named(site, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        get_records_and_feedback(settings=site.settings, **wrong)


def test_without_pandas_the_error_says_what_to_install(site, monkeypatch):
    monkeypatch.setitem(sys.modules, pandas.__name__, None)
    with pytest.raises(ScorestreamError, match="pip install pandas"):
        get_feedback_defs(settings=site.settings)
