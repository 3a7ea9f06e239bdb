"""The layers of the traces that have both an assembled and a published outcome. Other traces have no row here."""

from collections.abc import Collection, Mapping

import orjson

from scorestream.outcomes.arrival import Arrived, arrive, without_text
from scorestream.outcomes.overlay import Layers, is_assembled, laid_over, stripped
from scorestream.postgres.connection import Connection, columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.records import Trace
from scorestream.scores.store.tombstones import Tombstones
from scorestream.scores.store.transactions import Transaction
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
    erased = Tombstones(transaction, (("calls", urn) for _, urn in both))
    for (tenant, urn), pair in both.items():
        earliest = min(min(layer.timestamp, layer.arrived_at) for layer in pair)
        if any(layer.anonymous for layer in pair) or erased.covers("calls", urn, tenant, earliest):
            both[tenant, urn] = Layers(*map(stripped, pair))
    expired = _with_expired_text(transaction, both)
    for trace in expired:
        both[trace] = Layers(*map(without_text, both[trace]))
    if changed := [
        (*layer.trace, is_assembled(layer.version), layer.version, layer.arrived_at, layer.body.decode())
        for pair in both.values()
        for layer in pair
        if layer is not stored.get((layer.trace, is_assembled(layer.version)))
    ]:
        connection.execute(_SQL["put"], columns(changed, 6))
    return {trace: laid_over(pair)._replace(text_expired=trace in expired or None) for trace, pair in both.items()}


def _with_expired_text(transaction: Transaction, both: Mapping[Trace, Layers]) -> set[Trace]:
    """The traces whose outcome has had payloads that are now too old. It has the time of its earlier layer."""
    if not (horizons := transaction.horizons):
        return set()
    old = {t for t, pair in both.items() if any(horizons.strips(t[0], one.timestamp, one.arrived_at) for one in pair)}
    expired = {trace for trace in old if any(without_text(layer).text_expired for layer in both[trace])}
    return expired.union(transaction.connection.tuples(_SQL["text_expired"], text_columns(old, 2)) if old else ())


def _read(connection: Connection, statement: str, traces: Collection[Trace]) -> dict[Key, Arrived]:
    layers = {}
    for version, arrived_at, body in connection.tuples(_SQL[statement], text_columns(traces, 2)) if traces else ():
        fields = orjson.loads(body)
        if "timestamp" in fields:
            fields["timestamp"] = read_time(fields["timestamp"])
        layer = arrive(fields, arrived_at)._replace(version=version)
        layers[layer.trace, is_assembled(version)] = layer
    return layers
