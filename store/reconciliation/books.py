"""The payments, events and entries that are compared with a provider. Nothing is locked."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime

from msgspec import Struct
from sqlalchemy import Connection, func, select

from rules.ledger.records import Entry
from rules.payments.records import Payment
from store.records import decode_payment
from store.streaming import among, rows
from store.tables.books import entries, payments
from store.tables.events import inbox

_ENTRIES = select(*entries.c[Entry.__struct_fields__]).where(entries.c.subject == "payment")


class StoredPayment(Struct, frozen=True):
    payment: Payment
    changed_at: datetime


def payments_by_id(
    connection: Connection, scope: str, ids: Collection[str]
) -> dict[str, StoredPayment]:
    query = select(*payments.c["payment_id", "state", "updated_at"]).where(
        among(payments.c.payment_id, ids), payments.c.scope == scope
    )
    found = connection.execute(query) if ids else ()
    return {name: StoredPayment(decode_payment(state), at) for name, state, at in found}


def known_events(
    connection: Connection, scope: str, ids: Collection[str]
) -> dict[str, bytes | None]:
    """Those of these events that any source of the scope has taken in, each with its reading."""
    query = select(*inbox.c["event_id", "reading"]).where(
        among(inbox.c.event_id, ids),
        inbox.c.scope == scope,
        (inbox.c.status == "processed") | (inbox.c.origin == "reconciliation"),
    )
    return {row.event_id: row.reading for row in connection.execute(query)}


def entries_by_payment(
    connection: Connection, scope: str, ids: Collection[str]
) -> defaultdict[str, list[Entry]]:
    query = _ENTRIES.where(among(entries.c.payment_id, ids), entries.c.scope == scope)
    found = defaultdict(list)
    for row in connection.execute(query):
        found[row.payment_id].append(Entry(*row))
    return found


def payment_ids_booked_in(
    connection: Connection, source: str, since: datetime, until: datetime
) -> Iterator[str]:
    """An id comes once for each of its entries in the period."""
    query = _ENTRIES.with_only_columns(entries.c.payment_id).where(
        entries.c.source == source, entries.c.occurred_at >= since, entries.c.occurred_at < until
    )
    return (row[0] for row in rows(connection, query))


def last_entry_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(entries.c.id))) or 0


def recovered_entries(connection: Connection, scope: str, after_id: int) -> Iterator[Entry]:
    """The entries that reconciliation has caused since that one, oldest first."""
    query = _ENTRIES.where(
        entries.c.id > after_id,
        entries.c.scope == scope,
        entries.c.cause.startswith("reconciliation:"),
    )
    return (Entry(*row) for row in rows(connection, query.order_by(entries.c.id)))
