"""Whether topics that someone else set up suit us. Each finding is one sentence, for all the topics that share it."""

from collections.abc import Callable, Mapping

from scorestream_client.kafka.config import LARGEST_WRITTEN_BYTES
from scorestream_client.kafka.topics import CONSUMED, Topic
from scorestream_client.settings import Settings

Configs = Mapping[Topic, Mapping[str, str]]
_Rule = tuple[tuple[Topic, ...], str, Callable[[str], bool], str]
"""The topics that a rule covers, a setting, whether a value is wrong, and what to say."""

_DAY_MILLISECONDS = 86_400_000
_FRAMING_BYTES = 5_000
MESSAGE_BYTES = 1_048_588
"""Kafka's default `max.message.bytes`."""

_FAULTS: list[_Rule] = [
    (
        tuple(Topic),
        "cleanup.policy",
        lambda policy: "compact" in policy,
        "Set cleanup.policy=delete on {}: compaction drops messages that share a key.",
    ),
    (
        tuple(Topic),
        "max.message.bytes",
        lambda size: int(size) < LARGEST_WRITTEN_BYTES + _FRAMING_BYTES,
        f"Set max.message.bytes to {MESSAGE_BYTES} or more on {{}}: one batch that does not fit would stop its writer.",
    ),
]
_RISKS: list[_Rule] = [
    (
        CONSUMED,
        "message.timestamp.type",
        lambda kind: kind != "LogAppendTime",
        "Set message.timestamp.type=LogAppendTime on {}: until then, publishers' clocks time reward windows and lag.",
    ),
    (
        CONSUMED,
        "retention.ms",
        lambda span: 0 <= int(span) < _DAY_MILLISECONDS,
        "Raise retention.ms to a day or more on {}: an outage or a restore that outlasts it loses events.",
    ),
    (
        tuple(Topic),
        "retention.bytes",
        lambda size: int(size) >= 0,
        "Set retention.bytes=-1 on {}: a burst would remove messages before their time, read or not.",
    ),
    (
        tuple(Topic),
        "retention.ms",
        lambda span: int(span) < 0,
        "Set a retention.ms on {}: without one, erased text stays in Kafka for ever.",
    ),
    (
        tuple(Topic),
        "unclean.leader.election.enable",
        lambda enabled: enabled == "true",
        "Set unclean.leader.election.enable=false on {}: a failover may lose acknowledged messages.",
    ),
]


def faults(settings: Settings, configs: Configs) -> list[str]:
    """Settings that lose or refuse messages in everyday running."""
    return _broken(_FAULTS, settings, configs)


def risks(settings: Settings, configs: Configs) -> list[str]:
    """Settings that do harm only once something else goes wrong."""
    kept = Topic.DEAD_LETTERS.retention_milliseconds(settings)
    brief_letters: _Rule = (
        (Topic.DEAD_LETTERS,),
        "retention.ms",
        lambda span: 0 <= int(span) < kept,
        f"Set retention.ms={kept} on {{}}: a dead letter is the only copy of its event once the input has expired.",
    )
    return _broken([*_RISKS, brief_letters], settings, configs) + _long_segments(settings, configs)


def segment_milliseconds(retention_milliseconds: int) -> int:
    """Kafka deletes whole segments, so a message outlasts the retention by up to this long. Its default is a week."""
    return max(_DAY_MILLISECONDS // 4, retention_milliseconds // 28)


def _long_segments(settings: Settings, configs: Configs) -> list[str]:
    by_wanted: dict[int, list[str]] = {}
    for topic in Topic:
        retention, segment = (int(configs.get(topic, {}).get(name) or -1) for name in ("retention.ms", "segment.ms"))
        if retention >= 0 and segment > (wanted := segment_milliseconds(retention)):
            by_wanted.setdefault(wanted, []).append(topic.named(settings))
    return [
        f"Set segment.ms={wanted} on {', '.join(names)}: erased text outlasts the retention by as long as a segment."
        for wanted, names in by_wanted.items()
    ]


def _broken(rules: list[_Rule], settings: Settings, configs: Configs) -> list[str]:
    found = []
    for topics, setting, is_wrong, sentence in rules:
        values = {topic.named(settings): configs.get(topic, {}).get(setting) for topic in topics}
        if names := [name for name, value in values.items() if value and is_wrong(value)]:
            found.append(sentence.format(", ".join(names)))
    return found
