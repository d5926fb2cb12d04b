"""How far each source has been checked."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection

from processors.store.database import sql

Name = Literal["events_until", "books_until"]


class Cursor(Struct, frozen=True):
    first_seen_at: datetime
    events_until: datetime
    books_until: datetime


def first_see(connection: Connection, sources: Sequence[str]) -> None:
    sql(
        connection,
        "INSERT INTO paidonce.reconciliation_cursors SELECT source, at, at, at "
        "FROM unnest(%(sources)s::text[]) source, date_trunc('second', now()) at "
        "ORDER BY source ON CONFLICT DO NOTHING",
        sources=list(sources),
    )


def of(connection: Connection, source: str) -> Cursor:
    first_see(connection, [source])
    row = sql(
        connection,
        "SELECT first_seen_at, events_until, books_until FROM paidonce.reconciliation_cursors "
        "WHERE source = %(source)s",
        source=source,
    ).one()
    return Cursor(*row)


def advance(connection: Connection, source: str, name: Name, to: datetime) -> None:
    sql(
        connection,
        f"UPDATE paidonce.reconciliation_cursors SET {name} = greatest({name}, %(to)s) "
        "WHERE source = %(source)s",
        source=source,
        to=to,
    )
