"""The sink: stores records, scores their traces, moves the roll-ups and writes `scores`."""

import time
from datetime import datetime
from functools import partial

from scorestream import monitoring
from scorestream.runtime.batches import Effects, Incoming
from scorestream.scores.horizons import TOO_OLD
from scorestream.scores.messages import check_record, is_outcome_notice, read_record, score_message
from scorestream.scores.records import Record, trace_of
from scorestream.scores.store.admitting import admitted_records
from scorestream.scores.store.gate import by_age
from scorestream.scores.store.indirect import current_records
from scorestream.scores.store.records import store_records
from scorestream.scores.store.traces import Rewrite
from scorestream.scores.store.transactions import Transaction
from scorestream_client.errors import InvalidEvent

_TIMED_RECORDS = 20
_SENT = ("signal", "vote")


def sink(transaction: Transaction, messages: list[Incoming], effects: Effects) -> list[Record]:
    """Returns the records that are new on a trace which already had a score, since those may be late for a reward."""
    records: list[Record] = []
    indirect: list[Record] = []
    notices: list[Record] = []
    last_key, horizons = None, transaction.horizons
    for message in messages:
        value = message.value or b""
        try:
            check_record(value)
        except InvalidEvent as error:
            effects.refuse(message, error)
            continue
        if not is_outcome_notice(value):
            record = read_record(value)
            if (
                horizons
                and record["kind"] in _SENT
                and by_age(horizons, record["tenant_id"], record["timestamp"]).is_too_old
            ):
                effects.refuse(message, InvalidEvent(TOO_OLD))  # `prune` may have overtaken its signal.
            else:
                (indirect if record["kind"] == "placed" else records).append(record)
        elif last_key is None or message.key != last_key:
            notices.append(read_record(value))
            last_key = message.key

    notices, records, indirect = (admitted_records(transaction, some) for some in (notices, records, indirect))
    records += current_records(transaction.connection, indirect)
    read = notices + records
    touched = set(map(trace_of, read))
    if not touched:
        return []
    rewrite = Rewrite(transaction, touched)
    stored = store_records(transaction, records, rewrite.tallies, rewrite.kept)
    later = [record for record in stored if trace_of(record) in rewrite.old]
    named_offline = {trace_of(record) for record in stored if record["kind"] == "other_trace" and record["metadata"]}
    # Every touched trace is published, changed or not: this may be the replay of a batch whose scores were not sent.
    effects.messages += map(score_message, rewrite.finish(set(map(trace_of, later)), named_offline))
    sample = [record["arrived_at"] for record in read[:: 1 + len(read) // _TIMED_RECORDS]]
    effects.after_delivery.append(partial(_observe_delays, sample))
    return later


def _observe_delays(arrivals: list[datetime]) -> None:
    for arrived_at in arrivals:
        monitoring.PUBLISH_TO_SCORE.observe(max(0, time.time() - arrived_at.timestamp()))
