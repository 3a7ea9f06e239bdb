"""The private names of Faust, aiokafka and psycopg that the worker relies on. An upgrade that moves one fails here."""

import asyncio
import gc
import inspect
import logging
import re

import faust
import psycopg
import pytest
from aiokafka import AIOKafkaClient, AIOKafkaConsumer
from aiokafka.consumer import fetcher, group_coordinator, subscription_state
from aiokafka.errors import UnknownMemberIdError
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from faust.tables.manager import TableManager
from faust.transport import consumer as faust_consumer
from faust.transport.drivers import aiokafka as driver

from scorestream.logs import _OnceAMinute
from scorestream.postgres.connection import Conflict, Connection
from scorestream.runtime import health
from scorestream.runtime.health import Health
from scorestream.runtime.seam import engine, lenient, resets, runs
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.settings import Settings

OVERRIDDEN = {
    engine._Thread: {"_create_worker_consumer", "on_start"},
    engine._Consumer: {
        "_new_consumer_thread",
        "on_started",
        "on_partitions_revoked",
        "on_partitions_assigned",
        "commit",
        "verify_all_partitions_active",
    },
    engine._Boot: {"server"},
    engine._PassThrough: {"loads_key", "loads_value"},
    engine.App: {"_new_transport", "on_first_start", "on_started"},
    lenient._Batch: {"_maybe_uncompress"},
    lenient.LenientRecords: {"next_batch"},
    resets.Connection: {"send"},
    runs.Runs: {"_unpack_records"},
    Connection: {"wait"},
}


def _source(kind):
    return "".join(inspect.getsource(base) for base in kind.__mro__ if base.__module__.startswith(_LIBRARIES))


_LIBRARIES = ("faust", "mode", "aiokafka", "psycopg")


@pytest.mark.parametrize(("ours", "name"), [(ours, name) for ours in OVERRIDDEN for name in sorted(OVERRIDDEN[ours])])
def test_each_override_still_overrides_and_takes_the_same_arguments(ours, name):
    mine, theirs = vars(ours)[name], getattr(super(ours, ours), name)
    assert inspect.iscoroutinefunction(mine) == inspect.iscoroutinefunction(theirs)
    positional = [
        [p.name for p in inspect.signature(method).parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        for method in (mine, theirs)
    ]
    assert positional[0] == [name for name in positional[1] if not name.startswith("_")]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (driver.AIOKafkaConsumerThread, "_consumer _ensure_consumer _create_worker_consumer thread_loop"),
        (driver.Consumer, "_thread _new_consumer_thread callback verify_all_partitions_active"),
        (faust.App, "_new_transport consumer_generation_id"),
        (TableManager, "_tables_registered"),
        (AIOKafkaConsumer, "_client _fetcher _subscription _coordinator"),
        (AIOKafkaClient, "_sync_task"),
        (resets.Connection, "_writer"),
        (fetcher.Fetcher, "_prefetch_backoff _fetch_task _records _fetch_min_bytes _fetch_max_wait_ms"),
        (
            fetcher.Fetcher,
            "_get_actions_per_node _notify _wait_consume_future _proc_fetch_request _create_fetch_waiter",
        ),
        (fetcher.FetchRequest, "_min_bytes _max_wait_ms _topics"),
        (subscription_state.TopicPartitionState, "lso has_valid_position position"),
        (runs.Runs, "_tp _records _aborted_producers _consume_aborted_up_to _contains_abort_marker next_fetch_offset"),
        (group_coordinator.GroupCoordinator, "_coordination_task"),
    ],
)
def test_each_private_attribute_is_still_used_by_its_library(kind, names):
    source = _source(kind)
    assert [name for name in names.split() if not re.search(rf"self\.{name}\b|\b{name}\(self|\b{name}: ", source)] == []


def test_aiokafka_still_makes_a_new_assignment_for_each_rebalance_and_keeps_positions_in_it():
    async def rebalance_twice():
        state, at = subscription_state.SubscriptionState(), fetcher.TopicPartition("t", 0)
        state.subscribe({"t"})
        state.assign_from_subscribed({at})
        first = state.subscription.assignment
        state.assign_from_subscribed({at})
        state.seek(at, 7)
        with state.fetch_context():
            second = state.subscription.assignment
        assert first is not second
        assert (second.tps, second.state_value(at).position) == ({at}, 7)

    asyncio.run(rebalance_twice())
    assert callable(group_coordinator.GroupCoordinator.check_errors)


