"""Storing the results that signals carry."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import orjson

from scorestream.evaluations.messages import call_messages, result_message
from scorestream.evaluations.outside import Directions, outside_result, reread
from scorestream.postgres.connection import Connection, columns
from scorestream.postgres.statements import statements
from scorestream.runtime import outbox
from scorestream.scores.metrics import folded, metric_rules
from scorestream.scores.records import Record, Trace
from scorestream_client.errors import InvalidEvent
from scorestream_client.json_bytes import encode
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.rules import Rules
from scorestream_schemas import FeedbackSignal

_SQL = statements(__file__)
_TRACES_AT_ONCE = 200  # Results are large, as they hold their calls.


class Outside(NamedTuple):
    """One signal's result, encoded at once, since parsed calls take many times their size."""

    record: Record
    higher_is_better: bool
    name: str
    row: bytes
    messages: list[Outgoing]


def judges_directions(connection: Connection) -> Directions:
    return {folded(name): higher for name, higher in connection.tuples(_SQL["judges"])}


def read_outside(signal: FeedbackSignal, record: Record, rules: Rules, judged: Directions) -> Outside:
    return _encoded(record, outside_result(signal, record, rules, judged))


def without_calls(result: Outside) -> Outside:
    return _encoded(result.record, orjson.loads(result.row) | {"calls": []})


def _encoded(record: Record, result: dict[str, Any]) -> Outside:
    told = result if result["status"] else result | {"status": "skipped", "error": "Retracted."}
    row = encode(result | {"record_id": record["id"], "version": record["version"]})
    messages = [*call_messages(result, result["calls"] or ()), result_message(told)]
    return Outside(record, result["higher_is_better"], result["name"], row, messages)


def store_outside(connection: Connection, results: Iterable[Outside]) -> None:
    """The latest version of each signal stands, as among the records."""
    latest = {
        (one.record["trace_urn"], one.record["tenant_id"], one.record["id"]): one
        for one in sorted(results, key=lambda one: one.record["version"])
    }
    if latest:
        connection.execute(_SQL["store"], ((b"[%b]" % b",".join(latest[key].row for key in sorted(latest))).decode(),))
        standing = [one for one in latest.values() if one.record["score"] is not None]
        names = {(one.name, one.record["tenant_id"], one.higher_is_better) for one in standing}
        connection.execute(_SQL["note_names"], columns(sorted(names), 3))


def reread_outside(connection: Connection, old: Rules, new: Rules) -> None:
    """Bring the results of each changed metric to the new rules. Call it in the transaction that stores them."""
    if names := changed_names(connection, [old], new):
        reread_results(connection, new, names, connection.tuples(_SQL["traces_with"], (names,)))
        note_names_again(connection, names)


def changed_names(connection: Connection, earlier: list[Rules], new: Rules) -> list[str]:
    """The names of outside results whose metric has other rules in `new` than in any of `earlier`."""
    sent = connection.tuples(_SQL["names"])
    return [name for (name,) in sent if any(metric_rules(old, name) != metric_rules(new, name) for old in earlier)]


def reread_results(connection: Connection, rules: Rules, names: list[str], traces: Collection[Trace]) -> None:
    """Bring these traces' outside results of these names to the rules, and post those that change."""
    judged, waiting = judges_directions(connection), iter(sorted(traces))
    while names and (page := list(islice(waiting, _TRACES_AT_ONCE))):
        changed = []
        for row in connection.dicts(_SQL["readings"], (*columns(page, 2), names)):
            with suppress(InvalidEvent):  # As its record does, a result that the rules refuse keeps its figures.
                figures = reread(row["name"], row["reading"], rules, judged)
                if any(row[name] != figure for name, figure in figures.items()):
                    changed.append(row | figures)
        stored = connection.dicts(_SQL["set_figures"], (encode(changed).decode(),))
        outbox.post(connection, map(result_message, stored))


def note_names_again(connection: Connection, names: list[str]) -> None:
    """Note the directions that these names' results now have. It locks nothing until it has read them all."""
    if names:
        connection.execute(_SQL["note_names_again"], {"names": names})
