"""Storing records: the standing version of each, and the tallies of their traces."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from operator import itemgetter

from scorestream.postgres.connection import columns, text_columns
from scorestream.postgres.statements import statements
from scorestream.scores.kept import MOST_KEPT, KeptRecord, kept_form, kept_version_of
from scorestream.scores.metrics import UNIT_SCALE, metric_rules, number_scale, read_value, unscored_metrics
from scorestream.scores.records import OFFLINE_SCORE, Record, Trace
from scorestream.scores.store.transactions import Transaction
from scorestream.scores.tally import Tally
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import encode
from scorestream_client.rules import Rules

_SQL = statements(__file__, OFFLINE_SCORE=OFFLINE_SCORE)
_COPIED = (
    *("tenant_id", "trace_urn", "kind", "id", "timestamp", "confidence", "version", "feedback_type"),
    *("feedback_source", "metric", "actor_urn", "comment"),
)
_copied_fields = itemgetter(*_COPIED)
_COLUMNS = (*_COPIED, "score", "origin_urn", "signal_id", "details")
_CAUSED = "other_trace"
_DETAILS = ("metadata", "value", "scale", "falling", "session_id", "step_id", "expired")

Key = tuple[str, str, str, str]
_key_of: Callable[[Record], Key] = itemgetter("tenant_id", "trace_urn", "kind", "id")


def store_records(
    transaction: Transaction, records: list[Record], tallies: dict[Trace, Tally], kept: dict[Trace, list[KeptRecord]]
) -> list[Record]:
    """Store the records that are newer than their stored versions, and return them.

    The caller must have locked their traces. `tallies` covers each trace with a row in `records`, and `kept` each
    with kept records. Both are updated, and the caller stores them.
    """
    latest: dict[Key, Record] = {}
    for record in records:
        key = _key_of(record)
        if key not in latest or record["version"] > latest[key]["version"]:
            latest[key] = record
    if kept:
        _make_way_in_kept(latest, kept)
    _make_way_in_table(transaction, latest, tallies)

    rows: dict[Key, Record] = {}
    for key, record in latest.items():
        if (short := kept_form(record)) and len(others := kept.setdefault(key[:2], [])) < MOST_KEPT:
            others.append(short)
        else:
            rows[key] = record
    if rows:
        transaction.connection.copy_in("records", _COLUMNS, _tallied_rows(rows, tallies, transaction.rules))
    _refresh_times(transaction, tallies)
    named = (record for record in rows.values() if record["metric"] and record["score"] is not None)
    if scales := {_scale_of(record, transaction.rules) for record in named}:
        transaction.connection.execute(_SQL["note_scales"], columns(sorted(scales), 5))
    return list(latest.values())


def _make_way_in_kept(latest: dict[Key, Record], kept: dict[Trace, list[KeptRecord]]) -> None:
    """Where a record of `latest` has a kept version, drop the older of the two."""
    for key, record in list(latest.items()):
        if (others := kept.get(key[:2])) and (standing := kept_version_of(record, others)):
            if standing[0] >= record["version"]:
                del latest[key]
            else:
                others.remove(standing)


def _make_way_in_table(transaction: Transaction, latest: dict[Key, Record], tallies: dict[Trace, Tally]) -> None:
    """Where a record of `latest` has a version in `records`, drop the older of the two."""
    connection, rules = transaction.connection, transaction.rules
    if known := [key for key in latest if key[:2] in tallies]:
        replaced = []
        for tenant, urn, kind, record_id, version, *old in connection.tuples(_SQL["standing"], text_columns(known, 4)):
            key = tenant, urn, kind, record_id
            if version >= latest[key]["version"]:
                del latest[key]
                continue
            replaced.append(key)
            source, metric, score, confidence, timestamp = old
            if score is not None:
                tallies[tenant, urn].remove(source, metric, score, confidence, timestamp, rules, kind == _CAUSED)
        if replaced:
            connection.execute(_SQL["delete"], text_columns(replaced, 4))


def overwrite_records(transaction: Transaction, records: list[Record]) -> None:
    """Store indirect records whatever their stored versions. The caller must then count their traces' tallies again."""
    keys = set(map(_key_of, records))
    transaction.connection.execute(_SQL["delete"], text_columns(keys, 4))
    store_records(transaction, records, {}, {})


