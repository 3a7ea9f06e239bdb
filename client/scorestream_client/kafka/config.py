"""Our Kafka settings, under librdkafka's names."""

import time
from datetime import timedelta
from functools import partial
from typing import Any

from scorestream_client.kafka.tokens import NoToken, Token, tokens
from scorestream_client.kafka_settings import OAuth
from scorestream_client.settings import Settings

LARGEST_WRITTEN_BYTES = 1_040_000
"""What we write stays below this, so that it fits a topic with Kafka's default `max.message.bytes`."""
LINGER_SECONDS = 0.025
"""Each partition is a request of its own, so in steady traffic a shorter wait costs the broker dearly."""


def client_config(settings: Settings) -> dict[str, Any]:
    """Settings for any confluent-kafka client. Its logging is off, as failures come back as errors."""
    kafka = settings.kafka
    config: dict[str, Any] = {
        "bootstrap.servers": settings.kafka_address(),
        "security.protocol": kafka.security_protocol,
        "client.id": "scorestream",
        "log_level": 0,
        "reconnect.backoff.max.ms": 2_000,
        "socket.nagle.disable": True,
        "allow.auto.create.topics": False,
        "ssl.ca.location": kafka.ca_file and str(kafka.ca_file),
        "ssl.certificate.location": kafka.certificate_file and str(kafka.certificate_file),
        "ssl.key.location": kafka.certificate_file and str(kafka.key_file or kafka.certificate_file),
        "ssl.key.password": kafka.key_password and kafka.key_password.get_secret_value(),
    }
    if kafka.keep_alive:
        idle_ms = kafka.keep_alive // timedelta(milliseconds=1)
        config["socket.keepalive.enable"] = True
        config["connections.max.idle.ms"] = config["topic.metadata.refresh.interval.ms"] = idle_ms
    if kafka.oauth:
        config["sasl.mechanism"] = kafka.sasl_mechanism
        config["oauth_cb"] = partial(_token, kafka.oauth)
    elif kafka.uses_sasl and kafka.password:
        config["sasl.mechanism"] = kafka.sasl_mechanism
        config["sasl.username"] = kafka.username
        config["sasl.password"] = kafka.password.get_secret_value()
    return {name: value for name, value in config.items() if value is not None}


def _token(oauth: OAuth, _: str | None) -> tuple[str, float, str, dict[str, str]]:
    """The driver calls this on a thread of its own, and cannot make a client if it raises.

    So without a token it gets a short-lived word that brokers refuse. The client then waits as in any outage, and
    `token_trouble` says why.
    """
    try:
        token = tokens(oauth).get()
    except NoToken:
        token = Token("none", 0)
    return token.value, max(token.expires_at, time.time() + 2), "scorestream", dict(oauth.extensions)


def producer_config(settings: Settings, *, of_spans: bool = False) -> dict[str, Any]:
    """Idempotent, acknowledged by all replicas, and partitioned as Java's producer does.

    Spans repeat their conversation further back than lz4 looks, so with zstd they take a third of the space.
    """
    return client_config(settings) | {
        "enable.idempotence": True,
        "partitioner": "murmur2_random",
        "compression.type": settings.kafka.compression or ("zstd" if of_spans else "lz4"),
        "linger.ms": LINGER_SECONDS * 1_000,
        "message.max.bytes": 1_048_000,
    }
