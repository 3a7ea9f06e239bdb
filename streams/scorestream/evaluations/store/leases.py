"""Claiming results under a lease, and storing their progress while the lease holds."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from scorestream.evaluations.evaluation import Call, Verdict
from scorestream.evaluations.judging.workplace import AT_THE_CAP
from scorestream.evaluations.messages import call_messages, result_message
from scorestream.evaluations.store.results import evaluation_record, next_record_version, score_of, tell_rubrics
from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.postgres.sweeps import Sweeps
from scorestream.rewards.pending import wake_rewards
from scorestream.runtime import outbox
from scorestream.scores.store.run_changes import note_steps_of
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import encode
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.settings import Evaluations
from scorestream_schemas import ResultStatus

_SQL = statements(__file__)
_SWEEPS = Sweeps(_SQL["poll"])
_MOST_DOUBLINGS = 6
_AWAITED_RETRY = timedelta(seconds=0.25)
"""In place of `[evaluations] retry_failed`, for a result whose reward someone waits for."""
_SHORTEST_WAIT, _LONGEST_WAIT, _WAIT_TO_AGE = timedelta(seconds=1), timedelta(minutes=1), 1 / 8
"""In an outage, a result waits between two tries for a share of the time that it has been owed."""
_OVERDUE_AFTER = timedelta(days=2)
"""A result that has waited so long is skipped, since it keeps its trace from expiring."""

Lease = tuple[str, str, str, str]
"""(tenant_id, trace_urn, name, token)"""


class Completion(NamedTuple):
    """Where a claimed result stands. `running` renews its lease, and `none` hands it back or has it wait."""

    claim: Row
    verdict: Verdict
    calls: list[Call]
    skipped_calls: list[int]
    max_attempts: int | None = None
    """The Feedback's own, if it has one. So is `retry_failed`."""
    retry_failed: timedelta | None = None
    inputs_hash: str | None = None

    @property
    def new_calls(self) -> list[Call]:
        if len(self.calls) == len(self.claim["calls"]):
            return []
        stored = {call["id"] for call in self.claim["calls"]}
        return [call for call in self.calls if call["id"] not in stored]


def lease_of(claim: Row) -> Lease:
    return claim["tenant_id"], claim["trace_urn"], claim["name"], claim["lease"]


def any_due(connection: Connection, definition_ids: Sequence[str]) -> bool:
    """Call it before each `claim`, which starts where this found the first result."""
    queues = [(definition_id, history) for definition_id in definition_ids for history in (False, True)]
    return _SWEEPS.any_due(connection, queues) is not None


def claim(transaction: Transaction, wanted: Mapping[str, int], settings: Evaluations) -> list[Row]:
    """Claim the `wanted` number of due results of each definition id, with the outcome as `body`."""
    connection, now = transaction.connection, transaction.now
    lease = {"lease": uuid4().hex, "now": now, "until": now + settings.retry_running}
    queues = {
        "ids": list(wanted),
        "counts": list(wanted.values()),
        "starts": [_SWEEPS.start(connection, (definition_id, False)) for definition_id in wanted],
        "history_starts": [_SWEEPS.start(connection, (definition_id, True)) for definition_id in wanted],
    }
    claims = connection.dicts(_SQL["claim"], lease | queues)
    outbox.post(connection, map(result_message, claims))
    # The budget may not last for all of them, so of those that were put off the newest begin first.
    return sorted(claims, key=lambda row: now - row["owed_at"] if row["error"] in AT_THE_CAP else timedelta.min)


def keeps_text(connection: Connection, lease: Lease, inputs_hash: str | None) -> bool:
    """Whether the text that was judged under a lease is still stored. Erasure and expiry both take a result's calls."""
    return bool(connection.tuples(_SQL["keeps_text"], (*lease, inputs_hash)))


def take_up(connection: Connection, definition_id: str, most: int) -> int:
    """Make the newest of the results that were put off at the cap due now. Returns how many."""
    return connection.execute(_SQL["take_up"], {"id": definition_id, "most": most, "reasons": [*AT_THE_CAP]}).rowcount


