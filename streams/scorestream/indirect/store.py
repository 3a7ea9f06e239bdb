"""Storing indirect signals, and writing their records when they or their sessions change.

Records go through the outbox, since a replay changes no row and so would not write them again.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from scorestream.evaluations.outside import Directions, in_judges_direction, is_outside_result
from scorestream.evaluations.store.outside import judges_directions, read_outside, store_outside
from scorestream.indirect.signal import ERASED, IndirectSignal, Reading, as_record, as_retraction, read
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.messages import record_message
from scorestream.scores.records import Record, Trace, time_of, version_at
from scorestream.scores.store.gate import Facts, verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream.signals.changes import Change
from scorestream.spans.conventions.langsmith import names_a_span
from scorestream.spans.store.aliases import Alias, as_trace
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal
from scorestream_schemas.fields import read_time

T = TypeVar("T")
_SQL = statements(__file__)
_PAGE = 500

Key = tuple[str, str]
"""(tenant_id, id)"""
Session = tuple[str, str]
"""(tenant_id, session_id)"""


class _Place(NamedTuple):
    trace_urn: str | None
    step_id: str | None


def lock_signals(connection: Connection) -> None:
    connection.execute(_SQL["lock_signals"])


def store_changes(transaction: Transaction, changes: Sequence[Change]) -> None:
    """It waits for the batches that are storing sessions' outcomes, so call it before taking other locks."""
    if not changes:
        return
    lock_signals(transaction.connection)
    for page in _pages(changes):
        keys = {(change.tenant_id, change.id) for change in page}
        stored = {(one.tenant_id, one.id): one for one in _load(transaction.connection, keys)}
        changed = {}
        for change in _with_erasures(transaction, page):
            key = change.tenant_id, change.id
            if stored.setdefault(key, IndirectSignal(*key)).apply(change):
                changed[key] = stored[key]
        if changed:
            place(transaction, list(changed.values()))


def follow_sessions(transaction: Transaction, sessions: Collection[Session]) -> None:
    """Move the signals of these sessions to where they now count. Call it once their outcomes are stored."""
    if not sessions:
        return
    connection, named = transaction.connection, columns(sessions, 2)
    connection.execute(_SQL["share_signals"])
    if connection.value(_SQL["any_in_sessions"], named):
        connection.execute(_SQL["lock_moves"])
        for page in loaded(connection, connection.tuples(_SQL["misplaced"], named)):
            place(transaction, page)


def follow_aliases(transaction: Transaction, names: Collection[Alias]) -> None:
    """Move the scores that have these names for their traces. Call it once what the names stand for is stored."""
    if not names:
        return
    connection = transaction.connection
    connection.execute(_SQL["share_signals"])
    if connection.value(_SQL["any_aliased"]) and (keys := connection.tuples(_SQL["named"], columns(names, 2))):
        connection.execute(_SQL["lock_moves"])
        for page in loaded(connection, keys):
            found = _aliased_places(connection, page)
            if moved := [one for one in page if found.get((one.tenant_id, one.id)) not in (None, _place_of(one))]:
                place(transaction, moved)


def follow_dashed_urns(transaction: Transaction, traces: Iterable[Trace]) -> None:
    """A score that named a UUID with dashes counts on the trace without them, until an outcome has that very URN."""
    follow_aliases(transaction, [trace for trace in traces if len(trace[1]) == 36 and trace[1][8] == "-"])


def loaded(connection: Connection, keys: Sequence[Any]) -> Iterator[list[IndirectSignal]]:
    """The signals with these keys, a page at a time."""
    return (_load(connection, page) for page in _pages(keys))


def place(transaction: Transaction, signals: list[IndirectSignal]) -> list[Record]:
    """Store the signals where they now belong. Posts and returns their records, and retractions where they were."""
    connection, rules = transaction.connection, transaction.rules
    judged, traces = judges_directions(connection), _session_traces(connection, signals)
    aliased = _aliased_places(connection, signals)
    for one in signals:
        if found := aliased.get(key := (one.tenant_id, one.id)):
            traces[key], one.fields = found.trace_urn, one.fields | {"step_id": found.step_id}
    rows, written = [], list[tuple[FeedbackSignal, Record]]()
    if transaction.is_gated:
        _hold_to_gate(transaction, [one for one in signals if one.stands], traces)
    for one in signals:
        one.placed_at = max(transaction.now, (one.placed_at or transaction.now) + timedelta.resolution)
        version, reading = version_at(one.placed_at), read(one.fields, rules) if one.stands else None
        trace_urn = traces.get((one.tenant_id, one.id), one.fields.get("trace_urn"))
        source = reading.source if reading and reading.reason is None and trace_urn else None
        if one.counted_as and (one.trace_urn, one.counted_as) != (trace_urn, source):
            # It gets the earlier version, since a new source on the same trace gives a record with the same id.
            written.append(as_retraction(one, transaction.now, version))
            one.placed_at += timedelta.resolution
        one.trace_urn, one.counted_as, one.metric = trace_urn, source, one.fields.get("metric")
        if reading and source:
            written.append(record_now(one, reading, version_at(one.placed_at), rules, judged))
        rows.append(_row(one, reading))
    connection.execute(_SQL["put"], (encode(rows).decode(),))

    results = [
        read_outside(signal, record, rules, judged) for signal, record in written if is_outside_result(signal, rules)
    ]
    store_outside(connection, results)
    records = [record for _, record in written]
    outbox.post(connection, [*map(record_message, records), *(sent for result in results for sent in result.messages)])
    return records


