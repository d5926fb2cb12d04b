"""Connections, transactions, and what each kind of database error calls for."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, wraps
from typing import Any, Literal, ParamSpec, TypeVar, cast

import msgspec
import psycopg
from msgspec import Struct
from sqlalchemy import Connection, CursorResult, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from schemas.errors import Problem
from schemas.names import InternalAccounts
from schemas.settings import Settings
from store.liveness import Liveness, NoAnswer, WatchedConnection

P = ParamSpec("P")
T = TypeVar("T")
Rows = CursorResult[*tuple[Any, ...]]

REVISION = "0003"
DATABASE_ERRORS = (DBAPIError, psycopg.Error, PoolTimeout)
ACCOUNT_COLUMNS = (
    "earlier_account, tax_account, conversion_account, suspense_account, bank_prefix, "
    "reserve_prefix"
)
"""The columns of `deployment` that make an `InternalAccounts`."""
IDLE_SECONDS = 8
_RACE_ATTEMPTS = 30
_PROMPT_SECONDS = 2
_LOCK_TIMED_OUT = "55P03"
_TIMED_OUT = (_LOCK_TIMED_OUT, "57014", "25P03", "25P04")
"""The limits on a wait for a lock, a statement, an idle transaction and a whole transaction."""

# What stops all booking: a lock on a whole table, or one of our own that is kept for long.
INVOICE_LOCK_SPACE = 0x706F32
"""Batches take these advisory locks as part of their usual work, so they are never an outage."""
_WIDE_LOCK = f"""
    SELECT coalesce('the table ' || relname, 'the orders or the ledger')
    FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database()
      AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
      AND CASE locktype
          WHEN 'relation' THEN relnamespace = 'paidonce'::regnamespace AND relname <> 'episodes'
          WHEN 'advisory' THEN granted AND mode = 'ExclusiveLock' AND usename = session_user
                               AND classid <> {INVOICE_LOCK_SPACE}
                               AND xact_start < now() - interval '2 s' END
"""

# All of these end with the transaction, so they are safe behind PgBouncer. A plan that was made
# while the tables were empty would otherwise go on scanning them once they are large, and a
# frozen worker would keep its locks.
_LOCAL_SETTINGS = f"""
    SELECT set_config('enable_seqscan', 'off', true),
           set_config('enable_hashjoin', 'off', true),
           set_config('enable_mergejoin', 'off', true),
           set_config('jit', 'off', true),
           set_config('idle_in_transaction_session_timeout', '{IDLE_SECONDS}s', true),
           CASE WHEN current_setting('synchronous_commit') = 'off'
                THEN set_config('synchronous_commit', 'on', true) END
