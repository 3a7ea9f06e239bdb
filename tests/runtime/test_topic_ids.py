"""Stored offsets count only on the topic that they were stored from."""

import pytest

from scorestream_client.errors import ScorestreamError
from scorestream_client.kafka.topics import Topic
from tests.faults.topics import count, create_again, send_outcomes, topics_recreated
from tests.faults.trial import Lab, metric
from tests.support.backups import back_up, restore
from tests.support.waiting import eventually


def test_topics_that_were_created_again_are_read_from_their_start_also_after_a_restore(servers, tmp_path):
    with Lab(tmp_path, lambda: servers) as lab:
        topics_recreated(lab)


def test_offsets_without_an_id_stand_only_where_they_are_kafkas(make_site, caplog):
    site = make_site(partitions=1)

    def work():
        worker = site.start("worker", "--port", 0)
        site.wait()
        read = metric(worker, "messages_total", topic="outcomes")
        assert worker.stop() == 0
        return read

    send_outcomes(site, "old", 10)
    work()
    site.sql("UPDATE offsets SET topic_id = NULL, moved_at = NULL")
    backup = back_up(site)
    site.init()
    assert "release 0.1" not in caplog.text and not site.sql("SELECT FROM offsets WHERE topic_id IS NULL")
    send_outcomes(site, "upgraded", 1)
    assert work() in (0, 1)  # The count follows the acknowledgement.

    create_again(site, partitions=1)
    send_outcomes(site, "new", 4)
    work()
    restore(site, backup)  # Its offsets lie past Kafka's, as they may after a crash too.
    site.init()
    assert "release 0.1" in caplog.text
    with pytest.raises(ScorestreamError, match="Not all scored"):
        site.wait(0.2)
    work()
    assert count(site) == 14


def test_the_records_that_a_deleted_topic_took_are_made_again_from_the_events(make_site):
    site = make_site(partitions=1)
    worker = site.start("worker")
    send_outcomes(site, "stored", 3)
    site.wait()
    site.sql("ALTER TABLE traces RENAME TO hidden")  # The sink can now store nothing.
    send_outcomes(site, "on its way", 4)
    eventually(lambda: site.cluster.committed(site.prefix + "workers")[site.prefix + "outcomes", 0] == 7)
    assert worker.stop() == 0
    site.sql("ALTER TABLE hidden RENAME TO traces")

    create_again(site, [Topic.RECORDS], partitions=1)
    site.start("worker")
    site.wait()
    assert count(site) == 7
