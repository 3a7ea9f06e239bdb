"""Requests that were once misread, with the right values of their outcomes."""

import json
from pathlib import Path

import pytest

from scorestream.spans.otlp.decoding import Rejected, read_message
from tests.fuzz.spans import check_trace

CASES = Path(__file__).parents[3] / "shared" / "cases" / "spans"


@pytest.mark.skipif(not CASES.is_dir(), reason="the cases are not in ../shared/cases")
def test_each_recorded_request_gives_its_right_values():
    for name, expected in json.loads((CASES / "expected.json").read_text()).items():
        outcome = check_trace([each for _, each in read_message((CASES / f"{name}.json").read_bytes(), Rejected())])
        assert {field: getattr(outcome, field) for field in expected} == expected, name
        assert bool(outcome.incomplete_text) == (name in ("json-cut-short", "with-an-image")), name
