"""What aiokafka's own fetcher is made to ask of two brokers. Real brokers cannot be held to these moments."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock

import pytest
from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.consumer.subscription_state import SubscriptionState

from scorestream.runtime.batches import Incoming
from scorestream.runtime.health import Health
from scorestream.runtime.seam import feed, pace
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.kafka.topics import Topic
from scorestream_client.settings import Settings

SIGNALS, RECORDS = (topic.named(Settings()) for topic in (Topic.SIGNALS, Topic.RECORDS))
BOTH = {SIGNALS, RECORDS}
NEAR, FAR = 0, 1


class Brokers:
    """Each leads the partitions of its own number."""

    def __init__(self):
        self.state, client = SubscriptionState(), MagicMock(_metadata_max_age_ms=1_000)
        client.cluster.leader_for_partition = lambda at: at.partition
        self.fetcher = Fetcher(client, self.state)
        self.fetcher._fetch_task.cancel()
        self.state.subscribe(BOTH)
        self.assign(BOTH)

    def assign(self, topics):
        self.state.assign_from_subscribed({TopicPartition(topic, broker) for topic in topics for broker in (NEAR, FAR)})
        self.assignment = self.state.subscription.assignment
        for at in self.assignment.tps:
            self.state.seek(at, 0)

    def asked(self, busy=()):
        """The topics that are fetched from each broker, while the busy ones have yet to answer."""
        self.fetcher._in_flight = set(busy)
        fetches, _, seconds, _, _ = self.fetcher._get_actions_per_node(self.assignment)
        assert seconds >= 0.001
        return {broker: {topic for topic, _ in request.topics} for broker, request in fetches}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0.0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr(pace, "time", clock)
    return clock


def test_a_broker_that_missed_a_round_for_a_fetch_of_records_is_free_for_the_next(clock):
    async def fetch():
        brokers = Brokers()
        pacing = pace.Pace(brokers.fetcher, RECORDS, Wakeups(), lambda: False)
        assert brokers.asked() == {NEAR: BOTH, FAR: BOTH}
        for _ in range(2):
            assert brokers.asked() == {}
            pacing.fetch_records()
            assert brokers.asked() == {NEAR: {RECORDS}, FAR: {RECORDS}}
            clock.seconds += 0.2
            assert brokers.asked(busy=[FAR]) == {NEAR: BOTH}
            pacing.fetch_records()
            assert brokers.asked() == {NEAR: {RECORDS}}
            clock.seconds += 0.2
            assert brokers.asked() == {NEAR: BOTH, FAR: BOTH}

    asyncio.run(fetch())


def test_a_partition_that_has_more_waits_for_no_round(clock):
    async def fetch():
        brokers = Brokers()
        pace.Pace(brokers.fetcher, RECORDS, Wakeups(), lambda: False)
        assert (brokers.asked(), brokers.asked()) == ({NEAR: BOTH, FAR: BOTH}, {})
        brokers.assignment.state_value(TopicPartition(SIGNALS, FAR)).lso = 5
        assert brokers.asked() == {NEAR: BOTH, FAR: BOTH}

    asyncio.run(fetch())


@pytest.mark.parametrize("trainer_waits", [False, True])
def test_the_rest_of_a_trainers_burst_is_fetched_before_its_first_messages_are_handed_on(clock, trainer_waits):
    async def fetch():
        brokers, wakeups, sent = Brokers(), Wakeups(), []
        brokers.fetcher._client.cluster.leader_for_partition = lambda _: NEAR

        async def answer(assignment, broker, request):
            sent.append({(topic, partition) for topic, asked in request.topics for partition, *_ in asked})
            brokers.fetcher._records[TopicPartition(SIGNALS, 0)] = MagicMock()
            return len(sent) == 1

        brokers.fetcher._proc_fetch_request = answer
        pace.Pace(brokers.fetcher, RECORDS, wakeups, lambda: False)
        if trainer_waits:
            wakeups.note_waiting_trainer()
        [(broker, request)], *_ = brokers.fetcher._get_actions_per_node(brokers.assignment)
        assert await brokers.fetcher._proc_fetch_request(brokers.assignment, broker, request)
        assert len(sent[0]) == 4 and sent[1:] == [{(SIGNALS, 1)}] * trainer_waits

    asyncio.run(fetch())


def test_a_backlog_that_went_to_other_workers_does_not_hold_the_sink(monkeypatch):
    monkeypatch.setattr(feed, "fetch_in_runs", lambda: None)

    async def rebalance():
        brokers = Brokers()
        consumer = MagicMock(_fetcher=brokers.fetcher, _subscription=brokers.state, committed=AsyncMock(return_value=0))
        feeding = feed.Feed(consumer, Settings(), Health(), Wakeups())
        signals, records = feeding._queues[Topic.SIGNALS], feeding._queues[Topic.RECORDS]
        await feeding._start_from_commits(brokers.assignment)
        signals.messages, signals.count = {NEAR: [MagicMock(Incoming)]}, signals.capacity
        assert await feeding.next_batch(Topic.SIGNALS, 0)
        feeding._hold_until = float("inf")
        assert feeding._is_held(records)

        brokers.assign([RECORDS])
        await feeding._start_from_commits(brokers.assignment)
        assert await feeding.next_batch(Topic.SIGNALS, 0) is None
        assert not feeding._is_held(records)
        assert not feeding._is_full()

    asyncio.run(rebalance())
