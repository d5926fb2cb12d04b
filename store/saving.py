"""Write all that the rules did, in a number of statements that does not grow with the batch."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from rules.billing.records import Invoice, Links, Subscription
from rules.billing.subscriptions import event_due_at
from rules.books import Books
from rules.chain.claims import exact_key
from rules.chain.records import Claim
from rules.chain.register import details_of, kind_of
from rules.keys import Key
from schemas.moments import moment
from store import alerts, balance_items, ledger, orders, outbox, payments, work
from store.database import as_json, copy_rows, sql
from store.loading import Loaded


def save(connection: Connection, loaded: Loaded) -> None:
    books = loaded.books
    _save_records(
        connection,
        "payments",
        payments.COLUMNS,
        _split(
            books.payments,
            books.changed_payments,
            loaded.payments,
            partial(payments.row_of, books.internal.tax),
        ),
    )
    if books.changed_orders:
        orders.save_progress(connection, [books.orders[name] for name in books.changed_orders])
    _save_records(
        connection,
        "invoices",
        "id text, scope text, source text, unexplained bool, state text",
        _split(books.invoices, books.changed_invoices, loaded.invoices, _invoice_row),
    )
    _save_records(
        connection,
        "subscriptions",
        "id text, scope text, source text, customer text, user_id text, event_due_at timestamptz, "
        "state text",
        _split(
            books.subscriptions,
            books.changed_subscriptions,
            loaded.subscriptions,
            _subscription_row,
        ),
    )
    _save_records(
        connection,
        "user_links",
        "id text, scope text, state text",
        _split(books.links, books.changed_links, loaded.links, _links_row),
    )
    _save_records(
        connection,
        "claims",
        "key text, position int4, payment_id text, scope text, owns text, kind text, output int8, "
        "recipient text, state text",
        _claim_rows(books, loaded.claim_counts),
    )
    _save_records(
        connection,
        "balance_items",
        balance_items.COLUMNS,
        _split(
            books.balance_items,
            books.changed_balance_items,
            loaded.balance_items,
            balance_items.row_of,
        ),
    )
    ledger.save(connection, books)
    work.add(connection, books.work)
    events = [
        *books.events,
        *alerts.raise_all(connection, books.raised),
        *alerts.resolve_all(connection, books.resolved),
    ]
    outbox.add(connection, events)


Rows = tuple[Iterable[Sequence[object]] | None, list[Sequence[object]]]
"""The new ones, if there are any, and the changed ones."""


def _split(
    by_key: dict[Key, Any],
    changed: set[Key],
    stored: set[Key],
    row: Callable[[Any], Sequence[object]],
) -> Rows:
    """New rows are made as they are sent, so that Postgres stores them meanwhile."""
    new = [by_key[key] for key in sorted(changed - stored)]
    return map(row, new) if new else None, [row(by_key[key]) for key in sorted(changed & stored)]


def _save_records(connection: Connection, table: str, columns: str, rows: Rows) -> None:
    """The first two columns are the key."""
    new, changed = rows
    if changed:
        kinds = dict(map(str.split, columns.split(",")))
        first, second, *others = kinds
        # JSON holds bytes as base64.
        value = {n: f"decode(n.{n}, 'base64')" if kinds[n] == "bytea" else f"n.{n}" for n in others}
        typed = ", ".join(f'"{n}" {kind.replace("bytea", "text")}' for n, kind in kinds.items())
        updates = [f"{name} = {value[name]}" for name in others]
        updates += ["updated_at = now()"] if table == "payments" else []
        sql(
            connection,
            f"UPDATE paidonce.{table} t SET {', '.join(updates)} "
            f"FROM json_to_recordset(%(rows)s::json) n({typed}) "
            f"WHERE t.{first} = n.{first} AND t.{second} = n.{second} "
            f"AND t.state <> {value['state']}",
            rows=as_json([dict(zip(kinds, row, strict=True)) for row in changed]),
        )
    if new:
        copy_rows(connection, table, columns, new)


def _invoice_row(invoice: Invoice) -> Sequence[object]:
    unexplained = bool(invoice.paid) and not invoice.explained and not invoice.earlier
    return invoice.id, invoice.scope, invoice.source, unexplained, as_json(invoice)


def _subscription_row(own: Subscription) -> Sequence[object]:
    due = event_due_at(own.shown)
    due_at = None if due is None else moment(due)
    return own.id, own.scope, own.sources[0], own.shown.customer, own.user, due_at, as_json(own)


def _links_row(links: Links) -> Sequence[object]:
    return links.id, links.scope, as_json(links)


def _claim_rows(books: Books, stored_counts: dict[str, int]) -> Rows:
    rows: tuple[list[Sequence[object]], list[Sequence[object]]] = [], []
    for (key, position), claim in sorted(
        {(c.key, c.position): c for c in books.changed_claims}.items()
    ):
        owns = _owns(claim, books.claims[key].of(claim.claimant))
        filed = kind_of(claim), *details_of(claim)
        row = key, position, claim.payment_id, claim.scope, owns, *filed, as_json(claim)
        rows[position < stored_counts.get(key, 0)].append(row)
    return rows


def _owns(claim: Claim, own: list[Claim]) -> str | None:
    """What the unique index sees. A payment may describe its own transfer more than once."""
    key = exact_key(claim) if claim.standing == "owner" else None
    for other in own if key else ():
        if (
            other.position < claim.position
            and other.standing == "owner"
            and exact_key(other) == key
        ):
            return None
    return key
