"""What the ledger says that a provider holds, and the items that a run looks at."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select, update
from sqlalchemy.dialects.postgresql import insert

from rules.balance.records import BalanceItem
from schemas.balance import PayoutLine, is_unnamed
from schemas.moments import moment
from schemas.names import provider_account
from store.balance_items import decode_item
from store.streaming import among, rows
from store.tables.balance import balance_items as items
from store.tables.balance import payout_lines
from store.tables.books import entries, payments


def _held(
    connection: Connection, sources: Collection[str], *conditions: ColumnElement[bool]
) -> dict[str, int]:
    accounts = [provider_account(source) for source in sources]
    came_in, went_out = among(entries.c.debit, accounts), among(entries.c.credit, accounts)
    change = case((came_in, entries.c.amount), else_=-entries.c.amount)
    query = select(entries.c.currency, func.sum(change)).where(came_in != went_out, *conditions)
    return {code: int(amount) for code, amount in connection.execute(query.group_by("currency"))}


def held_at(
    connection: Connection, sources: Collection[str], at: datetime, *, with_opening: bool = True
) -> dict[str, int]:
    """What these sources' provider held just before that moment, by currency."""
    conditions = [] if with_opening else [entries.c.movement != "opening"]
    return _held(connection, sources, entries.c.occurred_at < at, *conditions)


def of_other_merchants(
    connection: Connection, sources: Collection[str], since: datetime, until: datetime
) -> dict[str, int]:
    """What the payments of connected accounts added in a period. It reads every payment."""
    is_anothers = payments.c.merchant.is_not(None)
    same = payments.c.payment_id == entries.c.payment_id, payments.c.scope == entries.c.scope
    return _held(
        connection,
        sources,
        entries.c.subject == "payment",
        entries.c.occurred_at >= since,
        entries.c.occurred_at < until,
        select(payments.c.payment_id).where(*same, is_anothers).exists(),
    )


def changes_since(
    connection: Connection, source: str, after_id: int, cause: str
) -> Iterator[tuple[str, str, int]]:
    """The movement, currency and change of the provider's balance, of each later entry."""
    account = provider_account(source)
    change = case((entries.c.debit == account, entries.c.amount), else_=-entries.c.amount)
    query = select(entries.c.movement, entries.c.currency, change).where(
        entries.c.id > after_id,
        (entries.c.debit == account) | (entries.c.credit == account),
        entries.c.cause.startswith(f"{cause}:"),
    )
    return ((movement, code, int(amount)) for movement, code, amount in rows(connection, query))


def openings(connection: Connection, source: str) -> list[BalanceItem]:
    query = select(items.c.state).where(items.c.movement == "opening", items.c.source == source)
    return list(map(decode_item, connection.scalars(query)))


def equal_items(
    connection: Connection,
    source: str,
    sum_: tuple[str, int, str],
    period: tuple[datetime, datetime],
) -> list[tuple[str, datetime]]:
    """The id and time of each item of that movement, amount and currency that has a true id."""
    query = select(items.c.id, items.c.moved_at).where(
        items.c.movement == sum_[0],
        items.c.moved_at.between(*period),
        items.c.amount == Decimal(sum_[1]),
        items.c.currency == sum_[2],
        items.c.source == source,
    )
    return [(name, at) for name, at in connection.execute(query) if not is_unnamed(name)]


def unlisted_payouts(connection: Connection, source: str) -> list[tuple[str, datetime]]:
    """Those whose lines the provider has and we do not, newest first, each with its time."""
    query = select(items.c.id, items.c.moved_at).where(
        items.c.movement == "payout", items.c.source == source, items.c.itemised, ~items.c.listed
    )
    return [(name, at) for name, at in connection.execute(query.order_by(items.c.moved_at.desc()))]


def save_payout_lines(
    connection: Connection, scope: str, lines: Iterable[tuple[str, PayoutLine]]
) -> None:
    """Each with its payout's id. A line that is known only gains the payment that it lacked."""
    values: list[dict[str, Any]] = [
        {"payout_id": payout_id, "scope": scope, "moved_at": moment(line.at)}
        | {name: getattr(line, name) for name in PayoutLine.__struct_fields__ if name != "at"}
        for (payout_id, _), line in sorted({(p, n.id): n for p, n in lines}.items())
    ]
    statement = insert(payout_lines).values(values)
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=payout_lines.primary_key.columns,
            set_={"payment_id": statement.excluded.payment_id},
            where=payout_lines.c.payment_id.is_(None),
        )
    )


def mark_listed(connection: Connection, scope: str, payout_id: str) -> None:
    own = items.c.id == payout_id, items.c.scope == scope
    connection.execute(update(items).where(*own).values(listed=True))
