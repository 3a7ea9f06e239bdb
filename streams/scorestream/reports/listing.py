"""Pages of the traces that match, in an order that runs over all of them."""

import base64
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, cast

import orjson
from pydantic import AfterValidator, Field, TypeAdapter

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.reports.matching import Filters, Matching
from scorestream.reports.query import (
    Dimensions,
    Limit,
    Reply,
)
from scorestream.reports.scales import metric_scales
from scorestream.reports.searching import pattern_of
from scorestream_client.filters import AnyCase, Finite
from scorestream_client.query_errors import Name, QueryError
from scorestream_schemas.fields import Time, check_id

_SQL = statements(__file__)

METRIC = "metric:"
_NEAR_PAGES = 20
_NEAR_TRACES = 20_000
_NEAR_SEARCHED_PAGES = 5
"""A search reads each trace's body, and the full scan does that in parallel, so fewer are tried first."""


class Position(NamedTuple):
    """The last trace of a page."""

    timestamp: datetime
    trace_urn: str
    rank: float | None = None
    """Its place in an order by score."""


_Urn = Annotated[str, AfterValidator(check_id)]
_POSITION = TypeAdapter(tuple[Time, _Urn] | tuple[Time, _Urn, Finite])


def cursor_of(position: Position) -> str:
    return base64.urlsafe_b64encode(orjson.dumps([p for p in position if p is not None])).decode().rstrip("=")


def _sort(text: str) -> str:
    if text.startswith(METRIC) and text != METRIC:
        return METRIC + check_id(text.removeprefix(METRIC))
    if text.lower() not in ("time", "composite", "satisfaction"):
        raise ValueError("must be time, composite, satisfaction or metric:NAME")
    return text.lower()


class ListingQuery(Filters):
    sees_offline = sees_retries = True

    sort: Annotated[str, AfterValidator(_sort)] = Field(
        "time", description="time, composite, satisfaction or metric:NAME. Unknown scores come last."
    )
    order: Annotated[Literal["asc", "desc"], AnyCase] = Field("desc", description="A metric runs on its own scale.")
    limit: Limit = Field(1_000, description="At most this many traces.")
    cursor: str | None = Field(None, description="The `next_cursor` of the page before. Send the same filters.")

    def position(self) -> Position | None:
        """Decodes the cursor. Raises QueryError."""
        if self.cursor is None:
            return None
        try:
            position = Position(*_POSITION.validate_json(base64.urlsafe_b64decode(self.cursor + "==")))
        except ValueError:
            raise QueryError(Name("cursor"), " is not a next_cursor that this server gave") from None
        if (position.rank is None) != (self.sort == "time"):
            raise QueryError(Name("cursor"), " belongs to another ", Name("sort"))
        return position


class TraceScores(Dimensions):
    tenant_id: str
    trace_urn: str
    timestamp: datetime | None
    agent: str | None
    variant: str | None
    task_type: str | None
    group_id: str | None
    policy_version: str | None
    pattern_id: str | None
    status: str | None
    aggregate_score: float | None
    feedback_count: int
    evidence: float
    last_feedback_at: datetime | None
    revision: int
    grades: Annotated[
        dict[str, float | None] | None, Field(description="Under a rubric, each term's grade, from 0 to 1.")
    ]


class ListedTrace(TraceScores):
    satisfaction: Annotated[float | None, Field(description="The mean of its user ratings.")]
    metrics: Annotated[dict[str, float | None], Field(description="Its mean score for each metric. Higher is better.")]
    model: str | None
    environment: str | None
    offline_run: str | None
    error_type: str | None
    tags: dict[str, str] | None
    duration_ms: float | None
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    excerpt: Annotated[str | None, Field(description="In a search, the text around its longest word.")]


class ListingReply(Reply):
    items: list[ListedTrace]
    next_cursor: Annotated[str | None, Field(description="Null on the last page.")]


