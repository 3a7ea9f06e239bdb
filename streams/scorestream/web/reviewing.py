"""What the API and the dashboard share of review: who the reviewer is, and sending a label."""

from collections.abc import Mapping

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool

from scorestream.review.labelling import Votes, votes_for
from scorestream.review.questions import Answer
from scorestream.review.queues import KEYLESS, Reviewer, note_assignment, skip
from scorestream.web.access import Caller
from scorestream.web.service import Service


def reviewer_of(service: Service, caller: Caller, tenant_id: str) -> Reviewer:
    """Raises 403 unless the caller may label this tenant's traces."""
    caller.require("review", tenant_id=tenant_id)
    name = caller.name if caller.has_key else KEYLESS
    if name is None:
        raise HTTPException(403, "A label is a vote by the key's name, and this key has none: create one with --name.")
    return Reviewer(tenant_id, name, service.settings.review.metrics)


async def send_label(
    service: Service, reviewer: Reviewer, trace_urn: str, answers: Mapping[str, Answer | None], comment: str | None
) -> Votes:
    """Returns once Kafka has the votes. Raises UnknownTrace, InvalidEvent or Unavailable."""

    def prepare() -> Votes:
        with service.pool.use() as connection:
            return votes_for(connection, reviewer, trace_urn, answers, comment)

    def note() -> None:
        with service.pool.use() as connection:
            note_assignment(connection, reviewer, trace_urn, votes.origin, votes.state, votes.timestamp)

    votes = await run_in_threadpool(prepare)
    await service.intake.deliver(votes.messages)
    await run_in_threadpool(note)
    return votes


async def skip_trace(service: Service, reviewer: Reviewer, trace_urn: str) -> None:
    def note() -> None:
        with service.pool.use() as connection:
            skip(connection, reviewer, trace_urn)

    await run_in_threadpool(note)
