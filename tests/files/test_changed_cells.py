"""Cells and files that NumPy, pandas or a spreadsheet has changed."""

import bz2
import csv
import gzip
import io
import json
import lzma
import math
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.files.events import RowEncoder
from scorestream.files.reading import read_rows
from scorestream.files.spelling import Spelling
from scorestream.signals.records import record_of
from scorestream_client.errors import ScorestreamError
from scorestream_schemas import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.fields import EPOCH
from tests.files.test_files import CLEAN, LINES, cell, read
from tests.outcomes.test_descriptive_fields import FITTING, MISFITS

RUN = {"trace_urn": "t", "status": "success"}


def table(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def warned(content):
    """The outcomes, none of which may be refused, and the warnings as text."""
    encoder = RowEncoder(ExecutionOutcome, stamp=False)
    stream = io.BytesIO(content.encode(errors="surrogateescape"))
    events = [each.event for each in encoder.encode_all(read_rows(stream, "-", ExecutionOutcome, Spelling()))]
    return events, [str(warning) for warning in encoder.warnings.values()]


@given(steps=st.lists(st.text("ab ,'\"\\\n[]é.", min_size=1, max_size=30), max_size=12))
def test_steps_are_read_as_numpy_prints_them(steps):
    for printed in (str(np.array(steps)), str(np.array(steps, dtype=object)), str(list(np.array(steps)))):
        assert cell("steps", printed) == steps


def test_nested_arrays_and_missing_numbers_are_read_as_pandas_saves_a_parquet_file():
    chat = [{"role": "user", "tags": ["a", "b"], "n": [1.5, -2e-9]}, {"role": "it's", "tags": [], "n": [0.5]}]
    frame = pd.DataFrame([RUN | {"input": chat, "steps": ["search", "book", "pay"]}])
    frame = pd.read_parquet(io.BytesIO(frame.to_parquet()))
    frame["data"] = [{"a": math.nan, "b": -math.inf, "c": np.float64(0.5), "d": np.True_, "e": pd.NA}]
    [event], refusals = read(frame.to_csv(), ExecutionOutcome)
    assert (event.input, event.steps, refusals) == (chat, ["search", "book", "pay"], [])
    assert event.data == {"a": None, "b": None, "c": 0.5, "d": True, "e": None}


def test_a_scale_is_read_as_numpy_prints_it():
    assert read("trace_urn,feedback_source,value,scale\nt,USER_RATING,4,[-1.  5.]")[0][0].scale == (-1, 5)


def test_a_list_that_was_printed_with_items_left_out_is_never_read_as_whole():
    printed = str(np.array(["step"] * 2_000))
    assert "... in place of some items" in cell("steps", printed)
    assert cell("data", printed) == printed


@pytest.mark.parametrize("text", ["[1 2 3]", "[it's urgent]", "[x for x in 'ab']", "[print('a')]", "{'a' 'b'}"])
def test_prose_and_code_in_brackets_stay_text(text):
    assert cell("output", text) == text


@pytest.mark.parametrize("stamp", [{}, {"timestamp": "2026-01-31T09:30:00Z"}])
@pytest.mark.parametrize(
    ("printed", "then", "now"), [("['a' 'b']", ["ab"], ["a", "b"]), ("{'a': nan}", "{'a': nan}", {"a": None})]
)
def test_a_signal_that_release_0_1_misread_keeps_its_id(printed, then, now, stamp):
    rating = {"trace_urn": "t", "feedback_source": "USER_RATING", "score": 1} | stamp
    [old], [new] = read(json.dumps(rating | {"metadata": then}))[0], read(table(rating | {"metadata": printed}))[0]
    assert new.metadata == now
    assert record_of(vars(new), 1, EPOCH)["id"] == record_of(vars(old), 1, EPOCH)["id"]


@pytest.mark.parametrize("name", ["events.json", "events.jsonl"])
def test_numbers_that_are_not_finite_become_null_in_a_json_file(name):
    event = '{"trace_urn": "t", "status": "success", "data": [NaN, -Infinity, 1.5e9999999999, 1e-9999999999, "NaN"]}'
    [found], _ = read(event if name == "events.jsonl" else f"[{event}]", ExecutionOutcome, name)
    assert found.data == [None, None, None, 0, "NaN"]


@pytest.mark.parametrize("text", ["1.23457E+17", "1,23457E+17", "1E+17", "1.2345678901234568e+17", "1.2345E+017"])
@pytest.mark.parametrize("field", ["group_id", "actor_urn", "retry_of", "variant"])
def test_a_rounded_id_is_refused(field, text):
    assert cell(field, text).startswith(f"line 2: {field}: '{text}' is an id that a spreadsheet or pandas has rounded")


def test_a_rounded_id_is_refused_as_a_trace_and_in_a_list():
    assert "rounded" in read("trace_urn,status\n1.23457E+17,success", ExecutionOutcome)[1][0]
    assert "rounded" in cell("used_traces", '["1.23457E+17"]')


@pytest.mark.parametrize(("field", "text"), [("group_id", "12345e67"), ("variant", "1e-05"), ("variant", "1e+05")])
def test_an_id_that_only_resembles_a_rounded_one_is_kept(field, text):
    [event], warnings = warned(table(RUN | {field: text}))
    assert (getattr(event, field), warnings) == (text, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nan", "missing value"),
        ("123456789012345000", "last digits"),
        ("02-Jan", "date"),
        ("1,234,567", "formatted"),
        ('="007"', "protects"),
        ("'007", "protects"),
    ],
)
def test_an_id_that_may_have_been_changed_is_sent_with_one_warning(text, cause):
    events, [warning] = warned(table(*(RUN | {"actor_urn": actor} for actor in ("al", text, text))))
    assert [event.actor_urn for event in events] == ["al", text, text]
    assert warning.startswith("Check actor_urn in 2 rows, first at line 3: ") and cause in warning


