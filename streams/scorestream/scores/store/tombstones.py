"""A tombstone holds the hash of an erased URN and the time. It keeps earlier events from bringing the data back."""

from collections.abc import Collection, Iterable
from datetime import datetime
from hashlib import sha256
from typing import Literal

from scorestream.postgres.connection import columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Record, Trace
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)

Subject = Literal["actor", "trace", "calls", "tenant"]
"""`calls` marks a trace whose outcome's actor was erased. All calls on that trace quote the erased payloads."""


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
    """The stored tombstones of the given URNs and tenants."""

    def __init__(
        self, transaction: Transaction, urns: Iterable[tuple[Subject, str | None]], tenants: Iterable[str] = ()
    ) -> None:
        self._times: dict[tuple[Subject, str | None, str], datetime] = {}
        if transaction.has_tombstones:
            asked = set(urns)
            asked.update(("tenant", tenant) for tenant in tenants)
            hashed = {urn_hash(subject, urn): (subject, urn) for subject, urn in asked if urn is not None}
            rows = transaction.connection.tuples(_SQL["find"], (list(hashed),)) if hashed else ()
            for found, tenant_id, erased_at in rows:
                self._times[*hashed[found], tenant_id] = erased_at

    def __bool__(self) -> bool:
        return bool(self._times)

    def covers(self, subject: Subject, urn: str | None, tenant_id: str, time: datetime) -> bool:
        """Whether an event from this time is older than an erasure of the URN, or of its whole tenant."""
        keys = (subject, urn, tenant_id), (subject, urn, ""), ("tenant", tenant_id, "")
        return any(time <= self._times[key] for key in keys if key in self._times)

    def covers_tenant(self, tenant_id: str, time: datetime) -> bool:
        return self.covers("tenant", tenant_id, tenant_id, time)


def _urns(record: Record) -> list[tuple[Subject, str | None]]:
    return [("trace", record["trace_urn"]), ("trace", record.get("origin_urn")), ("actor", record["actor_urn"])]


def surviving_records(transaction: Transaction, records: list[Record]) -> list[Record]:
    erased = Tombstones(
        transaction, (urn for record in records for urn in _urns(record)), (r["tenant_id"] for r in records)
    )
    if not erased:
        return records
    return [
        record
        for record in records
        if not any(
            erased.covers(subject, urn, record["tenant_id"], min(record["timestamp"], record["arrived_at"]))
            for subject, urn in _urns(record)
        )
    ]


def of_surviving_tenants(transaction: Transaction, records: list[Record]) -> list[Record]:
    """For notices and indirect records. They follow stored rows, which only a tenant's erasure leaves half gone."""
    erased = Tombstones(transaction, (), (record["tenant_id"] for record in records))
    if not erased:
        return records
    return [r for r in records if not erased.covers_tenant(r["tenant_id"], min(r["timestamp"], r["arrived_at"]))]
