"""What the gate's verdicts mean for records."""

from scorestream.postgres.connection import text_columns
from scorestream.scores.records import Record, erase_text, expire_text, has_text, trace_of
from scorestream.scores.store.gate import Facts, Verdict, by_age, verdicts
from scorestream.scores.store.traces import summaries
from scorestream.scores.store.transactions import Transaction

_OF_STORED_ROWS = ("outcome", "placed")
"""Notices and indirect records follow stored rows, which only a tenant's erasure leaves half gone."""


def facts_of(record: Record, has_calls: bool = False) -> Facts:
    origin_urn = record.get("origin_urn")
    return Facts(
        record["tenant_id"],
        record["timestamp"],
        min(record["timestamp"], record["arrived_at"]),
        trace_urn=None if record["kind"] == "outcome" else record["trace_urn"],
        actor_urn=record["actor_urn"],
        named=(origin_urn,) if origin_urn else (),
        has_text=has_calls or has_text(record),
    )


def is_erased(verdict: Verdict) -> bool:
    """Whether a record with this verdict is dropped for an erasure."""
    return verdict.trace_erased or verdict.actor_erased or bool(verdict.erased_names)


def admitted_records(transaction: Transaction, records: list[Record]) -> list[Record]:
    """Those that the sink may store, without the text that is erased or has expired.

    An evaluation's record is not an event, and its time does not keep a trace. So it needs its outcome, which may
    have waited for it past the horizon.
    """
    if not transaction.is_gated:
        return records
    horizons = transaction.horizons
    judged = list(zip(records, verdicts(transaction, list(map(facts_of, records)), stores_text=True), strict=True))

    def needs_outcome(record: Record, verdict: Verdict) -> bool:
        if horizons is None or record["kind"] != "evaluation":
            return False
        may_have_expired = by_age(horizons, record["tenant_id"], record["timestamp"], is_offline=True).is_too_old
        return record["retracted"] or verdict.is_too_old or may_have_expired

    doubted = {trace_of(record) for record, verdict in judged if needs_outcome(record, verdict)}
    outcomes = summaries(transaction.connection, text_columns(doubted, 2)) if doubted else {}
    kept = []
    for record, verdict in judged:
        if record["kind"] in _OF_STORED_ROWS:
            is_kept = not verdict.tenant_erased
        elif is_erased(verdict):
            is_kept = False
        elif not (horizons and needs_outcome(record, verdict)):
            is_kept = not verdict.is_too_old
        elif (outcome := outcomes.get(trace_of(record))) is None:
            own = horizons.of(record["tenant_id"])
            is_kept = not verdict.is_too_old and own.traces.at is None and own.offline_traces.at is None
        else:
            is_kept = record["retracted"] or outcome.timestamp == record["timestamp"]
        if is_kept:
            if verdict.text_erased:
                erase_text(record)
            elif verdict.text_expired:
                expire_text(record)
            kept.append(record)
    return kept
