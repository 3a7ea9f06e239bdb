"""The routes that take events."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from scorestream.web.access import WriteTenant
from scorestream.web.api.models import Accepted
from scorestream.web.api.openapi import takes
from scorestream.web.intake import Model, check_events
from scorestream.web.service import Service, Shared
from scorestream_schemas import ExecutionOutcome, FeedbackSignal

router = APIRouter(tags=["Publish"])


def _one_or_many(model: Model) -> dict[str, Any]:
    one = {"$ref": f"#/components/schemas/{model.__name__}"}
    return takes({"anyOf": [one, {"type": "array", "items": one}]})


async def _publish(model: Model, request: Request, service: Service, tenant_id: str) -> Accepted:
    stored = await run_in_threadpool(service.stored_rules)
    check = partial(check_events, model, tenant_id=tenant_id, rules=stored.rules, horizons=stored.horizons)
    async with service.receiver.parsed(request, tenant_id, check) as (messages, left_out):
        await service.intake.deliver(messages)
    return Accepted.model_validate({"accepted": len(messages), "left_out": left_out})


@router.post("/outcomes", status_code=202, response_model_exclude_defaults=True, **_one_or_many(ExecutionOutcome))
async def publish_outcomes(request: Request, service: Shared, tenant_id: WriteTenant) -> Accepted:
    """One outcome or a list. 202 once Kafka has them all; after a 422, none was sent."""
    return await _publish(ExecutionOutcome, request, service, tenant_id)


@router.post("/signals", status_code=202, response_model_exclude_defaults=True, **_one_or_many(FeedbackSignal))
async def publish_signals(request: Request, service: Shared, tenant_id: WriteTenant) -> Accepted:
    """One signal or a list. A retry is harmless where each has an `id` or a `timestamp`."""
    return await _publish(FeedbackSignal, request, service, tenant_id)
