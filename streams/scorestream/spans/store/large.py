"""Joining a large trace. It is read and assembled with no lock, since the spans stage would wait for its row."""

from datetime import datetime
from typing import NamedTuple

from psycopg.rows import TupleRow

from scorestream.postgres.connection import Connection
from scorestream.postgres.database import snapshot
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.store import joining
from scorestream.spans.store.joining import IS_LARGE, Draft, Joined
from scorestream.spans.store.loading import Waiting, load
from scorestream_client.settings import Spans

_SQL = statements(__file__, DUE=f"{IS_LARGE} AND due_at <= now() AND (taken_until > now()) IS NOT true")


class Drafted(NamedTuple):
    row: TupleRow
    """The trace's row as it was when its spans were read."""
    draft: Draft


def take(connection: Connection, after_tenant: str) -> tuple[datetime, Waiting] | None:
    """The next tenant's longest due trace, and when it was due. Other workers then leave it alone for a while."""
    rows = connection.tuples(_SQL["take"], (after_tenant,))
    return (rows[0][0], Waiting(*rows[0][1:])) if rows else None


def release(connection: Connection, trace: Trace) -> None:
    connection.execute(_SQL["release"], trace)


def prepare(connection: Connection, trace: Trace, stored_through: datetime, settings: Spans) -> Drafted | None:
    """None if the trace is no longer due by that time. Every span that reached Kafka by then must be stored."""
    with snapshot(connection):
        rows = connection.tuples(_SQL["still_due"], (*trace, stored_through))
        if not rows:
            return None
        _, arrived_at, _, *waiting = rows[0]
        [(one, spans)] = load(connection, [Waiting(*waiting)])
    return Drafted(rows[0], joining.draft(one, spans, is_patient=arrived_at + settings.give_up > stored_through))


def store(transaction: Transaction, drafted: Drafted, stored_through: datetime, settings: Spans) -> Joined:
    """Store a draft, unless another worker or an erasure has dealt with the trace since it was read.

    If spans have come meanwhile, the outcome is written all the same, or a busy trace would never get one.
    """
    connection, one = transaction.connection, drafted.draft.waiting
    rows = connection.tuples(_SQL["release"], one.trace)
    if not rows or (rows[0][0], rows[0][2]) != ("open", one.outcome_digest):
        return Joined(0, [])
    has_grown = rows[0][1] != one.spans
    if has_grown and transaction.is_gated:
        verdict = joining.verdicts_on(transaction, [one.trace])[one.trace]
        if verdict.text_erased or verdict.text_expired:  # The join would delete spans that it has not read.
            return Joined(0, [])
    joined = joining.join_rows(transaction, [drafted.row], stored_through, settings, [drafted.draft])
    if has_grown:
        connection.execute(_SQL["open_again"], (settings.settle, *one.trace))
    return joined
