"""The two queues. An assignment is the note that a queue gave a trace to a reviewer.

Assignments keep two reviewers off one trace, bridge the time that a label spends in Kafka, and tell a label's queue,
which the reviewer therefore cannot claim.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.reports.labels import QUEUE_KEY, SHUFFLED, Origin, Queue, by_folded_name, grade_sql, judged_metrics
from scorestream.reports.matching import Filters, Matching
from scorestream.scores.metrics import folded

_SQL = statements(__file__)

KEYLESS = "local"
"""The reviewer's name where there is no key to take it from."""
_HOLD = timedelta(minutes=15)
_KEEP = timedelta(days=7)
_TWICE_ONE_IN = 5
_NEWEST = 50_000
_MOST_JUDGES = 20
_FIRST_LOOK = 2_000

State = Literal["shown", "skipped", "labelled"]


class Reviewer(NamedTuple):
    tenant_id: str
    name: str
    metrics: Sequence[str]
    """The metrics of `[review]`."""


def assign(connection: Connection, reviewer: Reviewer, queue: Queue, filters: Filters) -> str | None:
    """The URN of the reviewer's next trace, or None where the queue has no more."""
    most = _FIRST_LOOK
    asked = {"metrics": list(reviewer.metrics), "key": QUEUE_KEY, "queue": queue, "hold": _HOLD, "twice": _TWICE_ONE_IN}
    while True:
        urns = _in_order(connection, reviewer, queue, filters, most)
        urn: str | None = connection.value(_SQL["first_open"], _who(reviewer) | asked | {"urns": urns})
        if urn is not None:
            note_assignment(connection, reviewer, urn, queue, "shown")
        if urn is not None or len(urns) < most:
            return urn
        most *= 5


def _in_order(connection: Connection, reviewer: Reviewer, queue: Queue, filters: Filters, most: int) -> list[str]:
    matching, parts = Matching(connection, reviewer.tenant_id, filters), {"SHUFFLED": SHUFFLED, "MOST": str(most)}
    if queue == "disagree":
        asked, judged = set(map(folded, reviewer.metrics)), judged_metrics(connection, reviewer.tenant_id)
        judges = [spellings for key, spellings in by_folded_name(judged).items() if key not in asked][:_MOST_JUDGES]
        if len(judges) < 2:
            return []
        parts |= {
            "GRADES": ", ".join(f"{grade_sql(matching, each)} AS g{at}" for at, each in enumerate(judges)),
            "NAMES": ", ".join(f"g{at}" for at in range(len(judges))),
            "NEWEST": str(_NEWEST),
        }
    return [urn for (urn,) in matching.tuples(_SQL[queue], **parts)]


def _who(reviewer: Reviewer) -> dict[str, object]:
    return {"tenant": reviewer.tenant_id, "reviewer": reviewer.name}


def note_assignment(
    connection: Connection,
    reviewer: Reviewer,
    trace_urn: str,
    origin: Origin,
    state: State,
    voted_at: datetime | None = None,
) -> None:
    noted = {"urn": trace_urn, "queue": origin, "state": state, "keep": _KEEP, "voted_at": voted_at}
    connection.execute(_SQL["note"], _who(reviewer) | noted)


def assignments_of(connection: Connection, reviewer: Reviewer, trace_urn: str) -> dict[Origin, State]:
    return dict(connection.tuples(_SQL["assignments"], _who(reviewer) | {"urn": trace_urn}))


def skip(connection: Connection, reviewer: Reviewer, trace_urn: str) -> None:
    """The trace stays in the queue for the other reviewers."""
    for origin, state in assignments_of(connection, reviewer, trace_urn).items():
        if state == "shown":
            note_assignment(connection, reviewer, trace_urn, origin, "skipped")