def page_of_traces(connection: Connection, tenant_id: str, query: ListingQuery) -> ListingReply:
    """Unknown scores come last, and equal ones newest first. Raises QueryError for a bad cursor."""
    after, limit, descending = query.position(), query.limit, query.order == "desc"
    with snapshot(connection):
        matching = Matching(connection, tenant_id, query)
        if query.sort == "time":
            rows = _by_time(connection, matching, descending, after, limit + 1, near=_near(query))
        else:
            rank = _rank(connection, tenant_id, matching, query.sort, descending)
            beyond = _beyond(matching, after, "<", rank)
            rows = _page(matching, "anywhere", rank, "DESC", beyond, limit + 1)
        excerpts = _excerpts(connection, tenant_id, rows, query.search) if query.search else {}
    ranks = [row.pop("rank") for row in rows]
    for row in rows:
        row["excerpt"] = excerpts.get(row["trace_urn"])
    items = cast(list[ListedTrace], rows[:limit])
    if len(rows) <= limit:
        return {"items": items, "next_cursor": None}
    last = rows[limit - 1]
    return {"items": items, "next_cursor": cursor_of(Position(last["timestamp"], last["trace_urn"], ranks[limit - 1]))}


def _excerpts(connection: Connection, tenant_id: str, rows: list[Row], words: str) -> dict[str, str]:
    word, urns = pattern_of(max(words.split(), key=len, default="")), [row["trace_urn"] for row in rows]
    found = connection.tuples(_SQL["excerpts"], {"tenant_id": tenant_id, "urns": urns, "word": word})
    return {urn: " ".join(text.split()) for urn, text in found}


def _near(query: ListingQuery) -> int:
    """How many of the nearest traces to try before all are scanned."""
    if query.comment:
        return 0  # Words are looked up among the comments first, so the nearest traces would be no short cut.
    if query.search:
        return _NEAR_SEARCHED_PAGES * (query.limit + 1)
    return max(_NEAR_TRACES, _NEAR_PAGES * (query.limit + 1))


def _by_time(
    connection: Connection, matching: Matching, descending: bool, after: Position | None, limit: int, near: int
) -> list[Row]:
    """Try the nearest traces first. Where few of them match, one scan is quicker than walking on along the index."""
    direction, beyond = ("DESC" if descending else "ASC"), _beyond(matching, after, "<" if descending else ">")
    rows = []
    if near:
        with connection.transaction(force_rollback=True):
            connection.execute(_SQL["by_index"])
            rows = _page(matching, "near", "NULL::float8", direction, beyond, limit, NEAR=str(near))
    return rows if len(rows) == limit else _page(matching, "anywhere", "NULL::float8", direction, beyond, limit)


def _rank(connection: Connection, tenant_id: str, matching: Matching, sort: str, descending: bool) -> str:
    """The SQL for a number that falls from the first trace to the last."""
    falls = descending
    if sort.startswith(METRIC):
        name = sort.removeprefix(METRIC)
        score = matching.metric(name)
        falls = falls == metric_scales(connection, tenant_id, [name])[name].higher_is_better
    else:
        score = matching.field(sort)
    return f"coalesce({'' if falls else '-'}{score}, -2)"


def _beyond(matching: Matching, after: Position | None, sign: str, rank: str | None = None) -> str:
    if after is None:
        return "true"
    key, place = 't."timestamp", t.trace_urn', f"{matching.bind(after.timestamp)}, {matching.bind(after.trace_urn)}"
    if rank:
        key, place = f"{rank}, {key}", f"{matching.bind(after.rank)}, {place}"
    return f"({key}) {sign} ({place})"


def _page(matching: Matching, among: str, rank: str, direction: str, beyond: str, limit: int, **more: str) -> list[Row]:
    statement = _SQL["page"].replace(b"$FOUND", _SQL[among])
    return matching.dicts(statement, RANK=rank, DIRECTION=direction, BEYOND=beyond, LIMIT=str(limit), **more)
