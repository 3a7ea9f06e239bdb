"""What people and judges said of the traces that match."""

from datetime import datetime
from typing import Annotated, NotRequired, cast

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.expired import text_expired_before
from scorestream.reports.matching import Filters, Matching
from scorestream.reports.query import (
    OnScale,
    Reply,
    served_up_to,
)
from scorestream.reports.scales import metric_scales
from scorestream.scores.scales import PLAIN_SCORE

_SQL = statements(__file__)

MOST_COMMENTS = 5_000


class CommentQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=2**31), served_up_to(MOST_COMMENTS)] = Field(
        100, description="At most this many comments.", json_schema_extra={"maximum": MOST_COMMENTS}
    )


class ListedComment(OnScale):
    metric: str | None
    value: float | None
    trace_urn: str
    timestamp: Annotated[datetime, Field(description="When it was written.")]
    trace_timestamp: Annotated[datetime, Field(description="The time of its trace, which `since` and `until` test.")]
    comment: str
    score: float | None
    feedback_source: str | None
    actor_urn: str | None
    agent: str | None
    composite: float | None


class CommentReply(Reply):
    items: list[ListedComment]
    more: bool
    expired_before: NotRequired[
        Annotated[datetime, Field(description="Older comments have expired. Absent if none can have.")]
    ]


def worst_comments(connection: Connection, tenant_id: str, query: CommentQuery) -> CommentReply:
    """The `items`, lowest score first and those without a score last, and whether there are `more`.

    The filters' words and metric must be the comment's own. `value` is its score on its metric's `scale`.
    `expired_before` is there once comments can have expired.
    """
    limit = query.limit
    with snapshot(connection):
        matching = Matching(connection, tenant_id, query.changed(comment=None))
        said = matching.words(query.comment or "")
        if query.metric is not None:
            said += f" AND r.metric = {matching.bind(query.metric)}"
        rows = matching.dicts(_SQL["scored"], SAID=said, LIMIT=str(limit + 1))
        if len(rows) <= limit:
            rows += matching.dicts(_SQL["unscored"], SAID=said, LIMIT=str(limit + 1 - len(rows)))
        scales = metric_scales(connection, tenant_id, {row["metric"] for row in rows if row["metric"]})
        expired = text_expired_before(connection, tenant_id)
    for row in rows:
        scale = scales.get(row["metric"]) or PLAIN_SCORE
        value = None if row["score"] is None else scale.value(row["score"])
        row.update(value=value, scale=[scale.low, scale.high], higher_is_better=scale.higher_is_better)
    reply: CommentReply = {"items": cast(list[ListedComment], rows[:limit]), "more": len(rows) > limit}
    return reply | {"expired_before": expired} if expired else reply
