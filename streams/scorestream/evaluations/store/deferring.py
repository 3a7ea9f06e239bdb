"""Outside results with many calls, as they wait in the queue of deferred events. Their records do not wait."""

from scorestream.evaluations.store.outside import judges_directions, read_outside, store_outside, without_calls
from scorestream.runtime import deferred, outbox
from scorestream.runtime.deferred import Deferred
from scorestream.scores.messages import read_record
from scorestream.scores.records import Record, expire_text
from scorestream.scores.store.admitting import facts_of, is_erased
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.gate import verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream_client.decoding import decode_what_fits
from scorestream_client.json_bytes import encode
from scorestream_client.kafka.topics import Outgoing, Topic
from scorestream_schemas import FeedbackSignal

MOST_CALLS = 20
"""A result with more calls is deferred, since each call is a message of its own."""
_CALL_SECONDS = 4e-5


def deferred_result(record: Record, written: bytes, sent: bytes, calls: int) -> Deferred:
    """Its payload is the record's message, which is one line, and then the signal as it was sent."""
    payload = written + b"\n" + sent
    return Deferred(record["tenant_id"], Topic.SIGNALS, record["arrived_at"], calls * _CALL_SECONDS, payload)


def store_deferred(transaction: Transaction, payloads: list[bytes]) -> list[Outgoing]:
    """Store what erasure and retention have left of these results, and return their messages."""
    judged, results = judges_directions(transaction.connection), []
    parts = [payload.partition(b"\n") for payload in payloads]
    records = [read_record(written) for written, _, _ in parts]
    found = verdicts(transaction, [facts_of(record, has_calls=True) for record in records], stores_text=True)
    for record, (_, _, sent), verdict in zip(records, parts, found, strict=True):
        if is_erased(verdict) or verdict.is_too_old:
            continue
        if verdict.text_expired:
            expire_text(record, has_calls=True)
        signal, _ = decode_what_fits(FeedbackSignal, sent)
        result = read_outside(signal, record, transaction.rules, judged)
        results.append(without_calls(result) if verdict.text_erased else result)
    store_outside(transaction.connection, results)
    return [message for result in results for message in result.messages]


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Store at once the waiting results that the new tombstones may cover."""
    if forgetting.expired:
        return
    connection = transaction.connection
    urns = [urn for _, urn in (*forgetting.traces, *forgetting.stripped, *filter(None, [forgetting.actor]))]
    for found in deferred.holding(connection, map(encode, urns), Topic.SIGNALS):
        outbox.post(connection, store_deferred(transaction, deferred.remove(connection, [found])))
