"""Outside results with many calls, as they wait in the queue of deferred events. Their records do not wait."""

from dataclasses import replace

from scorestream.evaluations.store.outside import judges_directions, read_outside, store_outside, without_erased_calls
from scorestream.runtime import deferred, outbox
from scorestream.runtime.deferred import Deferred
from scorestream.scores.messages import read_record
from scorestream.scores.records import Record, expire_text
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.tombstones import surviving_records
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
    judged, results, horizons = judges_directions(transaction.connection), [], transaction.horizons
    for written, _, sent in (payload.partition(b"\n") for payload in payloads):
        for record in surviving_records(transaction, [read_record(written)]):
            if horizons and horizons.refuses(record["tenant_id"], record["timestamp"]):
                continue
            if horizons and horizons.strips(record["tenant_id"], record["timestamp"]):
                expire_text(record, has_calls=True)
            signal, _ = decode_what_fits(FeedbackSignal, sent)
            results.append(read_outside(signal, record, transaction.rules, judged))
    if transaction.has_tombstones:
        results = without_erased_calls(transaction, results)
    store_outside(transaction.connection, results)
    return [message for result in results for message in result.messages]


def forget(transaction: Transaction, forgetting: Forgetting) -> None:
    """Store at once the waiting results that the new tombstones may cover. Call it after the results' own `forget`."""
    if forgetting.expired:
        return
    connection, erasing = transaction.connection, replace(transaction, has_tombstones=True)
    urns = [urn for _, urn in (*forgetting.traces, *forgetting.stripped, *filter(None, [forgetting.actor]))]
    for found in deferred.holding(connection, map(encode, urns), Topic.SIGNALS):
        outbox.post(connection, store_deferred(erasing, deferred.remove(connection, [found])))
