"""The row in which traces expire."""

import json
import signal
import time

from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from scorestream_client.kafka.topics import CONSUMED
from tests.faults.saboteur import PRUNING_POINTS
from tests.faults.trial import metric
from tests.support.backups import back_up, restore
from tests.support.checker import lag, settle
from tests.support.expiry import ClearStream, Expiry
from tests.support.stream import RUBRICS, Message
from tests.support.waiting import eventually

_OLD_TEXT = """
    SELECT trace_urn FROM outcomes WHERE timestamp < to_timestamp(%s) AND (input IS NOT NULL OR output IS NOT NULL)
    UNION ALL SELECT trace_urn FROM feedback_records WHERE timestamp < to_timestamp(%s) AND comment IS NOT NULL"""


def pruning_under_faults(lab, episodes=300):
    lab.rubrics = RUBRICS
    trial, expiry = lab.trial(), Expiry()
    site, trial.stream = trial.site, ClearStream(lab.seed, expiry)
    worker = trial.worker()
    trial.send(episodes)
    trial.send_late()
    trial.verify()
    trial.terminate(worker)
    assert site.sql(_OLD_TEXT, *[expiry.payloads_horizon] * 2)

    site.config.write_text(site.config.read_text() + expiry.config)
    site.run("init", "--yes")
    trial.expiry, expiry.turned_on_at = expiry, time.time()
    backup = back_up(site)
    for point in PRUNING_POINTS:
        worker = trial.worker(f"kill:pruning:{point}", working=False)
        trial.start_traffic()
        assert worker.wait(120) == -signal.SIGKILL and f"FAULT kill:pruning:{point}" in worker.log, worker.log
        trial.stop_traffic()
    workers = trial.workers(2)
    trial.start_traffic()
    _verify(trial)

    restore(site, backup)
    trial.send(10)
    _verify(trial)
    pruned = sum(metric(worker, "pruned_traces_total") for worker in workers)
    assert pruned > trial.compared["expired"] > 0, "the restored traces were not pruned again"

    for tenant, urn in sorted(expiry.oracle(trial.rules, trial.ledger.entries).expired)[::5]:
        rating = {"feedback_source": "USER_RATING", "score": 1, "timestamp": int(time.time())}
        expiry.reopening.append(rating | {"tenant_id": tenant, "trace_urn": urn})
    trial.ledger.send(Message("signals", json.dumps(event).encode(), event) for event in expiry.reopening)
    site.wait()
    for worker in workers:
        trial.terminate(worker)
    starts, group = [TopicPartition(*at, 0) for at in site.cluster.partitions(CONSUMED)], site.prefix + "workers"
    site.cluster.admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, starts)])[group].result()
    replayed = lag(site)
    assert replayed > len(trial.ledger.entries)
    trial.worker()
    _verify(trial)
    return (
        f"killed at {len(PRUNING_POINTS)} points; {trial.compared['expired']} traces expired, again after a restore; "
        f"{len(expiry.reopening)} ids opened again; {replayed} messages read again"
    )


def _verify(trial):
    """Once a round of pruning has begun and ended with nothing else left to do."""
    site = trial.site
    trial.stop_traffic()
    settle(site)
    now = time.time()
    eventually(lambda: site.sql("SELECT 1 FROM retention WHERE pruned_at > to_timestamp(%s)", now), 60, "pruning")
    trial.verify()
    assert site.sql(_OLD_TEXT, *[trial.expiry.payloads_horizon] * 2) == []
