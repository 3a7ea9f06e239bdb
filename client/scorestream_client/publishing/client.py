"""The client for agent services."""

import os
import threading
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

from scorestream_client.decoding import decode
from scorestream_client.errors import DeliveryError, InvalidEvent, ScorestreamError, SettingsError
from scorestream_client.kafka.config import LINGER_SECONDS
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_client.publishing.encoding import FIELDS, Encoded, Event, encode, fields_of, not_a_field
from scorestream_client.publishing.feedback import Given, signal_fields
from scorestream_client.publishing.iterators import without_iterators
from scorestream_client.publishing.sender import Sender
from scorestream_client.redaction import redactor_for
from scorestream_client.settings import Settings, settings_for
from scorestream_schemas import ExecutionOutcome, FeedbackRecord, FeedbackSignal
from scorestream_schemas.spelling import with_known_names

OnError = Callable[[DeliveryError, ExecutionOutcome | FeedbackSignal], object]


class Client:
    """Publishes outcomes and signals to Kafka. Make one for a process, and share it among threads and tasks.

    Only `flush` and `close` wait for the network. What is still queued is flushed when the process exits.

    Args:
        kafka: Bootstrap servers. Default: SCORESTREAM_KAFKA, the settings file, then the running local stack.
        topic_prefix: Default: SCORESTREAM_TOPIC_PREFIX, the settings file, then "scorestream.".
        config: The TOML settings file, for TLS, SASL and `[redact]`. Default: SCORESTREAM_CONFIG.
        settings: Loaded settings, instead of the three above.
        tenant_id: The tenant of events that name none.
        on_error: Called on the client's own thread with the error and the event, for each event that is given up on.
            Without it, failures are logged to "scorestream.client". Either way the next `flush` or `close` raises.
        max_queued: How many events may wait for Kafka before `outcome` and `signal` raise QueueFull.
        delivery_timeout_seconds: How long an event is tried before it is given up on.
        flush_timeout_seconds: How long `flush`, `close` and the flush at exit wait by default.
        linger_seconds: How long an event waits for others to share its request. A `flush` waits this out too.

    Raises:
        SettingsError: A setting is wrong or missing.
    """

    def __init__(
        self,
        kafka: str | None = None,
        *,
        topic_prefix: str | None = None,
        config: str | Path | None = None,
        settings: Settings | None = None,
        tenant_id: str | None = None,
        on_error: OnError | None = None,
        max_queued: int = 100_000,
        delivery_timeout_seconds: float = 300.0,
        flush_timeout_seconds: float = 15.0,
        linger_seconds: float = LINGER_SECONDS,
    ) -> None:
        self.settings = settings_for("Client", settings, config, kafka, topic_prefix)
        if not (max_queued >= 1 and 0 < delivery_timeout_seconds <= 86_400 and flush_timeout_seconds >= 0):
            raise SettingsError(
                "Give Client a max_queued of 1 or more, a delivery_timeout_seconds above 0 and up to a day, "
                "and a flush_timeout_seconds of 0 or more."
            )
        if not 0 <= linger_seconds <= 1:
            raise SettingsError("Give Client a linger_seconds from 0 to 1.")
        self.tenant_id = tenant_id
        self._flush_timeout_seconds = flush_timeout_seconds
        self._redactor = redactor_for(self.settings.redact)
        self._closed = False
        self._new_sender = partial(
            Sender,
            self.settings,
            max_queued=max_queued,
            delivery_timeout_seconds=delivery_timeout_seconds,
            exit_timeout_seconds=flush_timeout_seconds,
            linger_seconds=linger_seconds,
            on_failure=None if on_error is None else partial(_call_with_event, on_error),
        )
        self._start()

    def outcome(
        self, event: ExecutionOutcome | Mapping[str, Any] | str | None = None, /, **fields: Any
    ) -> ExecutionOutcome:
        """Queue how a run ended, as in `client.outcome("trace-1", status="success", agent="support")`.

        The keywords are ExecutionOutcome's fields. Before them may come the `trace_urn`, or a whole event that they
        amend. Never blocks. Returns the event as sent, with its timestamp. Raises InvalidEvent or QueueFull.
        """
        return self._publish(ExecutionOutcome, event, fields)

    def signal(
        self, event: FeedbackSignal | FeedbackRecord | Mapping[str, Any] | str | None = None, /, **fields: Any
    ) -> FeedbackSignal:
        """Queue feedback, as in `client.signal("trace-1", feedback_source="USER_RATING", value="up")`.

        The keywords are FeedbackSignal's fields. Before them may come the `trace_urn`, or a whole signal or record that
        they amend. Never blocks. Returns the event as sent, with its timestamp. Raises InvalidEvent or QueueFull.
        """
        return self._publish(FeedbackSignal, event, fields)

    def add_feedback(self, feedback_result: Given = None, /, **fields: Any) -> FeedbackSignal:
        """Queue a human or offline score, as in `client.add_feedback("trace-1", name="helpful", result=0.9)`.

        The keywords are FeedbackResult's fields, and `confidence`, `comment` and `timestamp`. Before them may come the
        `trace_urn`, or a FeedbackResult that they amend, or a Future of one, which it waits for. `result` runs from 0
        to 1. A later one with the same trace, name and `actor_urn` replaces it. Returns the signal that carries it.
        Raises InvalidEvent or QueueFull.
        """
        return self._publish(FeedbackSignal, None, signal_fields(feedback_result, fields))

    def flush(self, timeout: float | None = None) -> None:
        """Block for up to `timeout` seconds, until Kafka has acknowledged every event published before this call.

        Raises DeliveryError if some are still queued, or were given up on since the last flush.
        """
        if not self._sender.inherited:
            self._sender.flush(self._flush_timeout_seconds if timeout is None else timeout)

    def close(self, timeout: float | None = None) -> None:
        """Flush, give up on what is left, and release the connections. Safe to repeat. Raises DeliveryError."""
        if not self._sender.inherited:
            self._sender.close(self._flush_timeout_seconds if timeout is None else timeout)
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        try:
            self.close()
        except DeliveryError as failure:
            if error is None:
                raise
            error.add_note(f"Also, on closing the scorestream client: {failure}")

    def _start(self) -> None:
        self._sender = self._new_sender()
        weakref.finalize(self, self._sender.retire)

    def _publish(self, model: type[Event], event: object, keywords: dict[str, Any]) -> Event:
        encoded = encode(model, without_iterators(_fields(model, event, keywords)), tenant_id=self.tenant_id)
        if self._redactor is not None:
            message = encoded.message._replace(value=self._redactor.event(encoded.message.value))
            encoded = Encoded(decode(model, message.value), message, encoded.unknown)
        if self._sender.inherited:
            if self._closed:
                raise ScorestreamError("This client is closed: make a new one.")
            with _restarting.setdefault(os.getpid(), threading.Lock()):
                if self._sender.inherited:
                    self._start()
        self._sender.send(encoded.message)
        return encoded.event


