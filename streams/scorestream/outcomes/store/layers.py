"""The layers of the traces that have both an assembled and a published outcome. Other traces have no row here."""

from collections.abc import Collection, Mapping

from scorestream.outcomes.arrival import Arrived, arrive, without_text
from scorestream.outcomes.overlay import Layers, is_assembled, laid_over, stripped
from scorestream.outcomes.store.admitting import facts_of
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.scores.store.gate import verdicts
from scorestream.scores.store.transactions import Transaction
from scorestream_client.json_bytes import loads
from scorestream_schemas.fields import read_time

_SQL = statements(__file__)

Key = tuple[Trace, bool]
"""A trace, and whether the layer is its assembled one."""


def overlaid(transaction: Transaction, outcomes: list[Arrived], standing: Mapping[Trace, str]) -> dict[Trace, Arrived]:
    """The outcome of each of these traces that has both layers, which this stores.

    `standing` has the versions of their standing outcomes, which the caller must have locked. A batch of new traces
    without spans runs no statement.
    """
    connection = transaction.connection
    traces = {outcome.trace for outcome in outcomes if is_assembled(outcome.version)}
    traces.update(trace for trace, version in standing.items() if is_assembled(version))
    stored = _read(connection, "layers", standing)
    layered = {trace for trace, _ in stored}
    if not (traces := traces | layered):
        return {}
    sent = [(o.trace, is_assembled(o.version), o) for o in outcomes if o.trace in traces]
    # Until its other layer comes, a trace's only layer is its standing outcome.
    gaining = {trace for trace, kind, _ in sent if trace in standing and kind != is_assembled(standing[trace])}
    layers = stored | _read(connection, "standing", gaining - layered)
    for trace, kind, outcome in sent:
        if (trace, kind) not in layers or outcome.version > layers[trace, kind].version:
            layers[trace, kind] = outcome
    both = {
        t: Layers(layers[t, True], layers[t, False]) for t in traces if (t, True) in layers and (t, False) in layers
    }
    laid = {trace: laid_over(pair) for trace, pair in both.items()}
    if transaction.is_gated:
        _hold_to_gate(transaction, both, laid)
    if changed := [
        (*layer.trace, is_assembled(layer.version), layer.version, layer.arrived_at, layer.body.decode())
        for pair in both.values()
        for layer in pair
        if layer is not stored.get((layer.trace, is_assembled(layer.version)))
    ]:
        connection.execute(_SQL["put"], columns(changed, 6))
    return laid


def _hold_to_gate(transaction: Transaction, both: dict[Trace, Layers], laid: dict[Trace, Arrived]) -> None:
    """Where one layer has lost its text, take it from the other layer and from the outcome that they make."""
    rows = transaction.connection.tuples(_SQL["text_expired"], text_columns(both, 2))
    expired_before = {(tenant, urn): (session_id, repeat_key) for tenant, urn, session_id, repeat_key in rows}
    facts = [facts_of(layer)._replace(has_text=True) for pair in both.values() for layer in pair]
    found = iter(verdicts(transaction, facts))
    for trace, pair in both.items():
        its = next(found), next(found)
        if any(layer.anonymous for layer in pair) or any(verdict.text_erased for verdict in its):
            pair = both[trace] = Layers(*map(stripped, pair))
            laid[trace] = laid_over(pair)
        bare = Layers(*map(without_text, pair))
        is_old = any(verdict.text_expired for verdict in its) or any(layer.text_expired for layer in pair)
        if trace in expired_before or (is_old and any(layer.text_expired for layer in bare)):
            repeat_key = _repeat_key(pair, laid[trace], expired_before.get(trace))
            both[trace] = bare
            laid[trace] = laid_over(bare)._replace(
                text_expired=True, repeat_key=repeat_key, keeps_results=trace in expired_before
            )


def _repeat_key(pair: Layers, laid: Arrived, before: tuple[str | None, str | None] | None) -> str | None:
    """The key that the outcome would have with its input. `before` is the stored outcome's session and key."""
    if laid.anonymous:
        return None
    session_id = laid.fields.get("session_id")
    known = (
        (session_id, pair.published.repeat_key),
        before or (None, None),
        (session_id, laid.repeat_key),
        (pair.assembled.fields.get("session_id"), pair.assembled.repeat_key),
    )
    return next((key for its_session, key in known if key and its_session == session_id), None)


def _read(connection: Connection, statement: str, traces: Collection[Trace]) -> dict[Key, Arrived]:
    layers = {}
    for version, arrived_at, body in connection.tuples(_SQL[statement], text_columns(traces, 2)) if traces else ():
        fields = loads(body)
        if "timestamp" in fields:
            fields["timestamp"] = read_time(fields["timestamp"])
        layer = arrive(fields, arrived_at)._replace(version=version)
        layers[layer.trace, is_assembled(version)] = layer
    return layers