def record_now(
    indirect: IndirectSignal, reading: Reading, version: str, rules: Rules, judged: Directions
) -> tuple[FeedbackSignal, Record]:
    """As `as_record`, in the direction of a Feedback that has the metric's name."""
    signal, record = as_record(indirect, reading, version)
    return signal, in_judges_direction(record, rules, judged) or record


def _pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _PAGE] for start in range(0, len(items), _PAGE))


def _load(connection: Connection, keys: Iterable[Key]) -> list[IndirectSignal]:
    return [IndirectSignal(*row) for row in connection.tuples(_SQL["load"], columns(keys, 2))]


def _hold_to_gate(transaction: Transaction, signals: list[IndirectSignal], traces: dict[Key, str | None]) -> None:
    """Remove the text that has expired, and that of the signals which count on an erased actor's trace."""
    facts = []
    for one in signals:
        time, arrived_at = (read_time(one.fields[name]) for name in ("timestamp", "arrived_at"))
        trace_urn = traces.get((one.tenant_id, one.id), one.fields.get("trace_urn"))
        facts.append(Facts(one.tenant_id, time, min(time, arrived_at), arrived_at, trace_urn, has_text=True))
    for one, verdict in zip(signals, verdicts(transaction, facts, stores_text=True), strict=True):
        if verdict.text_erased:
            one.erase_text()
        elif verdict.text_expired:
            one.expire_text()


def _with_erasures(transaction: Transaction, changes: Sequence[Change]) -> Iterator[Change]:
    """A change from before the erasure of its trace or actor erases its signal. An erased tenant's is dropped."""
    aliased = [change for change in changes if "alias" in change.fields]
    by_alias = zip(aliased, verdicts(transaction, list(map(_facts_by_alias, aliased))), strict=True)
    erased_by_alias = {id(change) for change, verdict in by_alias if verdict.trace_erased}
    for change, verdict in zip(changes, verdicts(transaction, list(map(_facts_of, changes))), strict=True):
        if not verdict.tenant_erased:
            is_erased = verdict.trace_erased or verdict.actor_erased or id(change) in erased_by_alias
            yield change._replace(fields=ERASED) if is_erased else change


def _facts_of(change: Change) -> Facts:
    sent_at, fields = _sent_at(change), change.fields
    return Facts(change.tenant_id, sent_at, sent_at, None, fields.get("trace_urn"), fields.get("actor_urn"))


def _facts_by_alias(change: Change) -> Facts:
    """An id with dashes is its trace's own URN. A run's id has a tombstone once its trace is erased."""
    alias = change.fields["alias"]
    return _facts_of(change)._replace(trace_urn=alias if "-" in alias else as_trace((change.tenant_id, alias))[1])


def _sent_at(change: Change) -> datetime:
    """An amendment or a retraction has its time only in its version."""
    sent_at = time_of(change.version)
    return min(sent_at, *(change.fields.get(name) or sent_at for name in ("timestamp", "arrived_at")))


def _session_traces(connection: Connection, signals: list[IndirectSignal]) -> dict[Key, str | None]:
    asked = [
        (one.tenant_id, one.id, one.fields["session_id"], read_time(one.fields["timestamp"]))
        for one in signals
        if "session_id" in one.fields
    ]
    found = connection.tuples(_SQL["session_traces"], columns(asked, 4)) if asked else []
    return {(tenant, indirect_id): urn for tenant, indirect_id, urn in found}


def _place_of(indirect: IndirectSignal) -> _Place:
    return _Place(indirect.trace_urn, indirect.fields.get("step_id"))


def _aliased_places(connection: Connection, signals: list[IndirectSignal]) -> dict[Key, _Place]:
    """Until a span or an outcome says more, a score counts where it said, if that can be a trace at all."""
    asked = {(one.tenant_id, one.id): one.fields for one in signals if one.fields.keys() >= {"alias", "trace_urn"}}
    rows = [(*key, fields["alias"], fields["trace_urn"]) for key, fields in asked.items()]
    places = {}
    for tenant, indirect_id, urn, knows_step, step_id in (
        connection.tuples(_SQL["aliased_traces"], columns(rows, 4)) if rows else ()
    ):
        fields = asked[tenant, indirect_id]
        if urn is None and not names_a_span(fields["trace_urn"]):
            urn = fields["trace_urn"]
        places[tenant, indirect_id] = _Place(urn, step_id if knows_step else fields.get("step_id"))
    return places


def _row(indirect: IndirectSignal, reading: Reading | None) -> dict[str, Any]:
    row = vars(indirect) | {name: indirect.fields.get(name) for name in ("session_id", "timestamp", "actor_urn")}
    row["record_version"] = indirect.placed_at and version_at(indirect.placed_at)
    return row | {"reason": reading.reason, "value": reading.value} if reading else row
