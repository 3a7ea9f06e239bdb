"""The scoring lock. Batches share it, and a command that changes many scores takes it alone.

Every transaction that holds it finds rows by key, as plans.py describes.
"""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from psycopg import Rollback, errors

from scorestream.postgres.connection import Blocked, Connection
from scorestream.postgres.statements import statements

log = logging.getLogger("scorestream")

_SQL = statements(__file__)

WAIT_SECONDS = 5
"""After this long, whoever waits for the lock says who holds it."""
ABANDONED_SECONDS = 30
"""A batch's `statement_timeout`, so no statement that could still succeed is older."""


def shared(connection: Connection) -> AbstractContextManager[None]:
    """A batch's transaction. It has time-outs, so that a frozen worker cannot hold locks."""
    return _locked(connection, _SQL["begin_shared"])


def exclusive(connection: Connection) -> AbstractContextManager[None]:
    """A transaction that waits for running batches to end, and holds back new ones until it commits."""
    return _locked(connection, _SQL["begin_exclusive"])


@contextmanager
def _locked(connection: Connection, begin: bytes) -> Iterator[None]:
    """A connection with a time-out on replies raises Blocked. One without, a command's, logs it and waits on."""
    for timeout_seconds in (WAIT_SECONDS, 0):  # To Postgres, 0 means no limit.
        with connection.transaction():
            try:
                connection.execute(begin, (f"{timeout_seconds}s",))
            except errors.LockNotAvailable:
                raise Rollback from None
            connection.require_same_database()
            connection.find_by_key()
            yield
            return
        if connection.reply_timeout_seconds is not None:
            raise Blocked(holder(connection))
        log.warning("Waiting. %s", holder(connection))


def running_batches(connection: Connection) -> Iterator[None]:
    """Ends once every transaction that had the scoring lock at its first step has ended. It holds up none."""
    running = set(connection.tuples(_SQL["sharers"]))
    while running := running.intersection(connection.tuples(_SQL["sharers"])):
        yield


def end_abandoned(connection: Connection) -> None:
    """End our role's transactions whose client stopped in the middle of a statement, as of a COPY.

    No time-out in Postgres ends those, so a frozen worker or a lost machine would keep its locks.
    """
    for (process,) in connection.tuples(_SQL["abandoned"], (ABANDONED_SECONDS,)):
        log.warning("Ending Postgres process %d, whose client has stopped in the middle of a statement.", process)
        connection.execute(_SQL["end"], (process,))


def holder(connection: Connection) -> str:
    """A sentence on who holds the scoring lock. Postgres hides the address and the time of another role's process."""
    rows = connection.tuples(_SQL["holder"])
    if not rows:
        return "The scoring lock was held until just now."
    process, program, role, address, seconds = rows[0]
    known = {"program {!r}": program, "role {!r}": role, "from {}": address, "in a transaction for {} s": seconds}
    details = ", ".join(words.format(value) for words, value in known.items() if value)
    return (
        f"The scoring lock is held by Postgres process {process} ({details}): "
        f"let it finish, or end it with SELECT pg_terminate_backend({process})."
    )
