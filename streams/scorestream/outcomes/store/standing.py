"""Storing a batch of outcomes, with all that is derived from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from scorestream.outcomes.arrival import PAYLOADS_SQL, Arrived, Fields
from scorestream.outcomes.derived import (
    Measure,
    caused_records,
    inferred_retry,
    own_records,
    superseded_records,
    withdrawn_records,
)
from scorestream.outcomes.mining import Nearness
from scorestream.outcomes.store import retries
from scorestream.outcomes.store.admitting import admitted_outcomes
from scorestream.outcomes.store.deferring import defer_heavy
from scorestream.outcomes.store.layers import overlaid
from scorestream.outcomes.store.paths import load_miner, save_miner
from scorestream.outcomes.store.turns import await_turn
from scorestream.outcomes.usage import model_usage
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.messages import record_message
from scorestream.scores.records import CLOCK_SLACK, Record, Trace
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import canonical, loads

_SQL = statements(__file__, PAYLOADS=PAYLOADS_SQL)

COLUMN_FIELDS = (
    *("agent", "variant", "task_type", "group_id", "policy_version", "status", "retry_of", "task_id", "session_id"),
    *("actor_urn", "model", "environment", "tags", "duration_ms", "cost_usd", "input_tokens", "output_tokens"),
    *("offline_run", "error_type"),
)
"""The outcome's fields that have a column, so that statements need not parse `body`, which holds them all."""
_COLUMNS = (
    *("tenant_id", "trace_urn", "timestamp", "arrived_at", "version", "repeat_key", *COLUMN_FIELDS, *Measure._fields),
    *("pattern_score", "efficiency_score", "retried_at", "window_opened_at", "reward_due_at", "rewritten_at", "body"),
    *("used_trace_count", "text_expired", "model_usage"),
)


class Window(NamedTuple):
    """A reward's window. The trace's first outcome to reach Kafka opens it, whether or not that one stands.

    An outcome that follows a provisional one puts its end off.
    """

    opened_at: datetime
    due_at: datetime


@dataclass(slots=True)
class _Standing:
    version: str
    measure: Measure
    window: Window | None
    retried_at: datetime | None = None
    rewritten_at: datetime | None = None
    fields: Fields | None = None
    """The fields are loaded only if the outcome is being replaced."""
    is_rewritten: bool = False
    """Whether the outcome that replaces it has another input or output."""


class StoredOutcomes(NamedTuple):
    records: list[Record]
    """What the standing outcomes give their own traces. A redelivery yields them again."""
    new: list[Arrived]
    """The outcomes that now stand, and did not before."""
    replaced: set[Trace]
    opened: list[tuple[str, str, datetime]]
    """The tenant_id, trace_urn and end of each window that these outcomes opened."""
    moved: list[tuple[str, str, datetime | None, datetime, datetime]]
    """For each window that these outcomes moved: the trace, its old end, and its new start and end."""
    retries: list[Record]
    """The retries that were inferred from these outcomes."""
    sessions: set[tuple[str, str]]
    """The tenant_id and session_id of the outcomes that now stand, and of those that they replaced."""
    changes: list[Record]
    """The status record of each new outcome that differs from the one it replaced in more than its time."""


