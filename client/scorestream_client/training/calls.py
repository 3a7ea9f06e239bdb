"""A call that waits for rewards, and what the two ways of getting them have in common."""

import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from scorestream_client.errors import Unavailable
from scorestream_client.kafka.topics import Outgoing
from scorestream_client.training.rollouts import Rollout
from scorestream_schemas import Reward

log = logging.getLogger("scorestream.reward_function")

_REMIND_EVERY_SECONDS = 30

Trace = tuple[str, str]
"""A tenant_id and a trace_urn."""


class PendingCall:
    """The outcomes of one call of a RewardFunction. Its caller waits on `future`, and may cancel that."""

    def __init__(self, rollouts: Iterable[Rollout], timeout_seconds: float) -> None:
        self.messages: dict[Trace, Outgoing] = {
            (one.outcome.tenant_id, one.outcome.trace_urn): one.message for one in rollouts if not one.too_large
        }
        self.future: Future[list[Reward]] = Future()
        self.began_at = time.monotonic()
        self.deadline = self.began_at + timeout_seconds
        self._found: dict[Trace, Reward] = {}
        if not self.messages:
            self.future.set_result([])

    @property
    def missing(self) -> int:
        return len(self.messages) - len(self._found)

    def give(self, reward: Reward) -> None:
        self._found[reward.tenant_id, reward.trace_urn] = reward
        if not self.missing:
            with suppress(InvalidStateError):  # The call has failed, or its caller has left.
                self.future.set_result([self._found[trace] for trace in self.messages])

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)

    def time_out(self, why: str) -> None:
        example = next((urn for tenant, urn in self.messages if (tenant, urn) not in self._found), None)
        some, seconds = f"{self.missing:,} of {len(self.messages):,} rewards", self.deadline - self.began_at
        self.fail(Unavailable(f"{some} did not come in {seconds:g} s, such as that of {example!r}. {why}"))


class Exchange(ABC):
    """Gives the calls of one process their rewards, on threads that run only while some call waits."""

    _reminded_at = -math.inf

    @abstractmethod
    def submit(self, call: PendingCall) -> None:
        """Never blocks, and is safe in threads. Errors reach the caller through the call's future."""

    @abstractmethod
    def close(self) -> None:
        """Release the connections, once no call needs them. A later call makes new ones."""

    def _remind(self, calls: Collection[PendingCall], why: str) -> None:
        """Log that these calls still wait, unless they are young or that was logged lately."""
        now = time.monotonic()
        if calls and now - max(self._reminded_at, min(call.began_at for call in calls)) > _REMIND_EVERY_SECONDS:
            self._reminded_at = now
            missing, asked = sum(call.missing for call in calls), sum(len(call.messages) for call in calls)
            log.warning("Still waiting for %s of %s rewards. %s", f"{missing:,}", f"{asked:,}", why)
