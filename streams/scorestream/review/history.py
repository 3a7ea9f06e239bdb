"""What a reviewer has sent: the labels that are stored, and whether newer ones are still on their way."""

from datetime import datetime
from typing import NamedTuple

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.review.queues import Reviewer

_SQL = statements(__file__)


class LastSent(NamedTuple):
    at: datetime | None
    """When the reviewer last labelled the trace or took a label back."""
    is_pending: bool
    """Whether no worker has stored that yet."""


def _whose(reviewer: Reviewer) -> dict[str, object]:
    return {"tenant": reviewer.tenant_id, "reviewer": reviewer.name, "metrics": list(reviewer.metrics)}


def last_sent(connection: Connection, reviewer: Reviewer, trace_urn: str) -> LastSent:
    [(sent_at, stored_at)] = connection.tuples(_SQL["last_sent"], _whose(reviewer) | {"urn": trace_urn})
    is_pending = sent_at is not None and (stored_at is None or stored_at < sent_at)
    return LastSent(sent_at if is_pending else stored_at, is_pending)


def stored_labels(connection: Connection, reviewer: Reviewer, limit: int, offset: int) -> list[Row]:
    """A row for each trace, newest label first, with `trace_urn`, `timestamp`, `answers` by metric, and `comment`."""
    return connection.dicts(_SQL["stored"], _whose(reviewer) | {"limit": limit, "offset": offset})


def pending_labels(connection: Connection, reviewer: Reviewer) -> int:
    """On how many traces the reviewer has sent something that no worker has stored yet."""
    return int(connection.value(_SQL["pending"], _whose(reviewer)))
