import pytest

from scorestream.kafka.fitness import risks
from scorestream_client.kafka.topics import Topic
from scorestream_client.settings import Settings

DAY = 86_400_000


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ({"retention.ms": 7 * DAY, "segment.ms": 7 * DAY}, ["Set segment.ms=21600000 on scorestream.calls"]),
        ({"retention.ms": 7 * DAY, "segment.ms": DAY // 4, "retention.bytes": -1}, []),
        ({"retention.ms": 28 * DAY, "segment.ms": DAY}, []),
        ({"retention.ms": -1, "segment.ms": 7 * DAY}, ["Set a retention.ms on scorestream.calls"]),
        ({"retention.bytes": 10**9}, ["Set retention.bytes=-1 on scorestream.calls"]),
    ],
)
def test_a_topic_that_keeps_messages_too_long_or_too_briefly_gets_advice(config, advice):
    found = risks(Settings(), {Topic.CALLS: {name: str(value) for name, value in config.items()}})
    assert [sentence.partition(":")[0] for sentence in found] == advice


@pytest.mark.parametrize(
    ("kafka", "days"), [({}, 30), ({"retention": "60d"}, 60), ({"retention": "7d", "dead_letter_retention": "8d"}, 8)]
)
def test_dead_letters_that_are_kept_too_briefly_get_advice(kafka, days):
    def advice(kept_days):
        found = risks(Settings(kafka=kafka), {Topic.DEAD_LETTERS: {"retention.ms": str(kept_days * DAY)}})
        return [sentence.partition(":")[0] for sentence in found]

    assert (advice(7), advice(days)) == ([f"Set retention.ms={days * DAY} on scorestream.dead-letters"], [])
