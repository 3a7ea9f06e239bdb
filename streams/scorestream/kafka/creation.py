"""Creating our topics."""

import logging
import time
from collections.abc import Callable

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.cimpl import NewTopic

from scorestream.kafka.fitness import MESSAGE_BYTES, faults, risks, segment_milliseconds
from scorestream_client.errors import ScorestreamError, SettingsError, Unavailable
from scorestream_client.kafka.cluster import NO_RIGHT, Cluster, Denied
from scorestream_client.kafka.topics import Topic

log = logging.getLogger("scorestream")

DEFAULT_PARTITIONS = 6
SAFE_REPLICAS = 3
"""With this many, a write can wait for two replicas and still go on while one broker is away."""


def create_topics(cluster: Cluster, partitions: int | None = None) -> list[str]:
    """Create the topics that are missing, and return their names. Those that exist are left as they are.

    Raises ScorestreamError where one that exists would lose or refuse messages, or one cannot be created.
    """
    metadata = cluster.metadata()
    _require_fit(cluster, [topic for topic in Topic if topic.named(cluster.settings) in metadata.topics])
    missing = [topic for topic in Topic if topic.named(cluster.settings) not in metadata.topics]
    if not missing:
        return []
    replicas = _create_replicated(cluster, missing, partitions or DEFAULT_PARTITIONS, len(metadata.brokers))
    if replicas > len(metadata.brokers):
        log.warning(
            "Bring the brokers back: the topics have %d replicas, and %d are up.", replicas, len(metadata.brokers)
        )
    elif 1 < replicas < SAFE_REPLICAS:
        log.warning(
            "The topics have %d replicas, so one broker alone may acknowledge a write. "
            "If the cluster has a third broker, add a replica there, and set min.insync.replicas=2.",
            replicas,
        )
    _once_known(lambda: cluster.ends(cluster.partitions(Topic)))
    _once_known(lambda: _require_fit(cluster, missing))
    return [topic.named(cluster.settings) for topic in missing]


def _create_replicated(cluster: Cluster, topics: list[Topic], partitions: int, brokers_up: int) -> int:
    """Returns the number of replicas. Metadata leaves out a broker that is down, but Kafka gives it replicas."""
    asked = cluster.settings.kafka.replication_factor
    names = [topic.named(cluster.settings) for topic in topics]
    for replicas in [asked] if asked else range(SAFE_REPLICAS, 0, -1):
        needed, preferred = _needed(cluster, replicas), _preferred(cluster, topics[0])
        configs = {topic.named(cluster.settings): needed | _preferred(cluster, topic) for topic in topics}
        refusal = _create(cluster, configs, partitions, replicas)
        if refusal is not None and refusal.code() in (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG):
            refusal = _create(cluster, dict.fromkeys(names, needed), partitions, replicas)
        if refusal is None:
            return replicas
        if refusal.code() in NO_RIGHT:
            settings = ", ".join(
                f"{name}={value}" for name, value in (needed | preferred).items() if "sync" not in name
            )
            raise ScorestreamError(
                f"Our Kafka user may not create topics: have {', '.join(names)} created, with {settings}, "
                "and let it describe them."
            )
        if refusal.code() != KafkaError.INVALID_REPLICATION_FACTOR:
            with cluster.translated():
                raise KafkaException(refusal)
    raise SettingsError(
        f"Kafka cannot keep {replicas} replicas with {brokers_up} of its brokers up: "
        "mend replication_factor in [kafka]."
    )


def _needed(cluster: Cluster, replicas: int) -> dict[str, str]:
    return {
        "cleanup.policy": "delete",
        "message.timestamp.type": "LogAppendTime",
        "retention.ms": str(Topic.OUTCOMES.retention_milliseconds(cluster.settings)),
        "min.insync.replicas": str(2 if replicas >= SAFE_REPLICAS else 1),
    }


def _preferred(cluster: Cluster, topic: Topic) -> dict[str, str]:
    """The settings that a hosted Kafka may refuse, such as the longer retention of dead letters."""
    return {
        "max.message.bytes": str(MESSAGE_BYTES),
        "retention.ms": str(topic.retention_milliseconds(cluster.settings)),
        "retention.bytes": "-1",
        "segment.ms": str(segment_milliseconds(Topic.OUTCOMES.retention_milliseconds(cluster.settings))),
    }


def _create(cluster: Cluster, configs: dict[str, dict[str, str]], partitions: int, replicas: int) -> KafkaError | None:
    """`configs` has the settings of each topic, by its name. Returns Kafka's first refusal, if there is one."""
    wanted = [NewTopic(name, partitions, replicas, config=config) for name, config in configs.items()]
    with cluster.translated():
        answers = cluster.admin.create_topics(wanted, request_timeout=60, operation_timeout=60)
        refusals = [error.args[0] for answer in answers.values() if (error := answer.exception())]
    return next((refusal for refusal in refusals if refusal.code() != KafkaError.TOPIC_ALREADY_EXISTS), None)


def _require_fit(cluster: Cluster, topics: list[Topic]) -> None:
    try:
        configs = cluster.topic_configs(topics)
    except Denied:
        log.warning("The topics' settings were not checked: our Kafka user lacks the right DescribeConfigs.")
        return
    if found := faults(cluster.settings, configs):
        raise ScorestreamError(" ".join(found))
    for risk in risks(cluster.settings, configs):
        log.warning("%s", risk)


def _once_known(ask: Callable[[], object]) -> None:
    """Wait for the brokers to learn of new topics, since the controller answers before they do."""
    deadline = time.monotonic() + 30
    while True:
        try:
            ask()
            return
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
