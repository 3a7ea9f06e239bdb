"""Doctor's warnings about what one plain broker cannot have, and about unknown keys."""

import pytest

from scorestream.upkeep.doctor import examine
from scorestream_client.kafka.cluster import Cluster


@pytest.fixture(scope="module")
def site(make_module_site):
    return make_module_site(partitions=1)


@pytest.mark.parametrize(
    ("brokers", "replicas", "in_step", "advice"),
    [
        (1, 1, 1, []),
        (2, 1, 1, ["Add replicas to"]),
        (2, 2, 2, []),
        (3, 2, 2, ["Add replicas to"]),
        (5, 3, 3, ["Set min.insync.replicas=2 on"]),
        (3, 3, 2, ["Check the brokers: replicas of", "Set min.insync.replicas=2 on"]),
    ],
)
def test_doctor_warns_of_fewer_replicas_than_the_brokers_allow(site, monkeypatch, brokers, replicas, in_step, advice):
    """The real broker's answer is widened to a cluster's."""
    real = Cluster.metadata

    def of_a_cluster(cluster, *arguments):
        metadata = real(cluster, *arguments)
        [broker] = metadata.brokers.values()
        metadata.brokers = {broker.id + number: broker for number in range(brokers)}
        for topic in metadata.topics.values():
            for partition in topic.partitions.values():
                partition.replicas, partition.isrs = list(metadata.brokers)[:replicas], list(metadata.brokers)[:in_step]
        return metadata

    monkeypatch.setattr(Cluster, "metadata", of_a_cluster)
    said = [found for found in examine(site.settings) if found.check.startswith("topic") and found.status != "ok"]
    assert [(found.status, found.message.partition(f" {site.prefix}")[0]) for found in said] == [
        ("warning", words) for words in advice
    ]


def test_doctor_names_the_keys_on_kafka_that_are_no_fields(site):
    run = {"trace_urn": "t", "status": "success", "TaskType": "maths"}
    site.send("outcomes", run, run | {"task_typ": "maths"}, run | {"task_typ": "maths"}, b"not JSON")
    site.send("signals", {"trace_urn": "t", "feedback_source": "USER_RETRY", "region": "north"})
    first, second = (found.message for found in examine(site.settings) if found.check == "fields")
    assert "in 2 of the latest" in first and first.endswith("did you mean task_type?")
    assert "region: is not a field of FeedbackSignal" in second
