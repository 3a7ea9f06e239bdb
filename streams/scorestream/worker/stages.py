"""The four stages. Each takes one batch of its topic through the concepts that it concerns, in one transaction."""

from collections.abc import Mapping
from datetime import timedelta
from functools import cache, partial
from operator import itemgetter

from scorestream import monitoring
from scorestream.evaluations.outside import in_judges_direction, is_outside_result
from scorestream.evaluations.store.deferring import MOST_CALLS, deferred_result, store_deferred
from scorestream.evaluations.store.definitions import current_definitions
from scorestream.evaluations.store.outside import (
    Outside,
    judges_directions,
    read_outside,
    store_outside,
    without_calls,
)
from scorestream.evaluations.store.results import owe_outcomes
from scorestream.indirect.store import follow_aliases, follow_dashed_urns, follow_sessions, store_changes
from scorestream.outcomes.intake import read_outcomes
from scorestream.outcomes.store.deferring import compare_ahead, unpacked
from scorestream.outcomes.store.standing import StoredOutcomes, store_outcomes
from scorestream.postgres.connection import Connection
from scorestream.rewards.late import count_late
from scorestream.rewards.pending import open_windows
from scorestream.runtime.batches import Effects, Incoming
from scorestream.runtime.deferred import Deferred, defer
from scorestream.runtime.deferred_work import StoreDeferred
from scorestream.runtime.wakeups import SOON
from scorestream.scores.messages import read_record, record_message
from scorestream.scores.records import Record, erase_text
from scorestream.scores.sink import sink
from scorestream.scores.store.admitting import facts_of, is_erased
from scorestream.scores.store.gate import verdicts
from scorestream.scores.store.transactions import Transaction, current
from scorestream.signals.changes import Change
from scorestream.signals.intake import read_signals
from scorestream.spans.intake import store_spans
from scorestream.upkeep.lifecycle.forgetting import forget_text
from scorestream.upkeep.misread import with_misread_retracted
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.price_settings import Price
from scorestream_client.settings import Spans


def outcomes(
    transaction: Transaction, messages: list[Incoming], *, reward_window: timedelta, prices: Mapping[str, Price] = {}
) -> Effects:
    """Store each trace's standing outcome, write its records, and owe it a reward and its evaluations."""
    effects = Effects()
    return _stored(
        transaction,
        store_outcomes(transaction, read_outcomes(messages, effects, transaction.horizons, prices), reward_window),
        effects,
    )


def deferred_outcomes(connection: Connection, waiting: list[bytes], *, reward_window: timedelta) -> StoreDeferred:
    nearness = compare_ahead(connection, list(map(unpacked, waiting)))

    def store(payloads: list[bytes]) -> Effects:
        transaction, arrived = current(connection), list(map(unpacked, payloads))
        return _stored(transaction, store_outcomes(transaction, arrived, reward_window, nearness), Effects())

    return store


def _stored(transaction: Transaction, stored: StoredOutcomes, effects: Effects) -> Effects:
    open_windows(transaction.connection, stored.opened, stored.moved)
    effects.awaited = bool(stored.opened) and min(map(itemgetter(2), stored.opened)) <= transaction.now + SOON
    _count_late(transaction, stored.retries + stored.changes, effects)
    if stored.new and (definitions := current_definitions(transaction.connection)) is not None:
        replaced = stored.replaced and stored.replaced - {one.trace for one in stored.new if one.keeps_results}
        owe_outcomes(transaction, definitions, stored.new, replaced)
    follow_sessions(transaction, stored.sessions)
    follow_dashed_urns(transaction, (outcome.trace for outcome in stored.new))
    forget_text(transaction, [outcome.trace for outcome in stored.new if outcome.anonymous])
    effects.messages += map(record_message, stored.records)
    return effects


def signals(transaction: Transaction, messages: list[Incoming]) -> Effects:
    """Write each signal as a record. An EVALUATOR's, or one with a category, is also stored as an outside result."""
    effects, records = Effects(), []
    results: dict[int, Outside] = {}
    heavy: dict[int, Deferred] = {}
    changes: list[Change] = []
    judged = cache(partial(judges_directions, transaction.connection))  # Most batches have no use for it.
    read = read_signals(messages, transaction.rules, effects, changes, transaction.horizons)
    for record, outgoing, signal, sent in with_misread_retracted(transaction.connection, read):
        if signal and "value" in record and (turned := in_judges_direction(record, transaction.rules, judged())):
            record, outgoing = turned, record_message({**turned, "metadata": signal.metadata})
        if signal is not None and is_outside_result(signal, transaction.rules):
            if (calls := len(signal.calls or ())) > MOST_CALLS and "expired" not in record:
                heavy[len(effects.messages)] = deferred_result(record, outgoing.value, sent, calls)
            else:
                results[len(effects.messages)] = read_outside(signal, record, transaction.rules, judged())
        effects.messages.append(outgoing)
        if transaction.has_tombstones:
            records.append(record)
    store_changes(transaction, changes)
    if transaction.has_tombstones:
        effects.messages = _without_erased(transaction, records, effects.messages, results, heavy)
    store_outside(transaction.connection, results.values())
    defer(transaction.connection, list(heavy.values()))
    effects.messages += (message for result in results.values() for message in result.messages)
    return effects


def _without_erased(
    transaction: Transaction,
    records: list[Record],
    messages: list[Outgoing],
    results: dict[int, Outside],
    heavy: dict[int, Deferred],
) -> list[Outgoing]:
    """What erasure leaves of the records' messages. It changes `results` and `heavy`, whose keys are their places."""
    facts = [facts_of(record, at in results or at in heavy) for at, record in enumerate(records)]
    kept = []
    for at, verdict in enumerate(verdicts(transaction, facts, stores_text=True)):
        if is_erased(verdict):
            results.pop(at, None)
            heavy.pop(at, None)
        elif verdict.text_erased:
            erase_text(record := read_record(messages[at].value))
            kept.append(record_message(record))
            if at in results:
                results[at] = without_calls(results[at])
        else:
            kept.append(messages[at])
    return kept


def deferred_results(connection: Connection, waiting: list[bytes]) -> StoreDeferred:
    return lambda payloads: Effects(store_deferred(current(connection), payloads))


def spans(transaction: Transaction, messages: list[Incoming], *, settings: Spans) -> Effects:
    """Store each span once, publish the feedback in it, and note when its trace will have been quiet."""
    effects, aliases = store_spans(transaction, messages, settings=settings)
    follow_aliases(transaction, aliases)
    return effects


def records(transaction: Transaction, messages: list[Incoming]) -> Effects:
    """Store records, score their traces, and write `scores`."""
    effects = Effects()
    _count_late(transaction, sink(transaction, messages, effects), effects)
    return effects


def _count_late(transaction: Transaction, stored: list[Record], effects: Effects) -> None:
    if late := count_late(transaction, stored):
        effects.after_delivery.append(partial(monitoring.LATE_FEEDBACK.inc, late))
