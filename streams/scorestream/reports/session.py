"""One session, with its traces as turns."""

from datetime import datetime
from typing import Annotated, cast

from pydantic import Field

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.breakdown import Spending
from scorestream.reports.expired import may_have_expired
from scorestream.reports.query import (
    Offset,
    OnScale,
    Parameters,
    Reply,
)
from scorestream.reports.scales import metric_scales
from scorestream.scores.store.stand_ins import OF_TRACES
from scorestream_client.query_errors import NotFound
from scorestream_schemas.fields import Id

TURNS = 200
NO_SESSION = "No outcome of this tenant has that session_id."
_LETTERS = 2_000
_COMMENTS = 10
_SQL = statements(__file__, LETTERS=_LETTERS, **OF_TRACES)


class SessionQuery(Parameters):
    session_id: Id = Field(description="The session_id of its outcomes.")
    offset: Offset = Field(0, description="Skip this many turns.")


class MetricValue(OnScale):
    metric: str
    value: float


class SessionTurn(Reply):
    turn: int
    trace_urn: str
    timestamp: datetime
    agent: str
    status: str
    actor_urn: str | None
    model: str | None
    duration_ms: float | None
    cost_usd: float | None
    composite: float | None
    metrics: list[MetricValue]
    comments: list[str]
    expired_comments: int
    text_expired: bool
    input: str | None
    output: str | None
    is_cut: Annotated[bool, Field(description="Whether the input or the output goes on. `/trace` has them whole.")]


class SessionReply(Spending):
    tenant_id: str
    session_id: str
    first_at: datetime
    last_at: datetime
    turns: list[SessionTurn]
    next_offset: int | None


def session_turns(connection: Connection, tenant_id: str, query: SessionQuery) -> SessionReply:
    """The whole session's figures, and up to TURNS `turns` from `offset` on, oldest first.

    A turn has the start of its input and output as text, its first comments, and its metrics on their own scales.
    Raises NotFound.
    """
    asked, offset = {"tenant_id": tenant_id, "session_id": query.session_id}, query.offset
    with snapshot(connection):
        [totals] = connection.dicts(_SQL["totals"], asked)
        if not totals["traces"]:
            raise NotFound(NO_SESSION + may_have_expired(connection, tenant_id))
        turns = connection.dicts(_SQL["turns"], asked | {"offset": offset, "limit": TURNS})
        comments: dict[str, list[str]] = {turn["trace_urn"]: [] for turn in turns}
        shown = {"tenant_id": tenant_id, "urns": list(comments)}
        for urn, comment in connection.tuples(_SQL["comments"], shown):
            comments[urn].append(comment)
        expired = dict[str, int](connection.tuples(_SQL["expired_comments"], shown))
        scales = metric_scales(connection, tenant_id, {name for turn in turns for name in turn["metrics"]})
    for number, turn in enumerate(turns, offset + 1):
        metrics = [
            scales[name].described() | {"value": scales[name].value(score)}
            for name, score in turn["metrics"].items()
            if score is not None
        ]
        turn.update(turn=number, metrics=metrics, comments=comments[turn["trace_urn"]][:_COMMENTS])
        turn["expired_comments"] = expired.get(turn["trace_urn"], 0)
    next_offset = offset + TURNS if offset + TURNS < totals["traces"] else None
    return cast(SessionReply, asked | totals | {"turns": turns, "next_offset": next_offset})
