"""Long work in short transactions, between which the workers have their turn."""

import time
from collections.abc import Callable

from psycopg import errors

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements

_SQL = statements(__file__)
STEP_SECONDS = 0.2
_FIRST_SIZE, _LARGEST_SIZE = 100, 2_000
_LOST_A_RACE = (errors.UniqueViolation, errors.DeadlockDetected, errors.LockNotAvailable, errors.SerializationFailure)

OnProgress = Callable[[str, int, int], None]
"""Is called with what is being done, how much of that is done, and the total."""


def unreported(activity: str, done: int, total: int) -> None:
    """The OnProgress of a caller that shows no progress."""


def in_steps(step: Callable[[int], bool], least: int = 1, between: Callable[[], None] = lambda: None) -> None:
    """Call `step` with a number of rows, until it returns False. Each call is one transaction, and may be repeated.

    The number is kept at what takes a fifth of a second, not counting `between`, which follows each step that commits.
    On a slow server even one row takes that long, so only a lost race brings the number below `least`.
    """
    size, more = _FIRST_SIZE, True
    while more:
        began = time.monotonic()
        try:
            more = step(size)
        except _LOST_A_RACE:
            size = max(1, size // 2)
        else:
            fitting = int(size * STEP_SECONDS / (time.monotonic() - began))
            size = min(_LARGEST_SIZE, 2 * size, max(least, fitting))
            between()


def give_way(connection: Connection) -> None:
    """Have this step fail rather than wait long for a batch, since other batches may be waiting for the step."""
    connection.execute(_SQL["give_way"])


def by_index(connection: Connection) -> None:
    """Have this transaction find rows by index, whatever the statistics say. A scan for each page is quadratic."""
    connection.execute(_SQL["by_index"])
