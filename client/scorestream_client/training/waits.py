"""Finding out, from the topic `results`, why the rewards that a trainer waits for are held."""

import math
import time
from collections.abc import Collection
from contextlib import suppress

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from scorestream_client.decoding import decode
from scorestream_client.errors import InvalidEvent, Unavailable
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.config import client_config
from scorestream_client.kafka.topics import Topic, trace_key
from scorestream_client.settings import Settings
from scorestream_client.training.calls import Trace, log
from scorestream_schemas import FeedbackResult, ResultStatus

_PATIENCE_SECONDS = 2
"""A call that ends sooner costs no connection and no reading."""
_LOOK_EVERY_SECONDS = 0.5
_TRY_AGAIN_SECONDS = 30
_CLOCK_SLACK_SECONDS = 30
_AT_ONCE = 5_000


class WaitingJudges:
    """It belongs to one thread, and never fails a call: without the right to read `results`, it only knows nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._consumer: Consumer | None = None
        self._look_at = -math.inf
        self._reasons: dict[tuple[Trace, str], str] = {}
        """A sentence for each result that waits, by its trace and its judge's name."""
        self._said: set[str] = set()

    @property
    def why(self) -> str:
        """The reasons that the results wait. It is empty if none is known to."""
        return " ".join(sorted(set(self._reasons.values())))

    def look(self, cluster: Cluster, traces: Collection[Trace], waited_seconds: float) -> None:
        """Call it often while these traces wait. It logs each reason once."""
        if waited_seconds < _PATIENCE_SECONDS or time.monotonic() < self._look_at:
            return
        self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS
        try:
            self._consumer = self._consumer or self._reading_since(cluster, waited_seconds + _CLOCK_SLACK_SECONDS)
        except Unavailable:
            self._look_at += _TRY_AGAIN_SECONDS
            return
        keys = {trace_key(*trace) for trace in traces}
        for message in self._consumer.consume(_AT_ONCE, 0):
            if message.error() is None and message.key() in keys:
                with suppress(InvalidEvent):
                    self._note(decode(FeedbackResult, message.value()))
        self._reasons = {at: reason for at, reason in self._reasons.items() if at[0] in traces}
        for reason in sorted(set(self._reasons.values()) - self._said):
            log.warning("%s", reason)
            self._said.add(reason)

    def close(self) -> None:
        """Stop reading. A later `look` begins anew."""
        consumer, self._consumer, self._reasons, self._said = self._consumer, None, {}, set()
        if consumer is not None:
            consumer.close()

    def _note(self, result: FeedbackResult) -> None:
        at = (result.tenant_id, result.trace_urn), result.name
        if result.error and result.status in (ResultStatus.NONE, ResultStatus.RUNNING):
            self._reasons[at] = f"The judge {result.name!r} waits. {result.error}"
        else:
            self._reasons.pop(at, None)

    def _reading_since(self, cluster: Cluster, seconds_ago: float) -> Consumer:
        since = OffsetSpec.for_timestamp(int((time.time() - seconds_ago) * 1_000))
        starts = cluster.offsets(cluster.partitions([Topic.RESULTS]), since)
        # The driver needs a group, but never joins it.
        own = {"group.id": self._settings.topic_prefix + "unused", "enable.auto.commit": False}
        consumer = Consumer(client_config(self._settings) | own | {"fetch.wait.max.ms": 100})
        consumer.assign([TopicPartition(*at, start) for at, start in starts.items()])
        return consumer
