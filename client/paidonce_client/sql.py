"""Acting once per event: its id is recorded in the same transaction as your own writes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from sqlalchemy import Column, Connection, DateTime, MetaData, String, Table, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from paidonce_client.events import Event
from paidonce_client.subscriber import require_plain

__all__ = ["HANDLED", "claim", "once"]

HANDLED = Table(
    "paidonce_handled",
    MetaData(),
    Column("event_id", String(200), primary_key=True),
    Column("handler", String(200), primary_key=True),
    Column("handled_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

T = TypeVar("T", bound=Connection | Session)
T_co = TypeVar("T_co", bound=Connection | Session, covariant=True)


class Transactions(Protocol[T_co]):
    """An `Engine` or a `sessionmaker`."""

    def begin(self) -> AbstractContextManager[T_co]: ...


def once(
    database: Transactions[T], name: str
) -> Callable[[Callable[[Event, T], object]], Callable[[Event], None]]:
    """Turn `handler(event, transaction)` into a handler that takes effect once per event.

    `name` keeps handlers apart. Under a new name, every event is new again. The table `HANDLED`
    is created with the first event, unless it exists.
    """

    def decorate(handler: Callable[[Event, T], object]) -> Callable[[Event], None]:
        has_table = False

        def handle(event: Event) -> None:
            nonlocal has_table
            if not has_table:
                with database.begin() as transaction:
                    HANDLED.create(_connection_of(transaction), checkfirst=True)
                has_table = True
            with database.begin() as transaction:
                try:
                    if not claim(transaction, event, name):
                        return
                except IntegrityError:  # Another process committed it while we waited.
                    transaction.rollback()
                    return
                require_plain(handler(event, transaction))
                # If the handler caught a SQL error, Postgres would roll back and report a commit.
                if not _is_claimed(transaction, event, name):
                    raise RuntimeError("the handler rolled its transaction back; raise instead")

        return handle

    return decorate


def claim(transaction: Connection | Session, event: Event, name: str) -> bool:
    """Whether the event is new to `name`, for a transaction that you manage. Call it first.

    If two transactions claim one event at once, one of them gets an `IntegrityError`.
    """
    connection = _connection_of(transaction)
    if connection.dialect.detect_autocommit_setting(connection.connection):
        raise RuntimeError("under AUTOCOMMIT a crash would lose events; use another engine")
    if _is_claimed(transaction, event, name):
        return False
    connection.execute(HANDLED.insert().values(event_id=event.id, handler=name))
    return True


def _is_claimed(transaction: Connection | Session, event: Event, name: str) -> bool:
    query = select(HANDLED.c.event_id).filter_by(event_id=event.id, handler=name)
    return _connection_of(transaction).execute(query).first() is not None


def _connection_of(transaction: Connection | Session) -> Connection:
    return transaction.connection() if isinstance(transaction, Session) else transaction
