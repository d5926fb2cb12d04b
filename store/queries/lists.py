"""The lists of payments, orders, subscriptions and accounts, a page at a time."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, tuple_

from rules.billing.records import Subscription
from rules.orders.records import Order
from schemas.money import to_text
from store.database import sql
from store.hourly_sums import NOT_SUMMED
from store.orders import COLUMNS, from_row
from store.queries.paging import Condition, Conditions, Pager, Position, Rows, WrongPosition
from store.queries.payments import StoredPayment
from store.records import decode_payment
from store.subscriptions import decode_subscription
from store.tables.books import orders, payments, subscriptions

_DATE = func.coalesce(payments.c.moved_at, payments.c.created_at)
"""Written exactly as in the indexes on it."""
_PAYMENTS = Pager(_DATE, [payments.c.payment_id, payments.c.scope], newest_first=True)
_ORDERS = Pager(orders.c.created_at, [orders.c.id], newest_first=True)
_SUBSCRIPTIONS_READ = 1_000
_NO_TIME = datetime.fromtimestamp(0, UTC)
"""In the position of a list that is in order of ids alone."""


class Wanted(NamedTuple):
    amount: int | None = None
    currency: str | None = None
    status: str | None = None
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class DatedPayment(NamedTuple):
    stored: StoredPayment
    date: datetime


def of_payments(
    connection: Connection, after: Position | None, wanted: Wanted, limit: int
) -> Rows[DatedPayment]:
    """Newest first, by when the money first moved, or else by when it was first reported."""
    amount = None if wanted.amount is None else to_text(wanted.amount, "")
    return _PAYMENTS.page(
        connection,
        [payments.c.state, payments.c.created_at, _DATE.label("date")],
        lambda row: DatedPayment(
            StoredPayment(decode_payment(row["state"]), row["created_at"]), row["date"]
        ),
        Conditions(
            [*_within(_DATE, wanted), *_equal(payments, amount=amount)],
            _equal(payments, currency=wanted.currency, status=wanted.status, source=wanted.source),
        ),
        after,
        limit,
    )


def of_orders(
    connection: Connection, after: Position | None, wanted: Wanted, account: str | None, limit: int
) -> Rows[tuple[Order, datetime]]:
    """Newest first, each with the time when it was registered."""
    names = COLUMNS.split(", ")
    given = {name: getattr(wanted, name) for name in ("amount", "currency", "status", "source")}
    return _ORDERS.page(
        connection,
        [*(orders.c[name] for name in names), orders.c.created_at],
        lambda row: (from_row([row[name] for name in names]), row["created_at"]),
        Conditions(_within(orders.c.created_at, wanted), _equal(orders, account=account, **given)),
        after,
        limit,
    )


def of_subscriptions(
    connection: Connection,
    after: Position | None,
    customer: str | None,
    user: str | None,
    matches: Callable[[Subscription], bool],
    limit: int,
) -> Rows[Subscription]:
    """In order of id. A page can be short, or empty, and still have a next one."""
    key = subscriptions.c.id, subscriptions.c.scope
    query = select(subscriptions.c.state).where(
        *_equal(subscriptions, customer=customer, user_id=user)
    )
    if after:
        query = query.where(tuple_(*key) > _ids_in(after, len(key)))
    states = connection.scalars(query.order_by(*key).limit(_SUBSCRIPTIONS_READ + 1)).all()
    found: list[Subscription] = []
    for count, subscription in enumerate(map(decode_subscription, states), 1):
        found += [subscription] if matches(subscription) else []
        if count < len(states) and (len(found) == limit or count == _SUBSCRIPTIONS_READ):
            return Rows(found, Position(_NO_TIME, (subscription.id, subscription.scope)))
    return Rows(found, None)


def of_accounts(
    connection: Connection, after: Position | None, prefix: str, limit: int
) -> Rows[tuple[str, dict[str, int]]]:
    """In order of name, each with its balances by currency."""
    statement = f"""
        WITH parts AS (
            SELECT account, currency, amount FROM paidonce.sums WHERE account = ANY(ARRAY(
                SELECT DISTINCT account FROM paidonce.sums
                WHERE account > %(after)s AND account BETWEEN %(first)s AND %(last)s
                ORDER BY account LIMIT %(limit)s
            ))
            UNION ALL
            SELECT account, currency, change FROM paidonce.entries,
                LATERAL (VALUES (credit, amount), (debit, -amount)) side(account, change)
            WHERE {NOT_SUMMED}
              AND account > %(after)s AND account BETWEEN %(first)s AND %(last)s
        )
        SELECT account, currency, sum(amount) FROM parts
        WHERE account IN (SELECT DISTINCT account FROM parts ORDER BY account LIMIT %(limit)s)
        GROUP BY 1, 2 ORDER BY 1, 2
    """
    bounds = {"after": _ids_in(after, 1)[0] if after else "", "last": f"{prefix}\U0010ffff"}
    balances: dict[str, dict[str, int]] = {}
    for account, currency, amount in sql(
        connection, statement, first=prefix, limit=limit + 1, **bounds
    ):
        balances.setdefault(account, {})[currency] = int(amount)
    page = list(balances.items())[:limit]
    return Rows(page, Position(_NO_TIME, (page[-1][0],)) if len(balances) > limit else None)


def _ids_in(position: Position, count: int) -> tuple[str, ...]:
    if position.at != _NO_TIME or len(position.ids) != count:
        raise WrongPosition
    return position.ids


def _equal(table: Any, **values: object) -> list[Condition]:
    return [table.c[name] == value for name, value in values.items() if value is not None]


def _within(time: ColumnElement[Any], wanted: Wanted) -> list[Condition]:
    since = [time >= wanted.since] if wanted.since else []
    return since + ([time < wanted.until] if wanted.until else [])
