"""Outcomes as they wait in the queue of deferred events."""

from collections.abc import Collection
from datetime import datetime

import orjson

from scorestream.outcomes.arrival import PAYLOADS, Arrived
from scorestream.outcomes.mining import Nearness
from scorestream.outcomes.store.paths import load_miner
from scorestream.outcomes.work import HEAVY_SECONDS, Before, work_seconds
from scorestream.postgres.connection import Connection, text_columns
from scorestream.postgres.statements import statements
from scorestream.runtime import deferred
from scorestream.runtime.deferred import Deferred
from scorestream.scores.records import Trace
from scorestream_client.json_bytes import loads
from scorestream_client.kafka.topics import Topic

_SQL = statements(__file__)


def defer_heavy(connection: Connection, outcomes: list[Arrived], standing: Collection[Trace]) -> list[Arrived]:
    """Defer the outcomes that are much work, and return the others. `standing` are the traces that have an outcome."""
    rows = connection.tuples(_SQL["before"], text_columns(standing, 2)) if standing else []
    before = {(tenant, urn): Before(*rest) for tenant, urn, *rest in rows}
    light, heavy = [], []
    for outcome in outcomes:
        if (work := work_seconds(outcome, before.get(outcome.trace))) <= HEAVY_SECONDS:
            light.append(outcome)
        else:
            heavy.append(Deferred(outcome.trace[0], Topic.OUTCOMES, outcome.arrived_at, work, packed(outcome)))
    deferred.defer(connection, heavy)
    return light


def packed(outcome: Arrived) -> bytes:
    """A line of JSON with what the body does not say, and then the body."""
    head = outcome.timestamp, outcome.arrived_at, outcome.version, outcome.repeat_key, outcome.anonymous
    return orjson.dumps((*head, outcome.text_expired, outcome.keyed, outcome.renews_window)) + b"\n" + outcome.body


def unpacked(payload: bytes) -> Arrived:
    head, _, body = payload.partition(b"\n")
    sent_at, read_at, version, repeat_key, *flags = orjson.loads(head)
    timestamp, arrived_at = map(datetime.fromisoformat, (sent_at, read_at))
    fields = {name: value for name, value in loads(body).items() if name not in PAYLOADS}
    trace = fields["tenant_id"], fields["trace_urn"]
    return Arrived(trace, timestamp, version, arrived_at, fields, body, repeat_key, *flags)


def compare_ahead(connection: Connection, outcomes: list[Arrived]) -> Nearness:
    """Mine the outcomes and store nothing, so that their transaction finds its long comparisons already made."""
    miner = load_miner(connection, [outcome.fields for outcome in outcomes], ())
    for outcome in outcomes:
        miner.measure(outcome.fields)
        miner.count(outcome.fields, 1)
    return miner.nearness
