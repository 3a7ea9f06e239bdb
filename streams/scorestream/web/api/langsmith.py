"""The routes through which LangSmith's SDK sends feedback. LangSmith specifies them, so /openapi.json does not."""

from collections.abc import Callable
from typing import Any
from uuid import UUID, uuid4

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic_core import to_json

from scorestream.scores.horizons import Horizons
from scorestream.signals.foreign import joined
from scorestream.web.api.foreign import an_object, change, parsed
from scorestream.web.messages import Json, invalid
from scorestream.web.sdk_keys import KeyTenant, StoredHorizons
from scorestream.web.service import Service, Shared
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing

router = APIRouter(prefix="/langsmith", include_in_schema=False)

_CHANGEABLE = {"score": "value", "value": "label", "comment": "comment", "correction": "correction"}
"""Our names for the fields that an update may set."""
_SPAN_ID_DIGITS = 16


def _uuid(sent: dict[str, Any], name: str) -> UUID | None:
    try:
        return None if sent.get(name) is None else UUID(str(sent[name]))
    except ValueError:
        raise InvalidEvent(f"{name}: must be a UUID") from None


def _changeable(sent: dict[str, Any]) -> dict[str, Any]:
    fields = {ours: sent[theirs] for theirs, ours in _CHANGEABLE.items() if theirs in sent}
    if isinstance(fields.get("label"), dict | list):
        fields |= {"label": None, "comment": joined(to_json(fields["label"]).decode(), fields.get("comment"))}
    return fields


def _created(sent: dict[str, Any], feedback_id: UUID, key_tenant: str | None, horizons: Horizons | None) -> Outgoing:
    """The run's span gives the trace and the step, if it has the run's id. Otherwise they are taken from the ids."""
    run, source = _uuid(sent, "run_id"), sent.get("feedback_source")
    trace = _uuid(sent, "trace_id") or run
    fields = {
        "id": str(feedback_id),
        "trace_urn": trace and trace.hex,
        "alias": run and run.hex,
        "session_id": sent.get("feedback_thread_id"),  # LangSmith's own `session_id` names a project.
        "step_id": run.hex[:_SPAN_ID_DIGITS] if run and run != trace else None,
        "metric": sent.get("key"),
        "timestamp": sent.get("created_at"),
        "metadata": sent.get("extra") or (isinstance(source, dict) and source.get("metadata")) or None,
    }
    return change("set", key_tenant, fields | _changeable(sent), horizons)


async def _take(
    request: Request, service: Service, key_tenant: str | None, read: Callable[[dict[str, Any]], Outgoing]
) -> Response:
    try:
        async with service.receiver.parsed(request, key_tenant, lambda body: read(an_object(parsed(body)))) as message:
            await service.intake.deliver([message])
    except InvalidEvent as error:
        raise invalid(str(error), "body") from None
    return Json({"id": (message.key or b"").decode()})


@router.post("/feedback")
async def create_feedback(
    request: Request, service: Shared, key_tenant: KeyTenant, horizons: StoredHorizons
) -> Response:
    return await _take(
        request, service, key_tenant, lambda sent: _created(sent, _uuid(sent, "id") or uuid4(), key_tenant, horizons)
    )


@router.patch("/feedback/{feedback_id}")
async def update_feedback(request: Request, service: Shared, key_tenant: KeyTenant, feedback_id: UUID) -> Response:
    """It cannot say that the id is unknown, since no worker may have stored the feedback yet."""

    def amendment(sent: dict[str, Any]) -> Outgoing:
        fields = _changeable(sent)
        return change("amend", key_tenant, fields | {"id": str(feedback_id), "amended": list(fields)})

    return await _take(request, service, key_tenant, amendment)


@router.delete("/feedback/{feedback_id}")
async def delete_feedback(service: Shared, key_tenant: KeyTenant, feedback_id: UUID) -> Response:
    await service.intake.deliver([change("retract", key_tenant, {"id": str(feedback_id)})])
    return Json({})


@router.get("/info")
async def info() -> Response:
    """The SDKs would otherwise send feedback in one multipart request with runs, which we refuse."""
    return Json({"batch_ingest_config": {"use_multipart_endpoint": False}})


@router.post("/runs")
@router.post("/runs/batch")
@router.post("/runs/multipart")
async def refuse_runs() -> Response:
    raise HTTPException(400, "Traces come only by OpenTelemetry: set LANGSMITH_TRACING_MODE=otel.")
