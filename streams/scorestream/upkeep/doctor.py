"""`doctor`: whether Kafka and Postgres are fit to work with, and what to mend. It changes nothing."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from confluent_kafka import TopicCollection
from confluent_kafka.admin import AclOperation  # type: ignore[attr-defined]

from scorestream.evaluations.store.results import postponed_results
from scorestream.indirect.raw import undeclared_warnings, unreadable_warnings
from scorestream.kafka.creation import SAFE_REPLICAS
from scorestream.kafka.fitness import faults, risks
from scorestream.postgres.connection import Connection, connect, translated
from scorestream.postgres.schema import require_schema
from scorestream.postgres.statements import statements
from scorestream.runtime import deferred
from scorestream.runtime.offsets import stored_offsets, stored_through
from scorestream.runtime.seam.config import connect_as_a_worker
from scorestream.runtime.topic_ids import losses, topic_ids
from scorestream.scores.rubric import paid_silence
from scorestream.scores.store import transactions
from scorestream.upkeep.erasing import unfinished_erasures
from scorestream.upkeep.lifecycle.statistics import statistics_warnings
from scorestream.upkeep.missing_text import missing_text_warnings
from scorestream.upkeep.names import name_warnings
from scorestream.upkeep.progress import standstills
from scorestream.upkeep.rescore import unfinished_rescore
from scorestream.upkeep.retention.warnings import retention_warnings
from scorestream.upkeep.rubrics import rubric_warnings
from scorestream.upkeep.unknown_fields import unknown_field_warnings
from scorestream_client.errors import ScorestreamError, Unavailable
from scorestream_client.kafka.cluster import Cluster, Denied
from scorestream_client.kafka.topics import CONSUMED, INPUTS, Topic, worker_group
from scorestream_client.settings import Settings

_SQL = statements(__file__)
_PUBLISHED = (*INPUTS, Topic.SPANS)

OLDEST_POSTGRES = 14
CLOCK_SECONDS = 1

Status = Literal["ok", "warning", "failed"]
Notes = Iterator[tuple[Status, str]]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    message: str


def examine(settings: Settings) -> list[Finding]:
    """Blocks for some seconds. A check is left out if a check that it builds on could not run."""
    findings: list[Finding] = []

    def run(check: str, notes: Notes, healthy: str = "") -> bool:
        try:
            with translated():
                found = [Finding(check, *note) for note in notes]
        except ScorestreamError as error:
            findings.append(Finding(check, "failed", str(error)))
            return False
        findings.extend(found or [Finding(check, "ok", healthy)])
        return True

    doctor = _Doctor(settings)
    kafka = run("kafka", doctor.kafka()) and run("topics", doctor.topics(), "All are there, with leaders.")
    if kafka:
        run("topic settings", doctor.topic_settings(), "They suit.")
        kafka = run("kafka rights", doctor.rights(), "We may read, write and join.")
    if all(finding.status != "failed" for finding in findings):
        run("fields", doctor.fields(), "The latest events have no unknown key.")
    postgres = run("postgres", doctor.postgres()) and run("schema", doctor.schema(), "It is this release's.")
    if postgres:
        run("clock", doctor.clock(), "Postgres agrees with this machine.")
        run("upkeep", doctor.upkeep(), "No rescore or erasure is unfinished.")
        run("metrics", doctor.metrics(), "The rules can read all feedback.")
        run("names", doctor.names_in_fields(), "No field has so many that they look like the ids of runs.")
        run("spans", doctor.text_in_spans(), "No traced agent lacks its input or its output.")
        run("evaluations", doctor.evaluations(), "No result waits for a judge's provider.")
        run("retention", doctor.retention(), "It is off, or pruning keeps up.")
    if kafka and postgres:
        run("offsets", doctor.offsets(), "Postgres has stored all that Kafka has as committed.")
    if kafka:
        run("workers", doctor.workers())
    if kafka and postgres:
        run("progress", doctor.progress(), "No worker is stuck.")
    doctor.close()
    return findings


class _Doctor:
    """Each check yields what is worth saying, and raises ScorestreamError where it cannot go on."""

    cluster: Cluster
    connection: Connection

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.names = {topic.named(settings): topic for topic in Topic}

    def close(self) -> None:
        if hasattr(self, "connection"):
            self.connection.close()

    def kafka(self) -> Notes:
        kafka, self.cluster = self.settings.kafka, Cluster(self.settings)
        brokers = len(self.cluster.metadata().brokers)
        asyncio.run(connect_as_a_worker(self.settings))
        yield "ok", f"{self.settings.kafka_address()} answers over {kafka.security_protocol}; brokers: {brokers}."
        if kafka.security_protocol == "SASL_PLAINTEXT" and kafka.sasl_mechanism in ("PLAIN", "OAUTHBEARER"):
            secret = "token" if kafka.oauth else "password"
            yield "warning", f'Set security_protocol = "SASL_SSL": the {secret} travels unencrypted.'
        if kafka.oauth and (kafka.oauth.token_url or "").startswith("http:"):
            yield "warning", "Use https for token_url in [kafka.oauth]: the client's secret travels unencrypted."

    def topics(self) -> Notes:
        self.cluster.partitions(Topic)
        metadata = self.cluster.metadata()
        partitions = [(name, each) for name in self.names for each in metadata.topics[name].partitions.values()]
        if names := _listed(name for name, each in partitions if each.leader < 0):
            raise Unavailable(f"Bring the brokers back: partitions of {names} have no leader.")
        if names := _listed(name for name, each in partitions if len(each.isrs) < len(each.replicas)):
            yield "warning", f"Check the brokers: replicas of {names} are out of step."
        possible = min(SAFE_REPLICAS, len(metadata.brokers))
        if names := _listed(name for name, each in partitions if len(each.replicas) < possible):
            yield "warning", f"Add replicas to {names}: losing one broker could lose messages, or stop writes."

    def topic_settings(self) -> Notes:
        try:
            configs = self.cluster.topic_configs(Topic)
        except Denied:
            yield "warning", "Grant our Kafka user DescribeConfigs on the topics, so that they can be checked."
            return
        yield from (("failed", fault) for fault in faults(self.settings, configs))
        yield from (("warning", risk) for risk in risks(self.settings, configs))
        known = self.cluster.metadata().topics
        if names := _listed(
            name
            for name, topic in self.names.items()
            for each in known[name].partitions.values()
            if len(each.replicas) >= SAFE_REPLICAS and configs[topic].get("min.insync.replicas") == "1"
        ):
            yield "warning", f"Set min.insync.replicas=2 on {names}: one broker alone may acknowledge a write."

    def rights(self) -> Notes:
        """Where a broker does not list our rights, we assume that we have them."""
        admin, group, seconds = self.cluster.admin, worker_group(self.settings), self.cluster.timeout_seconds
        if not self.cluster.may_see_group(group):
            raise Denied(f"Grant our Kafka user Read on the group {group}, so that workers can join it.")
        with self.cluster.translated():
            answers = admin.describe_topics(
                TopicCollection(list(self.names)), include_authorized_operations=True, request_timeout=seconds
            )
            granted = {name: answer.result().authorized_operations for name, answer in answers.items()}
        needs = {
            AclOperation.READ: (*CONSUMED, Topic.REWARDS, Topic.DEAD_LETTERS),
            AclOperation.WRITE: tuple(topic for topic in Topic if topic not in _PUBLISHED),
        }
        lacking = {
            right: [name for name, rights in granted.items() if rights is not None and right not in rights]
            for right in needs
        }
        for right, topics in needs.items():
            if names := _listed(name for name in lacking[right] if self.names[name] in topics):
                yield "failed", f"Grant our Kafka user {right.name.title()} on {names}: workers need it."
        if names := _listed(name for name in lacking[AclOperation.WRITE] if self.names[name] in _PUBLISHED):
            yield "warning", f"Grant our Kafka user Write on {names}, if it is to publish, serve the API or join spans."

    def fields(self) -> Notes:
        yield from (("warning", warning) for warning in unknown_field_warnings(self.cluster))

    def postgres(self) -> Notes:
        self.connection = connection = connect(self.settings, reply_timeout_seconds=10)
        [server] = connection.dicts(_SQL["server"])
        if server["version"] < OLDEST_POSTGRES:
            raise ScorestreamError(f"Upgrade Postgres from {server['version']} to {OLDEST_POSTGRES} or later.")
        if server["encoding"] != "UTF8":
            raise ScorestreamError("The database's encoding must be UTF8: create one with that, and point to it.")
        if server["read_only"]:
            raise ScorestreamError("Point SCORESTREAM_DATABASE_URL to the primary: this database is read-only.")
        tls = "with" if connection.pgconn.ssl_in_use else "without"
        yield "ok", f"{connection.info.host}:{connection.info.port} answers {tls} TLS; version {server['version']}."
        if not server["durable"]:
            yield "warning", "Turn fsync on: a crash of Postgres would act like a restore."

    def schema(self) -> Notes:
        require_schema(self.connection)
        if names := _listed(name for (name,) in self.connection.tuples(_SQL["forbidden_tables"])):
            raise ScorestreamError(f"Grant our Postgres role SELECT, INSERT, UPDATE and DELETE on {names}.")
        stored = transactions.current(self.connection).rules
        if stored != self.settings.rules_over(stored):
            yield "warning", "Run `scorestream init` or `rescore`: the file's rules differ from the stored rules."
        for warning in rubric_warnings(self.connection, stored) + paid_silence(stored, self.settings.rewards.default):
            yield "warning", warning

    def upkeep(self) -> Notes:
        if sentence := unfinished_rescore(self.connection):
            yield "warning", sentence
        yield from (("warning", sentence) for sentence in unfinished_erasures(self.connection))
        yield from (("warning", sentence) for sentence in statistics_warnings(self.connection))

    def metrics(self) -> Notes:
        for warning in undeclared_warnings(self.connection) + unreadable_warnings(self.connection):
            yield "warning", warning

    def names_in_fields(self) -> Notes:
        yield from (("warning", warning) for warning in name_warnings(self.connection))

    def text_in_spans(self) -> Notes:
        yield from (("warning", warning) for warning in missing_text_warnings(self.connection))

    def evaluations(self) -> Notes:
        yield from (("warning", str(postponed)) for postponed in postponed_results(self.connection))

    def retention(self) -> Notes:
        for warning in retention_warnings(self.connection, self.settings):
            yield "warning", warning

    def clock(self) -> Notes:
        before, theirs, after = time.time(), self.connection.value(_SQL["clock"]), time.time()
        if (apart := max(before - theirs, theirs - after)) > CLOCK_SECONDS:
            yield "warning", f"Synchronise the clocks: Postgres and this machine are {apart:.0f} s apart."

    def offsets(self) -> Notes:
        partitions = self.cluster.partitions(CONSUMED)
        # Offsets reach Postgres before Kafka, so asking Kafka first is safe under traffic.
        starts, committed = self.cluster.starts(partitions), self.cluster.committed(worker_group(self.settings))
        ids, rows = topic_ids(self.cluster, (*CONSUMED, Topic.REWARDS)), stored_offsets(self.connection)
        for sentence in losses(rows, ids).values():
            yield "warning", f"Publish again what you can: {sentence}"
        stored = stored_through(rows, ids)
        if behind := sum(max(0, committed.get(at, 0) - stored.get(at, 0)) for at in partitions):
            yield (
                "warning",
                f"Repeat any erasures since the backup: Postgres is {behind:,} messages behind Kafka, as after a "
                "restore, and workers will read them again.",
            )
        if lost := sum(max(0, starts[at] - stored.get(at, 0)) for at in partitions):
            yield "warning", f"Publish again what you can: retention removed {lost:,} messages that are not stored."

    def workers(self) -> Notes:
        if members := len(self.cluster.members(worker_group(self.settings))):
            yield "ok", f"{members} running; `scorestream lag` says whether they keep up."
        else:
            yield "warning", "Start `scorestream worker`: none is running."

    def progress(self) -> Notes:
        yield from (("failed", sentence) for sentence in standstills(self.settings, self.connection))
        if waiting := deferred.backlog(self.connection, INPUTS):
            tenant, events = next(iter(waiting)), sum(backlog.events for backlog in waiting.values())
            yield "warning", f"{events:,} heavy events wait their turn; tenant {tenant!r} has most."


def _listed(names: Iterator[str]) -> str:
    return ", ".join(dict.fromkeys(names))
