"""Deciding whether a provider's faults come from an outage, or from what one call sends it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

STRIKES = 3
"""A call is to blame once it has met this many faults, and another call has succeeded after each."""
_REMEMBERED_SECONDS = 600
_MOST_SUSPECTS = 10_000
_RECENT_CALLS = 100
_SLOW_SECONDS, _SHORT_CUT_SHARE = 0.05, 0.02
"""Beside a call that took 50 ms or more, one that took under a fiftieth as long cannot have asked the provider."""

Sample = TypeVar("Sample")

PROBE = "probe"
"""The key of a call that repeats an earlier success, only to see whether the provider works."""


@dataclass
class _Suspect:
    why: str
    faults: int = 0
    strikes: int = 0
    unexplained_since: float | None = None
    """When its first fault began that no success has followed yet."""


class _Success(NamedTuple, Generic[Sample]):
    call: Sample
    seconds: float
    began_at: float


class Blame(Generic[Sample]):
    """One Feedback's recent calls in one process. A call has the same key at each attempt. Times are monotonic."""

    def __init__(self) -> None:
        self._suspects: dict[Hashable, _Suspect] = {}
        self._recent: dict[Hashable, bool] = {}
        """Whether each of the newest calls has succeeded by now."""
        self._sample: _Success[Sample] | None = None
        """The slowest recent success, which is the likeliest to have asked the provider. A probe repeats it."""
        self._worked_at = self._worked_unprobed_at = -math.inf
        """When the newest call began that shows the provider to work, with and without the probes."""
        self._innocent_strikes, self._innocent_at = 0, -math.inf
        """The most strikes that a call had which then succeeded. It measures how unreliable the provider is."""

    def succeeded(self, key: Hashable, call: Sample, began_at: float, seconds: float) -> None:
        """`call` is what `probe_for` returns if this call is to be repeated."""
        suspect, sample = self._suspects.pop(key, None), self._fresh_sample(began_at)
        if suspect and suspect.strikes:
            self._innocent_strikes = max(suspect.strikes, self._strikes_by_chance(began_at))
            self._innocent_at = began_at
        if key == PROBE:
            self._worked_at = max(self._worked_at, began_at)
            self._sample = sample and sample._replace(seconds=seconds)
            return
        self._note(key, True)
        if sample and sample.seconds >= _SLOW_SECONDS and seconds < _SHORT_CUT_SHARE * sample.seconds:
            return
        self._worked_at = max(self._worked_at, began_at)
        self._worked_unprobed_at = max(self._worked_unprobed_at, began_at)
        if sample is None or seconds >= sample.seconds or began_at - sample.began_at > _REMEMBERED_SECONDS / 10:
            self._sample = _Success(call, seconds, began_at)

    def faulted(self, key: Hashable, why: str, began_at: float) -> None:
        if key not in self._suspects and key != PROBE:
            self._note(key, False)
        suspect = self._suspects.setdefault(key, _Suspect(why))
        suspect.why, suspect.faults = why, suspect.faults + 1
        if suspect.unexplained_since is None:
            suspect.unexplained_since = began_at
        if len(self._suspects) > _MOST_SUSPECTS:
            del self._suspects[next(iter(self._suspects))]

    def charge(self, key: Hashable, now: float) -> str | None:
        """Ask before each attempt. If the call is to blame for its faults, this returns why it fails."""
        if (suspect := self._suspects.get(key)) is None:
            return None
        if suspect.unexplained_since is not None and self._worked_at >= suspect.unexplained_since:
            suspect.strikes, suspect.unexplained_since = suspect.strikes + 1, None
        most_succeed = 2 * sum(self._recent.values()) >= len(self._recent)
        if key == PROBE or not most_succeed or suspect.strikes < STRIKES * (1 + self._strikes_by_chance(now)):
            return None
        del self._suspects[key]
        return f"{suspect.why} That happened {suspect.faults} times for this trace, while other calls succeeded."

    def probe_for(self, key: Hashable, now: float) -> Sample | None:
        """The call to repeat as a probe beside this attempt, if no other call will show that the provider works.

        A trainer sends nothing while it waits, so its last rollout would otherwise wait for ever.
        """
        suspect, sample = self._suspects.get(key), self._fresh_sample(now)
        is_needed = key != PROBE and suspect is not None and suspect.faults >= 2 and now - self._worked_unprobed_at > 1
        return sample.call if is_needed and sample else None

    def forget(self, call: Sample) -> None:
        """No probe will repeat this call."""
        if self._sample and self._sample.call is call:
            self._sample = None

    def _fresh_sample(self, now: float) -> _Success[Sample] | None:
        if self._sample and now - self._sample.began_at > _REMEMBERED_SECONDS:
            self._sample = None
        return self._sample

    def _strikes_by_chance(self, now: float) -> int:
        return self._innocent_strikes if now - self._innocent_at < _REMEMBERED_SECONDS else 0

    def _note(self, key: Hashable, has_succeeded: bool) -> None:
        self._recent[key] = has_succeeded
        if len(self._recent) > _RECENT_CALLS:
            del self._recent[next(iter(self._recent))]
