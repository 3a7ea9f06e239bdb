"""Faust, made to hand each stage whole batches and to commit only what a stage acknowledges.

Faust's defaults acknowledge on failure, drop fetched messages around a rebalance and spend four tasks on each.
So its consumer is subclassed here, through private methods. tests/runtime/test_seam.py fails if one of them moves.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import faust
import mode
import uvloop
from aiokafka import AIOKafkaConsumer
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import KafkaError
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message

from scorestream import monitoring
from scorestream.runtime.batches import Batch
from scorestream.runtime.commit import Behind, Committer
from scorestream.runtime.health import Health, Stopping
from scorestream.runtime.seam.config import aiokafka_config
from scorestream.runtime.seam.feed import Feed
from scorestream.runtime.seam.resets import survive_resets
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.kafka.topics import CONSUMED, Topic, worker_group
from scorestream_client.settings import Settings

T = TypeVar("T")
log = logging.getLogger("scorestream")

FINISH_SECONDS = 10
"""How long a rebalance or a stop waits for the batches in hand. Past it they are replayed, which is harmless."""


@dataclass(frozen=True)
class Delivery:
    """The value of a Faust event. The next batch of its topic is not cut until `done` is set."""

    batch: Batch
    acknowledge: Callable[[], Awaitable[object]]
    read_again: Callable[[dict[int, int]], Awaitable[None]]
    done: asyncio.Event


def log_abandoned(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Log in one line the failure of a request that aiokafka let run on after its caller timed out."""
    if isinstance(error := context.get("exception"), KafkaError):
        logging.getLogger("aiokafka").error("A request that had been given up failed: %r", error)
    else:
        loop.default_exception_handler(context)


class _Thread(driver.AIOKafkaConsumerThread):
    app: "App"
    feed: Feed

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        settings = self.app.settings
        session_ms = int(settings.kafka.session_timeout.total_seconds() * 1000)
        return AIOKafkaConsumer(
            **aiokafka_config(settings),
            group_id=worker_group(settings),
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            fetch_max_wait_ms=100,
            fetch_max_bytes=3_000_000,
            max_partition_fetch_bytes=1_500_000,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=1_000,
            rebalance_timeout_ms=20_000,
            request_timeout_ms=max(25_000, session_ms + 5_000),
            retry_backoff_ms=200,
            metadata_max_age_ms=30_000,
        )

    async def on_start(self) -> None:
        asyncio.get_running_loop().set_exception_handler(log_abandoned)
        survive_resets()
        outage = self.app.health.outage("consumer")
        while True:
            self.app.health.beat("consumer")
            try:
                await super().on_start()
                break
            except KafkaError as error:
                await self._ensure_consumer().stop()
                await asyncio.sleep(outage.failed(f"Kafka cannot be read ({error!r}): check the brokers."))
        outage.ended()
        self.feed = Feed(self._consumer, self.app.settings, self.app.health, self.app.wakeups)


