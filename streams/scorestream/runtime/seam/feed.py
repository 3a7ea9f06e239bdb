"""Cutting what aiokafka fetches into batches. All of it runs in the consumer's thread.

It reads private parts of aiokafka's consumer; tests/runtime/test_seam.py fails when an upgrade moves them.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import ConsumerStoppedError, KafkaError, OffsetOutOfRangeError

from scorestream.runtime.batches import Batch, Incoming
from scorestream.runtime.health import Health
from scorestream.runtime.seam.lenient import parse_leniently
from scorestream.runtime.seam.pace import Pace
from scorestream.runtime.seam.runs import fetch_in_runs
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.kafka.topics import CONSUMED, INPUTS, Topic
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

BATCH_MESSAGES = {Topic.OUTCOMES: 2_000, Topic.SIGNALS: 6_000, Topic.SPANS: 3_000, Topic.RECORDS: 12_000}
BATCH_BYTES = 8_000_000
_RECORDS_BESIDE_INPUTS = 6_000
"""The sink's batch size while the inputs' batches are full, which saves memory in a long backlog."""
_HOLD_SECONDS = 4
"""While the inputs have a backlog, the sink waits up to this long for records to pile up. It then reads far into one
partition at a time, so most of a trace's records meet in one batch and the trace is scored fewer times."""
_IDLE_SECONDS = 5