def _tallied_rows(latest: dict[Key, Record], tallies: dict[Trace, Tally], rules: Rules) -> Iterator[tuple[object, ...]]:
    """Yield each record's row and add it to its tally, so that Postgres stores rows while more are tallied."""
    for (tenant, urn, kind, _), record in latest.items():
        source, metric, timestamp = record["feedback_source"], record["metric"], record["timestamp"]
        score, confidence, details = record["score"], record["confidence"], None
        if "value" in record:
            score = _score_now(record, rules)
        if (
            "value" in record
            or record["metadata"] is not None
            or "step_id" in record
            or kind == "placed"
            or "expired" in record
        ):
            details = encode({name: detail for name in _DETAILS if (detail := record.get(name)) is not None})
        tally = tallies.get((tenant, urn)) or tallies.setdefault((tenant, urn), Tally.empty(rules))
        if score is not None:
            tally.add(source, metric, score, confidence, timestamp, rules, kind == _CAUSED)
        yield *_copied_fields(record), score, record.get("origin_urn"), record.get("signal_id"), details


def _score_now(record: Record, rules: Rules) -> float | None:
    """Read the value again, since the rules may have changed. If they refuse it, the record keeps its score."""
    with suppress(InvalidEvent):
        metric = metric_rules(rules, record["metric"])
        return read_value(record["feedback_source"], record["value"], record.get("scale"), metric, "falling" in record)
    return record["score"]


def _scale_of(record: Record, rules: Rules) -> tuple[str | None, str, str, float, float]:
    low, high = record.get("scale", UNIT_SCALE) if "value" in record else (0.0, 0.0)
    if rules.scoring.default_scale and "scale" not in record and type(record.get("value")) in (int, float):
        low, high = number_scale(metric_rules(rules, record["metric"])) or UNIT_SCALE
    return record["metric"], record["tenant_id"], str(record["feedback_source"]), low, high


def _refresh_times(transaction: Transaction, tallies: dict[Trace, Tally]) -> None:
    """Read `first_at` and `last_at` again for the tallies in which they are stale."""
    if stale := [trace for trace, tally in tallies.items() if tally.times_are_stale]:
        names = {metric for trace in stale for _, metric, _ in tallies[trace].cells if metric}
        unscored = unscored_metrics(transaction.rules, names)
        for tenant, urn, *times in transaction.connection.tuples(_SQL["times"], (*columns(stale, 2), unscored)):
            tally = tallies[tenant, urn]
            (tally.first_at, tally.last_at), tally.times_are_stale = times, False


def keep_offline_apart(transaction: Transaction, is_offline: Mapping[Trace, bool]) -> dict[Trace, Tally]:
    """Let what offline outcomes gave these traces count on the offline ones, and on no other.

    Such a record keeps its row either way, since a later outcome can move its trace. Returns the tallies that changed.
    """
    rows = [(*trace, flag) for trace, flag in is_offline.items()]
    changed = transaction.connection.tuples(_SQL["keep_offline_apart"], columns(rows, 3)) if rows else ()
    return read_again(transaction, sorted(set(changed)))


def count_again(transaction: Transaction, traces: list[Trace]) -> dict[Trace, Tally]:
    """Build a new tally for each of these traces that has a row in `records`."""
    return _counted(transaction, traces, (), None)


def read_again(transaction: Transaction, traces: list[Trace]) -> dict[Trace, Tally]:
    """As `count_again`. During a `rescore`, each value is first read by the new rules, and its score is stored."""
    moved: list[tuple[object, ...]] = []
    tallies = _counted(transaction, traces, (), None if transaction.rescoring_from is None else moved)
    if moved:
        transaction.connection.execute(_SQL["set_scores"], columns(moved, 5))
    return tallies


def previewed(transaction: Transaction, traces: list[Trace], without_indirect: Collection[str]) -> dict[Trace, Tally]:
    """The tallies that `read_again` would give, without the indirect signals of some metrics. It stores nothing."""
    return _counted(transaction, traces, without_indirect, [])


def _counted(
    transaction: Transaction,
    traces: list[Trace],
    without_indirect: Collection[str],
    moved: list[tuple[object, ...]] | None,
) -> dict[Trace, Tally]:
    """Given `moved`, it reads each value again, and adds there the key and score of each record that changes."""
    rules, tallies = transaction.rules, dict[Trace, Tally]()
    rows = transaction.connection.tuples(_SQL["records"], (*columns(traces, 2), [*without_indirect])) if traces else ()
    for tenant, urn, kind, record_id, source, metric, score, confidence, timestamp, value, scale, falling in rows:
        tally = tallies.get((tenant, urn)) or tallies.setdefault((tenant, urn), Tally.empty(rules))
        if score is None:
            continue
        if moved is not None and value is not None:
            with suppress(InvalidEvent):  # As in `_score_now`.
                stored, score = score, read_value(source, value, scale, metric_rules(rules, metric), falling)
                if score != stored:
                    moved.append((tenant, urn, kind, record_id, score))
        tally.add(source, metric, score, confidence, timestamp, rules, kind == _CAUSED)
    return tallies
