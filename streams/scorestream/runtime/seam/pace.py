"""When the consumer fetches. A fetch or a batch costs much the same whatever its size, so traffic is taken in rounds.

A round is a fetch of every topic and, once the inputs' batches are delivered, a fetch of the records that they made.
It replaces private methods of aiokafka's fetcher; tests/runtime/test_seam.py fails when an upgrade moves them.
"""

import math
import time
from collections.abc import Callable
from copy import copy
from types import SimpleNamespace
from typing import Any

from aiokafka import TopicPartition

from scorestream.runtime.wakeups import Wakeups

_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.03, 0.12
_MESSAGES_A_SECOND = 5_000
"""From this rate on, over all topics, rounds are as far apart as they get."""
_TRAINER_SPEEDUP = 4
"""While a trainer waits, rounds come this many times as often."""
_QUIET_SECONDS = 2

# For each kind of fetch: the bytes that the broker waits for, and for how many milliseconds at most.
_OF_A_ROUND, _WHEN_QUIET, _OF_OWN_RECORDS, _IN_A_BACKLOG = (1, 100), (1, 400), (1, 0), (200_000, 30)
_FOR_THE_REST = (200_000, 4)


def round_seconds(messages_a_second: float, *, trainer_waits: bool) -> float:
    """The least time from the start of one round to the start of the next."""
    seconds = max(_SHORTEST_SECONDS, _LONGEST_SECONDS * min(1, messages_a_second / _MESSAGES_A_SECOND))
    return seconds / _TRAINER_SPEEDUP if trainer_waits else seconds


class Pace:
    """All of it runs in the consumer's thread."""

    def __init__(self, fetcher: Any, records_name: str, wakeups: Wakeups, is_full: Callable[[], bool]) -> None:
        self._fetcher, self._records_name, self._wakeups, self._is_full = fetcher, records_name, wakeups, is_full
        self._plan, fetcher._get_actions_per_node = fetcher._get_actions_per_node, self._plan_when_due
        self._send, fetcher._proc_fetch_request = fetcher._proc_fetch_request, self._fetch_whole_burst
        self._began_at, self._counted_at = -math.inf, time.monotonic()
        self._messages_a_second = 0.0
        self._records_are_due = False
        self._asked_for_records: set[int] = set()
        """The brokers whose last fetch was of records alone."""
        self._passed_over: set[int] = set()
        """Those of them that were still answering when a round began. They are kept free for the next one, or a slow
        broker could miss every round, and its inputs would never be fetched."""

    def count(self, messages: int) -> None:
        """Note fetched messages. The rate is a mean that fades in about a second."""
        now = time.monotonic()
        self._messages_a_second = self._messages_a_second * math.exp(self._counted_at - now) + messages
        self._counted_at = now

    def fetch_records(self) -> None:
        """Do not leave the records that were just delivered to the next round."""
        self._records_are_due = True
        self._fetcher._notify(self._fetcher._wait_consume_future)

    async def _fetch_whole_burst(self, assignment: Any, broker: int, request: Any) -> bool:
        """As aiokafka's own, which sends one fetch and returns whether messages came.

        A producer sends a request for each partition, and a waiting fetch returns at the first. A trainer's step would
        so become several batches in every stage. So the topic's other partitions get a few milliseconds more.
        """
        if not await self._send(assignment, broker, request):
            return False
        wait = request._min_bytes, request._max_wait_ms
        if wait == _WHEN_QUIET or (wait == _OF_A_ROUND and self._wakeups.trainer_waits):
            rest = copy(request)
            (rest._min_bytes, rest._max_wait_ms), rest._topics = _FOR_THE_REST, []
            for topic, asked in request.topics:
                silent = [one for one in asked if TopicPartition(topic, one[0]) not in self._fetcher._records]
                if 0 < len(silent) < len(asked):
                    rest._topics.append((topic, silent))
            if rest.topics:
                await self._send(assignment, broker, rest)
        return True

    def _plan_when_due(self, assignment: Any) -> Any:
        """As aiokafka's own: the fetches to send, then among other things the seconds until it asks again."""
        now = time.monotonic()
        if self._is_full() or self._has_more(assignment):
            return self._plan_with(assignment, _IN_A_BACKLOG)
        early = self._began_at + round_seconds(self._messages_a_second, trainer_waits=self._wakeups.trainer_waits) - now
        if early < 0.001:
            planned = self._plan_with(
                assignment, _WHEN_QUIET if now - self._counted_at > _QUIET_SECONDS else _OF_A_ROUND
            )
            if planned[0]:
                self._began_at = now
                self._asked_for_records -= {broker for broker, _ in planned[0]}
                self._passed_over = set(self._asked_for_records)
            return planned
        if not self._records_are_due:
            return [], {}, early, False, []
        records = [at for at in assignment.tps if at.topic == self._records_name]
        fetches, resets, seconds, *rest = self._plan_with(
            SimpleNamespace(tps=records, state_value=assignment.state_value), _OF_OWN_RECORDS
        )
        fetches = [(broker, request) for broker, request in fetches if broker not in self._passed_over]
        self._asked_for_records |= {broker for broker, _ in fetches}
        return fetches, resets, min(seconds, early), *rest

    def _plan_with(self, assignment: Any, wait: tuple[int, int]) -> Any:
        self._fetcher._fetch_min_bytes, self._fetcher._fetch_max_wait_ms = wait
        planned = self._plan(assignment)
        if planned[0]:
            self._records_are_due = False
        return planned

    def _has_more(self, assignment: Any) -> bool:
        """Whether the last fetch of some partition stopped short of its end."""
        for at in assignment.tps:
            state = assignment.state_value(at)
            if (
                state.lso
                and state.has_valid_position
                and state.position < state.lso
                and at not in self._fetcher._records
            ):
                return True
        return False
