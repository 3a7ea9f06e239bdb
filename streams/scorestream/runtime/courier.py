"""The loop that sends the outbox.

It also ends the transactions of vanished workers, whose locks would block other loops. It can, as it waits for no lock.
"""

import time

from scorestream.kafka.publisher import Publisher
from scorestream.postgres import locks
from scorestream.postgres.connection import Link
from scorestream.runtime import outbox
from scorestream.runtime.health import Health
from scorestream.runtime.wakeups import Wakeups
from scorestream_client.settings import Settings

_IDLE_SECONDS = 0.5
_LOOK_SECONDS = 5


class Courier:
    def __init__(self, settings: Settings, health: Health, wakeups: Wakeups) -> None:
        self._health, self._link, self._publisher = health, Link(settings), Publisher(settings)
        self._publisher.connect()
        self._wakeups = wakeups
        self._looked_at = time.monotonic()

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat("outbox", self._round, self._wakeups.outbox.rest)

    def _round(self) -> float:
        with self._link.use() as connection:
            if time.monotonic() - self._looked_at >= _LOOK_SECONDS:
                self._looked_at = time.monotonic()
                locks.end_abandoned(connection)
            if not outbox.send_some(connection, self._publisher.deliver):
                return _IDLE_SECONDS
        self._wakeups.note_progress()
        return 0
