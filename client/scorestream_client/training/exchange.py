"""Publishing outcomes to Kafka, and reading back their rewards."""

import atexit
import ctypes
import os
import threading
import time
import weakref
from collections import OrderedDict, deque
from contextlib import suppress

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from scorestream_client.decoding import decode
from scorestream_client.errors import DeliveryError, InvalidEvent, QueueFull, Unavailable
from scorestream_client.kafka.cluster import Cluster, NoTopics
from scorestream_client.kafka.config import client_config
from scorestream_client.kafka.topics import Outgoing, Partition, Topic
from scorestream_client.publishing.sender import Sender
from scorestream_client.settings import Settings
from scorestream_client.training.calls import Exchange, PendingCall, Trace
from scorestream_client.training.waits import WaitingJudges
from scorestream_schemas import Reward

_POLL_SECONDS = 0.01
"""A reward ends a poll at once. This is how long a new call may wait for one to end."""
_RETRY_SECONDS = 0.1
_LINGER_SECONDS = 0.002
_LOOK_EVERY_SECONDS = 3
_MOST_TRACES = 100_000
"""How many outcomes may wait for Kafka, and how many traces of failed calls are remembered."""
_ADVICE = (
    "Check that `scorestream worker` is running on the same Kafka and topic prefix, `scorestream lag`, "
    "`scorestream rewards` for rewards that an evaluation holds, and `scorestream dead-letters`."
)

Offsets = dict[Partition, int]


class _Links:
    """The connections to Kafka, for one thread at a time.

    The consumer joins no group. It reads every partition from where that ended as the first waiting call began, so
    there is no rebalance to wait for, no backlog to read, and no reward that another process could take.
    """

    def __init__(self, settings: Settings, timeout_seconds: float) -> None:
        self.cluster = Cluster(settings)
        undelivered = self.undelivered = deque[tuple[Outgoing, DeliveryError]]()
        self.sender = Sender(
            settings,
            max_queued=_MOST_TRACES,
            delivery_timeout_seconds=timeout_seconds,
            exit_timeout_seconds=0,
            linger_seconds=_LINGER_SECONDS,
            on_failure=lambda error, message: undelivered.append((message, error)),
        )
        weakref.finalize(self, self.sender.retire)
        self._consumer = Consumer(
            client_config(settings)
            | {
                "group.id": settings.topic_prefix + "unused",  # The driver needs a group, but never joins it.
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest",
                "fetch.queue.backoff.ms": 10,
                "fetch.wait.max.ms": 50,
            }
        )
        self.positions: Offsets = {}
        """The next offset to read in each partition of `rewards`. It is empty while nothing is read."""
        self._look_at = 0.0

    def read_from(self, starts: Offsets) -> None:
        """Read these partitions, and no others."""
        if self.positions:
            self._consumer.incremental_unassign(self._consumer.assignment())
        if starts:
            self._consumer.incremental_assign([TopicPartition(*at, start) for at, start in starts.items()])
        self.positions, self._look_at = dict(starts), time.monotonic() + _LOOK_EVERY_SECONDS

    def rewards(self) -> list[Reward]:
        """The next rewards on the topic, if any come within a moment. Now and then it looks for new partitions."""
        if time.monotonic() > self._look_at:
            with suppress(Unavailable):
                if added := set(self.cluster.partitions([Topic.REWARDS])) - self.positions.keys():
                    self.read_from(self.positions | dict.fromkeys(added, 0))
            self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS
        first, rewards = self._consumer.poll(_POLL_SECONDS), []
        for message in () if first is None else (first, *self._consumer.consume(1_000, 0)):
            if (error := message.error()) is None:
                self.positions[Partition(message.topic() or "", message.partition() or 0)] = (message.offset() or 0) + 1
                with suppress(InvalidEvent):  # scorestream did not write an invalid message.
                    rewards.append(decode(Reward, message.value()))
            elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                with self.cluster.translated():
                    raise KafkaException(error)
        return rewards

    def close(self) -> None:
        """Give up on what is not yet published."""
        with suppress(DeliveryError):
            self.sender.close(0)
        self._consumer.close()


