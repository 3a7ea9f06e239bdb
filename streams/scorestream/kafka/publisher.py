"""Producing with proof of delivery."""

from collections.abc import Sequence

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from scorestream_client.errors import Unavailable
from scorestream_client.kafka.config import producer_config
from scorestream_client.kafka.topics import ARRIVAL_HEADER, Outgoing, Topic
from scorestream_client.settings import Settings


class Publisher:
    """It is not thread-safe."""

    def __init__(self, settings: Settings, timeout_seconds: float = 15, *, of_spans: bool = False) -> None:
        self._timeout_seconds = timeout_seconds
        self._names = {topic: topic.named(settings) for topic in Topic}
        self._config = producer_config(settings, of_spans=of_spans) | {
            "message.timeout.ms": int(timeout_seconds * 1000),
            "linger.ms": 100,  # `deliver` flushes, which ends the wait.
            "queue.buffering.max.messages": 0,
            "delivery.report.only.error": True,
            "on_delivery": self._note,
        }
        self._producer: Producer | None = None
        self._failure: str | None = None

    def _note(self, error: KafkaError | None, message: Message) -> None:
        if error is not None:
            self._failure = self._failure or f"{message.topic()}: {error.str()}"

    def connect(self) -> Producer:
        """Does not block. Calling it early spares the first delivery half a second's wait for a producer id."""
        if self._producer is None:
            self._producer = Producer(self._config)
        return self._producer

    def deliver(self, messages: Sequence[Outgoing], arrivals: Sequence[int] | None = None) -> None:
        """Block until Kafka has every message. Raises Unavailable, after which some may have been delivered.

        `arrivals` says when each message first reached Kafka, in epoch milliseconds.
        """
        if not messages:
            return
        producer, names = self.connect(), self._names
        self._failure = None
        try:
            if arrivals is None:
                for topic, key, value in messages:
                    producer.produce(names[topic], value, key)
            else:
                for (topic, key, value), arrival in zip(messages, arrivals, strict=True):
                    producer.produce(names[topic], value, key, headers={ARRIVAL_HEADER: str(arrival)})
            if producer.flush(self._timeout_seconds + 2):
                self._failure = self._failure or "no answer in time"
        except (KafkaException, BufferError, SystemError) as error:
            self._failure = self._failure or str(error.args[0].str() if isinstance(error, KafkaException) else error)
        if self._failure is not None:
            # An idempotent producer can be left unusable, so the next delivery starts a new one.
            failure, self._producer = self._failure, None
            producer.purge(blocking=False)
            raise Unavailable(f"Kafka did not take our messages ({failure}): check the brokers and the topic.")
