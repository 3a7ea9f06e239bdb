"""Erasure reaches every table and export, and holds through a replay."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from scorestream.postgres.database import database
from scorestream.scores.store import transactions
from scorestream.worker import stages
from scorestream_client.kafka.topics import CONSUMED, worker_group
from tests.support.markers import columns_holding
from tests.support.waiting import eventually

CONFIG = """
[scoring]
half_life = "off"
infer_retries = "5m"
[rewards]
window = "0s"
[evaluations]
modules = ["tests.support.echo_judge"]
"""
T0 = 1_767_225_600


def tables_holding(site, text):
    return {table for table, _ in columns_holding(site, text)}


def settle(site):
    site.wait()
    eventually(lambda: not site.sql("SELECT 1 FROM pending_rewards"), what="every reward")
    site.wait()


def replay_everything(site, worker, settle=settle):
    assert worker.stop() == 0
    starts = [TopicPartition(*partition, 0) for partition in site.cluster.partitions(CONSUMED)]
    request = ConsumerGroupTopicPartitions(worker_group(site.settings), starts)
    site.cluster.admin.alter_consumer_group_offsets([request])[request.group_id].result()
    worker = site.start("worker")
    settle(site)
    return worker


def composites(site):
    return {row["trace_urn"]: row["composite"] for row in site.sql("SELECT * FROM trace_scores")}


def test_an_erased_actor_is_in_no_table_or_export_even_after_a_replay(make_site):
    site = make_site(CONFIG)
    theirs = {"actor_urn": "MARKER-actor", "timestamp": T0}
    tagged = theirs | {"tags": {"email": "MARKER"}}
    site.send("outcomes", {"trace_urn": "theirs", "status": "success", "input": "MARKER", "output": "MARKER"} | tagged)
    site.send("outcomes", {"trace_urn": "T", "status": "success", "input": "q", "output": "a"})
    rating = {"feedback_source": "USER_RATING", "score": -1, "comment": "MARKER", "metric": "MARKER-metric"} | theirs
    judged = {"feedback_source": "EVALUATOR", "calls": [{"args": {"a": "MARKER"}, "ret": 0}], "id": "j"}
    site.send("signals", *({"trace_urn": urn} | rating for urn in ("T", "only theirs")))
    site.send("signals", {"trace_urn": "T"} | rating | judged)
    worker = site.start("worker")
    settle(site)
    assert len(tables_holding(site, "MARKER")) >= 5
    rewards = site.sql("SELECT * FROM rewards ORDER BY id")

    site.run("erase", "--actor", "MARKER-actor", input="n\n", status=1)
    assert tables_holding(site, "MARKER")
    site.run("erase", "--actor", "MARKER-actor", "--yes")
    assert tables_holding(site, "MARKER") == set()
    replay_everything(site, worker)
    assert tables_holding(site, "MARKER") == set()
    assert composites(site) == {"T": 1, "theirs": 1}
    assert [reward["metrics"].pop("MARKER-metric", None) for reward in rewards] == [-1, None]
    assert site.sql("SELECT * FROM rewards ORDER BY id") == rewards
    for kind in ("scores", "rewards", "kto"):
        site.run("export", kind, "--out", site.folder / "out.jsonl")
        assert "MARKER" not in (site.folder / "out.jsonl").read_text()

    site.send(
        "signals", {"trace_urn": "new", "feedback_source": "USER_RATING", "score": 1, "actor_urn": "MARKER-actor"}
    )
    site.wait()
    assert composites(site)["new"] == 1


def test_an_erased_trace_loses_its_rows_its_reward_and_the_records_that_it_caused(make_site):
    site = make_site(CONFIG)
    asked = {"status": "unknown", "session_id": "s", "input": "q", "backfill": True}
    gone = {"trace_urn": "MARKER", "status": "success", "agent": "MARKER", "steps": ["MARKER"], "group_id": "MARKER"}
    site.send(
        "outcomes",
        asked | {"trace_urn": "asked first", "timestamp": T0},
        asked | gone | {"timestamp": T0 + 1, "used_traces": ["used"], "backfill": False, "output": "MARKER"},
        {"trace_urn": "user", "status": "partial", "backfill": True, "retry_of": "MARKER", "used_traces": ["MARKER"]},
    )
    site.send("signals", {"trace_urn": "MARKER", "feedback_source": "USER_RATING", "score": 1})
    worker = site.start("worker")
    settle(site)
    assert (composites(site)["asked first"], composites(site)["used"]) == (-0.3, 1)

    assert site.json("erase", "--trace", "MARKER", "--yes")["rewards"] == 1
    latest = {score["trace_urn"]: score for score in sorted(site.read("scores"), key=lambda score: score["revision"])}
    assert (latest["MARKER"]["erased"], latest["asked first"]["composite"]) == (True, None)
    assert tables_holding(site, "MARKER") == set()
    replay_everything(site, worker)
    assert tables_holding(site, "MARKER") == set()
    assert composites(site) == {"asked first": None, "user": 0.5}
    assert [row["traces"] for row in site.json("top", "--scope", "tenant")] == [2]
    assert "Nothing matches" in site.run("erase", "--trace", "MARKER", "--yes").stdout
    site.run("erase", "--yes", status=2)


def incoming(event):
    return [SimpleNamespace(key=None, value=json.dumps(event).encode(), timestamp=T0 * 1_000, headers=())]


def test_a_trace_that_the_sink_has_not_reached_is_erased_too(make_site):
    site = make_site()
    judged = {"trace_urn": "MARKER-1", "feedback_source": "EVALUATOR", "score": 1, "calls": [{"args": "MARKER"}]}
    with database(site.settings) as connection, transactions.shared(connection) as transaction:
        stages.signals(transaction, incoming(judged))
        user = {"trace_urn": "user", "status": "success", "used_traces": ["MARKER-2"]}
        stages.outcomes(transaction, incoming(user), reward_window=timedelta(0))
    assert site.json("erase", "--trace", "MARKER-1", "--yes")["results"] == 1
    site.run("erase", "--trace", "MARKER-2", "--yes")
    assert tables_holding(site, "MARKER") == set()


@pytest.mark.parametrize("order", ["outcome erase result", "erase outcome result", "erase result outcome"])
def test_an_erased_actors_payloads_stay_out_of_the_calls_that_were_on_their_way(make_site, order):
    site = make_site()
    theirs = {"trace_urn": "T", "status": "success", "timestamp": T0, "actor_urn": "eve", "input": "MARKER"}
    judged = {"trace_urn": "T", "feedback_source": "EVALUATOR", "timestamp": T0, "score": 1}
    steps = {
        "outcome": lambda at: stages.outcomes(at, incoming(theirs), reward_window=timedelta(0)),
        "result": lambda at: stages.signals(at, incoming(judged | {"calls": [{"args": {"question": "MARKER"}}]})),
    }

    def take(step):
        if step == "erase":
            return site.run("erase", "--actor", "eve", "--yes")
        with database(site.settings) as connection, transactions.shared(connection) as transaction:
            return steps[step](transaction)

    first, second, third = order.split()
    take(first)
    if second == "erase":
        take(second)
        take(third)
    else:  # The two agents' batches overlap.
        with (
            ThreadPoolExecutor() as threads,
            database(site.settings) as connection,
            transactions.shared(connection) as transaction,
        ):
            steps[second](transaction)
            other = threads.submit(take, third)
            waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
            eventually(lambda: other.done() or site.sql(waiting))
        other.result()
    assert site.sql("SELECT result, calls FROM feedback_results") == [{"result": 1, "calls": []}]
    assert tables_holding(site, "MARKER") == set()
    assert not [message for message in take("result").messages if b"MARKER" in message.value]