def store_outcomes(
    transaction: Transaction, outcomes: list[Arrived], default_window: timedelta, nearness: Nearness | None = None
) -> StoredOutcomes:
    """Where two workers store one new trace at once without taking turns, the loser's batch runs again.

    Heavy outcomes are deferred. When their turn comes, the caller passes what `compare_ahead` found for them.
    """
    connection = transaction.connection
    outcomes = admitted_outcomes(transaction, outcomes)
    if not outcomes:
        return StoredOutcomes([], [], set(), [], [], [], set(), [])

    await_turn(transaction, outcomes)
    standing = _lock_standing(connection, {outcome.trace for outcome in outcomes})
    if nearness is None:
        outcomes = defer_heavy(connection, outcomes, standing)
    latest: dict[Trace, Arrived] = {}
    for outcome in outcomes:
        if outcome.trace not in latest or outcome.version > latest[outcome.trace].version:
            latest[outcome.trace] = outcome
    standing = {trace: old for trace, old in standing.items() if trace in latest}
    latest |= overlaid(transaction, outcomes, {trace: old.version for trace, old in standing.items()})
    new = [o for trace, o in latest.items() if trace not in standing or o.version > standing[trace].version]
    replaced = {o.trace: standing[o.trace] for o in new if o.trace in standing}
    touched = _delete(connection, replaced, latest)
    before = {trace: old.window for trace, old in standing.items() if old.window}
    windows = _windows(outcomes, before, default_window)
    opened = [(*trace, window.due_at) for trace, window in windows.items() if trace not in before]
    moved = [
        (*trace, old.window and old.window.due_at, *windows[trace])
        for trace, old in standing.items()
        if windows.get(trace) != old.window
    ]
    if moved:
        connection.execute(_SQL["move_windows"], columns(moved, 5))

    miner = load_miner(connection, [o.fields for o in new], (old.fields for old in replaced.values() if old.fields))
    miner.nearness = nearness or {}
    for outcome in new:
        old = replaced.get(outcome.trace)
        if old and old.fields:
            miner.count(old.fields, -1)
        measure = old.measure if old and _restamped(old, outcome) else miner.measure(outcome.fields)
        carried = (old.retried_at, old.rewritten_at) if old else (None, None)
        standing[outcome.trace] = _Standing(outcome.version, measure, windows.get(outcome.trace), *carried)
        miner.count(outcome.fields, 1)
    connection.copy_in("standing_outcomes", _COLUMNS, (_row(outcome, standing[outcome.trace]) for outcome in new))
    replayed = _from_before_a_restore(transaction, outcomes)
    outbox.post(connection, map(record_message, _outbox_records(replayed, new, standing, replaced)))
    inferred = []
    if transaction.rules.scoring.infer_retries is not None:
        touched += [retries.Touched(o.trace[0], o.repeat_key, o.timestamp, o.fields.get("retry_of")) for o in new]
        # A replacement may have left its session, so a retried trace is looked up by its URN, as `retry_of`.
        touched += [retries.Touched(t[0], None, old.retried_at, t[1]) for t, old in replaced.items() if old.retried_at]
        inferred = _as_records(retries.infer(transaction, touched), new)
    save_miner(connection, miner)

    records = []
    for trace, o in latest.items():
        if o.version == standing[trace].version:
            records += own_records(o, standing[trace].measure)
    changed = (*(o.fields for o in new), *(old.fields or {} for old in replaced.values()))
    sessions = {(fields["tenant_id"], fields["session_id"]) for fields in changed if "session_id" in fields}
    changes = [
        own_records(o, Measure())[0]
        for o in new
        if (old := replaced.get(o.trace)) and (old.is_rewritten or not _restamped(old, o))
    ]
    return StoredOutcomes(records, new, set(replaced), opened, moved, inferred, sessions, changes)


def _as_records(retried: dict[Trace, datetime | None], new: list[Arrived]) -> list[Record]:
    """Make each inferred retry's record, with the arrival time of the outcome that did the retrying."""
    arrivals = {outcome.timestamp: outcome.arrived_at for outcome in new if outcome.repeat_key}
    return [inferred_retry(trace, at, arrivals[at]) for trace, at in retried.items() if at in arrivals]


def _restamped(old: _Standing, outcome: Arrived) -> bool:
    """Whether only the time differs, as when a file without timestamps is published again. Mining is then skipped."""
    return old.fields is not None and old.fields | {"timestamp": None} == outcome.fields | {"timestamp": None}


def _lock_standing(connection: Connection, traces: set[Trace]) -> dict[Trace, _Standing]:
    return {
        (tenant, urn): _Standing(version, Measure(*measure), opened_at and Window(opened_at, due_at), retried_at)
        for tenant, urn, version, opened_at, due_at, retried_at, *measure in connection.tuples(
            _SQL["lock"], text_columns(sorted(traces), 2)
        )
    }


