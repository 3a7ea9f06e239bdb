"""The routes through which Langfuse's SDKs send scores. Langfuse specifies them, so /openapi.json does not."""

import re
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request, Response

from scorestream.scores.horizons import Horizons
from scorestream.signals.foreign import joined
from scorestream.web.api.foreign import an_object, change, parsed
from scorestream.web.messages import Json
from scorestream.web.sdk_keys import KeyTenant, StoredHorizons
from scorestream.web.service import Shared
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.trimming import as_json
from scorestream_schemas.fields import Id

router = APIRouter(prefix="/api/public", include_in_schema=False)

_FIELDS = {
    "trace_urn": "traceId",
    "session_id": "sessionId",
    "step_id": "observationId",
    "metric": "name",
    **{name: name for name in ("value", "comment", "metadata", "timestamp")},
}
_ONLY_SCORES = "type: only scores are taken here, so send traces with an SDK that uses OpenTelemetry"
_MOST_SCORES = 10_000
_DASHED = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class _Checked(NamedTuple):
    """A request's valid scores, and the reply to give once Kafka has them."""

    messages: list[Outgoing]
    reply: Response


def _score_id(score: dict[str, Any]) -> Any:
    """Without an id, only a score that has a timestamp can be known when it is sent again."""
    return score.get("id") or (digest(canonical(as_json(score))) if score.get("timestamp") else uuid4().hex)


def _message(score: dict[str, Any], score_id: Any, key_tenant: str | None, horizons: Horizons | None) -> Outgoing:
    fields = {ours: score.get(theirs) for ours, theirs in _FIELDS.items()} | {"id": score_id}
    if isinstance(sent := fields["trace_urn"], str) and _DASHED.fullmatch(sent):
        # OpenTelemetry's trace ids have no dashes, but a published outcome's URN may have them.
        fields |= {"trace_urn": sent.replace("-", "").lower(), "alias": sent}
    match score.get("dataType"):
        case "BOOLEAN" if fields["value"] in (0, 1):
            fields["value"] = bool(fields["value"])
        case "TEXT":
            fields["comment"] = joined(fields.pop("value"), fields["comment"])
        case "CORRECTION":
            fields["correction"] = fields.pop("value")
    return change("set", key_tenant, fields, horizons)


def _few(items: list[Any]) -> list[Any]:
    if len(items) > _MOST_SCORES:
        raise HTTPException(413, f"The list has more than {_MOST_SCORES:,} items: send it in parts.")
    return items


def _check_scores(body: bytes, key_tenant: str | None, horizons: Horizons | None) -> _Checked:
    sent = parsed(body)
    messages, errors, score_id = [], [], None
    for index, score in enumerate(_few(sent) if isinstance(sent, list) else [sent]):
        try:
            score_id = _score_id(an_object(score))
            messages.append(_message(score, score_id, key_tenant, horizons))
        except InvalidEvent as error:
            if not isinstance(sent, list):
                raise HTTPException(400, str(error)) from None
            errors.append({"message": f"item {index}: {error}"})
    if errors:
        return _Checked(messages, Json({"accepted": len(messages), "rejected": len(errors), "errors": errors}, 207))
    return _Checked(messages, Json({"message": "Accepted"}, 202) if isinstance(sent, list) else Json({"id": score_id}))


def _check_events(body: bytes, key_tenant: str | None, horizons: Horizons | None) -> _Checked:
    sent = parsed(body)
    if not isinstance(sent, dict) or not isinstance(sent.get("batch"), list):
        raise HTTPException(400, "The body must be a JSON object with the list `batch`.")
    messages, successes, errors = [], [], []
    for event in _few(sent["batch"]):
        event_id = str(event.get("id", "")) if isinstance(event, dict) else ""
        try:
            if an_object(event).get("type") == "score-create":
                score = {"timestamp": event.get("timestamp")} | an_object(event.get("body"))
                messages.append(_message(score, score.get("id") or event_id or _score_id(score), key_tenant, horizons))
            elif event.get("type") != "sdk-log":
                raise InvalidEvent(_ONLY_SCORES)
            successes.append({"id": event_id, "status": 201})
        except InvalidEvent as error:
            errors.append({"id": event_id, "status": 400, "message": str(error)})
    return _Checked(messages, Json({"successes": successes, "errors": errors}, 207))


@router.post("/scores")
async def take_scores(request: Request, service: Shared, key_tenant: KeyTenant, horizons: StoredHorizons) -> Response:
    """One score or a list. The valid scores of a list are taken, since the SDK does not send it again."""
    check = partial(_check_scores, key_tenant=key_tenant, horizons=horizons)
    async with service.receiver.parsed(request, key_tenant, check) as checked:
        await service.intake.deliver(checked.messages)
    return checked.reply


@router.post("/ingestion")
async def take_events(request: Request, service: Shared, key_tenant: KeyTenant, horizons: StoredHorizons) -> Response:
    check = partial(_check_events, key_tenant=key_tenant, horizons=horizons)
    async with service.receiver.parsed(request, key_tenant, check) as checked:
        await service.intake.deliver(checked.messages)
    return checked.reply


@router.delete("/scores/{score_id:path}")
async def delete_score(service: Shared, key_tenant: KeyTenant, score_id: Id) -> Response:
    await service.intake.deliver([change("retract", key_tenant, {"id": score_id})])
    return Json({"message": "Accepted"}, 202)


@router.get("/projects")
async def projects(key_tenant: KeyTenant) -> Response:
    """The SDK's `auth_check` asks for this."""
    named = dict.fromkeys(("id", "name"), key_tenant or "default")
    return Json({"data": [named | {"organization": named, "metadata": {}}]})
