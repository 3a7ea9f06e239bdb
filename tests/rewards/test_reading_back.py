"""A worker reads `rewards` back after a restore, but not because another worker has just published."""

import pytest

from scorestream.postgres.connection import connect
from scorestream.rewards.closer import RewardCloser
from scorestream.runtime.health import Health
from scorestream.runtime.topic_ids import topic_ids
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.kafka.topics import Topic


@pytest.mark.parametrize("published_before_the_look", [False, True])
def test_what_another_worker_stores_during_the_look_is_not_read_back(make_site, published_before_the_look):
    site = make_site()
    closer = RewardCloser(site.settings, Health(), Wakeups(), lambda *_: [])
    ids, partitions = topic_ids(site.cluster, [Topic.REWARDS]), site.cluster.partitions([Topic.REWARDS])
    read_from = []
    closer._published = lambda starts, _: read_from.append(starts) or iter(())

    def publish():
        site.send("rewards", b"{}", partition=0)

    def ends_and_then_the_other_worker(asked):
        closer._cluster.ends = site.cluster.ends
        ends = site.cluster.ends(asked)
        if not published_before_the_look:
            publish()
        closer._store_ends(other, ids, site.cluster.ends(partitions))
        return ends

    with connect(site.settings) as connection, connect(site.settings) as other:
        publish()
        closer._store_ends(other, ids, site.cluster.ends(partitions))
        if published_before_the_look:
            publish()
        closer._cluster.ends = ends_and_then_the_other_worker
        closer._read_back(connection, ids, partitions)
        assert read_from == []

        publish()
        closer._read_back(connection, ids, partitions)
        assert read_from == [dict(zip(partitions, (2, 0), strict=True))]
