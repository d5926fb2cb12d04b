"""What the audit reads. Nothing here locks or writes, and whole tables are read in pages."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Table, func, literal_column, select, text

from rules.billing.records import Invoice
from rules.chain.records import Claim
from rules.chain.register import UNFILED
from rules.keys import Key
from rules.orders.records import Order
from rules.payments.records import Payment
from schemas.events import Movement
from schemas.facts import Reading
from store.claims import decode_claim
from store.loading import decode_invoice
from store.orders import from_row
from store.records import decode_payment, decode_reading
from store.streaming import among, pages, rows
from store.tables.books import claims, entries, invoices, orders, payments, sums
from store.tables.events import inbox
from store.tables.running import work


class StoredPayment(Struct, frozen=True, gc=False):
    source: str
    id: str
    payment: Payment | None
    """None if its record cannot be decoded."""


class StoredEntry(Struct, frozen=True, gc=False):
    id: int
    source: str
    scope: str
    payment_id: str
    movement: Movement
    currency: str
    debit: str
    credit: str
    amount: int


class ProcessedEvent(Struct, frozen=True, gc=False):
    id: str
    source: str
    payment: Key
    reading: Reading


class WrongSum(Struct, frozen=True):
    account: str
    currency: str
    movement: str
    cached: int
    booked: int


_PAYMENTS = select(*payments.c["source", "payment_id", "state"])
_ORDERS = select(*orders.c[Order.__struct_fields__])
_ENTRIES = select(*entries.c[StoredEntry.__struct_fields__]).where(entries.c.subject == "payment")
_EVENTS = select(*inbox.c["event_id", "source", "scope", "payment_id", "reading"]).where(
    inbox.c.status == "processed", inbox.c.payment_id.is_not(None), inbox.c.reading.is_not(None)
)


def _has_no_payment(table: Table) -> ColumnElement[bool]:
    same = payments.c.payment_id == table.c.payment_id, payments.c.scope == table.c.scope
    return ~select(payments.c.payment_id).where(*same).exists()


def _payment(row: Any) -> StoredPayment:
    source, payment_id, state = row
    try:
        return StoredPayment(source, payment_id, decode_payment(state))
    except msgspec.DecodeError:
        return StoredPayment(source, payment_id, None)


def _entry(row: Any) -> StoredEntry:
    fields: tuple[Any, ...] = *row[:-1], int(row[-1])
    return StoredEntry(*fields)


def _event(row: Any) -> ProcessedEvent:
    event_id, source, scope, payment_id, reading = row
    return ProcessedEvent(event_id, source, (scope, payment_id), decode_reading(reading))


def all_payments(connection: Connection) -> Iterator[list[StoredPayment]]:
    return (list(map(_payment, page)) for page in pages(connection, _PAYMENTS))


def readable_payments(connection: Connection, ids: Collection[str]) -> list[Payment]:
    found = connection.execute(_PAYMENTS.where(among(payments.c.payment_id, ids)))
    return [stored.payment for stored in map(_payment, found) if stored.payment]


def all_orders(connection: Connection) -> Iterator[list[Order]]:
    return (list(map(from_row, page)) for page in pages(connection, _ORDERS))


def orders_by_id_or_ref(
    connection: Connection, ids: Collection[str], refs: Collection[str]
) -> list[Order]:
    query = _ORDERS.where(among(orders.c.id, ids) | among(orders.c.provider_ref, refs))
    return list(map(from_row, connection.execute(query)))


def invoices_by_id(connection: Connection, ids: Collection[str]) -> list[Invoice]:
    query = select(invoices.c.state).where(among(invoices.c.id, ids))
    return list(map(decode_invoice, connection.scalars(query)))


def entries_of(connection: Connection, payment_ids: Collection[str]) -> list[StoredEntry]:
    query = _ENTRIES.where(among(entries.c.payment_id, payment_ids))
    return list(map(_entry, connection.execute(query).all()))


def entries_without_payment(connection: Connection) -> Iterator[StoredEntry]:
    return map(_entry, rows(connection, _ENTRIES.where(_has_no_payment(entries))))


def events_of(connection: Connection, payment_ids: Collection[str]) -> list[ProcessedEvent]:
    query = _EVENTS.where(among(inbox.c.payment_id, payment_ids))
    return list(map(_event, connection.execute(query).all()))


def events_without_payment(connection: Connection) -> Iterator[ProcessedEvent]:
    return map(_event, rows(connection, _EVENTS.where(_has_no_payment(inbox))))


def claims_of(connection: Connection, wanted: Collection[tuple[str, str]]) -> list[Claim]:
    """For each pair of a claim key and a payment id, that payment's claims under that key.

    It may return a few others too. A key's first claims are not indexed by payment.
    """
    first = select(claims.c.state).where(
        claims.c.position < UNFILED, among(claims.c.key, {key for key, _ in wanted})
    )
    later = select(claims.c.state).where(
        claims.c.position >= literal_column(str(UNFILED)),  # A constant, as in the index.
        among(claims.c.key + claims.c.payment_id, {key + name for key, name in wanted}),
    )
    return list(map(decode_claim, connection.scalars(first.union_all(later)))) if wanted else []


def claims_sharing_a_key(connection: Connection) -> Iterator[Claim]:
    """By key, and then in the order in which they were made."""
    shared = select(claims.c.key).group_by(claims.c.key).having(func.count() > 1).correlate(None)
    query = select(claims.c.state).where(claims.c.key.in_(shared))
    ordered = query.order_by(claims.c.key, claims.c.position)
    return (decode_claim(row.state) for row in rows(connection, ordered))


def due_for_rebooking(connection: Connection, payment_ids: Collection[str]) -> set[str]:
    query = select(work.c.payment_id).where(
        among(work.c.payment_id, payment_ids),
        work.c.kind == "Settle",  # The stored name of a `Rebook` task.
        work.c.done_at.is_(None),
        work.c.due_at <= func.clock_timestamp(),
    )
    return set(connection.scalars(query))


def count_cached_sums(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(sums)).scalar_one()


def wrong_cached_sums(connection: Connection) -> Iterator[WrongSum]:
    query = text("""
        SELECT account, currency, movement, sum(cached), sum(booked) FROM (
            SELECT account, currency, movement, amount AS cached, 0 AS booked FROM paidonce.sums
            UNION ALL
            SELECT account, currency, movement, 0, change FROM paidonce.entries,
                LATERAL (VALUES (credit, amount), (debit, -amount)) side(account, change)
            WHERE id <= (SELECT summed_through FROM paidonce.deployment)
        ) parts GROUP BY 1, 2, 3 HAVING sum(cached) <> sum(booked) ORDER BY 1, 2, 3
    """)
    for account, currency, movement, cached, booked in rows(connection, query):
        yield WrongSum(account, currency, movement, int(cached), int(booked))
