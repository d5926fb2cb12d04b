"""The payments, orders, invoices and subscriptions to ask about, and when each is next due."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, case, delete, func, null, select, tuple_

from store.database import sql
from store.tables.books import invoices, orders, payments, subscriptions
from store.tables.upkeep import reconciliation_checks as checks

Kind = Literal["payment", "order", "invoice", "subscription", "sale"]
"""A payment is one that is not paid yet. A sale is paid, and may have a refund that we missed.

A subscription is one whose period has ended. It counts as created at that moment.
"""

ASKED_FOR = timedelta(days=14)
ASKED_FOR_IF_UNLISTED = timedelta(days=400)
"""For a provider that cannot list its events, where only a question can find a lost webhook."""

_PAGE = 200
_SHORTEST_GAP, _DAY = timedelta(minutes=10), timedelta(days=1)
_FIRST_GAP = {
    "payment": _SHORTEST_GAP,
    "order": _SHORTEST_GAP,
    "invoice": timedelta(),
    "subscription": timedelta(hours=1),
    "sale": _DAY,
}
_STATUSES = {
    "payment": ("pending", "authorized", "failed"),
    "sale": ("paid", "partially_refunded", "disputed"),
}


class Item(Struct, frozen=True):
    id: str
    hint: str | None
    """A payment's order id, or an order's provider reference."""
    created_at: datetime


class Selection(Struct, frozen=True):
    """One source's items of one kind that were created in a period."""

    source: str
    kind: Kind
    since: datetime
    until: datetime
    only_due: bool


def count(connection: Connection, selection: Selection) -> int:
    query = select(func.count()).select_from(_query(selection, None).subquery())
    return connection.execute(query).scalar_one()


def page(connection: Connection, selection: Selection, after: Item | None) -> list[Item]:
    """Newest first, so that many abandoned items never hold up today's."""
    query = _query(selection, after)
    item_id, _, created_at = query.selected_columns
    newest = query.order_by(created_at.desc(), item_id.desc()).limit(_PAGE)
    return [Item(*row) for row in connection.execute(newest)]


def _query(selection: Selection, after: Item | None) -> Select[*tuple[Any, ...]]:
    source, kind = selection.source, selection.kind
    query: Select[*tuple[Any, ...]]
    if kind == "order":
        query = select(*orders.c["id", "provider_ref", "created_at"]).where(
            orders.c.status == "open", orders.c.source.is_(None) | (orders.c.source == source)
        )
    elif kind == "invoice":
        query = select(invoices.c.id, null(), invoices.c.created_at).where(
            invoices.c.source == source, invoices.c.unexplained
        )
    elif kind == "subscription":
        query = select(subscriptions.c.id, null(), subscriptions.c.event_due_at).where(
            subscriptions.c.source == source
        )
    else:
        # An imported payment's row is new, and the payment may be years old.
        query = select(*payments.c["payment_id", "order_id", "created_at"]).where(
            payments.c.source == source,
            payments.c.status.in_(_STATUSES[kind]),
            ~payments.c.is_history,
        )
    item_id, _, created_at = query.selected_columns
    end = (after.created_at, after.id) if after else (selection.until, "")
    query = query.where(
        created_at.between(selection.since, end[0]), tuple_(created_at, item_id) < end
    )
    return query.where(_is_due(selection, item_id, created_at)) if selection.only_due else query


def _is_due(
    selection: Selection, item_id: ColumnElement[Any], created_at: ColumnElement[Any]
) -> ColumnElement[bool]:
    """Each gap between questions is as long as the item's age, so the gaps double.

    Anything but a sale is still asked about at least daily for its first two weeks.
    """
    asked_at = checks.c.asked_at
    gap: ColumnElement[Any] = func.greatest(asked_at - created_at, _SHORTEST_GAP)
    if selection.kind != "sale":
        gap = func.least(gap, case((asked_at < created_at + ASKED_FOR, _DAY)))
    asked_lately = select(checks.c.id).where(
        checks.c.id == item_id,
        checks.c.source == selection.source,
        checks.c.kind == selection.kind,
        func.now() < asked_at + gap,
    )
    return (created_at <= func.now() - _FIRST_GAP[selection.kind]) & ~asked_lately.exists()


def save_asked(connection: Connection, selection: Selection, ids: Sequence[str]) -> None:
    sql(
        connection,
        "INSERT INTO paidonce.reconciliation_checks "
        "SELECT id, %(source)s, %(kind)s, now() FROM unnest(%(ids)s::text[]) id ORDER BY id "
        "ON CONFLICT (id, source, kind) DO UPDATE SET asked_at = now()",
        ids=list(ids),
        source=selection.source,
        kind=selection.kind,
    )


def forget_older_than(connection: Connection, source: str, age: timedelta) -> None:
    """An item that was last asked about so long ago is too old to be asked about again.

    A subscription never is, so `age` is the longest gap between the questions about one.
    """
    old = checks.c.asked_at < func.now() - age
    connection.execute(delete(checks).where(old, checks.c.source == source))
