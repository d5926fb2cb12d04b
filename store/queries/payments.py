"""Reading payments and their claims."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Text, and_, any_, exists, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY

from rules.chain.records import Claim
from rules.keys import Key
from rules.payments.records import Payment
from store.claims import decode_claim
from store.queries.paging import Conditions, Pager, Position, Rows
from store.records import decode_payment
from store.tables.books import claims, entries, payments

_OLDEST_FIRST = Pager(
    payments.c.created_at, [payments.c.payment_id, payments.c.scope], newest_first=False
)


class StoredPayment(NamedTuple):
    payment: Payment
    first_seen: datetime


def with_id(connection: Connection, payment_id: str, *, lock: bool = False) -> list[StoredPayment]:
    """In every scope. With `lock`, they cannot change until the transaction ends."""
    query = select(payments.c.state, payments.c.created_at).where(
        payments.c.payment_id == payment_id
    )
    if lock:
        query = query.order_by(payments.c.scope).with_for_update(key_share=True)
    return [StoredPayment(decode_payment(state), at) for state, at in connection.execute(query)]


def with_keys(connection: Connection, keys: Collection[Key]) -> list[StoredPayment]:
    """Newest first."""
    ids = {payment_id for _, payment_id in keys}
    query = select(payments.c.created_at, payments.c.payment_id, payments.c.scope, payments.c.state)
    rows = connection.execute(query.where(payments.c.payment_id.in_(ids)))
    wanted = sorted((row for row in rows if (row.scope, row.payment_id) in keys), reverse=True)
    return [StoredPayment(decode_payment(row.state), row.created_at) for row in wanted]


def holding(
    connection: Connection, after: Position | None, *, owed_back: bool, limit: int
) -> Rows[StoredPayment]:
    """The payments that hold money, or only those that owe it back. Oldest first."""
    return _OLDEST_FIRST.page(
        connection,
        [payments.c.state, payments.c.created_at],
        lambda row: StoredPayment(decode_payment(row["state"]), row["created_at"]),
        Conditions([payments.c.holds], [payments.c.owed_back] if owed_back else []),
        after,
        limit,
    )


def customer_has_any(connection: Connection, source: str, customer: str) -> bool:
    found = exists().where(payments.c.customer == customer, payments.c.source == source)
    return bool(connection.scalar(select(found)))


def captured_between(
    connection: Connection, source: str, start: datetime, end: datetime, limit: int
) -> list[tuple[Payment, datetime]]:
    """Each with the time of its first capture in that period, oldest first."""
    captured_at = func.min(entries.c.occurred_at).label("captured_at")
    captures = (
        select(entries.c.payment_id, entries.c.scope, captured_at)
        .where(
            entries.c.occurred_at.between(start, end),
            entries.c.source == source,
            entries.c.movement == "payment",
            func.starts_with(entries.c.debit, "provider:"),
        )
        .group_by(entries.c.payment_id, entries.c.scope)
        .order_by(captured_at, entries.c.payment_id)
        .limit(limit)
        .subquery()
    )
    same = and_(*(captures.c[name] == payments.c[name] for name in ("payment_id", "scope")))
    query = (
        select(payments.c.state, captures.c.captured_at)
        .join_from(captures, payments, same)
        .order_by(captures.c.captured_at, payments.c.payment_id)
    )
    return [(decode_payment(state), at) for state, at in connection.execute(query)]


def claims_with_keys(connection: Connection, keys: Collection[str]) -> Iterator[Claim]:
    """By key, and in the order in which they were made."""
    query = (
        select(claims.c.state)
        .where(claims.c.key == any_(literal(list(keys), ARRAY(Text))))
        .order_by(claims.c.key, claims.c.position)
    )
    return map(decode_claim, connection.scalars(query) if keys else ())
