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


class Pacer:
    """Chooses how many rows the next piece of some long work takes, so that a piece lasts about `seconds`.

    On a slow server even one row takes that long, so slowness never brings `size` below `least`.
    """

    def __init__(self, seconds: float, size: int, least: int = 1) -> None:
        self._seconds, self.size, self.least = seconds, size, least
        self._too_slow: tuple[int, float] | None = None
        """The size and the seconds of the piece with which the present run of slow pieces began."""

    def took(self, seconds: float) -> None:
        """Note how long a piece of `size` rows took."""
        if seconds <= self._seconds:
            self._too_slow = None
        elif self._too_slow is None:
            self._too_slow = self.size, seconds
        elif 2 * self.size <= self._too_slow[0] and seconds > 0.9 * self._too_slow[1]:
            # Half the rows took as long, so the time goes on finding them, as past rows that are not yet vacuumed.
            self.size = self.least = min(_LARGEST_SIZE, 4 * self.size)
            self._too_slow = None
        self.size = min(_LARGEST_SIZE, 2 * self.size, max(self.least, int(self.size * self._seconds / seconds)))

    def lost_a_race(self) -> None:
        self.size, self._too_slow = max(1, self.size // 2), None


def in_steps(step: Callable[[int], bool], least: int = 1, between: Callable[[], None] = lambda: None) -> None:
    """Call `step` with a number of rows, until it returns False. Each call is one transaction, and may be repeated.

    The number is kept at what takes a fifth of a second, not counting `between`, which follows each step that commits.
    """
    pacer, more = Pacer(STEP_SECONDS, _FIRST_SIZE, least), True
    while more:
        began = time.monotonic()
        try:
            more = step(pacer.size)
        except _LOST_A_RACE:
            pacer.lost_a_race()
        else:
            pacer.took(time.monotonic() - began)
            between()


def give_way(connection: Connection) -> None:
    """Have this step fail rather than wait long for a batch, since other batches may be waiting for the step."""
    connection.execute(_SQL["give_way"])