class KafkaExchange(Exchange):
    """One thread publishes for every call, and reads the rewards of them all."""

    def __init__(self, settings: Settings, timeout_seconds: float) -> None:
        self._settings, self._timeout_seconds = settings, timeout_seconds
        self._lock = threading.Lock()
        self._submitted: deque[PendingCall] = deque()
        self._thread: threading.Thread | None = None
        self._closing = False
        # The rest belongs to the thread.
        self._links: _Links | None = None
        self._judges = WaitingJudges(settings)
        self._has_answered = False
        """Whether Kafka has ever answered. Until it has, silence is more likely a wrong address than an outage."""
        self._calls: dict[PendingCall, Offsets | None] = {}
        """Each waiting call, with the offsets after which its rewards lie. They are None until it is published."""
        self._awaiting: dict[Trace, list[PendingCall]] = {}
        self._unsent: deque[tuple[PendingCall, Outgoing]] = deque()
        self._unfinished: OrderedDict[Trace, Offsets] = OrderedDict()
        """Those offsets for the traces of failed calls, whose rewards may come before they are tried again."""
        _open.add(self)

    def submit(self, call: PendingCall) -> None:
        with self._lock:
            self._submitted.append(call)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="scorestream-rewards", daemon=True)
                self._thread.start()

    def close(self) -> None:
        with self._lock:
            self._closing = self._thread is not None
            if self._thread is None:
                self._disconnect()
        self.await_thread()

    def await_thread(self) -> None:
        """Let the thread end, which it does a moment after its last call."""
        if (thread := self._thread) is not None:
            thread.join(1)

    def _run(self) -> None:
        while self._take_submitted():
            try:
                self._round()
            except BaseException as error:
                for call in self._calls:
                    call.fail(error)
                self._forget_ended()
                self._disconnect()  # What the connections still hold must not fail a later call.

    def _take_submitted(self) -> bool:
        """Returns whether any call waits. If none does, the thread must end."""
        with self._lock:
            while self._submitted:
                self._calls[self._submitted.popleft()] = None
            if not self._calls:
                if self._closing:
                    self._disconnect()
                self._thread, self._closing = None, False
            return bool(self._calls)

    def _disconnect(self) -> None:
        self._judges.close()
        links, self._links = self._links, None
        if links is not None:
            links.close()

    def _round(self) -> None:
        links = self._links = self._links or _Links(self._settings, self._timeout_seconds)
        if links.positions or self._begin_reading(links):
            self._admit(links)
            self._publish(links)
            for reward in links.rewards():
                for call in self._awaiting.get((reward.tenant_id, reward.trace_urn), ()):
                    call.give(reward)
            self._judges.look(links.cluster, self._awaiting, time.monotonic() - next(iter(self._calls)).began_at)
        self._time_out(links)
        self._forget_ended()
        self._remind(self._calls, self._judges.why or _ADVICE)
        if not self._calls:  # Otherwise it would fetch other trainers' rewards all through the training step.
            links.read_from({})
            self._judges.close()

    def _begin_reading(self, links: _Links) -> bool:
        """Returns False during an outage that is worth waiting out. Raises Unavailable for any other."""
        try:
            partitions = links.cluster.partitions([Topic.REWARDS])
            self._has_answered = True
            links.read_from(links.cluster.ends(partitions))
        except Unavailable as error:
            if isinstance(error, NoTopics) or not self._has_answered:
                raise
            time.sleep(_RETRY_SECONDS)
        return bool(links.positions)

    def _admit(self, links: _Links) -> None:
        """Queue the new calls' outcomes, and go back for the rewards of those that were tried before."""
        new = [call for call, starts in self._calls.items() if starts is None]
        earlier = [self._unfinished.pop(trace) for call in new for trace in call.messages if trace in self._unfinished]
        if earlier:
            links.read_from({at: min(now, *(was.get(at, 0) for was in earlier)) for at, now in links.positions.items()})
        starts = dict(links.positions)
        for call in new:
            self._calls[call] = starts
            for trace, message in call.messages.items():
                self._awaiting.setdefault(trace, []).append(call)
                self._unsent.append((call, message))

    def _publish(self, links: _Links) -> None:
        with suppress(QueueFull):  # The rest go in a later round.
            while self._unsent:
                call, message = self._unsent[0]
                if not call.future.done():
                    links.sender.send(message)
                self._unsent.popleft()
        if errors := dict(links.undelivered.popleft() for _ in range(len(links.undelivered))):
            for call in self._calls:
                if error := next((errors[message] for message in call.messages.values() if message in errors), None):
                    call.fail(error)

    def _time_out(self, links: _Links) -> None:
        now = time.monotonic()
        if late := [call for call in self._calls if now > call.deadline and not call.future.done()]:
            try:
                links.cluster.metadata()
                why = self._judges.why or f"{_ADVICE} A trace_urn that has had its reward gets no second one."
            except Unavailable as error:
                why = str(error)
            for call in late:
                call.time_out(why)

    def _forget_ended(self) -> None:
        for call in [call for call in self._calls if call.future.done()]:
            if (starts := self._calls.pop(call)) is None:
                continue
            has_failed = call.future.cancelled() or call.future.exception() is not None
            for trace in call.messages:
                self._awaiting[trace].remove(call)
                if not self._awaiting[trace]:
                    del self._awaiting[trace]
                if has_failed:
                    self._unfinished.setdefault(trace, starts)
        while len(self._unfinished) > _MOST_TRACES:
            self._unfinished.popitem(last=False)


_open: weakref.WeakSet[KafkaExchange] = weakref.WeakSet()


@atexit.register
def _await_all() -> None:
    """A thread that is still inside the driver must not meet the interpreter's end."""
    for exchange in list(_open):
        exchange.await_thread()


def _disown_all() -> None:
    """Leak the exchanges in a forked child: freeing a consumer would wait for ever for threads that it lacks."""
    for exchange in _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(exchange))
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