# One lock for each process, since a lock that is held during a fork stays held in the child.
_restarting: dict[int, threading.Lock] = {}


def _fields(model: type[Event], event: object, keywords: Mapping[str, Any]) -> Mapping[str, Any]:
    keywords = with_known_names(keywords, FIELDS[model])
    if isinstance(event, Mapping):
        keywords, event = {**with_known_names(event, FIELDS[model]), **keywords}, None
    if unknown := keywords.keys() - FIELDS[model]:
        raise InvalidEvent(not_a_field(model, min(map(str, unknown))))
    if event is None:
        return keywords
    if isinstance(event, model) or (model is FeedbackSignal and isinstance(event, FeedbackRecord)):
        return {**fields_of(event), **keywords}
    if not isinstance(event, str):
        raise InvalidEvent(f"trace_urn: must be a string or a whole {model.__name__}, not {type(event).__name__}")
    if "trace_urn" in keywords:
        raise InvalidEvent("trace_urn: is given twice")
    return {"trace_urn": event, **keywords}


def _call_with_event(on_error: OnError, error: DeliveryError, message: Outgoing) -> None:
    if message.topic is Topic.OUTCOMES:
        on_error(error, decode(ExecutionOutcome, message.value))
    else:
        on_error(error, decode(FeedbackSignal, message.value))
