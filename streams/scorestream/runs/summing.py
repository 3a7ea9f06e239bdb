"""The loop that sums the steps that have changed, and so keeps each run's warnings current."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from scorestream.postgres.connection import Connection, Link
from scorestream.postgres.statements import statements
from scorestream.runs.store import sum_again
from scorestream.runtime.health import Health
from scorestream_client.settings import Settings

_SQL = statements(__file__)

_PART = "runs"
_IDLE_SECONDS, _BUSY_SECONDS = 1, 0.25
_STEPS_AT_ONCE = 25
_REST_TO_WORK = 4
"""Once it has caught up, it rests this many times as long as it worked. A step that is filling changes all the time."""
_LONGEST_STEP_SECONDS = 300
"""A trainer that names no step puts its whole run into one."""


class RunSummer:
    """Every worker runs one, and one at a time has the turn."""

    def __init__(self, settings: Settings, health: Health) -> None:
        self._health, self._link = health, Link(settings, by_key=False)

    def run(self) -> None:
        """Blocks until the worker stops."""
        self._health.repeat(_PART, self._round)

    def _round(self) -> float:
        """Returns the seconds until the next."""
        began = time.monotonic()
        with self._link.use() as connection:
            if not connection.value(_SQL["any_changes"]):
                return _IDLE_SECONDS
            with connection.transaction():
                if not connection.value(_SQL["take_turn"]):
                    return _IDLE_SECONDS
                oldest = connection.tuples(_SQL["oldest"], (_STEPS_AT_ONCE,))
                with self._patiently(connection):
                    for tenant_id, run, steps in oldest:
                        sum_again(connection, tenant_id, run, steps)
        worked = time.monotonic() - began
        is_behind = sum(len(steps) for *_, steps in oldest) == _STEPS_AT_ONCE
        return worked / _REST_TO_WORK if is_behind else max(_BUSY_SECONDS, _REST_TO_WORK * worked)

    @contextmanager
    def _patiently(self, connection: Connection) -> Iterator[None]:
        """A huge step may take longer than a part, or its link, is otherwise allowed to be silent."""
        usual_seconds, connection.reply_timeout_seconds = connection.reply_timeout_seconds, _LONGEST_STEP_SECONDS
        self._health.retire(_PART)
        try:
            yield
        finally:
            connection.reply_timeout_seconds = usual_seconds
            self._health.beat(_PART)
