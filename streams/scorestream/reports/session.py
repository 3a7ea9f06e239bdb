"""One session, with its traces as turns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Annotated, Any, cast

from pydantic import Field

from scorestream.postgres.connection import Connection, Row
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
from scorestream.reports.ratings import Rating, rating_of
from scorestream.reports.scales import metric_scales
from scorestream.scores.scales import MetricScale
from scorestream.scores.store.stand_ins import OF_TRACES
from scorestream_client.json_bytes import loads
from scorestream_client.query_errors import NotFound
from scorestream_schemas.fields import Id

TURNS = 200
NO_SESSION = "No outcome of this tenant has that session_id."
_LETTERS = 2_000
_TURN_RATINGS = 100
_SESSION_RATINGS = 1_000
_OUTCOME_BYTES = 6_000_000
_FEEDBACK = """(
    SELECT tenant_id, trace_urn, session_id, step_id, metric, feedback_source, value, scale, score, actor_urn, comment,
           CASE WHEN kind = 'placed' THEN metadata -> 'correction' END AS correction, "timestamp", id
    FROM scorestream.feedback_records WHERE kind NOT IN ('outcome', 'other_trace')
    UNION ALL
    SELECT tenant_id, trace_urn, session_id, step_id, metric, NULL, value, NULL, NULL, actor_urn, comment,
           correction, "timestamp", signal_id COLLATE "C"
    FROM scorestream.raw_feedback) feedback"""
_IN_SESSION = """o.session_id = %(session_id)s AND o.tenant_id = %(tenant_id)s
    AND (%(any_run)s OR o.offline_run IS NOT DISTINCT FROM %(run)s::text)"""
_SQL = statements(__file__, LETTERS=_LETTERS, FEEDBACK=_FEEDBACK, IN_SESSION=_IN_SESSION, **OF_TRACES)


class SessionQuery(Parameters):
    session_id: Id = Field(description="The session_id of its outcomes.")
    run: Id | None = Field(None, description="This offline run's turns. Default: production's, where it has any.")
    offset: Offset = Field(0, description="Skip this many turns.")


class MetricValue(OnScale):
    metric: str
    value: float


RatingsLeftOut = Annotated[int, Field(description="How many more there are. Those with a comment are listed first.")]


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
    error_type: str | None
    metrics: Annotated[list[MetricValue], Field(description="Means of all that counts on the turn's trace.")]
    ratings: Annotated[list[Rating], Field(description="The feedback on the turn and on its steps, oldest first.")]
    ratings_left_out: RatingsLeftOut
    comments: Annotated[list[str], Field(description="Those of `ratings`, and of the session's that count here.")]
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
    ratings: Annotated[list[Rating], Field(description="The feedback on the whole session, oldest first.")]
    ratings_left_out: RatingsLeftOut
    turns: list[SessionTurn]
    next_offset: int | None


def session_turns(connection: Connection, tenant_id: str, query: SessionQuery) -> SessionReply:
    """The whole session's figures, and up to TURNS `turns` from `offset` on, oldest first.

    A turn has the start of its input and output as text, its ratings, and its metrics on their own scales.
    Raises NotFound.
    """
    key, offset = {"tenant_id": tenant_id, "session_id": query.session_id}, query.offset
    with snapshot(connection):
        asked = key | {"run": query.run, "any_run": not (query.run or connection.value(_SQL["in_production"], key))}
        [totals] = connection.dicts(_SQL["totals"], asked)
        if not totals["traces"]:
            raise NotFound(NO_SESSION + may_have_expired(connection, tenant_id))
        turns = connection.dicts(_SQL["turns"], asked | {"offset": offset, "limit": TURNS})
        shown = {"tenant_id": tenant_id, "urns": [turn["trace_urn"] for turn in turns]}
        on_turns = connection.dicts(_SQL["turn_ratings"], shown | {"limit": _TURN_RATINGS})
        on_session = connection.dicts(_SQL["session_ratings"], asked | {"limit": _SESSION_RATINGS})
        expired = dict[str, int](connection.tuples(_SQL["expired_comments"], shown))
        names = {name for turn in turns for name in turn["metrics"]}
        names |= {row["metric"] for row in on_turns + on_session if row["metric"] and row["score"] is not None}
        scales = metric_scales(connection, tenant_id, names)
    by_turn = defaultdict(list)
    for row in sorted(on_turns + on_session, key=itemgetter("timestamp")):
        by_turn[row["trace_urn"]].append(row)
    for number, turn in enumerate(turns, offset + 1):
        metrics = [
            scales[name].described() | {"value": scales[name].value(score)}
            for name, score in turn["metrics"].items()
            if score is not None
        ]
        rows = by_turn[turn["trace_urn"]]
        turn.update(turn=number, metrics=metrics, comments=[row["comment"] for row in rows if row["comment"]])
        turn.update(_listed([row for row in rows if row["session_id"] is None], scales))
        turn["expired_comments"] = expired.get(turn["trace_urn"], 0)
    next_offset = offset + TURNS if offset + TURNS < totals["traces"] else None
    found = key | totals | _listed(on_session, scales)
    return cast(SessionReply, found | {"turns": turns, "next_offset": next_offset})


def _listed(rows: list[Row], scales: Mapping[str, MetricScale]) -> Row:
    left_out = rows[0]["count"] - len(rows) if rows else 0
    return {"ratings": [rating_of(row, scales) for row in rows], "ratings_left_out": left_out}


def first_outcomes(connection: Connection, tenant_id: str, urns: Sequence[str]) -> list[dict[str, Any]]:
    """The whole outcomes of the first of these traces, in order: as many as fit in some megabytes, and at least one."""
    asked = {"tenant_id": tenant_id, "urns": list(urns), "bytes": _OUTCOME_BYTES}
    return [loads(body) for (body,) in connection.tuples(_SQL["first_outcomes"], asked)]
