"""The figures on the console's overview."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, true

from store.database import sql
from store.hourly_sums import NOT_SUMMED
from store.tables.books import payments
from store.tables.events import alerts, inbox


class WaitingCounts(NamedTuple):
    open_alerts: int
    held_payments: int
    parked_events: int


class AccountSum(NamedTuple):
    account: str
    currency: str
    movement: str
    amount: int


def count_waiting(connection: Connection, up_to: int) -> WaitingCounts:
    conditions = alerts.c.resolved_at.is_(None), payments.c.holds, inbox.c.status == "parked"
    rows = (select(true()).where(condition).limit(up_to).subquery() for condition in conditions)
    counts = (select(func.count()).select_from(found).scalar_subquery() for found in rows)
    return WaitingCounts(*connection.execute(select(*counts)).one())


def sums_with_providers(connection: Connection, accounts: list[str]) -> list[AccountSum]:
    """Credits less debits of these accounts and of every `provider:` account, in parts to add."""
    rows = sql(
        connection,
        f"""
        SELECT account, currency, movement, amount FROM paidonce.sums
        WHERE account = ANY(%(accounts)s::text[])
           OR account >= 'provider:' AND account < 'provider;'
        UNION ALL
        SELECT account, currency, movement, sum(change) FROM paidonce.entries,
            LATERAL (VALUES (credit, amount), (debit, -amount)) side(account, change)
        WHERE {NOT_SUMMED}
          AND (account = ANY(%(accounts)s::text[]) OR starts_with(account, 'provider:'))
        GROUP BY 1, 2, 3
        """,
        accounts=accounts,
    )
    return [AccountSum(name, currency, kind, int(amount)) for name, currency, kind, amount in rows]