def test_aiokafka_still_notes_where_a_fetched_partition_ends_and_keeps_fetches_in_order():
    source = inspect.getsource(fetcher.Fetcher)
    assert "tp_state.lso = lso" in source
    assert "self._records = collections.OrderedDict()" in source
    assert "= PartitionRecords(" in source


def test_faust_still_builds_our_consumer_and_tells_it_of_rebalances():
    async def build():
        app = engine.App(Settings(kafka={"bootstrap_servers": "127.0.0.1:1"}), Health(), Wakeups(), {})
        assert type(app.consumer) is engine._Consumer
        assert type(app.consumer._thread) is engine._Thread
        assert list(app.boot_strategy.server()) == [app.consumer, app.agents, app.topics]

    asyncio.run(build())
    calls = inspect.getsource(faust_consumer.ThreadDelegateConsumer)
    assert "self.on_partitions_revoked" in calls
    assert "self.on_partitions_assigned" in calls


def test_the_lenient_parser_is_still_needed_and_reads_what_the_fast_one_cannot():
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1_000)
    builder.append(0, 1, None, b"value", [("QQ", b"x")])
    raw = bytes(builder.build()).replace(b"QQ", b"\xff\xfe")
    with pytest.raises(UnicodeDecodeError):
        list(MemoryRecords(raw).next_batch())
    [record] = lenient.LenientRecords(raw).next_batch()
    assert (type(record.value), record.value, record.headers) == (bytes, b"value", [("\ufffd\ufffd", b"x")])
    assert "MemoryRecords(" in inspect.getsource(fetcher.Fetcher)


def test_psycopg_still_times_out_a_wait_with_its_private_error():
    assert issubclass(psycopg.errors._WaitTimeout, Exception)
    assert "_WaitTimeout" in inspect.getsource(psycopg.waiting)


def test_a_part_is_stalled_only_after_a_minute_without_progress(monkeypatch):
    state, now = Health(), 1_000.0
    monkeypatch.setattr(health.time, "monotonic", lambda: now)
    state.beat("signals")
    state.beat("records")
    now += 59
    assert state.stalled() == []
    state.beat("records")
    now += 2
    assert state.stalled() == ["signals"]


@pytest.mark.parametrize(("conflicts", "warnings"), [(3, 0), (12, 1)])
def test_conflicts_are_tried_again_in_silence_unless_they_go_on(caplog, conflicts, warnings):
    errors = [Conflict("the same rows")] * conflicts

    def attempt():
        if errors:
            raise errors.pop()
        return "stored"

    assert Health().keep_trying("records", attempt) == "stored"
    assert caplog.text.count("records: waiting. the same rows") == warnings


def test_a_driver_that_repeats_itself_is_heard_once_and_we_always_are():
    once = _OnceAMinute()
    for name, heard in (("aiokafka.conn", 1), ("scorestream", 50)):
        record = logging.LogRecord(name, logging.ERROR, name, 1, "away", (), None)
        assert sum(once.filter(record) for _ in range(50)) == heard


@pytest.mark.parametrize(("error", "traceback"), [(UnknownMemberIdError(), False), (ZeroDivisionError(), True)])
def test_an_abandoned_request_logs_no_traceback_but_a_fault_does(caplog, error, traceback):
    async def abandon():
        async def request():
            await asyncio.sleep(0)
            raise error

        asyncio.get_running_loop().set_exception_handler(engine.log_abandoned)
        task = asyncio.create_task(request())
        asyncio.shield(task).cancel()
        await asyncio.wait([task])

    caplog.set_level(logging.ERROR, "aiokafka")  # A `doctor` that ran in this process has silenced it.
    asyncio.run(abandon())
    error.__traceback__ = None
    gc.collect()
    assert type(error).__name__ in caplog.text
    assert any(record.exc_info for record in caplog.records) is traceback
