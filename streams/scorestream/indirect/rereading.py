"""Bringing indirect signals to other rules."""

from psycopg.rows import TupleRow

from scorestream.evaluations.store.outside import judges_directions
from scorestream.indirect.signal import read
from scorestream.indirect.store import Key, loaded, lock_signals, place, record_now
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import declared_name
from scorestream.scores.records import Trace
from scorestream.scores.store.records import overwrite_records, previewed
from scorestream.scores.store.transactions import Transaction
from scorestream.scores.tally import Tally
from scorestream_client.rules import Rules

_SQL = statements(__file__)


def changed_metrics(connection: Connection, old: Rules, new: Rules) -> list[str]:
    """The indirect signals' metrics that the two sets of rules declare differently, or that only one declares."""
    if old.metrics == new.metrics:
        return []
    return [name for (name,) in connection.tuples(_SQL["metrics"]) if is_declared_differently(name, old, new)]


def is_declared_differently(metric: str, old: Rules, new: Rules) -> bool:
    return old.metrics.get(declared_name(old, metric)) != new.metrics.get(declared_name(new, metric))


def placed_on(connection: Connection, traces: list[Trace]) -> list[TupleRow]:
    """The tenant_id, id and metric of each signal that counts on these traces."""
    return connection.tuples(_SQL["on_traces"], columns(traces, 2))


def place_again(transaction: Transaction, keys: list[Key]) -> set[Trace]:
    """Place these signals by the transaction's rules. The caller must then count the returned traces' tallies again.

    Records are stored at once on the traces that have a score. The sink stores the others.
    """
    connection, touched = transaction.connection, set[Trace]()
    if keys:
        lock_signals(connection)
    for page in loaded(connection, keys):
        records = place(transaction, page)
        traces = columns({(record["tenant_id"], record["trace_urn"]) for record in records}, 2)
        touched.update(connection.tuples(_SQL["scored"], traces))
        overwrite_records(transaction, [r for r in records if (r["tenant_id"], r["trace_urn"]) in touched])
    return touched


def previewed_tallies(transaction: Transaction, metrics: list[str], traces: list[Trace]) -> dict[Trace, Tally]:
    """The traces' tallies by the transaction's rules, as they would be after `place_again`. It stores nothing."""
    tallies = previewed(transaction, traces, without_indirect=metrics)
    connection, rules = transaction.connection, transaction.rules
    if metrics:
        judged = judges_directions(connection)
        for page in loaded(connection, [row[:2] for row in placed_on(connection, traces) if row[2] in metrics]):
            for one in page:
                if (reading := read(one.fields, rules)).score is not None:
                    _, record = record_now(one, reading, "", rules, judged)
                    tally = tallies.setdefault((one.tenant_id, record["trace_urn"]), Tally.empty(rules))
                    score = record["score"] or 0.0
                    tally.add(reading.source, one.metric, score, record["confidence"], record["timestamp"], rules)
    return tallies
