"""`[redact]` on the messages of each topic that users write to. `serve`, `publish` and the worker all use it."""

from collections.abc import Iterable
from contextlib import suppress

from pydantic_core import to_json

from scorestream.signals.foreign import is_foreign
from scorestream.signals.records import content_id
from scorestream.spans.redaction import redacted_spans
from scorestream_client.decoding import decode_what_fits
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_client.mending import read_json
from scorestream_client.redaction import Redactor
from scorestream_schemas import FeedbackSignal, limits


def redacted_messages(redactor: Redactor | None, messages: Iterable[Outgoing]) -> list[Outgoing]:
    if redactor is None:
        return list(messages)
    return [message._replace(value=redacted(redactor, message.topic, message.value)) for message in messages]


def redacted(redactor: Redactor, topic: Topic, payload: bytes) -> bytes:
    if topic is Topic.SPANS:
        return redacted_spans(redactor, payload)
    if len(payload) > limits.MESSAGE_BYTES:
        # It will be refused. Its dead letter keeps only its start, and the rest may be too large to search.
        return redactor.raw(payload[: limits.MESSAGE_BYTES]).ljust(limits.MESSAGE_BYTES + 1)
    changed = redactor.event(payload)
    if topic is Topic.SIGNALS and changed != payload and not is_foreign(payload):
        # A signal without an id is known by its content. It keeps that id, so it counts once with or without redaction.
        with suppress(InvalidEvent):
            signal, _ = decode_what_fits(FeedbackSignal, payload)
            if signal.id is None and not signal.is_vote:
                return to_json(read_json(changed) | {"id": content_id(signal)}, inf_nan_mode="constants")
    return changed