@dataclass
class _Queue:
    """What has been fetched for one topic and not yet handed to its stage."""

    name: str
    capacity_bytes: int
    capacity: int
    messages: dict[int, list[Incoming]] = field(default_factory=dict)
    count: int = 0
    size: int = 0
    was_full: bool = False
    """Whether the queue was full when its last batch was taken."""
    gaps: list[tuple[int, range]] = field(default_factory=list)
    handed: dict[int, int] = field(default_factory=dict)
    """For each partition, the offset that the last batch ended at."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def full(self) -> bool:
        return self.count >= self.capacity or self.size >= self.capacity_bytes

    def start_over(self, handed: dict[int, int]) -> None:
        self.messages, self.count, self.size, self.gaps, self.handed = {}, 0, 0, [], handed


class Feed:
    def __init__(self, consumer: AIOKafkaConsumer, settings: Settings, health: Health, wakeups: Wakeups) -> None:
        self._consumer, self._health, self._wakeups = consumer, health, wakeups
        self._queues = {topic: _Queue(topic.named(settings), BATCH_BYTES, BATCH_MESSAGES[topic]) for topic in CONSUMED}
        self._by_name = {queue.name: queue for queue in self._queues.values()}
        self._input_names = {self._queues[topic].name for topic in INPUTS}
        self._assignment: Any = None
        """aiokafka's assignment that the queues belong to. A rebalance makes a new one."""
        self._paused = False
        self._room = asyncio.Event()
        self._hold_until = 0.0
        self._inputs_in_hand: set[Topic] = set()
        self._pace = Pace(consumer._fetcher, self._queues[Topic.RECORDS].name, wakeups, self._is_full)
        fetch_in_runs()
        # Otherwise a full queue's waiting messages hold up the other topics' fetches for 100 ms.
        consumer._fetcher._prefetch_backoff = 0.01

    def _current(self) -> Any:
        subscription = self._consumer._subscription.subscription
        return subscription and subscription.assignment

    def _live(self) -> bool:
        return not self._paused and self._assignment is not None and self._assignment is self._current()

    def pause(self) -> None:
        """Hand out nothing more until the next assignment."""
        self._paused = True

    async def run(self) -> None:
        """Fetch until cancelled. No error of Kafka's ends it, but a fault in the driver does."""
        outage, consumer = self._health.outage("consumer"), self._consumer
        tasks = consumer._coordinator._coordination_task, consumer._fetcher._fetch_task, consumer._client._sync_task
        while True:
            self._health.beat("consumer")
            for task in tasks:
                if not self._health.stopping.is_set() and task.done():  # The worker would idle, yet look alive.
                    raise RuntimeError("A task of the Kafka consumer has ended") from task.exception()
            try:
                async with asyncio.timeout(30):
                    current = self._current()
                    if current is not None and current is not self._assignment:
                        await self._start_from_commits(current)
                        log.info("Working on %d partitions", len(current.tps))
                    await self._fetch()
                outage.ended()
            except (KafkaError, TimeoutError) as error:
                self._fetch_again()
                await asyncio.sleep(outage.failed(f"Kafka cannot be read ({error!r}): check the brokers."))
            except UnicodeDecodeError:
                parse_leniently()
                self._fetch_again()
            except ConsumerStoppedError:  # A stop may close the consumer before it cancels this.
                if not self._health.stopping.is_set():
                    raise
                return

    def _fetch_again(self) -> None:
        """Rewind every topic, since a failed fetch may have passed messages that it never returned."""
        for topic in self._queues:
            self.rewind(topic, {})

    async def _start_from_commits(self, assignment: Any) -> None:
        partitions = list(assignment.tps)
        committed = await asyncio.gather(*map(self._consumer.committed, partitions))
        if assignment is not self._current():
            return
        self._assignment, self._paused = assignment, False
        for topic, queue in self._queues.items():
            queue.handed = {
                at.partition: offset or 0
                for at, offset in zip(partitions, committed, strict=True)
                if at.topic == queue.name
            }
            self.rewind(topic, {})

    async def _fetch(self) -> None:
        # A wait inside aiokafka would not notice the room that a full queue gains.
        is_blocked = any(queue.full for queue in self._queues.values())
        wait_ms = 0 if is_blocked else 100 if self._is_full() else 400
        self._room.clear()
        for _ in range(200):
            wanted = [
                TopicPartition(queue.name, partition)
                for queue in self._queues.values()
                if self._live() and not queue.full and not self._is_held(queue)
                for partition in queue.handed
            ]
            if not wanted:
                # A coordinator that failed stays parked until its error is collected.
                self._consumer._coordinator.check_errors()
                is_blocked = True
                break
            if not await self._fill(wanted, wait_ms):
                break
            wait_ms = 0
        for queue in self._queues.values():
            if queue.messages:
                queue.changed.set()
        await (self._room_or_messages() if is_blocked else asyncio.sleep(0))

    async def _room_or_messages(self) -> None:
        waits = [asyncio.ensure_future(self._room.wait()), self._consumer._fetcher._create_fetch_waiter()]
        try:
            with self._consumer._subscription.fetch_context():
                done, _ = await asyncio.wait(waits, timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
            for ended in done:
                ended.result()  # aiokafka passes a refused subscription to its waiters.
        finally:
            for wait in waits:
                wait.cancel()

    def _is_held(self, queue: _Queue) -> bool:
        return queue is self._queues[Topic.RECORDS] and time.monotonic() < self._hold_until and self._inputs_behind()

    def _inputs_behind(self) -> bool:
        return any(self._queues[topic].was_full for topic in INPUTS)

    def _is_full(self) -> bool:
        return any(queue.full or queue.was_full for queue in self._queues.values())

    async def _fill(self, wanted: list[TopicPartition], wait_ms: int) -> bool:
        """Take messages until one queue is full or none are left. True where more may be waiting."""
        while True:
            try:
                fetched = await self._consumer.getmany(*wanted, timeout_ms=wait_ms, max_records=1)
            except OffsetOutOfRangeError as error:
                await self._skip_to_start(error.args[0])
                return False
            if not fetched or not self._live():
                return False
            wait_ms = 0
            [(at, [run])] = fetched.items()
            queue = self._by_name[at.topic]
            queue.messages.setdefault(at.partition, []).extend(run.messages)
            queue.count += len(run.messages)
            queue.size += run.size
            self._pace.count(len(run.messages))
            # The inputs' partitions take turns, to keep near the order of time. Spans and records are read on in one
            # partition, so that those of one trace meet in a batch.
            if at.topic in self._input_names and at in self._consumer._fetcher._records:
                self._consumer._fetcher._records.move_to_end(at)
            if queue.full:
                return True

    async def _skip_to_start(self, offsets: dict[TopicPartition, int]) -> None:
        assignment, starts = self._assignment, await self._consumer.beginning_offsets(list(offsets))
        for at, offset in offsets.items():
            if not self._live() or assignment is not self._assignment or self._position(at) != offset:
                continue
            self._consumer.seek(at, starts[at])
            if offset < starts[at]:
                self._by_name[at.topic].gaps.append((at.partition, range(offset, starts[at])))
            elif offset > starts[at]:
                log.error("%s partition %d ends before offset %d: reading it from its start.", *at, offset)

    def _position(self, at: TopicPartition) -> int:
        position: int = self._assignment.state_value(at).position
        return position

    async def next_batch(self, topic: Topic, checked_at: float) -> tuple[Batch, object] | None:
        """Waits a second at most. Returns a batch and its assignment, or None where there is nothing to do."""
        queue = self._queues[topic]
        if not (queue.messages and self._live()):
            queue.changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(queue.changed.wait(), 0.5)
        if not queue.messages:
            queue.was_full = False
        if not self._live() or not queue.handed:
            return None
        # The fetch position, not the last message's offset, since it also passes transaction markers.
        ends = {partition: self._position(TopicPartition(queue.name, partition)) for partition in queue.handed}
        if ends == queue.handed and not queue.messages and time.monotonic() - checked_at < _IDLE_SECONDS:
            return None
        batch = Batch(topic, queue.messages, queue.handed, ends, queue.gaps)
        queue.was_full = queue.full
        if topic in INPUTS and queue.messages:
            self._inputs_in_hand.add(topic)
        if topic is Topic.RECORDS:
            if not queue.was_full:
                self._hold_until = time.monotonic() + _HOLD_SECONDS
            queue.capacity = _RECORDS_BESIDE_INPUTS if self._inputs_behind() else BATCH_MESSAGES[topic]
        queue.start_over(dict(ends))
        self._room.set()
        return batch, self._assignment

    async def commit(self, topic: Topic, assignment: object, offsets: dict[int, int]) -> bool:
        """Returns whether Kafka took the offsets. A failure means a replay at worst."""
        if topic in self._inputs_in_hand:
            self._inputs_in_hand.remove(topic)
            if not self._inputs_in_hand:
                self._pace.fetch_records()
        if assignment is self._current():
            name = self._queues[topic].name
            with suppress(KafkaError, TimeoutError):
                named = {TopicPartition(name, partition): offset for partition, offset in offsets.items()}
                await asyncio.wait_for(self._consumer.commit(named), 10)
                return True
        return False

    async def read_again(self, batch: Batch, assignment: object, offsets: dict[int, int]) -> None:
        """Undo the handing out of a batch, and go further back on some partitions.

        Kafka's offsets go back first, or `lag`, `wait` and rewards would take what is stored again as delivered. If
        that commit fails, the next batch raises Behind again.
        """
        committed = await self.commit(batch.topic, assignment, offsets)
        if assignment is self._assignment:
            self.rewind(batch.topic, batch.follows | (offsets if committed else {}))

    def rewind(self, topic: Topic, offsets: dict[int, int]) -> None:
        """Drop what is queued, and fetch again from the last batch's end, or from `offsets`."""
        queue = self._queues[topic]
        queue.start_over(queue.handed | offsets)
        if self._assignment is not None and self._assignment is self._current():
            for partition, offset in queue.handed.items():
                self._consumer.seek(TopicPartition(queue.name, partition), offset)
        queue.changed.set()
