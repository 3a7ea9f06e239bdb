"""What the API and the dashboard share of review and `calibrate`: their queries, and sending a label."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from scorestream.postgres.connection import Row
from scorestream.reports.calibration.report import UnknownMetric, calibrate
from scorestream.reports.labels import Queue
from scorestream.reports.matching import Filters
from scorestream.review.labelling import UnknownTrace, Votes, votes_for
from scorestream.review.questions import Answer
from scorestream.review.queues import KEYLESS, Reviewer, note_assignment, skip
from scorestream.web.access import Caller
from scorestream.web.messages import invalid
from scorestream.web.queries import Lower, Moment, Parameters
from scorestream.web.service import Service
from scorestream_client.errors import ScorestreamError, Unavailable
from scorestream_schemas.fields import Id


class Selection(Parameters):
    agent: Id | None = None
    since: Moment | None = Field(None, description="From this time: RFC 3339, epoch seconds, or a duration ago (24h).")

    def filters(self) -> Filters:
        return Filters(agent=self.agent, since=self.since)


class ReviewQuery(Selection):
    queue: Annotated[Queue, Lower] = "random"
    urn: Id | None = Field(None, description="This trace, in place of the queue's next.")


class CalibrateQuery(Selection):
    against: Id = Field(description="The metric that holds people's labels.")
    judges: list[str] = Field([], description="Only these metrics, repeated or with commas between.")


def reviewer_of(service: Service, caller: Caller, tenant_id: str) -> Reviewer:
    """Raises 403 unless the caller may label this tenant's traces."""
    caller.require("review", tenant_id=tenant_id)
    name = caller.name if caller.has_key else KEYLESS
    if name is None:
        raise HTTPException(403, "A label is a vote by the key's name, and this key has none: create one with --name.")
    return Reviewer(tenant_id, name, service.settings.review.metrics)


@contextmanager
def refusing(place: str) -> Iterator[None]:
    """Turns an error in what was asked into a 404 or a 422."""
    try:
        yield
    except Unavailable:
        raise
    except (UnknownTrace, UnknownMetric) as error:
        raise HTTPException(404, str(error)) from None
    except ScorestreamError as error:
        raise invalid(str(error), place) from None


def calibration(service: Service, tenant_id: str, against: str, judges: list[str], selection: Selection) -> Row:
    with service.pool.use() as connection:
        return calibrate(connection, tenant_id, against, selection.filters(), judges, service.settings.review.metrics)


async def send_label(
    service: Service, reviewer: Reviewer, trace_urn: str, answers: Mapping[str, Answer | None], comment: str | None
) -> Votes:
    """Returns once Kafka has the votes. Raises UnknownTrace, InvalidEvent or Unavailable."""

    def prepare() -> Votes:
        with service.pool.use() as connection:
            return votes_for(connection, reviewer, trace_urn, answers, comment)

    def note() -> None:
        with service.pool.use() as connection:
            note_assignment(connection, reviewer, trace_urn, votes.origin, votes.state)

    votes = await run_in_threadpool(prepare)
    await service.intake.deliver(votes.messages)
    await run_in_threadpool(note)
    return votes


async def skip_trace(service: Service, reviewer: Reviewer, trace_urn: str) -> None:
    def note() -> None:
        with service.pool.use() as connection:
            skip(connection, reviewer, trace_urn)

    await run_in_threadpool(note)
