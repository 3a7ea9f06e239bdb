"""The keys of recent events on Kafka that name no field. Their publishers hear of them nowhere else."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from scorestream.kafka.reading import read_between
from scorestream.outcomes.overlay import ASSEMBLED
from scorestream.signals.foreign import is_foreign
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.mending import read_json
from scorestream_client.publishing.encoding import FIELDS, TOPICS, not_a_field
from scorestream_schemas import limits
from scorestream_schemas.spelling import with_known_names

_NEWEST = 100
"""How many messages of each partition are read."""
_NAMED = 10
_KEY_CHARACTERS = 80


def unknown_field_warnings(cluster: Cluster) -> Iterator[str]:
    """A sentence for each of the commonest such keys. Blocks, and raises Unavailable."""
    models = {topic.named(cluster.settings): model for model, topic in TOPICS.items()}
    ends = cluster.ends(cluster.partitions(TOPICS.values()))
    starts = cluster.starts(list(ends))
    counts = Counter[tuple[str, str]]()
    for message in read_between(cluster, {at: max(starts[at], end - _NEWEST) for at, end in ends.items()}, ends):
        topic, payload = message.topic() or "", message.value() or b""
        if len(payload) <= limits.MESSAGE_BYTES and not payload.startswith(ASSEMBLED) and not is_foreign(payload):
            with suppress(ValueError):
                if isinstance(fields := read_json(payload), dict):
                    known = FIELDS[models[topic]]
                    unknown = sorted(with_known_names(fields, known).keys() - known)[:_NAMED]
                    counts.update((topic, key[:_KEY_CHARACTERS]) for key in unknown)
    for (topic, key), count in counts.most_common(_NAMED):
        reason = not_a_field(models[topic], key)
        yield f"A key is ignored in {count:,} of the latest messages on {topic}, so mend or remove it. {reason}"