def _delete(
    connection: Connection, replaced: dict[Trace, _Standing], new: dict[Trace, Arrived]
) -> list[retries.Touched]:
    touched = []
    for tenant, urn, repeat_key, timestamp, fields, rewritten_at, exchange_hash in (
        connection.tuples(_SQL["delete"], text_columns(replaced, 2)) if replaced else ()
    ):
        if _exchange_hash(new[tenant, urn]) != exchange_hash:
            rewritten_at = max(new[tenant, urn].timestamp, timestamp + timedelta.resolution)
            replaced[tenant, urn].is_rewritten = True
        replaced[tenant, urn].fields, replaced[tenant, urn].rewritten_at = fields, rewritten_at
        touched.append(retries.Touched(tenant, repeat_key, timestamp, fields.get("retry_of")))
    return touched


def _exchange_hash(outcome: Arrived) -> bytes:
    """A hash of its input and output, as the statement `delete` gives it for the stored outcome."""
    body = loads(outcome.body)
    return sha256(canonical([body.get("input"), body.get("output")])).digest()


def _windows(outcomes: list[Arrived], before: dict[Trace, Window], default: timedelta) -> dict[Trace, Window]:
    """The window of each trace that has one, once these outcomes have come."""
    windows = dict(before)
    for outcome in outcomes:
        fields, window = outcome.fields, windows.get(outcome.trace)
        if not fields["backfill"] and (window is None or outcome.arrived_at < window.opened_at):
            windows[outcome.trace] = Window(outcome.arrived_at, _window_end(outcome, default))
    for outcome in outcomes:
        if outcome.renews_window and (window := windows.get(outcome.trace)):
            windows[outcome.trace] = window._replace(due_at=max(window.due_at, _window_end(outcome, default)))
    return windows


def _window_end(outcome: Arrived, default: timedelta) -> datetime:
    seconds = outcome.fields.get("reward_window_seconds")
    return outcome.arrived_at + (default if seconds is None else timedelta(seconds=seconds))


def _row(outcome: Arrived, standing: _Standing) -> tuple[object, ...]:
    measure = standing.measure
    return (
        *outcome.trace,
        outcome.timestamp,
        outcome.arrived_at,
        outcome.version,
        outcome.repeat_key,
        *map(outcome.fields.get, COLUMN_FIELDS),
        *measure,
        measure.pattern_score,
        measure.efficiency_score,
        standing.retried_at,
        *(standing.window or (None, None)),
        standing.rewritten_at,
        outcome.body,
        len(outcome.fields.get("used_traces", ())) or None,
        outcome.text_expired,
        model_usage(outcome.fields) if "usage_by_model" in outcome.fields else None,
    )


def _from_before_a_restore(transaction: Transaction, outcomes: list[Arrived]) -> list[Arrived]:
    """The outcomes that may have stood in a database which a restore has undone. No other can have left a record."""
    rewound_at = transaction.rewound_at
    return [outcome for outcome in outcomes if outcome.arrived_at < rewound_at + CLOCK_SLACK] if rewound_at else []


def _outbox_records(
    replayed: list[Arrived], new: list[Arrived], standing: dict[Trace, _Standing], replaced: dict[Trace, _Standing]
) -> Iterator[Record]:
    """The records that go through the outbox, because a redelivery no longer finds what was replaced."""
    for outcome in new:
        if old := replaced.get(outcome.trace):
            yield from withdrawn_records(outcome, old.measure, standing[outcome.trace].measure)
            yield from caused_records(outcome, old.fields)
        elif "retry_of" in outcome.fields or "used_traces" in outcome.fields:
            yield from caused_records(outcome, None)
    # These come last, so that a record which the standing outcome also gives is not withdrawn for a moment.
    for outcome in replayed:
        if outcome.version < (version := standing[outcome.trace].version):
            yield from superseded_records(outcome, version)
