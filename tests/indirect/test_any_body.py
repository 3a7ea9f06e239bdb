"""Whatever an SDK's route is sent, it is refused with a reason, or a worker can make a record of it."""

import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from scorestream.indirect.signal import IndirectSignal, as_record, read
from scorestream.scores.messages import record_message
from scorestream.signals.changes import foreign_change
from scorestream.signals.foreign import ForeignScore
from scorestream.web.api import langfuse, langsmith
from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent
from scorestream_client.rules import Rules
from scorestream_schemas.limits import MESSAGE_BYTES
from tests.client.test_decoding import AWKWARD, nested

RULES = Rules.model_validate({"metrics": {"m": {}}})
VALUES = [*AWKWARD, nested(64), nested(150), {"n": 10**30}, {"n": float("nan")}, "x" * 600, "TEXT", "CORRECTION"]
SCORE = {"traceId": "t", "name": "m", "value": 1, "timestamp": "2026-01-01T00:00:00Z"}
FEEDBACK = {"run_id": str(uuid4()), "key": "m", "score": 1, "correction": {"a": 1}}


def counts(message):
    indirect, score = IndirectSignal("default", "id", trace_urn="t"), decode(ForeignScore, message.value)
    indirect.apply(foreign_change(score, message.value, datetime.now(UTC)))
    if (reading := read(indirect.fields, RULES)).reason is None:
        assert len(record_message(as_record(indirect, reading, "0")[1]).value) < MESSAGE_BYTES
    return reading.reason is None


def sendable(body):
    """The values that a JSON parser lets through."""
    for value in VALUES:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except (TypeError, ValueError):
            continue
        yield body(value)


@pytest.mark.parametrize("name", [*SCORE, "id", "sessionId", "observationId", "comment", "metadata", "dataType"])
def test_any_value_in_a_langfuse_score(name):
    scores = [SCORE, *sendable(lambda value: SCORE | {name: value})]
    messages, reply = langfuse._check_scores(json.dumps(scores).encode(), None, None)
    assert sum(map(counts, messages)) >= 1
    assert len(messages) + json.loads(reply.body).get("rejected", 0) == len(scores)
    assert name != "metadata" or len(messages) == len(scores)


@pytest.mark.parametrize(
    "name", [*FEEDBACK, "trace_id", "value", "comment", "created_at", "extra", "feedback_source", "feedback_thread_id"]
)
def test_any_value_in_langsmith_feedback(name):
    counted = 0
    for sent in [FEEDBACK, *sendable(lambda value: FEEDBACK | {name: value})]:
        try:
            counted += counts(langsmith._created(sent, uuid4(), None, None))
        except InvalidEvent as error:
            assert ": " in str(error)
    assert counted
