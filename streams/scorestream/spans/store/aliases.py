"""Aliases: a tracer's own names for traces. Feedback that knows only the alias waits until a span says whose it is."""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta

import orjson

from scorestream import monitoring
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import Facts, Verdict, verdicts
from scorestream.scores.store.tombstones import urn_hash
from scorestream.scores.store.transactions import Transaction
from scorestream.signals.foreign import foreign_message
from scorestream.spans.reading import alias_of, is_root
from scorestream.spans.span import Span
from scorestream_client.json_bytes import encode
from scorestream_client.kafka.topics import Outgoing

log = logging.getLogger("scorestream")

WITHOUT_TEXT = """has_text = false,
    waiting = ARRAY(SELECT DISTINCT (score::jsonb - 'comment' - 'correction')::text FROM unnest(waiting) AS score)"""
_SQL = statements(__file__, WITHOUT_TEXT=WITHOUT_TEXT)

Alias = tuple[str, str]
"""A tenant_id and an alias."""


def as_trace(name: Alias) -> Trace:
    """The trace whose tombstones stand for the alias, once nothing says whose it was."""
    return name[0], f"alias:{name[1]}"


def hashed(alias: str) -> str:
    return urn_hash("calls", as_trace(("", alias))[1])


class Aliases:
    """One batch's aliases, and its scores that name one."""

    def __init__(self) -> None:
        self._traces: dict[Alias, str] = {}
        self._steps: dict[Alias, str] = {}
        self._scores: dict[Alias, list[str]] = {}
        self._times: dict[Alias, datetime] = {}
        self._expired: set[Alias] = set()
        self.erased: set[Alias] = set()
        """The aliases of erased traces. It is complete after `finish`, as is the next."""
        self.text_erased: set[Alias] = set()
        """The aliases of an erased actor's traces."""

    def learn(self, tenant_id: str, span: Span, verdict: Verdict) -> None:
        if alias := alias_of(span):
            self._traces.setdefault((tenant_id, alias), span.trace_id)
            if not is_root(span):
                self._steps[tenant_id, alias] = min(span.span_id, self._steps.get((tenant_id, alias), span.span_id))
            if verdict.trace_erased:
                self.erased.add((tenant_id, alias))

    @property
    def learned(self) -> set[Alias]:
        """The aliases whose traces this batch gave."""
        return self._traces.keys() - self.erased

    def hold(self, name: Alias, score: Outgoing, time: datetime, verdict: Verdict) -> None:
        self._scores.setdefault(name, []).append(score.value.decode())
        self._times[name] = max(time, self._times.get(name, time))
        if verdict.text_expired:
            self._expired.add(name)

    def finish(self, transaction: Transaction, keep: timedelta) -> None:
        """Publish each score whose trace is now known, by the outbox, since a replay would not find it."""
        connection, names = transaction.connection, list(self._traces.keys() | self._scores.keys())
        if not names:
            return
        rows = [
            {
                "tenant_id": name[0],
                "alias": name[1],
                "trace_urn": self._traces.get(name),
                "step_id": self._steps.get(name),
                "waiting": self._scores.get(name, []),
                "scored_at": self._times.get(name),
            }
            for name in names
        ]
        noted = connection.tuples(_SQL["note"], {"rows": encode(rows).decode(), "keep": keep})
        # The rows are locked by now, so the gate sees what any other batch has found out about them.
        now = transaction.now
        facts = [
            Facts(tenant_id, now, now, trace_urn=urn, has_text=True, is_of_spans=True)
            for tenant_id, urn in map(as_trace, names)
        ]
        for name, verdict in zip(names, verdicts(transaction, facts), strict=True):
            if verdict.trace_erased:
                self.erased.add(name)
            elif verdict.text_erased:
                self.text_erased.add(name)
        if found := [row for row in noted if row[3] and row[:2] not in self.erased]:
            scores = (orjson.loads(score) | {"trace_urn": urn} for _, _, urn, waiting in found for score in waiting)
            outbox.post(connection, (foreign_message("set", score) for score in scores))
            connection.execute(_SQL["clear"], columns([row[:2] for row in found], 2))
        if self._expired:
            connection.execute(_SQL["expire_text"], columns(self._expired, 2))


def expire(connection: Connection, stored_through: datetime) -> None:
    """Drop some of the scores whose traces have not come within `keep`."""
    if expired := connection.tuples(_SQL["expire"], (stored_through,)):
        count = sum(scores for _, scores in expired)
        monitoring.DROPPED_SPANS.inc(count)
        log.warning("Dropped %d evaluations of records such as %r, whose own spans never came.", count, expired[0][0])


def of_traces(connection: Connection, traces: Collection[Trace]) -> list[Alias]:
    return connection.tuples(_SQL["of_traces"], columns(traces, 2)) if traces else []


def delete(connection: Connection, names: Collection[Alias]) -> None:
    connection.execute(_SQL["delete"], columns(names, 2))
