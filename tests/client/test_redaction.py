"""`[redact]` replaces what it names, and nothing else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from scorestream.signals.foreign import foreign_message
from scorestream.signals.records import content_id
from scorestream.spans.assembly import assemble
from scorestream.spans.otlp.decoding import Rejected, read_message
from scorestream.upkeep.redaction import redacted
from scorestream_client.decoding import decode
from scorestream_client.kafka.topics import Topic
from scorestream_client.redact_settings import Redact
from scorestream_client.redaction import Redactor, redactor_for
from scorestream_schemas import FeedbackSignal
from tests.client.test_secret_tags import SECRET_VALUES
from tests.support import spans

ALL = Redactor(Redact(kinds=("email", "api_key", "card", "phone"), patterns=(r"ORD-\d+",)))
ADDRESS = "ann@shop.example"
SECRETS = {
    "email": [ADDRESS, "zoë.o+a@mail.shop.example"],
    "api_key": [SECRET_VALUES[0], SECRET_VALUES[2], SECRET_VALUES[4]],
    "card": ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"],
    "phone": ["+44 20 7946 0958", "+14155550123", "(415) 555-0123", "415-555-0123", "020 7946 0958", "01 99 00 12 34"],
    "redacted": ["ORD-77"],
}
PLAIN = [
    "4111111111111112",
    "1767225600000000",
    "0.4111111111111111",
    "2026-01-31T09:30:00+01:00",
    "2026-01-31 09:30",
    "192.168.100.200",
    "0af76519-16cd-43dd-8448-eb211c80319c",
    "12+34567890",
    "100 200 3000",
    "name@2.1.0",
    "max_token=100",
]


@pytest.mark.parametrize(("kind", "secret"), [(kind, each) for kind, some in SECRETS.items() for each in some])
def test_each_kind_is_replaced_by_its_name(kind, secret):
    assert ALL.value(f"It is {secret}, or {secret}.") == f"It is [{kind}], or [{kind}]."
    other = Redactor(Redact(kinds=("card" if kind == "email" else "email",)))
    assert other.value(secret) == secret


def test_a_key_is_known_by_what_it_is_assigned_to():
    sent = {"password": "hunter", "url": "https://a.example/?api_key=abcd1234efgh&page=2", "max_tokens": "9"}
    wanted = sent | {"password": "[api_key]", "url": "https://a.example/?api_key=[api_key]&page=2"}
    assert ALL.value(sent) == wanted


def test_each_value_of_a_secret_header_is_replaced():
    sent = spans.protobuf([spans.span(1, None, 1, 9, {"http.request.header.cookie": ["sid=first", "sid=second"]})])
    [(_, span)] = read_message(redacted(ALL, Topic.SPANS, sent), Rejected())
    assert span.attributes == {"http.request.header.cookie": ["[api_key]"] * 2}


def test_a_pattern_changes_nothing_by_which_a_foreign_score_finds_its_place():
    fields = {"tenant_id": "a", "id": "s", "trace_urn": "12345", "alias": "1234-5", "metric": "m", "value": 1}
    sent = foreign_message("set", fields | dict.fromkeys(("sent_at", "first_arrived_at"), "2026-01-31T09:30:00Z")).value
    assert redacted(Redactor(Redact(patterns=(r"\d{4,}",))), Topic.SIGNALS, sent) == sent


@pytest.mark.parametrize("text", PLAIN)
def test_what_only_resembles_a_secret_stays(text):
    assert ALL.value(f"It is {text}.") == f"It is {text}."


def test_it_is_off_by_default_and_a_bad_pattern_is_refused():
    assert redactor_for(Redact()) is None
    for pattern, reason in (("(", "is not a regular expression"), ("a*", "matches empty text")):
        with pytest.raises(ValidationError, match=reason):
            Redact(patterns=(pattern,))


def test_json_text_keys_and_numbers_keep_their_shape():
    sent = {"arguments": json.dumps({"to": f"a\n{ADDRESS}", "n": 1}), ADDRESS: 1, "bo@shop.example": 4111111111111111}
    assert ALL.value(sent) == {"arguments": '{"to":"a\\n[email]","n":1}', "[email]": 1, "[email] 3": "[card]"}


def test_text_is_redacted_and_ids_are_not():
    ids = {"trace_urn": "ORD-1", "status": "success", "actorUrn": ADDRESS, "steps": ["ORD-2"]}
    texts = dict.fromkeys(("input", "Output", "data", "error", "unknown"), ADDRESS) | {"tags": {"who": ADDRESS}}
    texts |= {"step_details": [{"id": "ORD-3", "args": ADDRESS}], "model_calls": [{"error": {"message": ADDRESS}}]}
    found = json.loads(ALL.event(json.dumps(ids | texts).encode()))
    assert found == ids | json.loads(json.dumps(texts).replace(ADDRESS, "[email]"))
    assert ALL.event(b'{"input": "ann@shop.example \xff') == b'{"input": "[email] \xff'


@given(st.lists(st.sampled_from([*sum(SECRETS.values(), PLAIN), "[", "email", "]", '"', "\\", "é"])).map(" ".join))
def test_redacting_again_changes_nothing(text):
    greedy = Redactor(Redact(kinds=("email",), patterns=("[a-z]{4,}",)))
    for redactor in (ALL, greedy):
        once = redactor.event(json.dumps({"input": text, "data": [json.dumps([text])]}).encode())
        assert redactor.event(once) == once and ADDRESS.encode() not in once


def test_a_signal_keeps_the_id_that_it_has_without_redaction():
    sent = json.dumps({"trace_urn": "t", "feedback_source": "USER_CORRECTION", "comment": ADDRESS}).encode()
    signal = decode(FeedbackSignal, redacted(ALL, Topic.SIGNALS, sent))
    assert (signal.comment, signal.id) == ("[email]", content_id(decode(FeedbackSignal, sent)))


@pytest.mark.parametrize("encode", [spans.protobuf, lambda run: spans.otlp_json(spans.request(run))])
def test_spans_keep_their_actor_and_their_conversations_form(encode):
    run = spans.run(error=f"No mailbox {ADDRESS}", root={"user.id": "bo@shop.example"}, question=f"Hi,\n{ADDRESS}")
    payload = redacted(ALL, Topic.SPANS, encode(run))
    outcome = assemble([span for _, span in read_message(payload, Rejected())])
    assert ADDRESS.encode() not in payload
    assert (outcome["input"], outcome["actor_urn"], outcome["steps"]) == ("Hi,\n[email]", "bo@shop.example", ["find"])
    assert redacted(ALL, Topic.SPANS, plain := encode(spans.run())) is plain
