"""The fields that only describe a run, ids that come as numbers, and other spellings of a field's name."""

import json
import urllib.request

import pytest

from scorestream import Client, ExecutionOutcome, FeedbackSignal, InvalidEvent
from scorestream.outcomes.plain import plain_outcome
from scorestream_client.decoding import decode_what_fits
from scorestream_client.publishing.encoding import encode

RUN = {"trace_urn": "t", "status": "success"}
FITTING = {
    "cost_usd": 0.5,
    "task_id": "t-1",
    "input_tokens": 10,
    "output_tokens": 0,
    "tools": [{"type": "function", "function": {"name": "find"}}],
    "model": "small-2",
    "environment": "production",
    "tags": {"plan": "free", "empty": ""},
    "step_details": [{"id": "a1", "name": "find", "args": {"q": 1}, "result": None, "duration_ms": 2.5}],
}
MISFITS = {
    "cost_usd": -1,
    "task_id": 5.5,
    "input_tokens": -1,
    "output_tokens": "many",
    "tools": {"find": {}},
    "model": {"name": "small"},
    "environment": "",
    "tags": ["a"],
    "step_details": [{"duration_ms": "slow"}],
}


def test_a_field_that_fits_is_stored_and_one_that_does_not_is_left_out_and_reported(make_site):
    site = make_site(partitions=1)
    worker = site.start("worker", "--port", 0)
    site.send(
        "outcomes", *({"trace_urn": urn, "status": "success"} | more for urn, more in (("a", FITTING), ("b", MISFITS)))
    )
    site.wait()
    stored = site.sql(f"SELECT {', '.join(FITTING)} FROM outcomes ORDER BY trace_urn")
    assert stored == [FITTING, dict.fromkeys(FITTING)]
    assert site.sql("SELECT composite FROM trace_scores") == [{"composite": 1}] * 2
    assert "Scored 'b' without its tags" in worker.log
    assert b'ignored_fields_total{field="task_id"} 1.0' in urllib.request.urlopen(worker.url + "/metrics").read()


@pytest.mark.parametrize("name", MISFITS)
def test_the_client_refuses_a_misfit_by_name(servers, name):
    with Client(servers.kafka) as client, pytest.raises(InvalidEvent, match=f"^{name}"):
        client.outcome("a", status="success", **{name: MISFITS[name]})


def on_kafka(model, fields):
    return decode_what_fits(model, json.dumps(fields).encode())


@pytest.mark.parametrize("name", ["agent", "actor_urn", "steps", "timestamp", "group_id", "backfill"])
def test_a_field_that_decides_how_a_run_counts_refuses_it_on_kafka_too(name):
    with pytest.raises(InvalidEvent, match=f"^{name}"):
        on_kafka(ExecutionOutcome, RUN | MISFITS | {name: {"odd": 1}})


def test_a_comment_that_does_not_fit_cannot_lose_its_rating():
    rating = {"trace_urn": "t", "feedback_source": "USER_RATING", "score": 1, "Comment": ["odd"]}
    signal, left_out = on_kafka(FeedbackSignal, rating)
    assert (signal.score, signal.comment, left_out) == (1, None, ["comment"])


@pytest.mark.parametrize(("number", "text"), [(12, "12"), (12.0, "12"), (2**70, str(2**70))])
def test_a_whole_number_is_an_ids_text(number, text):
    encoded = encode(ExecutionOutcome, RUN | {"trace_urn": number, "used_traces": [number], "tags": {"n": number}})
    assert (encoded.event.trace_urn, encoded.event.used_traces, encoded.event.tags) == (text, [text], {"n": text})
    assert encoded.message.key == text.encode()


@pytest.mark.parametrize("number", [True, 1.5, 1.2345678901234568e17])
def test_any_other_number_is_no_id(number):
    with pytest.raises(InvalidEvent, match=r"^actor_urn: "):
        encode(ExecutionOutcome, RUN | {"actor_urn": number})


@pytest.mark.parametrize("name", ["taskType", "TaskType", "TASK_TYPE", "task-type", "Task Type"])
def test_a_field_is_read_in_any_spelling(name):
    sent = RUN | {name: "maths"}
    assert plain_outcome(json.dumps(sent).encode()) is None
    assert on_kafka(ExecutionOutcome, sent)[0].task_type == encode(ExecutionOutcome, sent).event.task_type == "maths"


def test_the_exact_name_overrules_another_spelling_and_other_systems_keys_are_no_fields():
    encoded = encode(ExecutionOutcome, RUN | {"taskType": "b", "task_type": "a", "@timestamp": "never"})
    assert (encoded.event.task_type, encoded.unknown) == ("a", ["taskType", "@timestamp"])


@pytest.mark.parametrize(
    ("name", "read"), [("a\0", "a\ufffd"), ("x" * 600, "x" * 512), ({"a": 1}, '{"a": 1}'), ("", "")]
)
def test_a_call_of_any_name_keeps_the_details_of_all_calls(name, read):
    details = [{"id": name, "name": name}, {"Name": "read_answers", "durationMs": 2}]
    outcome, _ = on_kafka(ExecutionOutcome, RUN | {"step_details": details})
    assert outcome.step_details == [{"id": read, "name": read}, {"name": "read_answers", "duration_ms": 2}]
