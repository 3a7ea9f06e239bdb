"""Saying what has expired, since a null alone would read as if there had been nothing."""

from datetime import datetime

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.scores.store.transactions import current

_SQL = statements(__file__)


def mark_expired(connection: Connection, trace: Row, outcomes: list[Row], lists: Row) -> Row:
    """Give `text_expired` to each of a trace's parts that has lost text. Returns it for the trace, if any has."""
    lost = set(connection.tuples(_SQL["feedback"], trace))
    marked = [record for record in lists["records"] if (record["kind"], record["id"]) in lost]
    marked += [raw for raw in lists["raw_feedback"] if ("raw", raw["signal_id"]) in lost]
    marked += [result for result in lists["results"] if result["calls"] is None]
    marked += outcomes if connection.value(_SQL["outcome"], trace) else []
    for row in marked:
        row["text_expired"] = True
    return {"text_expired": True} if marked else {}


def may_have_expired(connection: Connection, tenant_id: str | None) -> str:
    """A sentence to follow the news that a trace is unknown. It is empty where no trace can have expired."""
    horizons = current(connection).horizons
    if horizons is None:
        return ""
    at, offline_at = horizons.latest("traces", tenant_id), horizons.latest("offline_traces", tenant_id)
    which, at = ("offline", offline_at) if offline_at and (at is None or offline_at > at) else ("other", at)
    return f" It may have expired, like {which} traces from before {at:%Y-%m-%d %H:%M:%S} UTC." if at else ""


def expired_notes(connection: Connection, tenant_id: str, since: datetime) -> list[str]:
    """For a comparison of periods that starts at this time."""
    horizons = current(connection).horizons
    if not (at := horizons and horizons.latest("traces", tenant_id)) or at <= since:
        return []
    return [
        f"Traces from before {at:%Y-%m-%d %H:%M:%S} UTC have expired, except those that late feedback kept, "
        "which are no fair sample. Choose later periods."
    ]


def text_expired_before(connection: Connection, tenant_id: str) -> datetime | None:
    """The time before which a tenant's text has expired, alone or with its trace."""
    horizons = current(connection).horizons
    return max((each.at for each in horizons.of(tenant_id)[:2] if each.at), default=None) if horizons else None
