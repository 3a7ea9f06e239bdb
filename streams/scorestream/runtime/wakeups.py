"""How the parts of one process wake each other. Each also polls, so nothing but speed depends on this."""

import math
import threading
import time
from datetime import timedelta
from typing import Literal
from weakref import WeakKeyDictionary

from scorestream.postgres.connection import Connection

SOON = timedelta(seconds=1)
"""A reward that is due this soon after its outcome is stored has a trainer waiting for it."""
_TRAINER_WAITS_SECONDS = 10
_SHORTEST_PAUSE_SECONDS = 0.005

Queue = Literal["outbox", "deferred"]
_added_to: WeakKeyDictionary[Connection, set[Queue]] = WeakKeyDictionary()


def note_added(connection: Connection, queue: Queue) -> None:
    """Note that the open transaction adds to a queue, whose loop `Wakeups.wake_for` will then wake."""
    _added_to.setdefault(connection, set()).add(queue)


class Wakeup(threading.Event):
    """Setting it ends one loop's rest. If the loop is at work, its next rest ends at once."""

    def rest(self, seconds: float) -> None:
        self.wait(seconds)
        self.clear()


class Wakeups:
    """Shared by the worker's threads."""

    def __init__(self) -> None:
        self.outbox = Wakeup()
        """Set it after committing something to the outbox."""
        self.deferred = Wakeup()
        """Set it after committing deferred events."""
        self.evaluations = Wakeup()
        """Set it after committing outcomes, which may be owed results."""
        self._rewards = Wakeup()
        self._trainer_seen_at = self._progressed_at = -math.inf

    def wake_for(self, connection: Connection) -> None:
        """Call it after a commit. It wakes the loops of the queues that the transaction added to."""
        for queue in _added_to.pop(connection, ()):
            (self.outbox if queue == "outbox" else self.deferred).set()

    def note_waiting_trainer(self) -> None:
        """Someone waits for a reward. For a while, the worker spends CPU to save time."""
        self._trainer_seen_at = time.monotonic()

    @property
    def trainer_waits(self) -> bool:
        return time.monotonic() - self._trainer_seen_at < _TRAINER_WAITS_SECONDS

    def note_progress(self) -> None:
        """Call it once a batch is acknowledged or the outbox is sent, since the barrier may now pass."""
        if self.trainer_waits:
            self._progressed_at = time.monotonic()
            self._rewards.set()

    def await_progress(self, longest_seconds: float) -> None:
        """Rest the rewards loop. Rests are short just after our own progress, when other workers' is likely too."""
        quiet_seconds = time.monotonic() - self._progressed_at
        self._rewards.rest(min(_SHORTEST_PAUSE_SECONDS + quiet_seconds / 4, longest_seconds))
