"""While a backup holds a snapshot, Postgres keeps every deleted row. The polls of our queues must not pay for them."""

from functools import partial

import psycopg
import pytest

from scorestream.evaluations.store import leases
from scorestream.postgres import floors, sweeps
from scorestream.postgres.database import database
from scorestream.rewards import freezing, pending
from scorestream.runtime import outbox
from scorestream.scores.store import transactions
from scorestream.spans.store import joining
from scorestream.upkeep.rescore_walks import brought_up_to_date
from scorestream_client.kafka.topics import Outgoing, Topic

BUFFERS = """SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
             WHERE relnamespace = 'scorestream'::regnamespace"""
PENDING = """INSERT INTO pending_rewards
             SELECT 't', md5(n::text), now() - interval '1 hour' + n * interval '1 ms' FROM generate_series(1, %s) n"""
RESULTS = """INSERT INTO results (tenant_id, trace_urn, outside, record_id, version, feedback_result_id,
                                  feedback_definition_id, name, status, last_ts, higher_is_better, history, due_at)
             SELECT 't', gen_random_uuid(), false, 'j', 'v', 'r', 'd', 'j', 'none', now(), true, n %% 2 = 0,
                    now() - interval '1 hour' + n * interval '1 ms'
             FROM generate_series(1, %s) n"""
TRACES = """INSERT INTO span_traces
                (tenant_id, trace_urn, state, spans, size, has_root, has_ai, actors, arrived_at, due_at)
            SELECT 't', gen_random_uuid(), state, 1, 1, true, true, '{}', now(),
                   now() - interval '1 hour' + n * interval '1 ms'
            FROM generate_series(1, %s) n, unnest('{open,joined}'::text[]) state"""
FEW, MANY = 5_000, 20_000


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site()
    with psycopg.connect(site.database_url) as backup:
        backup.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        yield site


@pytest.fixture
def connection(site):
    with database(site.settings) as connection:
        yield connection


@pytest.fixture
def clock(monkeypatch):
    """The sweeps' clock, which stands still unless a test moves it."""
    seconds = [1.0]
    monkeypatch.setattr(sweeps, "monotonic", lambda: seconds[0])
    return seconds


def assert_flat(connection, churn, poll):
    """With dead rows, and with five times as many, the poll reads no more buffers than a taller index explains.

    The cost without any is mostly the planner's, which reads a page of each empty index of the statement's tables.
    """
    costs = []
    for rows in (0, FEW, MANY):
        churn(rows)
        for _ in range(2):  # The first poll may be a sweep.
            with transactions.shared(connection) as transaction:
                before = connection.value(BUFFERS)
                poll(transaction)
                cost = connection.value(BUFFERS) - before
        costs.append(cost)
    assert 0 < costs[2] <= min(costs[:2]) + 6, costs


def test_the_reward_poll_and_a_freeze_have_flat_cost(site, connection, clock):
    def churn(rows):
        site.sql(PENDING, rows)
        site.sql("DELETE FROM pending_rewards")

    def poll(transaction):
        assert pending.any_due(connection) is None
        assert freezing.freeze(transaction, brought_up_to_date, transaction.now, None) == 0
        assert not freezing.more_due(connection, transaction.now)

    assert_flat(connection, churn, poll)


def test_a_reward_that_comes_overdue_waits_only_for_the_next_sweep(site, connection, clock):
    site.sql(PENDING, FEW)
    site.sql("DELETE FROM pending_rewards")
    assert pending.any_due(connection) is None
    site.sql(PENDING, 1)
    assert pending.any_due(connection) is None
    clock[0] += 2 * (FEW + MANY) / sweeps.SWEPT_ROWS_A_SECOND
    assert pending.any_due(connection)
    assert pending.any_due(connection), "the polls between sweeps must not pass a row that is still there"
    site.sql("DELETE FROM pending_rewards")


def test_the_evaluations_poll_and_a_claim_have_flat_cost(site, connection, clock):
    def churn(rows):
        site.sql(RESULTS, rows)
        site.sql("UPDATE results SET due_at = NULL WHERE due_at IS NOT NULL")

    def poll(transaction):
        assert not leases.any_due(connection, ["d"])
        assert leases.claim(transaction, {"d": 5}, site.settings.evaluations) == []

    assert_flat(connection, churn, poll)
    site.sql("UPDATE results SET due_at = now() WHERE trace_urn IN (SELECT trace_urn FROM results LIMIT 2)")
    assert leases.any_due(connection, ["d"])
    with transactions.shared(connection) as transaction:
        assert len(leases.claim(transaction, {"d": 5}, site.settings.evaluations)) == 2


def test_the_joiners_polls_have_flat_cost(site, connection, clock):
    def churn(rows):
        site.sql(TRACES, rows)
        site.sql("DELETE FROM span_traces")

    def poll(transaction):
        assert joining.next_due(connection) is joining.next_expired(connection) is None
        assert joining.join_due(transaction, transaction.now, site.settings.spans).traces == 0
        assert joining.seal_expired(connection, transaction.now) == 0

    assert_flat(connection, churn, poll)
    site.sql(TRACES, 1)
    clock[0] += 2 * (FEW + MANY) / sweeps.SWEPT_ROWS_A_SECOND
    assert joining.seal_expired(connection, joining.next_expired(connection)) == 1
    with transactions.shared(connection) as transaction:
        assert joining.join_due(transaction, joining.next_due(connection), site.settings.spans).traces == 1


def test_the_poll_for_wakes_has_flat_cost(site, connection):
    def churn(rows):
        pending.wake_rewards(connection, [("t", str(number)) for number in range(rows)])
        while pending.any_woken(connection):
            with transactions.shared(connection):
                pending.release_woken(connection)

    def poll(_):
        assert not pending.any_woken(connection)
        assert not pending.release_woken(connection)

    assert_flat(connection, churn, poll)


def send_through(site, connection, rows):
    site.sql(
        "INSERT INTO outbox (topic, keys, payloads) SELECT 'scores', '{k}', '{v}' FROM generate_series(1, %s)", rows
    )
    sent = []
    outbox.send_all(connection, sent.extend, pytest.fail)
    assert sent.count(Outgoing(Topic.SCORES, b"k", b"v")) == rows


def test_the_outbox_polls_have_flat_cost(site, connection):
    def poll(_):
        assert not outbox.send_some(connection, pytest.fail)
        assert outbox.sent_through(connection, 10**9)
        assert outbox.age_seconds(connection) == 0

    assert_flat(connection, partial(send_through, site, connection), poll)


def test_a_floor_never_passes_a_message_whose_transaction_is_still_open(site, connection):
    late, sent = Outgoing(Topic.SCORES, b"late", b"late"), []
    with database(site.settings) as slow, slow.transaction():
        outbox.post(slow, [late])
        send_through(site, connection, 3 * floors.STEP)
    outbox.send_all(connection, sent.extend, pytest.fail)
    assert sent == [late]
