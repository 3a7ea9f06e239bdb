"""Every metric that `serve` exports. They are measured at each scrape, from outside the workers."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scorestream.postgres.connection import connect, translated
from scorestream.upkeep.heavy import with_heavy
from scorestream.upkeep.lag import LagMeter
from scorestream.upkeep.lag_reply import LagReport, LagVerdict
from scorestream.upkeep.vitals import Vitals, read_vitals
from scorestream_client.errors import Unavailable
from scorestream_client.settings import Settings

log = logging.getLogger("scorestream")

ANSWER_SECONDS = 8
"""A server that takes longer is reported as away. Prometheus gives up on a scrape after 10."""

_AGENT = ("tenant", "agent")
GAUGES: dict[str, tuple[str, Sequence[str]]] = {
    "server_up": ("1 if the server answered this scrape, with our topics or tables.", ["server"]),
    "lag_messages": ("Readable messages that the group has not committed.", ["group", "topic"]),
    "lag_seconds": ("The age of the oldest message that the group has not committed.", ["group"]),
    "lag_verdict": ("1 for the verdict that `scorestream lag` gives, 0 for the others.", ["group", "verdict"]),
    "group_members": ("Consumers in the group.", ["group"]),
    "overdue_rewards": ("Traces whose window ended over a minute ago, and that have no reward yet.", []),
    "held_rewards": ("Traces whose window has ended, and whose reward waits for their evaluations.", []),
    "evaluation_backlog": ("Evaluations that are waiting or running.", []),
    "evaluation_wait_seconds": ("How long the oldest of them has been owed.", []),
    "evaluations_failed": ("Stored evaluations that have failed for good.", []),
    "reward_delay_seconds": ("How long the most overdue reward has been due.", []),
    "outbox_age_seconds": ("The age of the oldest message that Postgres holds for Kafka.", []),
    "deferred_events": ("Heavy events that have been read, and wait their turn in Postgres.", []),
    "deferred_seconds": ("The age of the oldest of them.", []),
    "webhook_wait_seconds": ("The age of the oldest message that an alert's webhook must still get.", []),
    "pruning_behind_seconds": ("How long ago all that had expired was last gone. 0 with retention off.", []),
    "quality_recent": ("The agent's mean composite over the last 15 minutes.", _AGENT),
    "quality_recent_traces": ("The traces in that mean.", _AGENT),
    "quality_usual": ("The agent's mean composite over the rest of the last 7 days.", _AGENT),
    "quality_usual_traces": ("The traces in that mean.", _AGENT),
    "quality_agents_left_out": ("Agents with no quality series, since only the 200 busiest have one.", []),
}


class _Scraped(Collector):
    def __init__(self, metrics: Iterator[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterator[Metric]:
        return self._metrics


class Gauges:
    """Measures the gauges. It is thread-safe."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._meter = settings, LagMeter(settings)
        self._readers = {"kafka": self._kafka, "postgres": self._postgres}
        self._threads = ThreadPoolExecutor(len(self._readers), thread_name_prefix="scrape")
        self._readings: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()
        self._away: set[str] = set()

    def scrape(self, deadline: float | None = None) -> bytes:
        """Prometheus text. Blocks until the monotonic `deadline`, by default `ANSWER_SECONDS` from now, at most.

        The figures of a server that is away are left out, and its `scorestream_server_up` is 0.
        """
        return generate_latest(_Scraped(self._collect(deadline or time.monotonic() + ANSWER_SECONDS)))

    def _collect(self, deadline: float) -> Iterator[Metric]:
        with self._lock:  # Scrapes that overlap share a reading, so that they cannot pile up on a slow server.
            for server, read in self._readers.items():
                if server not in self._readings or self._readings[server].done():
                    self._readings[server] = self._threads.submit(read)
            readings = dict(self._readings)
        found: dict[str, Any] = {}
        for server, reading in readings.items():
            try:
                found[server] = reading.result(max(0, deadline - time.monotonic()))
            except (Unavailable, TimeoutError) as error:
                if server not in self._away:
                    log.warning("/metrics goes without %s. %s", server, str(error) or "It did not answer in time.")
                self._away.add(server)
            else:
                self._away.discard(server)
        vitals: Vitals | None = found.get("postgres")
        if "kafka" in found:
            yield from self._of_lag(with_heavy(self._settings, found["kafka"], vitals.heavy if vitals else None))
        if vitals:
            yield from _of_vitals(vitals)
        yield _gauge("server_up", {(server,): server in found for server in readings})

    def _kafka(self) -> LagReport:
        return self._meter.measure(patient=False)

    def _postgres(self) -> Vitals:
        with connect(self._settings, reply_timeout_seconds=5) as connection, translated():
            return read_vitals(connection)

    def _of_lag(self, report: LagReport) -> list[Metric]:
        groups = {group["group"]: group for group in report["groups"]}
        by_topic: Counter[tuple[str, ...]] = Counter()
        for name, group in groups.items():
            for row in group["partitions"]:
                by_topic[name, row["topic"].removeprefix(self._settings.topic_prefix)] += row["lag"]
        return [
            _gauge("lag_messages", by_topic),
            _gauge("lag_seconds", {(name,): group["seconds_behind"] for name, group in groups.items()}),
            _gauge("group_members", {(name,): group["members"] for name, group in groups.items()}),
            _gauge("lag_verdict", {(name, v): groups[name]["verdict"] == v for name in groups for v in LagVerdict}),
        ]


def _of_vitals(vitals: Vitals) -> list[Metric]:
    return [
        _gauge("overdue_rewards", {(): vitals.overdue_rewards}),
        _gauge("held_rewards", {(): vitals.held_rewards}),
        _gauge("evaluation_backlog", {(): vitals.evaluations.waiting + vitals.evaluations.running}),
        _gauge("evaluation_wait_seconds", {(): vitals.evaluations.oldest_seconds or 0}),
        _gauge("evaluations_failed", {(): vitals.evaluations.failed}),
        _gauge("reward_delay_seconds", {(): vitals.reward_delay_seconds}),
        _gauge("outbox_age_seconds", {(): vitals.outbox_age_seconds}),
        _gauge("deferred_events", {(): vitals.heavy.events}),
        _gauge("deferred_seconds", {(): vitals.heavy.seconds}),
        _gauge("webhook_wait_seconds", {(): vitals.webhook_wait_seconds}),
        _gauge("pruning_behind_seconds", {(): vitals.pruning_behind_seconds}),
        _gauge("quality_agents_left_out", {(): vitals.agents_left_out}),
        *(
            _gauge(f"quality_{figure}", {(row["tenant_id"], row["agent"]): row[figure] for row in vitals.quality})
            for figure in ("recent", "recent_traces", "usual", "usual_traces")
        ),
    ]


def _gauge(name: str, values: Mapping[tuple[str, ...], float | None]) -> Metric:
    description, labels = GAUGES[name]
    gauge = GaugeMetricFamily(f"scorestream_{name}", description, labels=labels)
    for label_values, value in values.items():
        if value is not None:
            gauge.add_metric(label_values, value)
    return gauge
