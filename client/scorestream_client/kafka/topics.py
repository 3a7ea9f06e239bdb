"""Each topic, its key, its retention and our consumer group, declared once. None is compacted."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

import orjson

from scorestream_client.json_bytes import compact
from scorestream_client.settings import Settings

ARRIVAL_HEADER = "scorestream-first-arrival"
"""Epoch milliseconds, as text. A replayed dead letter carries its first arrival in it."""


class Topic(StrEnum):
    OUTCOMES = "outcomes"  # any key; trace_urn is advised
    SIGNALS = "signals"  # any key; trace_urn is advised
    SPANS = "spans"  # any key, or none; OTLP's ExportTraceServiceRequest
    RECORDS = "records"  # trace_key
    CALLS = "calls"  # trace_key
    RESULTS = "results"  # trace_key
    SCORES = "scores"  # trace_key
    REWARDS = "rewards"  # trace_key, with the group_id in place of the trace_urn where there is one
    DEAD_LETTERS = "dead-letters"  # no key

    def named(self, settings: Settings) -> str:
        return settings.topic_prefix + self.value

    def retention_milliseconds(self, settings: Settings) -> int:
        """A dead letter is its event's only copy once the input has expired, so it is kept for longer."""
        kept = settings.kafka.retention
        if self is Topic.DEAD_LETTERS:
            kept = settings.kafka.dead_letter_retention or max(kept, timedelta(days=30))
        return kept // timedelta(milliseconds=1)


INPUTS = (Topic.OUTCOMES, Topic.SIGNALS)
CONSUMED = (*INPUTS, Topic.SPANS, Topic.RECORDS)


class Outgoing(NamedTuple):
    topic: Topic
    key: bytes | None
    value: bytes


class Partition(NamedTuple):
    topic: str
    """The whole name, with its prefix."""
    partition: int


def worker_group(settings: Settings) -> str:
    return settings.topic_prefix + "workers"


def trace_key(tenant_id: str, trace_urn: str) -> bytes:
    return compact(orjson.dumps((tenant_id, trace_urn)))
