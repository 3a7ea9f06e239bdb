"""Owing results to outcomes, withdrawing or skipping them, and counting the backlog."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from scorestream.evaluations.definitions import Definition, result_id
from scorestream.evaluations.messages import result_message
from scorestream.evaluations.readings import selector_for
from scorestream.evaluations.rubrics import rubric_metrics
from scorestream.evaluations.selectors import inputs_hash, matched
from scorestream.outcomes.arrival import Arrived
from scorestream.postgres.connection import Connection, Row, columns
from scorestream.postgres.statements import statements
from scorestream.rewards.pending import wake_rewards
from scorestream.runtime import outbox
from scorestream.scores.messages import record_message
from scorestream.scores.metrics import folded
from scorestream.scores.records import Trace, derived_record, version_at
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import encode, loads
from scorestream_client.kafka.topics import Outgoing
from scorestream_schemas import FeedbackSource

_SQL = statements(__file__)
_SUPERSEDED = {"status": "skipped", "result": None, "error": "Superseded."}
_selector = lru_cache(1_024)(selector_for)

Key = tuple[str, str, str]
"""(tenant_id, trace_urn, name)"""


class Owed(NamedTuple):
    trace: Trace
    outcome_version: str
    definition: Definition
    history: bool = False
    """True if no reward waits for the result."""

    @property
    def key(self) -> Key:
        return *self.trace, self.definition.name


@dataclass(frozen=True)
class Backlog:
    """Results that wait for an evaluator or a retry, are running, or have failed for good."""

    waiting: int
    running: int
    failed: int
    oldest_seconds: float | None
    """How long the oldest unfinished result has been owed."""


def evaluation_backlog(connection: Connection) -> Backlog:
    return Backlog(*connection.tuples(_SQL["backlog"])[0])


class Postponed(NamedTuple):
    """The results of one Feedback that wait for one reason, such as an outage at its provider."""

    name: str
    reason: str
    results: int
    seconds: float
    """How long the oldest of them has been owed."""

    def __str__(self) -> str:
        counted = "1 result" if self.results == 1 else f"{self.results:,} results"
        verb = "waits" if self.results == 1 else "wait"
        return f"{counted} of {self.name!r} {verb}, the oldest for {self.seconds:,.0f} s. {self.reason}"


def postponed_results(connection: Connection, tenant_id: str | None = None) -> list[Postponed]:
    """The 20 commonest reasons, with the commonest first."""
    return [Postponed(*row) for row in connection.tuples(_SQL["postponed"], (tenant_id,))]


def next_record_version(now: datetime, last: str | None) -> str:
    """The version rises even if the clock does not."""
    return max(version_at(now), f"{int(last, 16) + 1:032x}") if last else version_at(now)


def owe_outcomes(
    transaction: Transaction, definitions: Sequence[Definition], new: list[Arrived], replaced: Collection[Trace]
) -> None:
    """Call it in the transaction that stores the outcomes.

    A replaced outcome's results are withdrawn, but for those whose selectors find the same in the new outcome.
    """
    owed = [
        Owed(outcome.trace, outcome.version, definition)
        for outcome in new
        if not outcome.fields["backfill"] and not outcome.anonymous and not outcome.text_expired
        for definition in definitions
        if definition.takes(outcome.trace, outcome.fields)
    ]
    old = _lock_own(transaction.connection, replaced)
    kept = _keep_unchanged(transaction, owed, {outcome.trace: outcome for outcome in new}, old) if old else set()
    owed = [one for one in owed if one.key not in kept] if kept else owed
    _reset(transaction, owed, {key: row for key, row in old.items() if key not in kept})


def _keep_unchanged(
    transaction: Transaction, owed: list[Owed], outcomes: dict[Trace, Arrived], old: dict[Key, Row]
) -> set[Key]:
    """Pass the results whose inputs have not changed to the new outcomes, finished or not, and return their keys."""
    connection, now = transaction.connection, transaction.now
    reads: dict[str, Row] = dict(connection.tuples(_SQL["selectors"], (list({one.definition.id for one in owed}),)))
    parsed = lru_cache(1)(lambda trace: loads(outcomes[trace].body))  # A trace's results are adjacent.
    kept: dict[Key, Row] = {}
    records = []
    for one in owed:
        row, definition = old.get(one.key), one.definition
        if row is None or row["inputs_hash"] is None or row["feedback_definition_id"] != definition.id:
            continue
        if row["inputs_hash"] == _inputs_hash(row["feedback_result_id"], reads[definition.id], parsed(one.trace)):
            row = kept[one.key] = row | {"version": one.outcome_version}
            if row["result"] is not None:  # Its record has the outcome's time, so it is written again.
                row |= {"record_version": next_record_version(now, row["record_version"]), "last_ts": now}
                timestamp = outcomes[one.trace].timestamp
                records.append(evaluation_record(transaction, row, score_of(row), timestamp, definition.confidence))
    if kept:
        connection.execute(_SQL["keep"], (encode(list(kept.values())).decode(),))
        outbox.post(connection, records)
    return set(kept)


def _inputs_hash(result_id: str, description: Row, outcome: Row) -> str | None:
    selectors = {name: _selector(path) for name, path in description["selectors"].items()}
    if_exists = _selector(description["if_exists"]) if description["if_exists"] else None
    try:
        return inputs_hash(result_id, matched(selectors, if_exists, outcome))
    except Exception:  # The result is owed afresh, and its evaluation then says what is wrong.
        return None


def score_of(done: Row) -> float:
    """A done result's score, from -1 to 1."""
    return float(2 * done["result"] - 1 if done["higher_is_better"] else 1 - 2 * done["result"])


