"""Running failed results again, and a Feedback over stored outcomes, in short transactions beside traffic."""

import heapq
from collections.abc import Callable, Container, Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeVar

from scorestream.evaluations.messages import result_message
from scorestream.evaluations.store.definitions import current_definition, current_definitions, not_covered
from scorestream.evaluations.store.results import Key, Owed, owe_again, tell_rubrics
from scorestream.postgres.connection import Conflict, Connection, columns, translated
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.records import Trace
from scorestream.scores.store import transactions
from scorestream.scores.store.gate import Facts, verdicts
from scorestream.scores.store.transactions import Transaction

T = TypeVar("T")

_SQL = statements(__file__)
_OUTCOMES_AT_ONCE = 2_000
_RESULTS_AT_ONCE = 200  # Results are large, as they hold their calls.


class Outcomes(NamedTuple):
    """A filter on stored outcomes. None means any."""

    tenant_id: str | None = None
    agent: str | None = None
    since: datetime | None = None


def retry_failed(connection: Connection, name: str | None, tenant_id: str | None) -> int:
    """Make failed results due now, with all their attempts. Returns how many. Raises ScorestreamError."""
    if name is not None:
        current_definition(connection, name)
    keys = connection.tuples(_SQL["failed"], (name, tenant_id))
    pages = (keys[at : at + _RESULTS_AT_ONCE] for at in range(0, len(keys), _RESULTS_AT_ONCE))
    return sum(_transact(connection, partial(_retry, page)) for page in pages)


def _retry(keys: list[Key], transaction: Transaction) -> int:
    connection = transaction.connection
    current = {definition.name: definition for definition in current_definitions(connection) or ()}
    for name, definition in current.items():
        outside = not_covered(connection, definition, [key[:2] for key in keys if key[2] == name])
        keys = [key for key in keys if key[2] != name or key[:2] not in outside]
    listed = dict(zip(("tenants", "urns", "names"), columns(keys, 3), strict=True))
    rows = connection.dicts(_SQL["retry"], {"now": transaction.now, **listed})
    tell_rubrics(transaction, rows)
    same = [row for row in rows if row["feedback_definition_id"] == current[row["name"]].id]
    outbox.post(connection, map(result_message, same))
    owe_again(
        transaction,
        [
            Owed((row["tenant_id"], row["trace_urn"]), row["version"], current[row["name"]], row["history"])
            for row in rows
            if row["feedback_definition_id"] != current[row["name"]].id
        ],
    )
    return len(rows)


def unevaluated(connection: Connection, name: str, outcomes: Outcomes, limit: int | None = None) -> list[Trace]:
    """The traces that `run_over_stored` would evaluate, or the newest `limit` of them. Raises ScorestreamError."""
    current_definition(connection, name)
    pages = (_transact(connection, partial(_lacking, name, outcomes, page, False)) for page in _pages(connection))
    found = ((time, owed.trace) for page in pages for time, owed in page)
    return [trace for _, trace in (found if limit is None else heapq.nlargest(limit, found))]


def run_over_stored(connection: Connection, name: str, outcomes: Outcomes, only: Container[Trace]) -> int:
    """Owe the current definition to those of these traces that still lack its result. Returns how many."""

    def owe_page(page: dict[str, str], transaction: Transaction) -> int:
        owed = [one for _, one in _lacking(name, outcomes, page, True, transaction) if one.trace in only]
        owe_again(transaction, owed)
        return len(owed)

    return sum(_transact(connection, partial(owe_page, page)) for page in _pages(connection))


def _pages(connection: Connection) -> Iterator[dict[str, str]]:
    after = ("", "")
    while last := connection.tuples(_SQL["page_end"], (*after, _OUTCOMES_AT_ONCE)):
        yield dict(zip(("after_urn", "after_tenant", "last_urn", "last_tenant"), (*after, *last[0]), strict=True))
        after = last[0]


def _lacking(
    name: str, outcomes: Outcomes, page: dict[str, str], locking: bool, transaction: Transaction
) -> list[tuple[datetime, Owed]]:
    """The results that the sampled outcomes of a page lack, each with the time of its outcome."""
    connection = transaction.connection
    definition = current_definition(connection, name)
    statement = _SQL["unevaluated"] + (b"FOR SHARE OF o" if locking else b"")
    rows = connection.tuples(statement, outcomes._asdict() | page | {"name": name, "id": definition.id})
    # An outcome that has lost its payloads, or is about to, cannot be judged, and keeps the scores that it had.
    facts = [Facts(tenant, time, time, trace_urn=urn, has_text=True) for tenant, urn, _, time, _ in rows]
    outside = not_covered(connection, definition, [row[:2] for row in rows])
    return [
        (time, Owed((tenant, urn), version, definition, history))
        for (tenant, urn, version, time, history), verdict in zip(rows, verdicts(transaction, facts), strict=True)
        if (tenant, urn) not in outside
        and definition.samples((tenant, urn))
        and not (verdict.text_erased or verdict.text_expired or verdict.is_too_old)
    ]


def _transact(connection: Connection, work: Callable[[Transaction], T]) -> T:
    while True:
        try:
            with translated(), transactions.shared(connection) as transaction:
                return work(transaction)
        except Conflict:
            continue
