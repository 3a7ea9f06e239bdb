"""The loop that sends the outbox. It waits for no lock, so it also ends transactions that others wait on in vain."""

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
        while not self._health.stopping.is_set():
            self._wakeups.outbox.clear()
            if self._health.keep_trying("outbox", self._send_some):
                self._wakeups.note_progress()
            else:
                self._wakeups.outbox.wait(_IDLE_SECONDS)

    def _send_some(self) -> bool:
        with self._link.use() as connection:
            if time.monotonic() - self._looked_at >= _LOOK_SECONDS:
                self._looked_at = time.monotonic()
                locks.end_abandoned(connection)
            return outbox.send_some(connection, self._publisher.deliver)