"""


class TimeLimits(Struct, frozen=True):
    """For each statement of a transaction, and for each wait for a lock."""

    statement_seconds: float = 12
    lock_seconds: float = 10
    """Longer than a frozen worker can keep its locks."""


class OutOfTime(psycopg.OperationalError):
    """A transaction passed a time limit. `Database.require_health` says whose fault that is."""

    def __init__(self, *, was_locked: bool, was_paused: bool) -> None:
        self.was_locked = was_locked
        self.was_paused = was_paused
        """We kept Postgres waiting without computing, so this process was frozen or starved."""
        super().__init__(
            "it waited too long for a lock; end the Postgres session that holds it"
            if was_locked
            else "it took too long; check the load on Postgres and on the processors"
        )


def repeat_on_race(transaction: Callable[P, T]) -> Callable[P, T]:
    """Run a whole transaction again if it lost a race, or was given a stale connection."""

    @wraps(transaction)
    def repeating(*args: P.args, **kwargs: P.kwargs) -> T:
        for attempt in range(_RACE_ATTEMPTS):
            try:
                return transaction(*args, **kwargs)
            except DATABASE_ERRORS as error:
                if kind_of(error) != "race" and not (attempt == 0 and _lost_connection(error)):
                    raise
                time.sleep(random.uniform(0, 0.005 * attempt))
        return transaction(*args, **kwargs)

    return repeating


class Database:
    def __init__(
        self, settings: Settings, connections: int = 10, *, for_requests: bool = False
    ) -> None:
        """With `for_requests` it gives up sooner, since someone is waiting for an HTTP answer."""
        if settings.database.url is None:
            raise Problem("database.url is not set; set it, or start `paidonce dev` in this folder")
        self.mode = settings.mode
        self._url = settings.database.url.get_secret_value()
        try:
            self._given = psycopg.conninfo.conninfo_to_dict(self._url)
        except psycopg.Error:
            raise Problem("database.url is not of the form postgresql://user@host/name") from None
        self._limits = TimeLimits(statement_seconds=30, lock_seconds=4) if for_requests else None
        self._liveness = Liveness(self._open, patience_seconds=2 if for_requests else 6)
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            pool_size=connections,
            max_overflow=0,  # Those would be closed after each use, and each opening costs a login.
            pool_timeout=3 if for_requests else 10,
            pool_use_lifo=True,
            hide_parameters=True,
            isolation_level="READ COMMITTED",  # What is read after a lock must be up to date.
        )
        event.listen(self.engine, "engine_disposed", lambda _: self._liveness.close())

    def connect(self, *, autocommit: bool = False) -> psycopg.Connection[Any]:
        """A connection outside the pool."""
        connection = self._liveness.connect()
        connection.autocommit = autocommit
        return connection

    def _open(self) -> WatchedConnection:
        defaults: dict[str, Any] = {
            "application_name": "paidonce",
            "connect_timeout": 4,
            "keepalives_idle": 5,
            "keepalives_interval": 2,
            "keepalives_count": 3,
            "tcp_user_timeout": 15_000,
        }
        # Older poolers cannot carry prepared statements, and ours are few and large anyway.
        options: dict[str, Any] = defaults | self._given
        return WatchedConnection.connect(prepare_threshold=None, autocommit=True, **options)

    def _begin(self) -> AbstractContextManager[Connection]:
        self._liveness.fail_if_silent()
        return self.engine.begin()

    @contextmanager
    def transaction(self, limits: TimeLimits | None = None) -> Iterator[Connection]:
        """For short work on indexed rows. It commits unless its block raises."""
        limits, began = limits or self._limits, time.monotonic()
        cpu_before = time.thread_time()
        try:
            with self._begin() as connection:
                connection.exec_driver_sql(_LOCAL_SETTINGS + _settings_for(limits))
                yield connection
        except DATABASE_ERRORS as error:
            # Postgres's reason for ending an idle transaction does not always reach us.
            was_idle = _lost_connection(error) and time.monotonic() - began > IDLE_SECONDS
            if limits and (was_idle or _sqlstate(error) in _TIMED_OUT):
                computed = time.thread_time() - cpu_before
                raise OutOfTime(
                    was_locked=_sqlstate(error) == _LOCK_TIMED_OUT,
                    was_paused=was_idle and computed < IDLE_SECONDS / 4,
                ) from error
            raise

    @contextmanager
    def snapshot(self, *, whole_books: bool = False) -> Iterator[Connection]:
        """A read-only view that stands still, for as long as it takes.

        Work on the `whole_books` takes longer as they grow, so a request's limits do not apply.
        """
        limits = None if whole_books else self._limits
        with self._begin() as connection:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            connection.exec_driver_sql(
                "SELECT set_config('jit', 'off', true)" + _settings_for(limits)
            )
            yield connection

    @repeat_on_race
    def run(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a transaction."""
        with self.transaction() as connection:
            return work(connection)

    def require_health(self, first_step: Callable[[Connection], object]) -> None:
        """After `OutOfTime`, raise an outage unless Postgres is well and only that work was slow.

        The evidence is a transaction that takes only the work's `first_step`. It must commit
        promptly, and find no whole table locked, as during a migration.
        """
        began = time.monotonic()
        with self.transaction(TimeLimits(_PROMPT_SECONDS, _PROMPT_SECONDS)) as connection:
            first_step(connection)
            locked = sql(connection, _WIDE_LOCK).scalar()
        if locked:
            raise psycopg.OperationalError(f"another session has locked {locked}")
        if time.monotonic() - began > _PROMPT_SECONDS:
            raise psycopg.OperationalError("even the smallest transaction is slow")

    @cached_property
    def internal_accounts(self) -> InternalAccounts:
        """Their names are chosen by a migration, and never change."""
        statement = f"SELECT {ACCOUNT_COLUMNS} FROM paidonce.deployment"
        return InternalAccounts(*self.run(lambda connection: sql(connection, statement).one()))

    def check(self) -> None:
        """Refuse a database that is not migrated, or that belongs to the other mode."""
        try:
            with self._begin() as connection:
                revision, mode = sql(
                    connection,
                    "SELECT version_num, mode FROM paidonce.alembic_version, paidonce.deployment",
                ).one()
        except DATABASE_ERRORS as error:
            raise problem_with(error) from None
        if revision != REVISION:
            raise Problem(
                f"the database is at revision {revision} and this paidonce needs {REVISION}; "
                "run `paidonce migrate` from the newer version"
            )
        require_mode(mode, self.mode)


