"""The lint rule of which folders' SQL may name a table."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(Path(__file__).parents[2] / ".ci" / "sql_owners.py")["faults"]
READS = {"reports": ["scores"]}


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("scores/a.sql", "DELETE FROM scorestream.traces", None),
        ("reports/a.sql", "SELECT FROM scorestream.traces", None),
        ("web/a.sql", "SELECT FROM scorestream.trace_scores", None),
        ("web/a.py", "from scorestream.spans import intake\nimport scorestream.rewards.late", None),
        ("reports/a.sql", "\nUPDATE scorestream.traces SET", "reports/a.sql:2: only scores/ may write traces"),
        ("reports/a.py", 'connection.copy_in("records", rows)', "reports/a.py:1: only scores/ may write records"),
        ("reports/a.sql", "SELECT FROM scorestream.spans s", "reports/a.sql:1: reports/ may not read spans"),
    ],
)
def test_only_the_owner_writes_and_only_named_readers_read(path, text, fault):
    found = list(faults({path: text}, {"reads": READS, "exceptions": []}))
    assert [one[: len(fault or "")] for one in found] == ([fault] if fault else [])


def test_an_exception_allows_a_read_and_must_be_in_use():
    config = {"reads": {}, "exceptions": [{"files": "runtime/", "tables": ["spans", "traces"], "reason": "Why."}]}
    [fault] = faults({"runtime/a.sql": "TABLE scorestream.spans"}, config)
    assert "no longer names traces" in fault
