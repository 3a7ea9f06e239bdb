"""Storing a batch of the topic `spans`, and publishing the feedback in it."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from scorestream.runtime.batches import Effects, Incoming, arrival
from scorestream.scores.horizons import TOO_OLD
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import PASSES, Facts, verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream.signals.foreign import foreign_message
from scorestream.spans.otlp.decoding import Rejected, read_message
from scorestream.spans.reading import ALIAS_CHARACTERS, is_alias, signals_of
from scorestream.spans.span import TRACE_SPANS, Span
from scorestream.spans.store import forgetting, joining
from scorestream.spans.store.aliases import Alias, Aliases
from scorestream.spans.store.keeping import ArrivedSpan, Keeper, report_late
from scorestream_client.errors import InvalidEvent
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.settings import Spans

TOO_MANY = f"message: a trace has over {TRACE_SPANS:,} spans, and only those that ended last make its outcome"
_PAGE_SPANS = 1_000


def store_spans(transaction: Transaction, messages: list[Incoming], *, settings: Spans) -> tuple[Effects, set[Alias]]:
    """Also returns the aliases that the spans gave.

    A message with a fault becomes a dead letter, and its valid spans count all the same.
    """
    effects, keeper, aliases = Effects(), Keeper(transaction, settings), Aliases()
    last_message: dict[Trace, Incoming] = {}
    for page in _pages(messages, effects):
        kept, evaluations = [], []
        found = verdicts(transaction, [_facts_of(one) for _, one in page]) if transaction.is_gated else None
        for (message, one), verdict in zip(page, found or [PASSES] * len(page), strict=True):
            if verdict.is_too_old:
                effects.refuse(message, InvalidEvent(TOO_OLD))
            if verdict.is_too_old or verdict.tenant_erased:
                continue
            aliases.learn(one.tenant_id, one.span, verdict)
            if verdict.trace_erased:
                continue
            trace = one.tenant_id, one.span.trace_id
            kept.append(one)
            last_message[trace] = message
            try:
                for alias, signal in _signals(one.tenant_id, one.span, one.at):
                    if alias is None:
                        effects.messages.append(signal)
                    else:
                        aliases.hold((one.tenant_id, alias), signal, one.time, verdict)
                        evaluations.append((trace, alias))
            except InvalidEvent as error:
                effects.refuse(message, error)
        keeper.add(kept)
        for trace, alias in evaluations:
            keeper.note_evaluation(trace, alias)
    kept_traces = keeper.finish()
    aliases.finish(transaction, settings.keep)
    if transaction.has_tombstones:
        # Any span of a trace may be the one that names its actor, so only the stored trace shows whose it is.
        whole = joining.verdicts_on(transaction, last_message)
        forgetting.erase_text(transaction, [trace for trace, verdict in whole.items() if verdict.text_erased])
        forgetting.erase_aliases(transaction, aliases.erased)
        forgetting.erase_evaluations(transaction, aliases.text_erased)
    for trace in kept_traces.overfull:
        effects.refuse(last_message[trace], InvalidEvent(TOO_MANY))
    if kept_traces.late:
        effects.after_delivery.append(partial(report_late, kept_traces.late))
    return effects, aliases.learned


def tenant_named(payload: bytes) -> str | None:
    """The one tenant of a message's valid spans, or None."""
    tenants = {tenant_id for tenant_id, _ in read_message(payload, Rejected())}
    return tenants.pop() if len(tenants) == 1 else None


def check_message(payload: bytes) -> None:
    """Raises InvalidEvent for a message that the stage would refuse whatever else is stored."""
    rejected = Rejected()
    for tenant_id, span in read_message(payload, rejected):
        list(_signals(tenant_id, span))
    if rejected.count:
        raise InvalidEvent(rejected.reason)


def _facts_of(one: ArrivedSpan) -> Facts:
    return Facts(one.tenant_id, one.time, one.began_at, one.at, one.span.trace_id, is_of_spans=True)


def _signals(tenant_id: str, span: Span, arrived_at: datetime | None = None) -> Iterator[tuple[str | None, Outgoing]]:
    """Each signal, after the alias that it has in place of a trace, or None.

    Raises InvalidEvent for a faulty signal, but only after it has yielded the valid ones.
    """
    fault = None
    for fields in signals_of(span):
        try:
            if (alias := fields.pop("trace_alias", None)) is not None:
                if not is_alias(alias):
                    raise InvalidEvent(f"trace_urn: a record's id must be text of 1 to {ALIAS_CHARACTERS} characters")
                fields["trace_urn"] = alias
            # A convention's ids need only be unique within a trace, and a span's time orders its scores.
            own = {"id": f"{fields['trace_urn']}:{fields.get('id', span.span_id)}", "sent_at": fields["timestamp"]}
            yield alias, foreign_message("set", fields | own | {"tenant_id": tenant_id, "first_arrived_at": arrived_at})
        except InvalidEvent as error:
            fault = error
    if fault is not None:
        raise fault


def _pages(messages: list[Incoming], effects: Effects) -> Iterator[list[tuple[Incoming, ArrivedSpan]]]:
    """The spans a few at a time, since as plain values they take many times their size."""
    page = []
    for message in messages:
        rejected, arrived_at = Rejected(), arrival(message)
        for tenant_id, span in read_message(message.value, rejected):
            page.append((message, ArrivedSpan(tenant_id, span, arrived_at)))
            if len(page) == _PAGE_SPANS:
                yield page
                page = []
        if rejected.count:
            effects.refuse(message, InvalidEvent(rejected.reason))
    if page:
        yield page
