"""How far consumer groups are behind, asked of Kafka alone, so that it is right when workers or Postgres are down."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence

from scorestream.kafka.unread import unread
from scorestream.upkeep.lag_reply import GroupLag, Lag, LagReport, LagVerdict, PartitionLag
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import CONSUMED, Partition, Topic, worker_group
from scorestream_client.settings import Settings

BEHIND_SECONDS = 30.0
STALLED_SECONDS = 10.0
_POLL_SECONDS = 0.2

Waits = dict[Partition, tuple[int | None, float]]
"""For each partition with messages waiting: its committed offset, and when they were first seen waiting there."""


def judge(
    members: int,
    seconds_behind: float,
    unmoved_seconds: float,
    behind_seconds: float = BEHIND_SECONDS,
    stalled_seconds: float = STALLED_SECONDS,
) -> LagVerdict:
    """`unmoved_seconds` is how long messages have been seen waiting with no commit."""
    if not members:
        return LagVerdict.STOPPED
    if unmoved_seconds >= stalled_seconds:
        return LagVerdict.STALLED
    return LagVerdict.BEHIND if seconds_behind > behind_seconds else LagVerdict.OK


def next_to_read(committed: int | None, start: int, end: int) -> int:
    """The committed offset, or the start if retention has passed that offset or the topic was recreated."""
    return committed if committed is not None and start <= committed <= end else start


def still_waiting(before: Waits, waiting: Mapping[Partition, int | None], now: float) -> Waits:
    """A wait goes on while the committed offset stands. Any move, even back, starts a new one."""
    return {
        at: before[at] if at in before and before[at][0] == offset else (offset, now) for at, offset in waiting.items()
    }


def total(parts: Sequence[Lag]) -> Lag:
    """The sum of the lags, the longest wait and the worst verdict."""
    return {
        "lag": sum(part["lag"] for part in parts),
        "seconds_behind": max((part["seconds_behind"] for part in parts), default=0.0),
        "verdict": max((part["verdict"] for part in parts), key=list(LagVerdict).index, default=LagVerdict.STOPPED),
    }


class LagMeter:
    """Safe in threads. Keep one for repeated use: it remembers how long offsets have stood still."""

    def __init__(
        self, settings: Settings, behind_seconds: float = BEHIND_SECONDS, stalled_seconds: float = STALLED_SECONDS
    ) -> None:
        self._settings, self._cluster = settings, Cluster(settings, timeout_seconds=4)
        self._behind_seconds, self._stalled_seconds = behind_seconds, stalled_seconds
        self._waits: dict[str, Waits] = {}
        self._lock = threading.Lock()

    def measure(self, groups: Iterable[str] = (), *, patient: bool = True) -> LagReport:
        """As `lag --json`, for the named groups or else for ours. Raises Unavailable within seconds.

        Kafka does not say when a group last committed. So where messages wait, this blocks until their offsets move
        or `stalled_seconds` have passed. Without `patient` it returns at once, and a later call finds the stall.
        """
        names = list(dict.fromkeys(map(self._full_name, groups))) or [worker_group(self._settings)]
        reports = [self._measure_group(name) for name in names]
        if patient and any([self._await_progress(name) for name in names]):  # noqa: C419 (it must await each)
            reports = [self._measure_group(name) for name in names]
        whole = total(reports)
        return LagReport(
            lag=whole["lag"],
            seconds_behind=whole["seconds_behind"],
            verdict=whole["verdict"],
            events=sum(report["events"] for report in reports),
            groups=reports,
        )

    def _full_name(self, group: str) -> str:
        """Add the topic prefix if the user left it off."""
        prefixed = self._settings.topic_prefix + group
        is_ours = prefixed == worker_group(self._settings)
        return prefixed if not self._exists(group) and (is_ours or self._exists(prefixed)) else group

    def _exists(self, group: str) -> bool:
        return self._cluster.may_see_group(group) and bool(
            self._cluster.members(group) or self._cluster.committed(group)
        )

    def _measure_group(self, group: str) -> GroupLag:
        cluster = self._cluster
        members, committed = cluster.members(group), cluster.committed(group)
        partitions = self._partitions(group, {at.topic for held in (committed, *members) for at in held})
        starts, ends = cluster.starts(partitions), cluster.ends(partitions)
        waiting = unread(cluster, {at: next_to_read(committed.get(at), starts[at], ends[at]) for at in ends}, ends)
        now = time.monotonic()
        with self._lock:
            offsets = {at: committed.get(at) for at in partitions if members and waiting[at].messages}
            waits = self._waits[group] = still_waiting(self._waits.get(group, {}), offsets, now)
        rows: list[PartitionLag] = []
        for at in partitions:
            oldest_at = waiting[at].oldest_at
            behind = 0.0 if oldest_at is None else round(max(0.0, time.time() - oldest_at), 3)
            unmoved = now - waits[at][1] if at in waits else 0.0
            verdict = judge(len(members), behind, unmoved, self._behind_seconds, self._stalled_seconds)
            lag = Lag(lag=waiting[at].messages, seconds_behind=behind, verdict=verdict)
            rows.append(
                {"topic": at.topic, "partition": at.partition, "committed": committed.get(at), "end": ends[at], **lag}
            )
        # The workers write `records` themselves, one or more for each event, so those are not events that were sent.
        own = Topic.RECORDS.named(self._settings) if group == worker_group(self._settings) else None
        events = sum(waiting[at].messages for at in partitions if at.topic != own)
        return {"group": group, "members": len(members), **total(rows), "events": events, "partitions": rows}

    def _partitions(self, group: str, topics: set[str]) -> list[Partition]:
        """Every partition of the topics that a group reads. A new group is assumed to read `rewards`."""
        if group == worker_group(self._settings):
            return self._cluster.partitions(CONSUMED)
        known = self._cluster.metadata().topics
        found = [Partition(name, number) for name in topics & known.keys() for number in known[name].partitions]
        return sorted(found) or self._cluster.partitions([Topic.REWARDS])

    def _await_progress(self, group: str) -> bool:
        """Returns whether there was anything to wait for."""
        waits, waited = self._waits[group], False
        while any(time.monotonic() - since < self._stalled_seconds for _, since in waits.values()):
            time.sleep(_POLL_SECONDS)
            waited = True
            if not self._cluster.members(group):
                break
            committed = self._cluster.committed(group)
            waits = {at: wait for at, wait in waits.items() if committed.get(at) == wait[0]}
        return waited
