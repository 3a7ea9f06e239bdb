"""Connections, and the one place where the driver's errors become ours."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, Self, TypeVar

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow, dict_row
from psycopg.types.json import set_json_loads

from scorestream.postgres.assumptions import assumptions, set_statements
from scorestream.postgres.plans import BY_KEY, keyed
from scorestream.postgres.statements import statements
from scorestream_client.errors import SettingsError, Unavailable
from scorestream_client.json_bytes import loads
from scorestream_client.settings import Settings

T = TypeVar("T")
Row = dict[str, Any]

_SQL = statements(__file__)
_DEFAULTS = {"connect_timeout": 5, "application_name": "scorestream", "keepalives_idle": 30, "keepalives_interval": 10}
_FIRST_REPLY_SECONDS = 15  # A pooler lets us in even while it has no server for us.
_JSON, _BYTEA = (psycopg.postgres.types[name].oid for name in ("json", "bytea"))
_OnAStandby = errors.FeatureNotSupported  # A standby cannot read an unlogged table.
_column_types: dict[tuple[str, tuple[str, ...]], list[int]] = {}


class Conflict(Unavailable):
    """Another transaction got to the same rows first. The caller can try again at once."""


class Blocked(Unavailable):
    """Another transaction holds the scoring lock. The message names its process."""


class Refused(Unavailable):
    """Postgres answers, but will not serve us until someone acts. A running worker waits; a starting one stops."""


class Connection(psycopg.Connection[TupleRow]):
    """A connection in autocommit. `with connection.transaction():` opens a transaction."""

    reply_timeout_seconds: float | None = None
    """How long to wait for a reply. No time-out in the server can end the wait on a silent link."""
    is_direct = False
    """Whether one server process is ours alone. Through a pooler, nothing may outlive a transaction."""
    incarnation: list[TupleRow] | None = None
    """Through a pooler, a value that changes with each restart, failover or restore of the database."""
    finds_by_key = False
    """Whether statements now run as plans.py describes."""
    _stated_each_time = b""
    """Through a pooler, the SET statements with which each transaction begins."""

    @property
    def is_idle(self) -> bool:
        """Whether no transaction is open."""
        return self.pgconn.transaction_status == TransactionStatus.IDLE

    def rely_on(self, values: Mapping[str, str]) -> None:
        """Have these settings hold in this transaction or, outside one, for every later statement."""
        if not self.is_idle:
            self.execute_as_is(set_statements(values, "LOCAL"))
        elif self.is_direct:
            self.execute_as_is(set_statements(values, "SESSION"))
        else:
            self._stated_each_time += set_statements(values, "LOCAL")

    def find_by_key(self) -> None:
        """Look rows up by key whatever the statistics say: in this transaction or, outside one, from now on."""
        if not self.finds_by_key:
            self.rely_on(BY_KEY)
            self.finds_by_key = True

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[psycopg.Transaction]:
        is_outermost, found_by_key = self.is_idle, self.finds_by_key
        try:
            with super().transaction(savepoint_name, force_rollback) as transaction:
                if is_outermost and self._stated_each_time:
                    self.execute_as_is(self._stated_each_time)
                yield transaction
        finally:
            self.finds_by_key = found_by_key

    def with_our_settings(self) -> AbstractContextManager[object]:
        """Through a pooler, our settings hold only in a transaction, so a statement outside one gets its own."""
        return self.transaction() if self._stated_each_time and self.is_idle else nullcontext()

    def execute_as_is(self, statement: bytes) -> None:
        """For a statement that reads no rows, and needs no transaction or may not be in one."""
        psycopg.Cursor(self).execute(statement, prepare=False)

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.reply_timeout_seconds)
        except errors._WaitTimeout:
            # A server process that waits for a lock would not notice that we left, and would keep its place.
            with suppress(psycopg.Error):
                self.cancel_safe(timeout=1)
            self.pgconn.finish()
            raise psycopg.OperationalError("no reply in time") from None

    def require_same_database(self) -> None:
        """Raises Unavailable where a direct connection would have been cut, since what we read may hold no longer."""
        if self.incarnation is not None:
            before, self.incarnation = self.incarnation, self.tuples(_SQL["incarnation"])
            if before != self.incarnation:
                raise Unavailable("Postgres was restarted or replaced behind its pooler: try again.")

    def dicts(self, statement: bytes, parameters: Any = None) -> list[Row]:
        return self.cursor(row_factory=dict_row).execute(statement, parameters).fetchall()

    def tuples(self, statement: bytes, parameters: Any = None) -> list[TupleRow]:
        return self.execute(statement, parameters, binary=True).fetchall()

    def value(self, statement: bytes, parameters: Any = None) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(statement, parameters).fetchone()
        return row[0] if row else None

    def copy_in(self, table: str, names: tuple[str, ...], rows: Iterable[Sequence[object]]) -> None:
        """Binary COPY into the named columns of one of our tables. A json column takes its text as bytes."""
        target, listed = f"scorestream.{table}", ", ".join(f'"{name}"' for name in names)
        if (table, names) not in _column_types:
            described = self.execute(f"SELECT {listed} FROM {target} LIMIT 0".encode()).description or ()
            _column_types[table, names] = [_BYTEA if each.type_code == _JSON else each.type_code for each in described]
        try:
            statement = f"COPY {target} ({listed}) FROM STDIN (FORMAT binary)".encode()
            with self.with_our_settings(), self.cursor().copy(statement) as copy:
                copy.set_types(_column_types[table, names])
                for row in rows:
                    copy.write_row(row)
        except (ValueError, psycopg.ProgrammingError):
            if not self.closed:
                raise
            # psycopg expects one result of a COPY, and a server that is going down can give two.
            raise psycopg.OperationalError("connection lost") from None


class _Cursor(psycopg.Cursor[Any]):
    """Every statement passes through here, whichever method of the connection runs it."""

    _conn: Connection

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        if self._conn.finds_by_key and isinstance(query, bytes):
            query = keyed(query)
        with self._conn.with_our_settings():
            return super().execute(query, params, **options)


def connection_options(settings: Settings) -> dict[str, Any]:
    """Keywords for `Connection.connect`. Raises SettingsError without quoting the URL, which may hold a password."""
    try:
        options = conninfo_to_dict(settings.database_address())
    except (psycopg.ProgrammingError, UnicodeError):
        options = None
    # An unescaped @ or / in a password pushes part of it into fields that error messages quote.
    if (
        options is None
        or "@" in f"{options.get('host')}{options.get('dbname')}"
        or not re.fullmatch(r"[\d,]*", f"{options.get('port', '')}{options.get('connect_timeout', '')}")
    ):
        raise SettingsError(
            "SCORESTREAM_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with special characters in the password percent-encoded."
        )
    return _DEFAULTS | options | {"autocommit": True, "client_encoding": "UTF8"}


def configure(connection: Connection) -> None:
    """Statements are prepared only on a direct connection. A pooler greets us with a process id of its own making."""
    [(process, synchronous_commit, replication_role, *_)] = connection.tuples(_SQL["configure"])
    connection.is_direct = process == connection.info.backend_pid
    connection.cursor_factory, connection.isolation_level = _Cursor, psycopg.IsolationLevel.READ_COMMITTED
    connection.rely_on(assumptions(synchronous_commit, replication_role))
    if not connection.is_direct:
        connection.prepare_threshold = None
        connection.incarnation = connection.tuples(_SQL["incarnation"])
    set_json_loads(loads, connection)


def connect(settings: Settings, reply_timeout_seconds: float | None = None) -> Connection:
    """Blocks for a few seconds at most. Raises Unavailable."""
    options = connection_options(settings)
    try:
        connection = Connection.connect(**options)
    except psycopg.OperationalError as error:
        where = f"Postgres at {options.get('host', 'localhost')}:{options.get('port', 5432)}"
        if refusal := re.search(
            r"(?:FATAL|ERROR): +(.*(?:authentication failed|does not exist|no such|pg_hba).*)|no password", str(error)
        ):
            raise Refused(f"{where} refused us ({refusal[1] or refusal[0]}): check SCORESTREAM_DATABASE_URL.") from None
        cause = re.split("failed: |is bad: |FATAL: ", str(error).splitlines()[0])[-1].strip()
        raise Unavailable(
            f"{where} cannot be reached ({cause}): check SCORESTREAM_DATABASE_URL and that the server is running."
        ) from None
    connection.reply_timeout_seconds = reply_timeout_seconds or _FIRST_REPLY_SECONDS
    with translated():
        configure(connection)
    connection.reply_timeout_seconds = reply_timeout_seconds
    return connection


@contextmanager
def translated() -> Iterator[None]:
    """Turn what can be tried again into Unavailable. Any other error is a fault of ours, and passes through."""
    try:
        yield
    except (errors.UniqueViolation, errors.DeadlockDetected, errors.SerializationFailure):
        raise Conflict("Another transaction changed the same rows: try again.") from None
    except (errors.UndefinedTable, errors.InvalidSchemaName):
        raise Refused("The database lacks scorestream's tables: run `scorestream init`.") from None
    except errors.InsufficientPrivilege as error:
        raise Refused(f"Postgres refused us ({error.diag.message_primary}): grant our role that right.") from None
    except (psycopg.OperationalError, psycopg.InterfaceError, psycopg.InternalError, _OnAStandby) as error:
        cause = (error.diag.message_primary or str(error) or "connection lost").splitlines()[0]
        raise Unavailable(f"Postgres cannot take the work ({cause}): check the server.") from None


class Link:
    """A long-lived connection for one thread, which is opened again after a failure."""

    def __init__(self, settings: Settings, reply_timeout_seconds: float = 35, *, by_key: bool = True) -> None:
        """A loop that sums many rows, as a report does, turns `by_key` off."""
        self._settings, self._reply_timeout_seconds, self._by_key = settings, reply_timeout_seconds, by_key
        self._connection: Connection | None = None

    @contextmanager
    def use(self) -> Iterator[Connection]:
        """Raises Unavailable."""
        try:
            with translated():
                if self._connection is None:
                    self._connection = connect(self._settings, self._reply_timeout_seconds)
                    if self._by_key:
                        self._connection.find_by_key()
                yield self._connection
        except Unavailable as error:
            if not isinstance(error, Conflict | Blocked):
                self.close()  # After a failover, the server at the other end may be the read-only one for good.
            raise

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def columns(rows: Iterable[Sequence[T]], width: int) -> list[list[T]]:
    """Rows turned into one list for each column, as `unnest` takes them."""
    return [list(column) for column in zip(*rows, strict=True)] or [[] for _ in range(width)]


def text_columns(rows: Iterable[Sequence[str]], width: int) -> list[str]:
    """As `columns`, for `%s::text[]`, and many times quicker. NUL separates the items, since no text has it."""
    joined = ["\0".join(column).replace("\\", "\\\\").replace('"', '\\"') for column in zip(*rows, strict=True)]
    return ['{"' + column.replace("\0", '","') + '"}' for column in joined] or ["{}"] * width
