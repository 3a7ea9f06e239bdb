"""Storing spans, each once, and noting when their traces will have been quiet for long enough."""

import logging
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from scorestream import monitoring
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.runtime.bundles import bundled
from scorestream.runtime.sizes import by_size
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

_BUNDLE_BYTES = 500_000
"""The most that a bundle holds, unless one span is larger. To read one of its spans is to read them all."""
_LEAST_BUNDLE_BYTES = 1_500
"""Below this, compression saves less than the bundle's row takes, so each span keeps its body in its own row."""
_BUNDLE_COLUMNS = ("tenant_id", "trace_urn", "id", "size", "body")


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
        for one, size in _store_new(self._connection, spans):
            tenant_id, span, arrived_at = one
            time, began_at = one.time, one.began_at
            if (added := self._added.get((tenant_id, span.trace_id))) is None:
                added = self._added[tenant_id, span.trace_id] = _Added(arrived_at, began_at, time)
            added.arrived_at = max(added.arrived_at, arrived_at)
            added.began_at = min(added.began_at, began_at)
            added.ended_at = max(added.ended_at, time)
            added.spans += 1
            added.span_ids.add(span.span_id)
            added.size += size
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


def _store_new(connection: Connection, spans: list[ArrivedSpan]) -> list[tuple[ArrivedSpan, int]]:
    """Store the spans that are not stored yet. Returns those, each with the size of its body.

    Each span has a small row, by which a repeat is known. The bodies of a trace's spans go into bundles, since each
    model call repeats the conversation so far.
    """
    by_trace: dict[Trace, dict[bytes, bytes]] = {}
    by_digest: dict[bytes, tuple[ArrivedSpan, int]] = {}
    for one in spans:
        body = packed(one.span)
        digest = sha256(one.tenant_id.encode() + b"\0" + body).digest()[:16]
        by_digest.setdefault(digest, (one, len(body)))
        by_trace.setdefault((one.tenant_id, one.span.trace_id), {})[digest] = body
    rows, bundles = [], []
    for trace, bodies in by_trace.items():
        for some in by_size(bodies.items(), lambda pair: len(pair[1]), _BUNDLE_BYTES):
            bundle_id = None
            if sum(len(body) for _, body in some) >= _LEAST_BUNDLE_BYTES:
                bundles.append((trace, bundle_id := secrets.randbits(63), some))
            for digest, body in some:
                end = by_digest[digest][0].span.end_ns // 1_000
                rows.append((*trace, digest, end, len(body), bundle_id, body if bundle_id is None else None))
    values = (*text_columns([row[:2] for row in rows], 2), *columns([row[2:] for row in rows], 5))
    new = {digest: by_digest[digest] for (digest,) in connection.tuples(_SQL["insert"], values)}
    if filled := [
        (*trace, bundle_id, *bundled(pairs))
        for trace, bundle_id, some in bundles
        if (pairs := [(digest, body) for digest, body in some if digest in new])
    ]:
        connection.copy_in("span_bundles", _BUNDLE_COLUMNS, filled)
    return list(new.values())


def report_late(late: dict[Trace, int]) -> None:
    monitoring.DROPPED_SPANS.inc(sum(late.values()))
    log.warning(
        "Dropped %d spans of traces such as %s, whose other spans were erased or are past `keep` in [spans].",
        *(sum(late.values()), next(iter(late))[1]),
    )