class DatabaseUnavailable(Problem):
    """It may come back by itself."""


def require_mode(stored: str, configured: str) -> None:
    if stored != configured:
        raise Problem(
            f'the database holds {stored} money, and the settings say mode = "{configured}"; '
            "give each mode a database of its own"
        )


def _settings_for(limits: TimeLimits | None) -> str:
    if limits is None:
        return ""
    return (
        f", set_config('statement_timeout', '{limits.statement_seconds * 1000:.0f}', true)"
        f", set_config('lock_timeout', '{limits.lock_seconds * 1000:.0f}', true)"
    )


def _lost_connection(error: BaseException) -> bool:
    """Whether the other end closed it, as opposed to our giving up on it."""
    cause = getattr(error, "orig", error)
    if isinstance(cause, NoAnswer):
        return False
    return getattr(error, "connection_invalidated", False) or isinstance(cause, _LostInCopy)


class _LostInCopy(psycopg.OperationalError):
    """COPY goes past SQLAlchemy, which marks other lost connections."""


def _sqlstate(error: BaseException) -> str:
    return getattr(getattr(error, "orig", error), "sqlstate", None) or ""


def kind_of(error: BaseException) -> Literal["race", "outage", "fault"]:
    """A race is retried now and an outage later. A fault lies in the record that was at hand."""
    if not isinstance(error, DATABASE_ERRORS):
        return "fault"
    state = _sqlstate(error)
    if state in ("40001", "40P01", "23505"):
        return "race"
    refused_by_driver = isinstance(getattr(error, "orig", error), psycopg.DataError)
    return "fault" if state.startswith(("22", "23", "54")) or refused_by_driver else "outage"


def describe(error: BaseException) -> str:
    """What went wrong, without the values that the error's own text may quote."""
    cause = getattr(error, "orig", error)
    if isinstance(error, Problem) or (kind_of(error) == "outage" and str(cause)):
        return str(cause).splitlines()[0]
    return f"{type(cause).__name__} {_sqlstate(error)}".strip()


def problem_with(error: BaseException) -> Problem:
    if isinstance(error, OutOfTime):
        return DatabaseUnavailable(f"Postgres gave up on this request: {error}")
    if _sqlstate(error) in ("42P01", "3F000"):
        return Problem("the database is not migrated; run `paidonce migrate`")
    if _sqlstate(error) == "42501":
        return Problem(f"Postgres refuses this user ({describe(error)}); grant it, or change user")
    return DatabaseUnavailable(
        f"Postgres cannot be used ({describe(error)}); start it, or check database.url"
    )


def sql(connection: Connection, statement: str, **values: object) -> Rows:
    """Run a statement with `%(name)s` parameters."""
    return connection.exec_driver_sql(statement, values)


def is_null_by_key(column: str) -> str:
    """`IS NULL` for rows that are found by their key, in words that match no partial index.

    Such an index of what waits is mostly empty when Postgres takes statistics. After a burst it
    would read the whole index, and not look up the key.
    """
    return f"num_nulls({column}) = 1"


def as_json(value: object) -> str:
    """Rows for `json_to_recordset`, or a stored record. Large integers stay exact."""
    return msgspec.json.encode(value).decode()


def copy_rows(
    connection: Connection, table: str, columns: str, rows: Iterable[Sequence[object]]
) -> None:
    """Insert with a binary COPY, the fastest way in. `columns` is `name type, name type`."""
    names, types = zip(*(column.split() for column in columns.split(",")), strict=True)
    driver = cast(psycopg.Connection[Any], connection.connection.driver_connection)
    statement = f"COPY paidonce.{table} ({', '.join(names)}) FROM STDIN (FORMAT BINARY)"
    try:
        with driver.cursor() as cursor, cursor.copy(statement.encode()) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        if driver.closed:
            connection.invalidate()
            if not isinstance(error, NoAnswer) and error.sqlstate not in _TIMED_OUT:
                raise _LostInCopy(str(error)) from error
        raise
