"""Writing the outcomes of the traces that have been quiet for long enough, and letting their spans go in time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from psycopg.rows import TupleRow

from scorestream.outcomes.arrival import PERSONAL
from scorestream.outcomes.overlay import assembled_message
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.postgres.sweeps import Sweeps
from scorestream.rewards.pending import wake_rewards
from scorestream.runtime import outbox
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import PASSES, Facts, Verdict, verdicts
from scorestream.scores.store.tombstones import remember
from scorestream.scores.store.transactions import Transaction
from scorestream.spans.assembly import assemble
from scorestream.spans.completeness import awaited_span
from scorestream.spans.fitting import fit
from scorestream.spans.span import Span
from scorestream.spans.store.loading import Waiting, load
from scorestream.spans.unfinished import marked_if_unanswered
from scorestream.spans.values import as_dict, as_list
from scorestream_client.json_bytes import digest
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.settings import Spans
from scorestream_schemas.events import read_crash

IS_LARGE = "CASE WHEN state = 'open' AND has_ai THEN size + 500::bigint * spans ELSE 0 END > 500000"
"""The condition of the index `span_traces_large`. large.py joins these traces."""

_SQL = statements(__file__, SMALL=f"state = 'open' AND NOT {IS_LARGE}")
_OPEN, _JOINED = Sweeps(_SQL["poll_open"]), Sweeps(_SQL["poll_joined"])

_ROUND_TRACES = 5_000
_TRACES_AT_ONCE = 500
_BYTES_AT_ONCE = 32_000_000
"""It bounds how long a transaction lasts. Spans are loaded a page at a time, so it does not set the memory."""
_SEALED_AT_ONCE = 200


class Joined(NamedTuple):
    traces: int
    left_out: list[tuple[str, str]]
    """The name and the trace_urn of each field whose value did not fit."""


class Draft(NamedTuple):
    """What a trace's spans give. Making it is most of a join's work, and needs no transaction."""

    waiting: Waiting
    awaited: str | None
    """The span without which the trace is not complete."""
    is_running: bool = False
    """Whether the trace waits for that span, and gets no outcome yet."""
    body: bytes | None = None
    misfits: Collection[str] = ()


def draft(one: Waiting, spans: list[Span], *, is_patient: bool, is_erased: bool = False) -> Draft:
    if (awaited := awaited_span(spans)) is not None and is_patient:
        return Draft(one, awaited, is_running=True)
    if (fields := assemble(spans)) is None:
        return Draft(one, awaited)
    if awaited is not None:
        fields = marked_if_unanswered(fields)
    body, misfits = fit((_without_personal(fields) if is_erased else fields) | {"tenant_id": one.tenant_id})
    return Draft(one, awaited, body=body, misfits=misfits)


def next_due(connection: Connection) -> datetime | None:
    """A past time by which some open traces were due, if any is."""
    if not _OPEN.any_due(connection):
        return None
    due_at: datetime | None = connection.value(_SQL["next_due"], (_OPEN.start(connection), _ROUND_TRACES))
    return due_at


def next_expired(connection: Connection) -> datetime | None:
    """A past time by which some joined traces or waiting scores had been kept for long enough, if any has."""
    _JOINED.any_due(connection)  # It moves the start. The scores are too few to need one.
    values = {"start": _JOINED.start(connection), "count": _SEALED_AT_ONCE}
    expired_at: datetime | None = connection.value(_SQL["next_expired"], values)
    return expired_at


def join_due(transaction: Transaction, stored_through: datetime, settings: Spans) -> Joined:
    """Join some small traces that were due by a time. Every span that reached Kafka by then must be stored."""
    connection = transaction.connection
    rows = connection.tuples(_SQL["take"], (_OPEN.start(connection), stored_through, _TRACES_AT_ONCE, _BYTES_AT_ONCE))
    return join_rows(transaction, rows, stored_through, settings)


def join_rows(
    transaction: Transaction,
    rows: list[TupleRow],
    stored_through: datetime,
    settings: Spans,
    ready: Sequence[Draft] = (),
) -> Joined:
    """Join the traces of some locked rows, which are as the statement `take` gives them."""
    connection = transaction.connection
    waiting, without_ai, patient, provisional = [], [], set(), set()
    for has_ai, arrived_at, is_provisional, *row in rows:
        one = Waiting(*row)
        if not has_ai:
            without_ai.append(one.trace)
            continue
        waiting.append(one)
        if arrived_at + settings.give_up > stored_through:
            patient.add(one.trace)
        if is_provisional:
            provisional.add(one.trace)
    delete(connection, without_ai)
    found = verdicts_on(transaction, [one.trace for one in waiting]) if transaction.is_gated else {}
    erased = {trace for trace, verdict in found.items() if verdict.text_erased}
    left_out, running = join(transaction, waiting, found, settings.keep, patient - erased, provisional, ready)
    if running:
        awaited = text_columns([(*trace, span_id) for trace, span_id in running.items()], 3)
        connection.execute(_SQL["still_running"], (settings.give_up, *awaited))
    expired = {trace for trace, verdict in found.items() if verdict.text_expired}
    seal(connection, erased | (expired - running.keys()))
    return Joined(len(rows), left_out)


def verdicts_on(transaction: Transaction, traces: Collection[Trace]) -> dict[Trace, Verdict]:
    """The gate's verdict on each trace's spans as a whole. Their text is erased if any names an erased actor."""
    rows = transaction.connection.tuples(_SQL["facts"], text_columns(traces, 2)) if traces else []
    facts = [
        Facts(tenant, ended_at, began_at, arrived_at, urn, hashed_actors=actors, has_text=True, is_of_spans=True)
        for tenant, urn, began_at, ended_at, arrived_at, actors in rows
    ]
    return {
        (tenant, urn): verdict._replace(text_erased=verdict.text_erased or verdict.actor_erased)
        for (tenant, urn, *_), verdict in zip(rows, verdicts(transaction, facts), strict=True)
    }


def join(
    transaction: Transaction,
    waiting: list[Waiting],
    found: Mapping[Trace, Verdict],
    keep: timedelta,
    patient: Collection[Trace] = (),
    provisional: Collection[Trace] = (),
    ready: Sequence[Draft] = (),
) -> tuple[list[tuple[str, str]], dict[Trace, str]]:
    """Write the traces' outcomes. Returns the fields that did not fit, and the span that each unjoined trace awaits.

    `found` has the gate's verdicts: an erased actor's outcome has no actor, payloads or tags. The traces in
    `patient` are joined only if they are complete. Those in `provisional` begin their rewards' windows anew.
    `ready` has the drafts that were made before the transaction, and so without a verdict.
    """
    connection = transaction.connection
    digests: dict[Trace, str] = {}
    awaited: dict[Trace, str] = {}
    running: dict[Trace, str] = {}
    left_out: list[tuple[str, str]] = []

    def drafts() -> Iterator[Draft]:
        usable = {each.waiting.trace: each for each in ready if not found.get(each.waiting.trace, PASSES).text_erased}
        yield from usable.values()
        for one, spans in load(connection, [one for one in waiting if one.trace not in usable]):
            yield draft(one, spans, is_patient=one.trace in patient, is_erased=found.get(one.trace, PASSES).text_erased)

    def messages() -> Iterator[Outgoing]:
        for one, span_id, is_running, body, misfits in drafts():
            if span_id is not None:
                (running if is_running else awaited)[one.trace] = span_id
            if body is None:
                continue
            digests[one.trace] = digest(body)
            if digests[one.trace] != one.outcome_digest or one.trace in provisional:
                left_out.extend((name, one.trace_urn) for name in misfits)
                yield assembled_message(
                    one.trace_urn,
                    body,
                    one.spans,
                    renews_window=one.trace in provisional,
                    text_expired=found.get(one.trace, PASSES).text_expired,
                )

    if erased := sorted(trace for trace, verdict in found.items() if verdict.text_erased):
        remember(transaction, "calls", erased)  # By this the outcomes stage knows whose they were.
    outbox.post(connection, messages())
    if joined := [one.trace for one in waiting if one.trace not in running]:
        rows = [(*trace, digests.get(trace, ""), awaited.get(trace, "")) for trace in joined]
        noted = connection.tuples(_SQL["joined"], (keep, *text_columns(rows, 4)))
        # A reward is held while a trace with a provisional outcome is open.
        wake_rewards(connection, [(tenant_id, urn) for tenant_id, urn, was_provisional in noted if was_provisional])
    return left_out, running


def _without_personal(fields: dict[str, Any]) -> dict[str, Any]:
    """The model calls stay, without their errors' messages, since the outcome's cost is yet to be worked out."""
    kept = {name: value for name, value in fields.items() if name not in PERSONAL}
    if crash := read_crash(fields.get("error")):
        kept.setdefault("error_type", crash.get("type", "unknown"))
    if calls := as_list(fields.get("model_calls")):
        kept["model_calls"] = [call | {"error": bool(call.get("error"))} for call in map(as_dict, calls)]
    return kept


def seal_expired(connection: Connection, stored_through: datetime) -> int:
    """Seal some of the traces that had expired by a time, and count them. Every span up to then must be stored."""
    expired = connection.tuples(_SQL["expired"], (_JOINED.start(connection), stored_through, _SEALED_AT_ONCE))
    seal(connection, expired)
    return len(expired)


def seal(connection: Connection, traces: Collection[Trace]) -> None:
    """Delete the traces' spans, and take no more of them: alone, a late span would make a wrong outcome."""
    if traces:
        connection.execute(_SQL["seal"], columns(traces, 2))


def delete(connection: Connection, traces: Collection[Trace]) -> None:
    if traces:
        connection.execute(_SQL["delete"], text_columns(traces, 2))