def save(transaction: Transaction, reports: Sequence[Completion], settings: Evaluations) -> dict[Lease, Row]:
    """Store and post the reports whose lease holds, and return their rows. The rest were superseded or taken over."""
    connection = transaction.connection
    by_lease = {lease_of(report.claim): report for report in reports}
    rows = {lease: _row(by_lease[lease], transaction.now, settings) for lease in sorted(by_lease)}
    held = _store(connection, list(rows.values()))
    # A result whose outcome was replaced while the statement waited may have kept its lease. A second look sees that.
    if missed := [row for lease, row in rows.items() if lease not in held]:
        held |= _store(connection, missed)
    outbox.post(connection, (m for at in held for m in _messages(transaction, by_lease[at], rows[at], *held[at])))
    finished = [lease for lease in held if rows[lease]["due_at"] is None]
    tell_rubrics(transaction, (rows[lease] for lease in finished if rows[lease]["result"] is None))
    wake_rewards(connection, {lease[:2] for lease in finished})
    note_steps_of(connection, {lease[:2] for lease in finished if rows[lease]["status"] == ResultStatus.FAILED})
    return {lease: rows[lease] for lease in held}


def _store(connection: Connection, rows: list[Row]) -> dict[Lease, tuple[datetime, float]]:
    """For each row whose lease holds, its outcome's time and its definition's confidence."""
    stored = connection.tuples(_SQL["save"], (encode(rows).decode(),))
    return {(tenant, urn, name, token): (time, confidence) for tenant, urn, name, token, time, confidence in stored}


def _row(report: Completion, now: datetime, settings: Evaluations) -> Row:
    claim, verdict = report.claim, report.verdict
    row = claim | verdict._asdict()
    row |= {"skipped_calls": report.skipped_calls, "inputs_hash": report.inputs_hash, "last_ts": now, "due_at": None}
    if verdict.status not in (ResultStatus.RUNNING, ResultStatus.NONE):
        row["waiting_since"] = None
    row["calls"] = report.calls if report.new_calls else None
    match verdict.status:
        case ResultStatus.RUNNING:
            row |= {"due_at": now + settings.retry_running, "last_ts": claim["last_ts"], "error": claim["error"]}
        case ResultStatus.NONE if verdict.error:
            row |= _waiting(claim, verdict, now) | {"attempts": row["attempts"] - 1}
        case ResultStatus.NONE:
            row |= {"due_at": claim["last_ts"], "attempts": row["attempts"] - 1, "error": claim["error"]}
        case ResultStatus.DONE:
            row["record_version"] = next_record_version(now, row["record_version"])
        case ResultStatus.FAILED:
            row["failures"] += 1
            if verdict.worth_retrying and row["failures"] < (report.max_attempts or settings.max_attempts):
                usual = min(settings.retry_failed, _AWAITED_RETRY) if claim["is_awaited"] else settings.retry_failed
                wait = usual if report.retry_failed is None else report.retry_failed
                row["due_at"] = now + wait * (1 << min(row["failures"] - 1, _MOST_DOUBLINGS))
    return row


def _waiting(claim: Row, verdict: Verdict, now: datetime) -> Row:
    """The columns of a result that must wait. One at the cap is put off until `take_up`, or until it is overdue."""
    is_put_off = verdict.error in AT_THE_CAP
    since = claim["owed_at"] if is_put_off else claim["waiting_since"] or now
    if now >= (overdue_at := since + _OVERDUE_AFTER):
        return {"waiting_since": since, "status": ResultStatus.SKIPPED, "error": f"It waited two days. {verdict.error}"}
    wait = min(max(_SHORTEST_WAIT, (now - claim["owed_at"]) * _WAIT_TO_AGE), _LONGEST_WAIT)
    next_try = now + max(wait, timedelta(seconds=verdict.wait_seconds))
    return {"waiting_since": since, "due_at": overdue_at if is_put_off else min(next_try, overdue_at)}


def _messages(
    transaction: Transaction, report: Completion, row: Row, timestamp: datetime, confidence: float
) -> Iterator[Outgoing]:
    yield from call_messages(row, report.new_calls)
    if report.verdict.status is not ResultStatus.RUNNING:
        yield result_message(row | {"calls": report.calls})
    if report.verdict.result is not None:
        yield evaluation_record(transaction, row, score_of(row), timestamp, confidence)
