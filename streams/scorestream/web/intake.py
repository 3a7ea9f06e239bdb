"""Checks the events in a request's body, and delivers them to Kafka."""

import asyncio
import codecs
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from fastapi.exceptions import RequestValidationError

from scorestream.kafka.publisher import Publisher
from scorestream.runtime.sizes import by_size
from scorestream.scores.horizons import Horizons
from scorestream.scores.store.gate import require_young
from scorestream.signals.values import score_of
from scorestream.upkeep.redaction import redacted_messages
from scorestream.web.messages import as_json_text, fault, invalid
from scorestream_client.errors import InvalidEvent, Unavailable
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.mending import read_json
from scorestream_client.publishing.encoding import FIELDS, Encoded, encode, not_a_field
from scorestream_client.redaction import redactor_for
from scorestream_client.rules import Rules
from scorestream_client.settings import Settings
from scorestream_schemas import ExecutionOutcome, FeedbackSignal
from scorestream_schemas.fields import tenant_in

Model = type[ExecutionOutcome] | type[FeedbackSignal]
LeftOut = list[dict[str, Any]]
"""For each key that names no field: the key, how many events have it, and the first one's index and reason."""

_PUBLISHERS = 8
_DELIVERY_SECONDS = 5
_PATIENCE_SECONDS = 8
_DELIVERY_BYTES = 2_000_000
FAULTS_NAMED = 20
_KEYS_NAMED = 20
_KEY_CHARACTERS = 80


def parse_events(body: bytes) -> Any:
    """The body's JSON. Raises RequestValidationError."""
    try:
        return read_json(as_json_text(body).removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise invalid(f"is not JSON: {error}", "body") from None


def fault_in_event(model: Model, error: InvalidEvent, index: int | None) -> dict[str, Any]:
    """The error, placed at its field. `index` is the event's place in a list."""
    path = str(error).partition(": ")[0].split(".")
    place = [int(part) if part.isdecimal() else part for part in path] if path[0] in FIELDS[model] else []
    return fault(str(error), "body", *([] if index is None else [index]), *place)


def check_events(
    model: Model, body: bytes, tenant_id: str, rules: Rules, horizons: Horizons | None
) -> tuple[list[Outgoing], LeftOut]:
    """The messages for one event or a list. Raises RequestValidationError, naming each faulty item and its field."""
    sent = parse_events(body)
    is_list = isinstance(sent, list)
    messages, faults, left_out = [], [], dict[str, dict[str, Any]]()
    for index, fields in enumerate(sent if is_list else [sent]):
        try:
            encoded = _check(model, fields, tenant_id, rules, horizons)
            messages.append(encoded.message)
            for name in {key[:_KEY_CHARACTERS] for key in encoded.unknown[:_KEYS_NAMED]}:
                if name not in left_out and len(left_out) < _KEYS_NAMED:
                    left_out[name] = {"field": name, "events": 0, "index": index, "reason": not_a_field(model, name)}
                if name in left_out:
                    left_out[name]["events"] += 1
        except InvalidEvent as error:
            faults.append(fault_in_event(model, error, index if is_list else None))
            if len(faults) == FAULTS_NAMED:
                break
    if faults:
        raise RequestValidationError(faults)
    return messages, [left_out[name] for name in sorted(left_out)]


def _check(model: Model, fields: Any, tenant_id: str, rules: Rules, horizons: Horizons | None) -> Encoded[Any]:
    if not isinstance(fields, dict):
        raise InvalidEvent("message: must be a JSON object")
    encoded: Encoded[Any] = encode(model, fields, tenant_id=tenant_id)
    check_event(encoded.event, tenant_id, rules, horizons)
    return encoded


def check_event(
    event: ExecutionOutcome | FeedbackSignal, tenant_id: str, rules: Rules, horizons: Horizons | None
) -> None:
    """Raises InvalidEvent for a valid event that this tenant's workers would still not count."""
    if event.tenant_id != tenant_id:
        field = "trace_urn" if tenant_in(event.trace_urn or "") else "tenant_id"
        raise InvalidEvent(f"{field}: names another tenant than the tenant_id in the path")
    if isinstance(event, FeedbackSignal):
        score_of(event, rules)
    if horizons and event.timestamp:
        require_young(
            horizons, tenant_id, event.timestamp, datetime.now(UTC), bool(getattr(event, "offline_run", None))
        )


class Intake:
    """Publishes for one event loop. Requests share a few publishers, so a Kafka outage ties up few threads."""

    def __init__(self, settings: Settings, *, of_spans: bool = False) -> None:
        self._redactor = redactor_for(settings.redact)
        self._threads = ThreadPoolExecutor(_PUBLISHERS, "publisher")
        # The publisher used last is taken first, so a quiet server connects only one.
        self._idle: asyncio.LifoQueue[Publisher] = asyncio.LifoQueue()
        for _ in range(_PUBLISHERS):
            self._idle.put_nowait(publisher := Publisher(settings, _DELIVERY_SECONDS, of_spans=of_spans))
        publisher.connect()

    async def deliver(self, messages: Sequence[Outgoing], patience_seconds: float = _PATIENCE_SECONDS) -> None:
        """Returns once Kafka has them all. Raises Unavailable if it takes none for `patience_seconds`.

        They go a few at a time, so that a large request is not copied whole, and takes turns with the others.
        """
        for some in by_size(messages, lambda message: len(message.value), _DELIVERY_BYTES):
            try:
                async with asyncio.timeout(patience_seconds):
                    sending = self._send(await self._idle.get(), some)
                    await asyncio.wait([sending])
            except TimeoutError:
                raise Unavailable("Kafka is too slow to take more events: check the brokers.") from None
            sending.result()

    def _send(self, publisher: Publisher, messages: list[Outgoing]) -> asyncio.Future[None]:
        """The delivery goes on if its request gives up, so that a slow first connection is ready for the retry."""

        def give_back(sent: asyncio.Future[None]) -> None:
            self._idle.put_nowait(publisher)
            sent.exception()  # Otherwise asyncio logs an error that no request waited for.

        def deliver() -> None:
            publisher.deliver(redacted_messages(self._redactor, messages))

        sending = asyncio.get_running_loop().run_in_executor(self._threads, deliver)
        sending.add_done_callback(give_back)
        return sending