def owe_again(transaction: Transaction, owed: list[Owed]) -> None:
    """Each owed result replaces the trace's result of the same name."""
    old = _lock_own(transaction.connection, {one.trace for one in owed})
    keys = {one.key for one in owed}
    _reset(transaction, owed, {key: row for key, row in old.items() if key in keys})


def _lock_own(connection: Connection, traces: Collection[Trace]) -> dict[Key, Row]:
    rows = connection.dicts(_SQL["lock_own"], columns(sorted(traces), 2)) if traces else []
    return {(row["tenant_id"], row["trace_urn"], row["name"]): row for row in rows if row["status"] is not None}


def _reset(transaction: Transaction, owed: list[Owed], superseded: dict[Key, Row]) -> None:
    now = transaction.now
    rows: dict[Key, Row] = {}
    messages: list[Outgoing] = []
    for (tenant, urn), version, definition, history in owed:
        row = rows[tenant, urn, definition.name] = {
            "tenant_id": tenant,
            "trace_urn": urn,
            "name": definition.name,
            "version": version,
            "feedback_result_id": result_id((tenant, urn), definition.id),
            "feedback_definition_id": definition.id,
            "higher_is_better": definition.higher_is_better,
            "status": "none",
            "attempts": 0,
            "history": history,
            "last_ts": now,
        }
        messages.append(result_message(row))
    graded = rubric_metrics(transaction.rules)
    for key, old in superseded.items():
        row = rows.setdefault(key, old | {"status": None, "version": "", "history": False, "last_ts": now})
        if row["status"] is None or row["feedback_result_id"] != old["feedback_result_id"]:
            messages.append(result_message(old | _SUPERSEDED | {"last_ts": now}))
        if old["result"] is not None or (old["status"] in ("failed", "skipped") and folded(old["name"]) in graded):
            row["record_version"] = next_record_version(now, old["record_version"])
            messages.append(evaluation_record(transaction, row, None, now))
    if rows:
        transaction.connection.execute(_SQL["reset"], (encode(list(rows.values())).decode(),))
        outbox.post(transaction.connection, messages)
        wake_rewards(transaction.connection, {key[:2] for key in superseded if rows[key]["status"] is None})


def evaluation_record(
    transaction: Transaction, result: Row, score: float | None, timestamp: datetime, confidence: float = 1.0
) -> Outgoing:
    """The one record of a result's name on its trace. A score of None withdraws it."""
    record = derived_record(
        "evaluation",
        result["name"],
        (result["tenant_id"], result["trace_urn"]),
        FeedbackSource.EVALUATOR,
        score,
        timestamp=timestamp,
        arrived_at=transaction.now,
        version=result["record_version"],
        confidence=confidence,
        metric=result["name"],
        metadata=None if score is None else {"feedback_result_id": result["feedback_result_id"]},
    )
    return record_message(record)


def tell_rubrics(transaction: Transaction, results: Iterable[Row]) -> None:
    """Have the sink score these locked results' traces again, since each has just failed, been skipped or retried.

    A rubric reads that from the result itself. A withdrawn record tells the sink, and the reward waits for it.
    """
    graded, now = rubric_metrics(transaction.rules), transaction.now
    if told := [
        row | {"record_version": next_record_version(now, row["record_version"])}
        for row in results
        if graded and folded(row["name"]) in graded
    ]:
        versions = [(row["tenant_id"], row["trace_urn"], row["name"], row["record_version"]) for row in told]
        transaction.connection.execute(_SQL["set_record_versions"], columns(versions, 4))
        outbox.post(transaction.connection, (evaluation_record(transaction, row, None, now) for row in told))


def end_unfinished(transaction: Transaction, traces: Iterable[Trace], name: str | None, why: str) -> int:
    """Skip and count unfinished results, so that no reward waits for them and no call in flight is stored."""
    connection = transaction.connection
    ended = connection.dicts(_SQL["end_unfinished"], (why, transaction.now, *columns(traces, 2), name))
    outbox.post(connection, map(result_message, ended))
    tell_rubrics(transaction, ended)
    wake_rewards(connection, {(row["tenant_id"], row["trace_urn"]) for row in ended})
    return len(ended)
