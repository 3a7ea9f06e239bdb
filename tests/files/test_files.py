"""Files as they are really saved give the same events as clean ones, or a reason with a line."""

import csv
import io
import json
import math
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream.files.events import RowEncoder
from scorestream.files.json_rows import json_document
from scorestream.files.reading import read_rows
from scorestream.files.rows import ROW_CHARACTERS, Refusal
from scorestream.files.spelling import DateOrder, DecimalMark, Spelling
from scorestream_client.errors import ScorestreamError
from scorestream_schemas import ExecutionOutcome, FeedbackSignal


def read(content, model=FeedbackSignal, name="-", spelling=None, stamp=False, **options):
    """The events, and the refusals as text."""
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    rows = read_rows(stream, name, model, spelling or Spelling())
    results = list(RowEncoder(model, stamp=stamp, **options).encode_all(rows))
    refusals = [str(each) for each in results if isinstance(each, Refusal)]
    return [each.event for each in results if not isinstance(each, Refusal)], refusals


def cell(field, text, delimiter=",", **spelling):
    """How one cell of an outcome is read, or why it is refused."""
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([["trace_urn", "status", field], ["t", "success", text]])
    events, refusals = read(content.getvalue(), ExecutionOutcome, spelling=Spelling(**spelling))
    return getattr(events[0], field) if events else refusals[0]


