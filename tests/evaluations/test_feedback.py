"""Feedback, with no server."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import Future
from decimal import Decimal
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorestream import Feedback, FeedbackCall, FeedbackResult, InvalidEvent, InvalidFeedback, SkipEval
from scorestream.evaluations.evaluation import Evaluation
from scorestream.evaluations.loading import load_feedbacks
from scorestream.evaluations.messages import call_messages, result_message
from scorestream_client.kafka.config import LARGEST_WRITTEN_BYTES
from scorestream_client.publishing.encoding import encode
from scorestream_client.publishing.feedback import signal_fields
from scorestream_client.trimming import cut, size
from scorestream_schemas import FeedbackSignal


def pair(a, b):
    return 0.5


def each(function, values, **options):
    return Feedback(function, "f", selectors={"x": "$.data[*]"}, **options).run({"data": values})


def returning(value):
    return Feedback(lambda: value, "f").run({})


def arguments(result):
    return [(call.args["a"], call.args["b"]) for call in result.calls]


def test_a_single_path_passes_a_list_whole_and_any_other_fans_out():
    result = Feedback(pair, selectors={"a": "$.input", "b": "$.data[*]"}).run({"input": [1, 2], "data": ["x", "y"]})
    assert (result.name, result.status, result.result) == ("pair", "done", 0.5)
    assert arguments(result) == [([1, 2], "x"), ([1, 2], "y")]


def test_a_slice_takes_items_of_a_list_and_never_characters_of_text():
    last = Feedback(lambda x: 1, "f", selectors={"x": "$.output[-1:]"}, if_missing="ignore")
    assert [call.args for call in last.run({"output": ["first", "last"]}).calls] == [{"x": "last"}]
    assert last.run({"output": "text"}).status == "skipped"


def test_product_takes_every_combination_and_zip_goes_side_by_side():
    selectors, outcome = {"a": "$.input[*]", "b": "$.data[*]"}, {"input": [1, 2], "data": [3, 4]}
    assert arguments(Feedback(pair, selectors=selectors).run(outcome)) == [(1, 3), (1, 4), (2, 3), (2, 4)]
    assert arguments(Feedback(pair, selectors=selectors, combinations="zip").run(outcome)) == [(1, 3), (2, 4)]


def test_zip_broadcasts_a_single_value_and_fails_unequal_lists_with_both_lengths():
    outcome = {"input": [1], "data": [3, 4, 5]}
    single = Feedback(pair, selectors={"a": "$.input[0]", "b": "$.data[*]"}, combinations="zip").run(outcome)
    assert arguments(single) == [(1, 3), (1, 4), (1, 5)]
    unequal = Feedback(pair, selectors={"a": "$.input[*]", "b": "$.data[*]"}, combinations="zip").run(outcome)
    assert (unequal.status, unequal.calls) == ("failed", [])
    assert "a has 1, b has 3" in unequal.error


def test_a_call_that_changes_its_arguments_changes_no_other_calls():
    def judge(messages, context):
        messages.append(context)
        return 1 / len(messages)

    feedback = Feedback(judge, selectors={"messages": "$.input", "context": "$.data[*]"})
    assert [call.ret for call in feedback.run({"input": ["q"], "data": ["a", "b", "c"]}).calls] == [0.5] * 3


def test_a_thousand_calls_run_and_more_fail_before_any_is_made():
    assert len(each(lambda x: 1, list(range(1_000))).calls) == 1_000
    made = []
    result = each(lambda x: made.append(x), list(range(1_001)))
    assert (result.status, made) == ("failed", [])
    assert "1,001 calls" in result.error


@pytest.mark.parametrize(("if_missing", "status"), [("error", "failed"), ("warn", "skipped"), ("ignore", "skipped")])
def test_if_missing_decides_what_a_selector_without_a_match_gives(if_missing, status, caplog):
    result = each(lambda x: 1, [], if_missing=if_missing)
    assert (result.status, result.result) == (status, None)
    assert "$.data[*]" in result.error
    assert bool(caplog.records) == (if_missing == "warn")


def test_if_exists_skips_an_outcome_without_the_path():
    feedback = Feedback(lambda x: 1, "f", selectors={"x": "$.data.a"}, if_exists="$.data.a")
    assert [feedback.run({"data": data}).status for data in ({}, {"a": None}, {"a": 0})] == ["skipped"] * 2 + ["done"]


@pytest.mark.parametrize(
    ("returned", "result", "multi_result"),
    [
        (0, 0.0, None),
        (True, 1.0, None),
        (np.float32(0.5), 0.5, None),
        (Decimal("0.25"), 0.25, None),
        ((0.25, {"why": "so"}), 0.25, None),
        ([0.0, 0.5], 0.25, None),
        (np.array([0.0, 0.5]), 0.25, None),
        ({"a": 1, "b": 0.5}, 0.75, {"a": 1.0, "b": 0.5}),
        (({"a": 1}, {"why": "so"}), 1.0, {"a": 1.0}),
    ],
)
def test_every_return_shape_is_read(returned, result, multi_result):
    found = returning(returned)
    assert (found.status, found.result, found.multi_result) == ("done", result, multi_result)
    assert found.calls[0].meta == (returned[1] if isinstance(returned, tuple) else {})


@pytest.mark.parametrize(
    ("returned", "why"),
    [
        (float("nan"), "NaN"),
        (float("inf"), "off the scale"),
        (-1.0, "off the scale"),
        ([0.5, 7], "off the scale"),
        ({"a": float("nan")}, "NaN"),
        ("0.5", "not a number"),
        (10**400, "not a number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_score_fails_with_the_reason(returned, why):
    found = returning(returned)
    assert (found.status, found.result) == ("failed", None)
    assert why in found.error


def test_agg_reduces_the_calls_and_each_key_and_must_stay_on_the_scale():
    assert each(lambda x: x, [0.25, 0.75], agg=max).result == 0.75
    keyed = each(lambda x: {"a": x, "b": x / 2}, [0.5, 1], agg=min)
    assert (keyed.multi_result, keyed.result) == ({"a": 0.5, "b": 0.25}, 0.375)
    assert "agg returned 2.0" in each(lambda x: x, [1, 1], agg=sum).error


def skipping(x):
    if x is None:
        raise SkipEval
    return 1 / x


def test_a_skipped_call_is_left_out_and_all_skipped_is_skipped():
    assert each(skipping, [None, 2]).result == 0.5
    result = each(skipping, [None, None])
    assert (result.status, result.result) == ("skipped", None)


def test_a_failing_call_keeps_the_good_ones_and_a_retry_owes_only_the_rest():
    feedback, outcome = Feedback(skipping, selectors={"x": "$.data[*]"}), {"data": [2, 0, None, 4]}
    result = feedback.run(outcome)
    assert (result.status, [call.ret for call in result.calls]) == ("failed", [0.5, 0.25])
    assert result.error.startswith("ZeroDivisionError: ")
    assert "in skipping" in result.error
    assert 'feedback.py", line' not in result.error.replace("test_feedback.py", "")
    calls = [call.model_dump() for call in result.calls]
    assert Evaluation(feedback, outcome | {"tenant_id": "default", "trace_urn": "example"}, calls, [2]).owed() == [1]


def test_an_async_function_is_awaited_also_inside_a_running_loop():
    async def judge(x):
        await asyncio.sleep(0)
        return x

    async def notebook():
        return each(judge, [0.25, 0.75])

    assert each(judge, [0.25]).result == 0.25
    assert asyncio.run(notebook()).result == 0.5


def test_meta_that_is_huge_or_not_json_is_cut_or_made_text_and_the_score_kept():
    loop = {}
    loop["self"] = loop
    meta = {"why": "a\0b", "long": "é" * 3_000_000, "nan": float("nan"), "loop": loop, "odd": "\ud800", 1: object()}
    result = Feedback(lambda x: (0.5, meta), "f", selectors={"x": "$.input"}).run({"input": "q" * 900_000})
    call = result.calls[0]
    assert result.result == 0.5
    assert (call.meta["why"], call.meta["nan"], call.meta["odd"]) == ("a\ufffdb", "NaN", "\ufffd")
    assert call.meta["long"].endswith("[cut]")
    assert call.args["x"].endswith("[cut]")
    assert len(result.model_dump_json().encode()) < 130_000


texts = st.text(st.characters(codec="utf-8"), max_size=200)
values = st.recursive(
    st.none() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=12) | st.dictionaries(texts, inner, max_size=12),
)


@given(values, st.integers(32, 1_500))
def test_a_cut_value_fits_and_keeps_its_type_and_a_small_one_is_untouched(value, limit):
    shown = cut(value, limit)
    assert size(shown) <= limit
    assert type(shown) is type(value)
    assert shown == value or size(value) > limit


@pytest.mark.parametrize("count", [1, 1_000])
def test_messages_fit_kafka_whatever_the_calls_hold(count):
    big = "\x01" * (500_000 // count)
    calls = [{"id": "\x01" * 512, "args": {"x": big}, "ret": [1e-7] * (200_000 // count), "meta": big}] * count
    result = {"tenant_id": "\x01" * 512, "trace_urn": "\x01" * 512, "name": "f", "feedback_result_id": "r"}
    message, call = result_message(result | {"calls": calls}), next(call_messages(result, calls))
    assert max(len(m.key) + len(m.value) for m in (message, call)) < LARGEST_WRITTEN_BYTES
    assert len(FeedbackResult.model_validate_json(message.value).calls) == count
    assert FeedbackCall.model_validate_json(call.value).feedback_result_id == "r"


def test_the_definition_id_covers_what_decides_a_result_and_the_result_id_ignores_the_clock():
    base = {"function": pair, "name": "f", "selectors": {"a": "$.input", "b": "$.output"}}
    changes = [
        {},
        {"name": "g"},
        {"function": lambda a, b: 1},
        {"selectors": {"a": "$.input.x", "b": "$.output"}},
        {"combinations": "zip"},
        {"agg": max},
        {"higher_is_better": False},
        {"version": "2"},
    ]
    assert len({Feedback(**base | change).feedback_definition_id for change in changes}) == len(changes)
    same = Feedback(**base | {"function": partial(pair), "sample": 0.5, "concurrency": 2})
    # Were a release to change this id, an upgrade would replace every stored definition.
    assert same.feedback_definition_id == Feedback(**base).feedback_definition_id == "10956d37d553cc3d1018d21823fafe67"
    ids = [same.run({"trace_urn": urn, "tenant_id": t}).feedback_result_id for urn, t in ("aa", "aa", "ab", "ba")]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3


def test_a_sample_is_decided_by_the_trace_and_has_its_share():
    def sampled(share):
        definition = Feedback(lambda: 1, "f", sample=share).definition
        return {n for n in range(4_000) if definition.samples(("default", f"t{n}"))}

    assert sampled(0) == set()
    assert sampled(0.1) < sampled(0.25) < sampled(1) == set(range(4_000))
    assert 900 < len(sampled(0.25)) < 1_100


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"selectors": {"a": "$.input[", "b": "$.output"}}, "$.input["),
        ({"selectors": {"a": "", "b": "$.output"}}, "JSONPath"),
        ({"selectors": {"a": "$.input", "b": "$.output", "c": "$.data"}}, "'c' matches no"),
        ({"selectors": {"a": "$.input"}}, "'b'"),
        ({"if_exists": "data"}, "if_exists"),
        ({"sample": 5}, "sample"),
        ({"combinations": "cross"}, "combinations"),
        ({"agg": "max"}, "agg"),
    ],
)
def test_a_bad_definition_is_refused_by_name(options, named):
    with pytest.raises(InvalidFeedback, match="'judge'") as refusal:
        Feedback(pair, "judge", **{"selectors": {"a": "$.input", "b": "$.output"}} | options)
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import not_installed_anywhere", "not_installed_anywhere"),
        ("def f(:", "SyntaxError"),
        ("x = 1", "holds no Feedback"),
        ("a = Feedback(lambda: 1, 'twin'); b = [Feedback(lambda: 0, 'twin')]", "named 'twin'"),
        ("a = Feedback(lambda x: 1, 'f', selectors={'x': '$.['})", "'$.['"),
    ],
)
def test_a_bad_module_is_refused_by_name(source, named, tmp_path, monkeypatch):
    (tmp_path / "bad_judges.py").write_text(f"from scorestream import Feedback\n{source}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "bad_judges", raising=False)
    with pytest.raises(InvalidFeedback, match="bad_judges") as refusal:
        load_feedbacks(["bad_judges"])
    assert named in str(refusal.value)


def test_feedback_loads_neither_faust_nor_psycopg():
    code = "import json, sys; from scorestream import Client, Feedback; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    assert not {"faust", "psycopg"} & set(loaded)


def test_add_feedback_takes_a_future_and_cuts_calls_that_would_not_fit():
    future = Future()
    future.set_result(each(lambda x: (0.25, {"why": "w" * 5_000}), list(range(1_000)), higher_is_better=False))
    signal = encode(FeedbackSignal, signal_fields(future, {"trace_urn": "t"})).event
    assert (signal.trace_urn, signal.metric, signal.score, len(signal.calls)) == ("t", "f", 0.5, 1_000)


@pytest.mark.parametrize(
    ("given", "fields", "start"),
    [
        ("t", {"name": "f", "result": 4}, "result: "),
        ("t", {"name": "f", "result": float("nan")}, "result: "),
        ("t", {"name": "f"}, "result: "),
        ("t", {"result": 1}, "name: "),
        (None, {"record_id": "t", "name": "f", "result": 1}, "record_id: "),
        (returning("high"), {}, "status: is failed"),
        (returning(None), {}, "status: is skipped"),
        (3, {}, "trace_urn: "),
    ],
)
def test_add_feedback_refuses_what_has_no_score_and_names_the_field(given, fields, start):
    with pytest.raises(InvalidEvent) as refusal:
        signal_fields(given, fields)
    assert str(refusal.value).startswith(start)


def _selected(path, *texts):
    result = Feedback(lambda text: 1, "f", selectors={"text": path}, if_missing="ignore").run({"data": list(texts)})
    return [call.args["text"] for call in result.calls]


def test_a_selectors_regex_matches_whole_texts_or_searches_and_never_backtracks():
    assert _selected("$.data[?match(@, 'a|b+')]", "a", "ab", "bb", "bb\n", 1) == ["a", "bb"]
    assert _selected("$.data[?search(@, 'b+')]", "a", "abc", 1) == ["abc"]
    assert _selected("$.data[?match(@, '(a+)+b')]", "a" * 50_000, "aab") == ["aab"]
    with pytest.raises(InvalidFeedback, match="regex must be written in the selector"):
        _selected("$.data[?search(@, $.data[0])]", "a[ab]{10000}c")


@pytest.mark.parametrize("pattern", ["(?=a)", "(a", "a)(b"])
def test_a_selector_whose_regex_cannot_be_used_is_refused(pattern):
    with pytest.raises(InvalidFeedback, match="regex"):
        _selected(f"$.data[?match(@, '{pattern}')]")
