"""Erasing actors and traces, in steps. Workers wait for each step, and go on between them."""

import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

from scorestream.postgres.connection import Connection
from scorestream.postgres.lifecycle import BY_URN
from scorestream.postgres.plans import WITH_GIN
from scorestream.postgres.statements import statements
from scorestream.postgres.steps import STEP_SECONDS, OnProgress, Pacer, unreported
from scorestream.scores.records import Trace
from scorestream.scores.store import transactions
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.tombstones import remember
from scorestream.upkeep import erasing
from scorestream.upkeep.erase_tenant import erase_tenant
from scorestream.upkeep.erasing import Asked
from scorestream.upkeep.lifecycle.declared import TABLES
from scorestream.upkeep.lifecycle.forgetting import forget, forget_names
from scorestream_client.errors import ScorestreamError
from scorestream_schemas.fields import tenant_in

_HOLDERS = (
    f"SELECT tenant_id FROM scorestream.{table.name} WHERE {BY_URN}" for table in TABLES if table.trace == BY_URN
)
_SQL = statements(__file__, HOLDERS=" UNION ALL ".join(_HOLDERS))
_PIECE_SECONDS = STEP_SECONDS / 2
_FIRST_SIZE, _FOUND_AT_ONCE = 20, 1_000


@dataclass
class Erasure:
    """How many of each were removed or, for an actor's outcomes, stripped."""

    outcomes: int = 0
    records: int = 0
    results: int = 0
    rewards: int = 0
    traces: int = 0
    """How many traces had their scores removed or recomputed."""


@dataclass
class Erased:
    counts: Counter[str] = field(default_factory=Counter)
    unmatched: list[str] = field(default_factory=list)
    """The ids of which nothing was stored."""

    @property
    def erasure(self) -> Erasure:
        return Erasure(**self.counts)


def erase_trace(connection: Connection, trace_urn: str, tenant_id: str | None) -> Erasure:
    return erase(connection, [Asked("trace", trace_urn, tenant_id)]).erasure


def erase_actor(connection: Connection, actor_urn: str, tenant_id: str | None) -> Erasure:
    return erase(connection, [Asked("actor", actor_urn, tenant_id)]).erasure


def erase(connection: Connection, asked: Iterable[Asked], report: OnProgress = unreported) -> Erased:
    """Raises ScorestreamError, before it erases anything, where several tenants have a trace and none is named."""
    located = _with_tenants(connection, list(asked), report)
    erasing.note(connection, located)
    return _carry_out(connection, located, report)


def resume(connection: Connection, report: OnProgress = unreported) -> Erased:
    """Finish every erasure that was asked for and is unfinished."""
    return _carry_out(connection, erasing.unfinished(connection), report)


def _carry_out(connection: Connection, asked: list[Asked], report: OnProgress) -> Erased:
    done = Erased()
    for tenant in (one for one in asked if one.subject == "tenant"):
        if (counts := erase_tenant(connection, tenant, report)) is None:
            done.unmatched.append(tenant.urn)
        else:
            done.counts += counts
    for subject in ("trace", "actor"):
        if some := [one for one in asked if one.subject == subject]:
            _Steps(connection, some, done).run(report)
    return done


def _with_tenants(connection: Connection, asked: list[Asked], report: OnProgress) -> list[Asked]:
    """Give each trace its tenant, and drop repeats. One that no tenant has stays without."""
    asked = [
        one._replace(tenant_id=one.tenant_id or tenant_in(one.urn)) if one.subject == "trace" else one for one in asked
    ]
    urns, holders = [one.urn for one in asked if one.subject == "trace" and not one.tenant_id], dict[str, list[str]]()
    for start in range(0, len(urns), _FOUND_AT_ONCE):
        report("Finding the traces", start, len(urns))
        with connection.transaction():
            connection.find_by_key()
            connection.rely_on(WITH_GIN)
            holders |= _holders(connection, urns[start : start + _FOUND_AT_ONCE])
    for urn, tenants in holders.items():
        if len(tenants) > 1:
            raise ScorestreamError(
                f"Several tenants have the trace {urn} ({', '.join(tenants[:5])}): choose one with --tenant."
            )
    found = {Asked("trace", urn, None): Asked("trace", urn, tenant) for urn, [tenant] in holders.items()}
    return list(dict.fromkeys(found.get(one, one) for one in asked))


def _holders(connection: Connection, urns: list[str]) -> dict[str, list[str]]:
    return dict(connection.tuples(_SQL["tenants_of"], {"urns": urns}))


class _Steps:
    """A step is one exclusive transaction, which does pieces until its time is up.

    Each piece renews its tombstones, so all that is stored between two steps is erased, and stays so in a replay.
    """

    def __init__(self, connection: Connection, asked: list[Asked], done: Erased) -> None:
        self._connection, self._left, self._done = connection, deque(asked), done
        self._pace = Pacer(_PIECE_SECONDS, _FIRST_SIZE)
        self._scored: set[Trace] = set()
        self._matched: set[Asked] = set()

    def run(self, report: OnProgress) -> None:
        connection, total, activity = self._connection, len(self._left), f"Erasing {self._left[0].subject}s"
        finished: list[Asked] = []
        while self._left:
            report(activity, total - len(self._left), total)
            with transactions.exclusive(connection):
                connection.rely_on(WITH_GIN)
                erasing.strike_off(connection, finished)
                finished, until = [], time.monotonic() + STEP_SECONDS
                finished += self._timed_piece()
                while self._left and time.monotonic() < until:
                    finished += self._timed_piece()
        forget_names(connection)
        erasing.strike_off(connection, finished)  # The last stay listed until the names have gone too.
        self._done.counts["traces"] += len(self._scored)

    def _timed_piece(self) -> list[Asked]:
        """Returns those that it has finished."""
        began, is_actor = time.monotonic(), self._left[0].subject == "actor"
        page = list(islice(self._left, 1 if is_actor else self._pace.size))
        more = self._piece(page)
        self._pace.took(time.monotonic() - began)
        if more:
            return []
        self._pace = Pacer(_PIECE_SECONDS, _FIRST_SIZE if is_actor else self._pace.size)
        self._done.unmatched += [one.urn for one in page if one not in self._matched]
        self._matched.difference_update(page)
        return [self._left.popleft() for _ in page]

    def _piece(self, page: list[Asked]) -> bool:
        """Returns whether anything of these may be left."""
        transaction, first = replace(transactions.current(self._connection), has_tombstones=True), page[0]
        # Leave a tombstone even if nothing matches: events may still come.
        remember(transaction, first.subject, [(one.tenant_id, one.urn) for one in page])
        forgetting = Forgetting(most=self._pace.size)
        if first.subject == "actor":
            forgetting.actor = first.tenant_id, first.urn
        else:
            holders = _holders(self._connection, [one.urn for one in page])
            self._matched.update(
                one for one in page for tenant in holders.get(one.urn, ()) if one.tenant_id in (None, tenant)
            )
            forgetting.traces = {
                (tenant, one.urn)
                for one in page
                for tenant in ([one.tenant_id] if one.tenant_id else holders.get(one.urn, ()))
            }
        forget(transaction, forgetting)
        if forgetting.actor and (forgetting.more or forgetting.counts.total()):
            self._matched.add(first)
        self._done.counts += forgetting.counts
        self._scored |= forgetting.scored
        return forgetting.more
