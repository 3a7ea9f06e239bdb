"""Freezing rewards, and taking back those that a restore lost."""

from collections.abc import Callable, Mapping
from datetime import datetime

import orjson
from psycopg.rows import TupleRow

from scorestream.postgres.connection import Connection, Row, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.rewards.pending import AT_ONCE, HELD, SWEEPS
from scorestream.rewards.reasons import Reason, Scored, reasons_for, to_store
from scorestream.runtime import outbox
from scorestream.scores.figures import TraceRow
from scorestream.scores.messages import metrics_that_fit
from scorestream.scores.metrics import folded, unscored_metrics
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import Facts, by_age, verdicts
from scorestream.scores.store.run_changes import note_steps, note_steps_of
from scorestream.scores.store.traces import summaries
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import digest, encode
from scorestream_client.kafka.topics import Outgoing, Topic, trace_key
from scorestream_schemas import Reward

_SQL = statements(__file__, HELD=HELD)
_RESCORED_AT_ONCE = 1_000
Since = Mapping[str, datetime]
"""For some tenants, the time from which their events are not all scored."""
Rescore = Callable[[Transaction, list[Trace]], list[TraceRow]]
"""Brings some traces wholly to the transaction's rules, while a `rescore` is unfinished."""
_COLUMNS = (
    *("id", "trace_urn", "tenant_id", "reward", "correctness", "completeness", "efficiency", "evidence", "status"),
    *("timestamp", "agent", "variant", "task_type", "group_id", "policy_version"),
    *("defaulted", "config_version", "closed_at", "grades", "metrics"),
)


def _due(connection: Connection, scored_through: datetime, but: Since | None) -> dict[str, object]:
    but = but or {}
    return {"start": SWEEPS.start(connection), "through": scored_through, "tenants": [*but], "since": [*but.values()]}


def more_due(connection: Connection, scored_through: datetime, but: Since | None = None) -> bool:
    """Whether `freeze` has more due rewards to check."""
    return bool(connection.value(_SQL["any_ready"], _due(connection, scored_through, but)))


def freeze(
    transaction: Transaction,
    rescore: Rescore,
    scored_through: datetime,
    default: float | None,
    but: Since | None = None,
) -> int:
    """Freeze up to AT_ONCE rewards whose windows ended by `scored_through`, and post them. Returns how many.

    Everything published before that time must be in the scores, except as `but` says. Rewards that wait for
    evaluations are held.
    """
    rewards, scored = [], []
    due = _due(transaction.connection, scored_through, but)
    judges = transaction.connection.tuples(_SQL["judges"])
    named = {folded(metric) for rubric in transaction.rules.rubrics.values() for metric in rubric.metrics}
    due["unscored"] = unscored_metrics(transaction.rules, {name for _, name, _ in judges})
    due["weightless"] = [key for key, name, confidence in judges if not confidence and folded(name) not in named]
    most = AT_ONCE if transaction.rescoring_from is None else _RESCORED_AT_ONCE
    taken = transaction.connection.tuples(_SQL["take_due"], due | {"most": most})
    if taken and transaction.rescoring_from is not None:
        rows = {row[:2]: row for row in rescore(transaction, [row[:2] for row in taken])}
        taken = [row[:5] + _figures(rows[row[:2]]) for row in taken]
    for tenant, urn, failed, lost, given_up, task_type, grades, metrics, reward, *figures, _ in taken:
        if rubric := transaction.rules.rubric_for(task_type):
            failed = bool(lost) and not set(map(folded, lost)).isdisjoint(map(folded, rubric.metrics))
        scored.append(Scored((tenant, urn), task_type, grades, metrics, failed, given_up or ()))
        failed = failed or bool(given_up)
        defaulted = reward is None and default is not None and not failed
        reward = None if failed else default if defaulted else reward
        metrics = metrics and orjson.loads(metrics_that_fit(metrics))
        frozen = (defaulted, transaction.config_version, transaction.now, grades, metrics)
        rewards.append((digest(trace_key(tenant, urn)), urn, tenant, reward, *figures, *frozen))
    if rewards:
        steps = [(row[0], row[-1], row[-2]) for row in taken]  # Each row ends in its policy_version and offline_run.
        note_steps(transaction.connection, steps)
        warnings = _run_warnings(transaction.connection, {(tenant, run) for tenant, run, _ in steps if run})
        found = zip(rewards, reasons_for(transaction, scored), steps, strict=True)
        with_reasons = [(row, reasons + warnings.get(step[:2], [])) for row, reasons, step in found]
        stored = [(*row, to_store(reasons)) for row, reasons in with_reasons]
        transaction.connection.copy_in("rewards", (*_COLUMNS, "reasons"), stored)
        sent = (dict(zip(_COLUMNS, row, strict=True), reasons=reasons or None) for row, reasons in with_reasons)
        outbox.post(transaction.connection, map(_message, sent))
    return len(rewards)


def _figures(row: TraceRow) -> TupleRow:
    """What `take_due` reads of a trace."""
    copied = (getattr(row, name) for name in _COLUMNS[_COLUMNS.index("correctness") : _COLUMNS.index("defaulted")])
    return row.task_type, row.grades and orjson.loads(row.grades), row.metrics, row.composite, *copied, row.offline_run


def _run_warnings(connection: Connection, runs: set[tuple[str, str]]) -> dict[tuple[str, str], list[Reason]]:
    """The reasons by which the trainer of each (tenant_id, run) learns of its run's warnings."""
    found: dict[tuple[str, str], list[Reason]] = {}
    for tenant, run, kind, metric, text in connection.tuples(_SQL["run_warnings"], columns(runs, 2)) if runs else ():
        found.setdefault((tenant, run), []).append({"kind": kind, "name": metric, "detail": text, "role": None})
    return found


def _message(reward: Row) -> Outgoing:
    key = trace_key(reward["tenant_id"], reward["group_id"] or reward["trace_urn"])
    return Outgoing(Topic.REWARDS, key, encode(reward))


def adopt(transaction: Transaction, rewards: list[Reward]) -> int:
    """Store rewards that were read back from their topic. Returns how many the table lacked."""
    facts = [Facts(r.tenant_id, r.timestamp or r.closed_at, r.closed_at, trace_urn=r.trace_urn) for r in rewards]
    judged = list(zip(rewards, verdicts(transaction, facts), strict=True))
    # A reward from before the horizon has expired, unless its outcome is still stored.
    old = {(r.tenant_id, r.trace_urn) for r, verdict in judged if verdict.is_too_old}
    for fact in facts:  # A reward does not say whether its trace was offline.
        if by_age(transaction.horizons, fact.tenant_id, fact.time, is_offline=True).is_too_old:
            old.add((fact.tenant_id, fact.trace_urn or ""))
    expired = old and old - summaries(transaction.connection, text_columns(old, 2)).keys()
    kept = [
        r.model_dump() for r, verdict in judged if not (verdict.trace_erased or (r.tenant_id, r.trace_urn) in expired)
    ]
    kept = [reward | {"reasons": to_store(reward["reasons"])} for reward in kept]
    note_steps_of(transaction.connection, [(reward["tenant_id"], reward["trace_urn"]) for reward in kept])
    return transaction.connection.execute(_SQL["adopt"], (encode(kept).decode(),)).rowcount