class _Consumer(driver.Consumer):
    app: "App"
    _thread: _Thread

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._in_hand = {topic: asyncio.Lock() for topic in CONSUMED}

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, thread_loop=uvloop.new_event_loop(), beacon=self.beacon)

    def _in_thread(self, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._thread.thread_loop))

    async def on_started(self) -> None:
        self.app.flow_control.resume()
        self.add_future(self._fetch())
        for topic in CONSUMED:
            self.add_future(self._hand_out(topic))

    async def _fetch(self) -> None:
        await self._in_thread(self._thread.feed.run())

    async def _hand_out(self, topic: Topic) -> None:
        feed, checked_at = self._thread.feed, 0.0
        while not self.app.health.stopping.is_set():
            self.app.health.beat(topic)
            async with self._in_hand[topic]:
                if cut := await self._in_thread(feed.next_batch(topic, checked_at)):
                    await self._deliver(*cut)
                    checked_at = time.monotonic()
                del cut

    async def _deliver(self, batch: Batch, assignment: object) -> None:
        feed, name = self._thread.feed, batch.topic.named(self.app.settings)
        delivery = Delivery(
            batch,
            lambda: self._in_thread(feed.commit(batch.topic, assignment, batch.ends)),
            lambda offsets: self._in_thread(feed.read_again(batch, assignment, offsets)),
            asyncio.Event(),
        )
        value: Any = delivery
        await self.callback(Message(name, 0, 0, time.time(), 0, None, None, value, None, 0, 0, generation_id=0))
        await delivery.done.wait()
        batch.by_partition.clear()  # Faust holds on to the last event.

    async def finish_batches(self) -> None:
        """Cut no more batches, and let those in hand be acknowledged."""
        self._thread.feed.pause()
        with suppress(TimeoutError):
            async with asyncio.timeout(FINISH_SECONDS):
                for lock in self._in_hand.values():
                    async with lock:
                        pass

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        if revoked:
            await self.finish_batches()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        """A batch spans partitions, so Faust routes it as partition 0 of its topic."""
        await self.app.topics.on_partitions_assigned({TP(topic.named(self.app.settings), 0) for topic in CONSUMED})

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        """Faust's own commits, on its timer and at a failure, do nothing."""
        return False

    async def verify_all_partitions_active(self) -> None:
        """Faust's check is off, since `/healthz` reports stalls."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class _Boot(BootStrategy):
    def server(self) -> Iterable[mode.ServiceT]:
        """No producer, web server or tables: confluent-kafka produces, and the state is in Postgres."""
        return [self.app.consumer, self.app.agents, self.app.topics]


class _PassThrough(faust.Schema[Any, Any]):
    def loads_key(self, app: Any, message: Message, **_: Any) -> Any:
        return None

    def loads_value(self, app: Any, message: Message, **_: Any) -> Any:
        return message.value


class App(faust.App):
    """It runs one Faust agent for each committer. Build it inside the running event loop."""

    BootStrategy = _Boot

    def __init__(
        self, settings: Settings, health: Health, wakeups: Wakeups, committers: Mapping[Topic, Committer]
    ) -> None:
        self.settings, self.health, self.wakeups = settings, health, wakeups
        health.beat("consumer")  # So that a start which hangs is seen too.
        super().__init__(
            worker_group(settings),
            loop=asyncio.get_running_loop(),
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            stream_wait_empty=False,
            agent_supervisor=mode.CrashingSupervisor,
        )
        for topic, committer in committers.items():
            channel = self.topic(topic.named(settings), schema=_PassThrough())
            self.agent(channel, name=topic.value, concurrency=1)(_agent(committer))

    @property
    def consumer_generation_id(self) -> int:
        """Always 0. Faust skips, in silence, an event of another generation; the feed handles rebalances."""
        return 0

    @consumer_generation_id.setter
    def consumer_generation_id(self, generation: int) -> None:
        pass

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    async def on_first_start(self) -> None:
        """Faust would make a data directory here. A worker keeps nothing on disk."""
        tables: Any = self.tables
        tables._tables_registered.set()

    async def on_started(self) -> None:
        """There are no tables to recover."""

    async def leave(self) -> None:
        """Finish the batches in hand and leave the group, so that other workers take over at once."""
        consumer: Any = self.consumer
        await consumer.finish_batches()
        # With the broker away, aiokafka's stop fails on a task that it has itself cancelled.
        with suppress(asyncio.CancelledError, KafkaError):
            await consumer._in_thread(consumer._thread._consumer.stop())


def _agent(committer: Committer) -> Callable[[Any], Awaitable[None]]:
    async def agent(stream: Any) -> None:
        deliveries: AsyncIterable[Delivery] = stream.noack()
        async for delivery in deliveries:
            try:
                await committer.commit(delivery.batch, delivery.acknowledge)
            except Behind as behind:
                monitoring.REWINDS.inc()
                log.warning(
                    "Postgres is behind Kafka on %s, as after a restore: rewinding to %s. "
                    "Repeat any erasures made since the backup.",
                    *(delivery.batch.topic, behind.offsets),
                )
                await delivery.read_again(behind.offsets)
            except Stopping:
                pass
            delivery.done.set()

    return agent
