"""Storing spans, each once, and noting when their traces will have been quiet for long enough."""

import logging
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from scorestream import monitoring
from scorestream.postgres.connection import columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace, event_time
from scorestream.scores.store.tombstones import urn_hash
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.completeness import ANY_SPAN
from scorestream.spans.convention import Kind
from scorestream.spans.reading import actors_of, is_root, kind_of
from scorestream.spans.span import TRACE_SPANS, Span, packed, time_of
from scorestream.spans.store.aliases import hashed
from scorestream_client.json_bytes import encode
from scorestream_client.settings import Spans

log = logging.getLogger("scorestream")

_SQL = statements(__file__)


class ArrivedSpan(NamedTuple):
    tenant_id: str
    span: Span
    at: datetime

    @property
    def time(self) -> datetime:
        """The span's time as an event."""
        return event_time(time_of(self.span.end_ns) if self.span.end_ns else None, self.at)

    @property
    def began_at(self) -> datetime:
        """The earliest of its times. The start of a log record's span is only its place in the request."""
        has_start = self.span.start_ns and not self.span.is_log
        return min(self.time, self.at, time_of(self.span.start_ns) if has_start else self.at)


@dataclass(slots=True)
class _Added:
    """What a batch's new spans add to one trace."""

    arrived_at: datetime
    began_at: datetime
    ended_at: datetime
    spans: int = 0
    size: int = 0
    has_root: bool = False
    has_ai: bool = False
    actors: set[str] = field(default_factory=set)
    evaluated: set[str] = field(default_factory=set)
    """The aliases that its evaluations name."""
    span_ids: set[str] = field(default_factory=set)


class StoredSpans(NamedTuple):
    overfull: list[Trace]
    """The traces that this batch took past the limit on spans, or past a multiple of it."""
    late: dict[Trace, int]
    """How many spans were dropped of each trace that is sealed."""


class Keeper:
    """One batch's work. A span that is already stored changes nothing, and does not end its trace's quiet."""

    def __init__(self, transaction: Transaction, settings: Spans) -> None:
        self._connection, self._now, self._settings = transaction.connection, transaction.now, settings
        self._added: dict[Trace, _Added] = {}

    def add(self, spans: list[ArrivedSpan]) -> None:
        rows: dict[bytes, tuple[ArrivedSpan, bytes]] = {}
        for one in spans:
            body = packed(one.span)
            rows.setdefault(sha256(one.tenant_id.encode() + b"\0" + body).digest()[:16], (one, body))
        traces = text_columns([(one.tenant_id, one.span.trace_id) for one, _ in rows.values()], 2)
        ends = [one.span.end_ns // 1_000 for one, _ in rows.values()]
        bodies = [body for _, body in rows.values()]
        for (digest,) in self._connection.tuples(_SQL["insert"], (*traces, list(rows), ends, bodies)):
            (tenant_id, span, arrived_at), body = rows[digest]
            time, began_at = rows[digest][0].time, rows[digest][0].began_at
            if (added := self._added.get((tenant_id, span.trace_id))) is None:
                added = self._added[tenant_id, span.trace_id] = _Added(arrived_at, began_at, time)
            added.arrived_at = max(added.arrived_at, arrived_at)
            added.began_at = min(added.began_at, began_at)
            added.ended_at = max(added.ended_at, time)
            added.spans += 1
            added.span_ids.add(span.span_id)
            added.size += len(body)
            added.has_root = added.has_root or is_root(span)
            added.has_ai = added.has_ai or (not span.is_log and kind_of(span) not in (None, Kind.JUDGE))
            added.actors.update(actors_of(span))

    def note_evaluation(self, trace: Trace, alias: str) -> None:
        """Have the trace's spans found when the trace with this alias is erased. Call it after `add`."""
        if added := self._added.get(trace):
            added.evaluated.add(alias)

    def finish(self) -> StoredSpans:
        rows = [
            {
                "tenant_id": tenant_id,
                "trace_urn": trace_urn,
                "spans": added.spans,
                "size": added.size,
                "has_root": added.has_root,
                "has_ai": added.has_ai,
                "actors": [*(urn_hash("actor", actor) for actor in added.actors), *map(hashed, added.evaluated)],
                # A publisher's clock, on a topic that keeps it, must not put the outcome off.
                "arrived_at": min(added.arrived_at, self._now),
                "began_at": added.began_at,
                "ended_at": added.ended_at,
            }
            for (tenant_id, trace_urn), added in self._added.items()
        ]
        kept = StoredSpans([], {})
        if not rows:
            return kept
        values = {"rows": encode(rows).decode(), "settle": self._settings.settle, "give_up": self._settings.give_up}
        may_be_complete = []
        for tenant_id, trace_urn, spans, is_sealed, awaited in self._connection.tuples(_SQL["note"], values):
            added = self._added[tenant_id, trace_urn]
            if is_sealed:
                kept.late[tenant_id, trace_urn] = added.spans
                continue
            if (spans - 1) // TRACE_SPANS > max(0, spans - added.spans - 1) // TRACE_SPANS:
                kept.overfull.append((tenant_id, trace_urn))
            if awaited == ANY_SPAN or awaited in added.span_ids:
                may_be_complete.append((tenant_id, trace_urn))
        if may_be_complete:
            self._connection.execute(_SQL["look_again"], (self._settings.settle, *text_columns(may_be_complete, 2)))
        if kept.late:
            self._connection.execute(_SQL["drop"], columns(kept.late, 2))
        return kept


def report_late(late: dict[Trace, int]) -> None:
    monitoring.DROPPED_SPANS.inc(sum(late.values()))
    log.warning(
        "Dropped %d spans of traces such as %s, whose other spans were erased or are past `keep` in [spans].",
        *(sum(late.values()), next(iter(late))[1]),
    )
