"""The route that takes a trainer's outcomes, and answers with their rewards."""

from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from scorestream.rewards.requests import OtherContent, claim, erased, why_held
from scorestream.scores.store.transactions import Transaction, current
from scorestream.web.access import WriteTenant
from scorestream.web.api.models import Invalid, StillWaiting
from scorestream.web.api.openapi import takes
from scorestream.web.intake import FAULTS_NAMED, check_event, fault_in_event, parse_events
from scorestream.web.messages import RETRY_SOON, fault, invalid
from scorestream.web.service import Service, Shared
from scorestream_client.errors import InvalidEvent, SettingsError
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.redaction import Redactor, redactor_for
from scorestream_client.training.meaning import History, meaning_of, whole_rewards
from scorestream_client.training.rollouts import Rollout, fill, require_distinct
from scorestream_schemas import ExecutionOutcome, Reward

router = APIRouter(tags=["Train"])

_DEFAULTS = {"offline_run": "unnamed"}
_MOST_OUTCOMES = 10_000
_ADVICE = "Check that `scorestream worker` is running, `scorestream lag`, and `scorestream rewards`."

_OUTCOME = {
    "type": "object",
    "description": "An ExecutionOutcome, in which no field is required.",
    "examples": [{"task_type": "coding", "input": "What is 2 + 2?", "output": "4", "data": {"answer": "4"}}],
}
_KEYWORDS = takes({"type": "array", "items": _OUTCOME, "maxItems": _MOST_OUTCOMES})
_KEYWORDS["responses"] |= {
    409: {
        "model": Invalid,
        "description": "A trace_urn already has another outcome, or was erased. Nothing was taken.",
    },
    422: {"model": Invalid, "description": "An outcome breaks a rule, or the rewards show a broken set-up."},
    504: {"model": StillWaiting, "description": "Some rewards did not come in time. Send the request again."},
}


class RewardOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    timeout_seconds: float = Field(600, ge=0, le=86_400, description="How long to wait for the rewards.")
    allow_mean: bool = Field(False, description="Take the mean where no rubric covers the task type.")
    check_setup: bool = Field(
        True, description="With false, a broken set-up is not refused, and shows only in the rewards' `reasons`."
    )


@router.post("/rewards", response_model=list[Reward], **_KEYWORDS)
async def get_rewards(
    request: Request, service: Shared, tenant_id: WriteTenant, options: Annotated[RewardOptions, Query()]
) -> Response:
    """A list of outcomes gets the list of their rewards. With the same `trace_urn`s, a request may be sent again."""
    rollouts = await _publish(request, service, tenant_id)
    urns = [rollout.outcome.trace_urn for rollout in rollouts if not rollout.too_large]
    found = await service.reward_waits.wait(tenant_id, urns, options.timeout_seconds, request.is_disconnected)
    if len(found) < len(urns):
        return await run_in_threadpool(_still_waiting, service, tenant_id, rollouts, found)
    return await run_in_threadpool(_answer, rollouts, [found[urn] for urn in urns], options)


async def _publish(request: Request, service: Service, tenant_id: str) -> list[Rollout]:
    """Returns only the rollouts' outlines, so that a long wait holds little memory."""
    stored, redactor = await run_in_threadpool(service.stored_rules), redactor_for(service.settings.redact)
    check = partial(_rollouts_in, tenant_id=tenant_id, stored=stored, redactor=redactor)
    async with service.receiver.parsed(request, tenant_id, check) as rollouts:
        service.reward_waits.require_room(tenant_id, len(rollouts))
        outlines, messages = await run_in_threadpool(_claim, service, tenant_id, rollouts, redactor)
        await service.intake.deliver(messages)
    return outlines


def _rollouts_in(body: bytes, tenant_id: str, stored: Transaction, redactor: Redactor | None) -> list[Rollout]:
    """Raises RequestValidationError, naming each faulty outcome and its field."""
    outcomes = parse_events(body)
    if not isinstance(outcomes, list):
        raise invalid("must be a list of outcomes", "body")
    if len(outcomes) > _MOST_OUTCOMES:
        raise HTTPException(413, f"The list has more than {_MOST_OUTCOMES:,} outcomes: send it in parts.")
    rollouts, faults = [], []
    for index, outcome in enumerate(outcomes):
        try:
            rollouts += fill([outcome], _DEFAULTS, tenant_id, redactor)
            check_event(rollouts[-1].outcome, tenant_id, stored.rules, stored.horizons)
        except InvalidEvent as error:
            faults.append(fault_in_event(ExecutionOutcome, error, index))
            if len(faults) == FAULTS_NAMED:
                break
    if faults:
        raise RequestValidationError(faults)
    try:
        require_distinct(rollouts)
    except InvalidEvent as error:
        raise invalid(str(error), "body") from None
    return rollouts


def _claim(
    service: Service, tenant_id: str, rollouts: list[Rollout], redactor: Redactor | None
) -> tuple[list[Rollout], list[Outgoing]]:
    """The rollouts' outlines, and the messages that no worker has stored yet. Raises 409."""

    def refusal(indexes: list[int], why: str) -> HTTPException:
        named = ((index, rollouts[index].outcome.trace_urn) for index in indexes[:FAULTS_NAMED])
        return HTTPException(409, [fault(f"trace_urn: {urn!r} {why}", "body", at, "trace_urn") for at, urn in named])

    try:
        with service.quick_pool.use() as connection:
            if gone := erased(current(connection), rollouts):
                raise refusal(gone, "was erased after this outcome's timestamp, so it gets no reward")
            claims = claim(connection, tenant_id, rollouts)
    except OtherContent as conflict:
        raise refusal(conflict.indexes, "already has another outcome, and a trace has one reward") from None

    def as_first_sent(rollout: Rollout, timestamp: datetime) -> Outgoing:
        """With its first timestamp it is the same event, which counts once and is judged once."""
        if timestamp != rollout.outcome.timestamp:
            [rollout] = fill([rollout.fields | {"timestamp": timestamp}], {}, tenant_id, redactor)
        return rollout.message

    outlines, messages = [], []
    for rollout, (timestamp, is_stored) in zip(rollouts, claims, strict=True):
        outlines.append(rollout.outline(timestamp))
        if not is_stored and not rollout.too_large:
            messages.append(as_first_sent(rollout, timestamp))
    return outlines, messages


def _answer(rollouts: list[Rollout], frozen: list[Reward], options: RewardOptions) -> Response:
    rewards = whole_rewards(rollouts, frozen)
    if options.check_setup:
        try:
            meaning_of(rollouts, rewards, History(), allow_mean=options.allow_mean, for_trainer=False)
        except SettingsError as error:
            raise invalid(str(error), "body") from None
    return Response(to_json(rewards), media_type="application/json")


def _still_waiting(service: Service, tenant_id: str, rollouts: list[Rollout], found: dict[str, Reward]) -> Response:
    rewards: list[Reward | None] = []
    for rollout in rollouts:
        frozen = found.get(rollout.outcome.trace_urn)
        rewards += whole_rewards([rollout], [frozen] if frozen else []) if frozen or rollout.too_large else [None]
    urns = [rollout.outcome.trace_urn for rollout in rollouts]
    with service.quick_pool.use() as connection:
        held = why_held(connection, tenant_id, [urn for urn in urns if urn not in found])
    why = [f"The judge {name!r} waits. {reason}" for name, reason in held]
    detail = " ".join(why) or f"Some rewards have not come. {_ADVICE}"
    reply = StillWaiting(detail=detail, waiting_judges=why, trace_urns=urns, rewards=rewards)
    return Response(to_json(reply), 504, RETRY_SOON, "application/json")
