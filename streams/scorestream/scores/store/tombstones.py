"""A tombstone holds the hash of an erased URN and the time. It keeps earlier events from bringing the data back."""

from collections.abc import Collection, Iterable
from datetime import datetime
from hashlib import sha256
from typing import Literal

from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)

Subject = Literal["actor", "trace", "calls", "tenant"]
"""`calls` marks a trace of an erased actor. Its results' calls and its comments may quote the erased payloads."""


def urn_hash(subject: Subject, urn: str) -> str:
    return sha256(f"{subject}:{urn}".encode()).hexdigest()


def remember(transaction: Transaction, subject: Subject, urns: Iterable[tuple[str | None, str]]) -> None:
    """Store a tombstone for each (tenant_id, URN). A tenant of None stands for every tenant."""
    hashed = [(urn_hash(subject, urn), tenant or "") for tenant, urn in urns]
    transaction.connection.execute(_SQL["remember"], (transaction.now, *columns(hashed, 2)))


def remember_erased_text(transaction: Transaction, traces: Collection[Trace]) -> None:
    """Mark an erased actor's traces. It waits for the batches that may be storing more text about them."""
    if traces:
        transaction.connection.execute(_SQL["lock_text"])
        remember(transaction, "calls", sorted(traces))


def hold_text(transaction: Transaction) -> None:
    """Until the transaction ends, no further trace is marked as an erased actor's."""
    transaction.connection.execute(_SQL["share_text"])


class Tombstones:
    """The stored tombstones that have these hashes. Only the gate reads them."""

    def __init__(self, transaction: Transaction, hashes: Collection[str]) -> None:
        rows = transaction.connection.tuples(_SQL["find"], (list(hashes),))
        self._times: dict[tuple[str, str], datetime] = {(hashed, tenant): at for hashed, tenant, at in rows}

    def __bool__(self) -> bool:
        return bool(self._times)

    def covers(self, hashed: str, tenant_id: str, time: datetime | None) -> bool:
        """Whether it was erased in this tenant or in all: at this time or later, or with None at any time."""
        found = (self._times.get((hashed, tenant)) for tenant in (tenant_id, ""))
        return any(erased_at is not None and (time is None or time <= erased_at) for erased_at in found)
