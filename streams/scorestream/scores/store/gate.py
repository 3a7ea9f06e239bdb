"""The gate: the one place that decides whether an event is erased or has expired.

Every stage and loop puts to it what it is about to store, and then does as the verdict says.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from scorestream.scores.horizons import TOO_OLD, Horizons
from scorestream.scores.store.tombstones import Subject, Tombstones, hold_text, urn_hash
from scorestream.scores.store.transactions import Transaction
from scorestream_client.errors import InvalidEvent


class Facts(NamedTuple):
    """What the gate must know of an event."""

    tenant_id: str
    time: datetime
    """The time by which it expires."""
    began_at: datetime
    """The earliest of its times. An erasure covers the events that began before it."""
    arrived_at: datetime | None = None
    """When it reached Kafka. None for what was let in earlier, since a wait for the workers must not age an event."""
    trace_urn: str | None = None
    actor_urn: str | None = None
    hashed_actors: Collection[str] = ()
    """Further actors, of whom only `urn_hash` is known."""
    named: Collection[str] = ()
    """The other traces that it names."""
    has_text: bool = False
    """Whether it may quote its trace's payloads. Only then does the verdict have `text_erased`."""
    is_of_spans: bool = False
    """Whether it is a span, or made of spans. A tracer uses an id once, so its trace's erasure covers it for ever."""
    is_offline: bool = False
    """Whether it is known to be of an offline run, whose traces may have a horizon of their own."""


class Verdict(NamedTuple):
    is_too_old: bool = False
    text_expired: bool = False
    tenant_erased: bool = False
    trace_erased: bool = False
    """An erased tenant's traces are erased too."""
    actor_erased: bool = False
    text_erased: bool = False
    """Whether its trace is an erased actor's. That holds for later events too, since judges quote what they read."""
    erased_names: Collection[str] = ()


_BY_AGE = {(old, expired): Verdict(old, expired) for old in (False, True) for expired in (False, True)}
PASSES = _BY_AGE[False, False]


def by_age(
    horizons: Horizons | None,
    tenant_id: str,
    time: datetime,
    arrived_at: datetime | None = None,
    is_offline: bool = False,
) -> Verdict:
    """The part of a verdict that needs no statement."""
    if horizons is None:
        return PASSES
    own = horizons.of(tenant_id)
    return _BY_AGE[own.of_traces(is_offline).has_passed(time, arrived_at), own.payloads.has_passed(time, arrived_at)]


def require_young(
    horizons: Horizons | None, tenant_id: str, time: datetime, arrived_at: datetime | None, is_offline: bool = False
) -> Verdict:
    """As `by_age`, for the ways in. Raises InvalidEvent for an event that is too old to count."""
    verdict = by_age(horizons, tenant_id, time, arrived_at, is_offline)
    if verdict.is_too_old:
        raise InvalidEvent(TOO_OLD)
    return verdict


def verdicts(transaction: Transaction, events: Sequence[Facts], *, stores_text: bool = False) -> list[Verdict]:
    """The verdict on each event. With `stores_text`, a false `text_erased` stays so until the transaction ends."""
    aged = [by_age(transaction.horizons, one.tenant_id, one.time, one.arrived_at, one.is_offline) for one in events]
    if not transaction.has_tombstones or not events:
        return aged
    if stores_text and any(one.has_text for one in events):
        hold_text(transaction)
    hashed = {subject: urn_hash(*subject) for subject in {subject for one in events for subject in _subjects(one)}}
    found = Tombstones(transaction, {*hashed.values(), *(actor for one in events for actor in one.hashed_actors)})
    if not found:
        return aged

    def with_erasures(one: Facts, verdict: Verdict) -> Verdict:
        def is_erased(subject: Subject, urn: str | None, began_at: datetime | None = one.began_at) -> bool:
            return urn is not None and found.covers(hashed[subject, urn], one.tenant_id, began_at)

        tenant_erased = is_erased("tenant", one.tenant_id)
        return verdict._replace(
            tenant_erased=tenant_erased,
            trace_erased=tenant_erased or is_erased("trace", one.trace_urn, None if one.is_of_spans else one.began_at),
            actor_erased=is_erased("actor", one.actor_urn)
            or any(found.covers(actor, one.tenant_id, one.began_at) for actor in one.hashed_actors),
            text_erased=one.has_text and is_erased("calls", one.trace_urn, None),
            erased_names={urn for urn in one.named if is_erased("trace", urn)},
        )

    return list(map(with_erasures, events, aged))


def _subjects(one: Facts) -> Iterator[tuple[Subject, str]]:
    yield "tenant", one.tenant_id
    if one.trace_urn is not None:
        yield "trace", one.trace_urn
        if one.has_text:
            yield "calls", one.trace_urn
    if one.actor_urn is not None:
        yield "actor", one.actor_urn
    for urn in one.named:
        yield "trace", urn