@pytest.mark.parametrize("field", ["actor_urn", "session_id", "task_id"])
def test_an_id_that_pandas_made_a_float_is_refused_since_it_would_count_apart(field):
    saved = pd.DataFrame([RUN | {field: 12}, RUN]).to_csv(index=False)
    events, [refusal] = read(saved, ExecutionOutcome)
    assert len(events) == 1 and refusal.startswith(f"line 2: {field}: '12.0' is a whole number that pandas made")


def as_cells(fields):
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}


@pytest.mark.parametrize("content", [json.dumps(RUN | FITTING), table(RUN | as_cells(FITTING)), table(RUN | FITTING)])
def test_the_descriptive_fields_are_read_as_their_types(content):
    [event], warnings = warned(content)
    assert ({name: getattr(event, name) for name in FITTING}, warnings) == (FITTING, [])


@pytest.mark.parametrize("text", ["1234", "1234.0", "1,234", "1.234", "1 234"])
def test_a_count_of_tokens_may_have_thousands(text):
    assert cell("input_tokens", text) == 1234


@pytest.mark.parametrize(
    ("field", "content"),
    [
        *((name, json.dumps(RUN | FITTING | {name: value})) for name, value in MISFITS.items()),
        ("input_tokens", json.dumps(RUN | FITTING | {"input_tokens": math.nan})),
        *(
            (name, table(RUN | as_cells(FITTING) | {name: text}))
            for name, text in [
                *(("input_tokens", "many"), ("output_tokens", "1.5"), ("tools", "find, book"), ("tags", "a=b")),
                *(("tags", '{"n": []}'), ("task_id", "1.23457E+17"), ("model", "#N/A"), ("environment", "caf\udce9")),
            ]
        ),
    ],
    ids=lambda value: value[:13],
)
def test_a_descriptive_field_that_does_not_fit_refuses_its_row_by_name(field, content):
    events, [refusal] = read(content.encode(errors="surrogateescape"), ExecutionOutcome)
    assert not events and f": {field}" in refusal


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped(), "xlsx.*CSV UTF-8"),
        (pd.DataFrame([RUN]).to_parquet(), "Parquet.*read_parquet"),
        (gzip.compress(CLEAN.encode(), mtime=0), "gzip -dc"),
        (bz2.compress(CLEAN.encode()), "bzip2 -dc"),
        (lzma.compress(CLEAN.encode()), "xz -dc"),
        (CLEAN.encode("utf-32"), "iconv -f UTF-32 "),
        *((text.encode(code), f"iconv -f {code} ") for text in (LINES, "[\n]") for code in ("UTF-16", "UTF-16LE")),
        (CLEAN.encode("UTF-16BE"), "iconv -f UTF-16BE "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["-", "events.jsonl"])
def test_another_format_is_named_with_how_to_convert_it(content, words, name):
    with pytest.raises(ScorestreamError, match=words):
        read(content, FeedbackSignal, name)
