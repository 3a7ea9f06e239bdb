"""The ceiling of each step that workers take in turns. One thread here runs the step alone, with no worker."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import orjson

from benchmarks.draining import check_rewards
from benchmarks.report import Figure
from benchmarks.stream import EVENTS_A_TRACE, plain_stream
from scorestream.kafka.publisher import Publisher
from scorestream.postgres.database import database
from scorestream.rewards import freezing
from scorestream.runtime import outbox
from scorestream.scores.rollups import RollupDelta
from scorestream.scores.store import transactions
from scorestream.scores.store.rollups import add_changes
from scorestream.scores.store.traces import Rewrite
from scorestream.upkeep.rescore_walks import brought_up_to_date
from scorestream.worker import stages
from scorestream_client.kafka.topics import Outgoing, Topic

TRACES = 20_000
BATCH = 200
SESSION_TRACES = 5
CONFIG = '[scoring]\ninfer_retries = "5m"'


def measure(bench):
    traces = BATCH * bench.scaled(TRACES // BATCH)
    stream = plain_stream(EVENTS_A_TRACE * traces, tenants=["acme"], expected_steps=False)
    outcomes = [
        orjson.loads(event.value) | {"session_id": f"session-{number // SESSION_TRACES}", "input": f"question {number}"}
        for number, event in enumerate(event for event in stream.events if event.topic == "outcomes")
    ]
    with bench.site(CONFIG) as site, database(site.settings) as connection:
        publisher = Publisher(site.settings)
        publisher.connect()

        def send():
            while outbox.send_some(connection, publisher.deliver):
                pass

        records = []
        yield _rate("one tenant's outcomes", traces, lambda: records.extend(_store_outcomes(connection, outcomes)))
        _run(connection, stages.records, [record.value for record in records])
        yield _rate("freezing rewards", traces, lambda: _freeze(connection))
        yield _rate("the outbox, with rewards", traces, send)
        check_rewards(site, stream)

        rating = {"tenant_id": "acme", "feedback_source": "USER_RATING", "score": 1}
        sessions = [orjson.dumps(rating | {"session_id": each["session_id"]}) for each in outcomes[::SESSION_TRACES]]
        yield _rate("indirect signals", len(sessions), lambda: _run(connection, stages.signals, sessions))
        assert site.sql("SELECT count(*) FROM placed_signals") == [{"count": len(sessions)}]
        send()

        joined = plain_stream(EVENTS_A_TRACE * traces, payload_bytes=2_000).events
        with connection.transaction():
            outbox.post(connection, (Outgoing(Topic.OUTCOMES, e.key, e.value) for e in joined if e.topic == "outcomes"))
        yield _rate("the outbox, with the joiner's outcomes of 2 kB", traces, send)

        batches = bench.scaled(1_000)
        changes = _changes(connection, [("acme", outcome["trace_urn"]) for outcome in outcomes[-BATCH:]])
        yield _rate("batches that add to the same cells", batches, lambda: _add(connection, changes, batches))


def _rate(name, count, step):
    started = time.perf_counter()
    step()
    return Figure(name, count / (time.perf_counter() - started), "a second")


def _run(connection, stage, values, **options):
    """Store the messages a batch at a time, and return those that the stage yields."""
    yielded, now = [], int(1000 * time.time())
    for first in range(0, len(values), BATCH):
        batch = [
            SimpleNamespace(offset=offset, timestamp=now, key=None, value=value, headers=())
            for offset, value in enumerate(values[first : first + BATCH], first)
        ]
        with transactions.shared(connection) as transaction:
            yielded += stage(transaction, batch, **options).messages
    return yielded


def _store_outcomes(connection, outcomes):
    return _run(connection, stages.outcomes, list(map(orjson.dumps, outcomes)), reward_window=timedelta(0))


def _freeze(connection):
    frozen, now = True, datetime.now(UTC)
    while frozen:
        with transactions.shared(connection) as transaction:
            frozen = freezing.freeze(transaction, brought_up_to_date, now, None)


def _changes(connection, traces):
    """What a batch of these traces adds to the cells."""
    with transactions.shared(connection) as transaction:
        delta = RollupDelta(transaction.rules.scoring.half_life)
        for row in Rewrite(transaction, traces).finish():
            delta.add(row)
    return delta.changes()


def _add(connection, changes, batches):
    for _ in range(batches):
        with transactions.shared(connection):
            add_changes(connection, changes)
