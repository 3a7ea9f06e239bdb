"""Connections for a server, whose requests must fail within seconds while Postgres is away."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import OperationalError
from psycopg_pool import ConnectionPool, PoolTimeout

from scorestream.postgres.connection import Connection, configure, connection_options, translated
from scorestream.postgres.schema import require_schema
from scorestream_client.errors import Unavailable
from scorestream_client.settings import Settings

_WAIT_SECONDS = 3
_STATEMENT_SECONDS = 10
_REPLY_SECONDS = _STATEMENT_SECONDS + 2


def _configure(connection: Connection) -> None:
    connection.reply_timeout_seconds = _WAIT_SECONDS
    configure(connection)
    connection.rely_on({"statement_timeout": f"'{_STATEMENT_SECONDS}s'"})


class Pool:
    """A thread-safe pool. It connects in the background, so it can be made while Postgres is away."""

    def __init__(self, settings: Settings, connections: int) -> None:
        self._schema_fits = False
        self._pool = ConnectionPool(
            connection_class=Connection,
            # Without prepared statements, each query is planned for the filters that it really has.
            kwargs=connection_options(settings) | {"prepare_threshold": None},
            min_size=1,
            max_size=connections,
            timeout=_WAIT_SECONDS,
            # Attempts back off without bound. Ending them early lets the next request start a fresh one.
            reconnect_timeout=_WAIT_SECONDS,
            configure=_configure,
            check=self._check,
            open=True,
        )

    def _check(self, connection: Connection) -> None:
        """Finds a link that was cut or has gone silent, before a request depends on it."""
        connection.reply_timeout_seconds = _WAIT_SECONDS
        try:
            connection.execute_as_is(b"")
        except OperationalError:
            self._pool.drain()  # The other links are likely cut too, and each failure makes the pool back off.
            raise
        connection.reply_timeout_seconds = _REPLY_SECONDS

    @contextmanager
    def use(self) -> Iterator[Connection]:
        """Blocks for a few seconds at most. Raises Unavailable."""
        with translated():
            try:
                with self._pool.connection() as connection:
                    if not self._schema_fits:
                        require_schema(connection)
                        self._schema_fits = True
                    yield connection
            except PoolTimeout:
                raise Unavailable("Postgres gave us no connection in time: run `scorestream doctor`.") from None

    def close(self) -> None:
        self._pool.close(timeout=1)