ROWS = [
    {"trace_urn": "007", "feedback_source": "USER_RATING", "value": 4.5, "scale": [1, 5], "comment": "Très, bien"},
    {"trace_urn": "t2", "feedback_source": "USER_RATING", "value": False},
]
CLEAN = (
    'trace_urn,feedback_source,value,scale,comment\n007,USER_RATING,4.5,"[1,5]","Très, bien"\nt2,USER_RATING,false,,\n'
)
SEMICOLONS = (
    "trace_urn;feedback_source;value;scale;comment\n007;USER_RATING;4,5;[1,5];Très, bien\nt2;USER_RATING;FALSE\n"
)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
SAVED = {
    "csv": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "titles": '[Draft] Ratings, by "trace_urn" and day\n,,,,\n\n' + CLEAN,
    "header spelling": CLEAN.replace("trace_urn,feedback_source,value", " Trace URN , feedbackSource,VALUE"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,\n\n"),
    "an index and another column": "".join(f"{n or ''},x{n},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "a repeated header": CLEAN.replace("\nt2", "\n" + CLEAN.splitlines()[0] + "\nt2"),
    "json lines with BOM and gaps": "\ufeff\n" + LINES.replace("\n", "\r\n\n"),
    "json on one line": json.dumps(ROWS),
    "json indented": json.dumps(ROWS, indent=2, sort_keys=True),
    "json objects in a row": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "defaults written out": json.dumps([row | {"confidence": 1, "tenant_id": "default", "id": None} for row in ROWS]),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_data_saved_another_way_gives_the_same_events_and_ids(how):
    events, refusals = read(SAVED[how])
    assert [(event.trace_urn, event.value) for event in events] == [("007", 4.5), ("t2", False)]
    assert (events, refusals) == (read(LINES)[0], [])


def test_equal_rows_get_ids_that_differ_by_count_and_never_change():
    events, _ = read(LINES * 2)
    assert [event.id for event in events[1::2]] == [f"row-7bbc39f81dfba6447b6813f46f99f4a6-{n}" for n in (1, 2)]


def test_a_rows_id_ignores_a_default_type_and_a_labels_case_but_not_its_tenant():
    changes = [{"value": "up"}, {"value": "UP", "feedback_type": "explicit"}, {"value": "up", "tenant_id": "acme"}]
    plain, respelled, other = (read(json.dumps(ROWS[1] | change))[0][0].id for change in changes)
    assert plain == respelled != other


def test_a_row_with_an_id_or_a_timestamp_gets_no_id():
    events, _ = read(json.dumps([ROWS[1] | {"id": "mine"}, ROWS[1] | {"timestamp": 1769851800}]))
    assert [event.id for event in events] == ["mine", None]


def test_a_retraction_that_names_nothing_is_refused_rather_than_given_an_id():
    events, refusals = read("trace_urn,feedback_source,retracted,actor_urn\nt,USER_RATING,TRUE,\nt,USER_RATING,yes,al")
    assert [event.actor_urn for event in events] == ["al"]
    assert refusals[0].startswith("line 2: retracted:")


def test_rows_are_stamped_in_file_order():
    times = [event.timestamp for event in read(LINES * 200, stamp=True)[0]]
    assert len(times) == 400 and times == sorted(set(times))


def test_the_default_tenant_yields_to_the_row_and_its_urn():
    content = "trace_urn,status,tenant_id\nt,success,\nt,success,own\nurn:x:trace:named:1,success,"
    events, _ = read(content, ExecutionOutcome, tenant_id="acme", backfill=True)
    assert [(event.tenant_id, event.backfill) for event in events] == [("acme", True), ("own", True), ("named", True)]


@pytest.mark.parametrize(
    ("field", "text", "delimiter", "spelling", "expected"),
    [
        ("duration_ms", "1.234", ",", {}, 1.234),
        ("duration_ms", "1,234", ";", {}, 1.234),
        ("duration_ms", "1,234", ",", {"decimal": DecimalMark.POINT}, 1234),
        ("duration_ms", "1.234", ";", {"decimal": DecimalMark.COMMA}, 1234),
        ("duration_ms", "1.234,5", ";", {}, 1234.5),
        ("duration_ms", "1,234,567", ",", {}, 1234567),
        ("duration_ms", "1\u00a0234", ";", {}, 1234),
        ("duration_ms", "1,5E+03", ";", {}, 1500),
        ("duration_ms", "NA", ",", {}, None),
        ("cost_usd", "$0.125", ";", {}, 0.125),
        ("step_count", "3.0", ",", {}, 3),
        ("agent", " 1.10 ", ",", {}, "1.10"),
        ("agent", "NA", ",", {}, "NA"),
        ("actor_urn", "NULL", ",", {}, None),
        ("steps", "['a', 'b']", ",", {}, ["a", "b"]),
        ("steps", "[]", ",", {}, []),
        ("data", '{"a": [1]}', ",", {}, {"a": [1]}),
        ("input", "[urgent] 42", ",", {}, "[urgent] 42"),
        ("input", "42", ",", {}, "42"),
        pytest.param("input", "x\n" * 200_000, ",", {}, "x\n" * 200_000, id="a huge cell"),
    ],
)
def test_a_cell_is_read_as_its_fields_type(field, text, delimiter, spelling, expected):
    assert cell(field, text, delimiter, **spelling) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("2026-01-31 14:30", "2026/01/31 14:30:00", "31/01/2026 14:30", "1/31/26 2:30 PM", "31.01.2026 14:30"),
        *("31 Jan 2026 14:30", "January 31, 2026 2:30 pm", "Sat, 31 Jan 2026 15:30:00 +0100", "20260131143000"),
        *("2026-01-31 14:30:00 UTC", "2026-01-31 15:30 GMT+1", "1769869800", "1769869800000", "1769869800,0"),
    ],
)
def test_a_date_is_read_in_any_unambiguous_spelling(text):
    assert cell("timestamp", text) == datetime(2026, 1, 31, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(("order", "month", "day"), [(DateOrder.DAY_FIRST, 2, 1), (DateOrder.MONTH_FIRST, 1, 2)])
def test_the_date_order_settles_an_ambiguous_date(order, month, day):
    assert cell("timestamp", "01/02/2026", date_order=order) == datetime(2026, month, day, tzinfo=UTC)


@pytest.mark.parametrize(
    ("field", "text", "delimiter", "cause"),
    [
        ("timestamp", "01/02/2026", ",", "--date-order"),
        ("timestamp", "26-01-31", ",", "year"),
        ("timestamp", "46053.6", ",", "count of days"),
        ("timestamp", "1.76987E+12", ",", "rounded"),
        ("timestamp", "2026-01-31 14:30 CST", ",", "offset"),
        ("timestamp", "14:30", ",", "whole date"),
        ("timestamp", "Jan 2026", ",", "whole date"),
        ("timestamp", "2026", ",", "whole date"),
        ("duration_ms", "1,234", ",", "--decimal"),
        ("duration_ms", "1.234", ";", "--decimal"),
        ("duration_ms", "NaN", ",", "not a number"),
        ("duration_ms", "1e999", ",", "finite"),
        ("actor_urn", "#N/A", ",", "spreadsheet's error"),
        ("steps", "a, b", ",", "JSON list"),
        ("backfill", "maybe", ",", "neither true nor false"),
    ],
)
def test_an_ambiguous_or_wrong_cell_is_refused_with_its_cause(field, text, delimiter, cause):
    reason = cell(field, text, delimiter)
    assert reason.startswith(f"line 2: {field}: ") and cause in reason


def test_bad_csv_rows_are_refused_by_their_first_line_and_their_neighbours_kept():
    content = (
        b'Ratings\ntrace_urn,feedback_source,score,comment\na,USER_RATING,1,"two\nlines"\nb,USER_RATING,2,"x\ny"\n'
        b"c,USER_RATING,0,5,comma\nd,USER_RATING,1,caf\xe9\ne,USER_RATING,1," + b"x" * 2_000_000 + b"\n"
        b'f,USER_RATING,-50%,\ng,USER_RATING,1,"open\nh,USER_RATING,1,\n'
    )
    events, refusals = read(content)
    assert [(event.trace_urn, event.score) for event in events] == [("a", 1), ("f", -0.5)]
    starts = ["line 5: score", "line 7: message: has more", "line 8: comment", "line 9: message: is larger", "line 11"]
    assert [reason[: len(start)] for reason, start in zip(refusals, starts, strict=True)] == starts
    assert "lines 11 to 12 were not read" in refusals[-1]


def test_bad_json_lines_are_refused_by_line_and_their_neighbours_kept():
    good = json.dumps(ROWS[1])
    nan = '{"trace_urn": "t", "feedback_source": "USER_RETRY", "score": NaN}'
    off_scale = json.dumps(ROWS[0] | {"value": 6})
    events, refusals = read(
        "\n".join(['{"trace', good, "[1]", nan, off_scale, "x" * ROW_CHARACTERS, "[" * 99_999, good])
    )
    assert len(events) == 2
    assert [reason.split(": ")[:2] for reason in refusals] == [
        [f"line {line}", field]
        for line, field in [(1, "message"), (3, "message"), (4, "score"), (5, "value"), (6, "message"), (7, "message")]
    ]


def test_a_json_list_names_line_and_item_and_keeps_what_precedes_broken_syntax():
    events, refusals = read(f'[\n{json.dumps(ROWS[1])},\n{{\n"trace_urn": "t"}}, 7,\n{json.dumps(ROWS[0])}, {{oops')
    assert [event.trace_urn for event in events] == ["t2", "007"]
    assert [reason.split(": ")[0] for reason in refusals] == ["line 3, item 2", "line 4, item 3", "line 5"]
    assert refusals[-1].endswith("the rest of the file was not read")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("trace,source\nt,USER_RATING\n", "trace_urn column"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("trace_urn,status\nt,success\n", "no feedback_source column"),
        ("trace_urn,feedback_source,score,Score\n", "2 columns for score"),
    ],
)
def test_an_unusable_header_stops_the_file_with_one_sentence(content, cause):
    with pytest.raises(ScorestreamError, match=cause):
        read(content)


@pytest.mark.parametrize("content", [CLEAN + CLEAN.splitlines()[1] + "\n", LINES, json.dumps(ROWS)[:-1] + ","])
def test_a_file_is_read_as_it_is_needed(content):
    stream = io.BytesIO((content + content.lstrip("[") * 50_000).encode())
    next(rows := read_rows(stream, "-", FeedbackSignal, Spelling()))
    assert stream.tell() < len(stream.getvalue()) / 2
    rows.close()


@given(how=st.sampled_from(list(SAVED)), at=st.integers(0, 250), cut=st.integers(0, 20), junk=st.binary(max_size=4))
def test_a_damaged_file_gives_events_or_reasons_and_never_a_crash(how, at, cut, junk):
    content = SAVED[how].encode()
    try:
        _, refusals = read(content[:at] + junk + content[at + cut :])
    except ScorestreamError as error:
        assert "header" in str(error)
    else:
        assert all(reason.startswith("line ") for reason in refusals)


def test_nan_in_a_json_list_refuses_only_its_own_event():
    scores = [math.nan, -math.inf, 0.5]
    events, refusals = read(json.dumps([ROWS[1] | {"score": score, "comment": "NaN"} for score in scores]))
    assert [(event.score, event.comment) for event in events] == [(0.5, "NaN")]
    assert [reason.split(": ")[:2] for reason in refusals] == [[f"line 1, item {n}", "score"] for n in (1, 2)]


@given(
    words=st.lists(st.sampled_from(["NaN", "Infinity", "\\", '"', "\n", "\t", "\f", "a" * 70, " "]), max_size=8),
    size=st.integers(1, 9),
)
def test_json_reads_the_same_wherever_a_long_line_is_cut(words, size):
    item = {"text": "".join(words), "number": -math.inf, "flag": False, "after": "NaN"}
    text = json.dumps([item, item])
    pieces = ((1, text[at : at + size]) for at in range(0, len(text), size))
    assert [row.fields for row in json_document(pieces)] == [item, item]


@pytest.mark.parametrize("name", ["events.json", "events.jsonl"])
@pytest.mark.parametrize("data", ["9" * 70_000, "9" * 500, "[" * 5_000 + "]" * 5_000], ids=len)
def test_a_huge_number_or_deep_nesting_loses_no_event(name, data):
    events = [f'{{"trace_urn": "t", "status": "success", "data": {each}}}' for each in (1, data, 2)]
    content = "\n".join(events) if name == "events.jsonl" else f"[{','.join(events)}]"
    events, refusals = read(content, ExecutionOutcome, name)
    assert ([event.data for event in events[::2]], refusals) == ([1, 2], [])
    assert str(events[1].data).count(data[0]) == data.count(data[0])
