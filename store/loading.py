"""Lock and load all that the rules may need: payments, then invoices, orders and claims."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct, field
from sqlalchemy import Connection

from rules.billing.records import Invoice
from rules.books import Books
from rules.chain.reach import Reach
from rules.keys import Key
from rules.orders.destination import order_keys
from rules.orders.line import FRONT
from schemas.facts import Billed, CouldBeFor, Customer, Fact, InvoicePaid, Reading
from schemas.settings import Settings
from store import claims, cutovers, orders, subscriptions
from store.balance_items import decode_item
from store.database import INVOICE_LOCK_SPACE, sql
from store.records import decode_payment

decode_invoice = msgspec.json.Decoder(Invoice).decode

_INVOICE_BUCKETS = 1024

Sought = tuple[list[str], list[str]]
"""The orders that a payment named first, and the references that count unless one is registered."""


class Needs(Struct):
    """What a transaction is about to work on."""

    readings: list[tuple[str, Reading]] = field(default_factory=list)
    """Each with its scope."""
    payments: set[Key] = field(default_factory=set)
    released: set[Key] = field(default_factory=set)
    """Payments whose claims are needed too, since a person may vouch for them."""
    contested: set[Key] = field(default_factory=set)
    """Payments whose claims, and all of whose rivals, are needed too."""
    orders: set[str] = field(default_factory=set)
    invoices: set[Key] = field(default_factory=set)
    balance_items: set[Key] = field(default_factory=set)


class Loaded(Struct):
    """The books, and which of their records were already stored.

    What does not exist cannot be locked. If another transaction creates it first, our insert
    breaks a unique index, and the whole transaction runs again.
    """

    books: Books
    payments: set[Key] = field(default_factory=set)
    invoices: set[Key] = field(default_factory=set)
    subscriptions: set[Key] = field(default_factory=set)
    claim_counts: dict[str, int] = field(default_factory=dict)
    links: set[Key] = field(default_factory=set)
    balance_items: set[Key] = field(default_factory=set)


def load(connection: Connection, needs: Needs, settings: Settings) -> Loaded:
    internal, known = cutovers.read_with_accounts(connection)
    books = Books(settings.alerts, internal, known, settings.reconciliation.time_zone)
    loader = _Loader(connection, books)
    offered: dict[Key, list[Sequence[Fact]]] = {}
    paid_invoices = set()
    reported = [reading.invoice for _, reading in needs.readings if reading.invoice]
    for scope, reading in needs.readings:
        if reading.payment_id and reading.facts:
            offered.setdefault((scope, reading.payment_id), []).append(reading.facts)
        if reading.invoice:
            paid_invoices.add((scope, reading.invoice.id))
    invoices = needs.invoices | {(scope, own.due.id) for scope, own in needs.readings if own.due}

    _lock_invoice_names(connection, needs.readings)
    wanted = offered.keys() | needs.payments | needs.released | needs.contested
    loader.follow(wanted, offered, needs.orders, invoices, paid_invoices, reported)
    loader.claims(needs, offered)
    loader.lines()
    if len(books.cutovers) > 1:
        loader.old_customers([reading for _, reading in needs.readings])
    subscriptions.load(connection, books, needs.readings)
    items = {(scope, fact.id) for scope, reading in needs.readings for fact in reading.balance}
    books.balance_items = loader.records("balance_items", items | needs.balance_items, decode_item)
    counts = {key: register.count for key, register in books.claims.items()}
    stored = set(books.payments), set(books.invoices), set(books.subscriptions)
    return Loaded(
        books, *stored, counts, links=set(books.links), balance_items=set(books.balance_items)
    )


def _lock_invoice_names(connection: Connection, readings: list[tuple[str, Reading]]) -> None:
    """Wait for any other batch that may create the same invoice, before any work is done.

    An invoice's event and its payment's come together, on different partitions. Left to the
    unique index, a large batch would lose to each of the other partition's batches in turn.
    """
    names = {reading.invoice.id for _, reading in readings if reading.invoice}
    names.update([reading.due.id for _, reading in readings if reading.due])
    for _, reading in readings:
        names.update([f.invoice_id for f in reading.facts if type(f) is Billed and f.invoice_id])
    if names:
        sql(
            connection,
            f"SELECT count(pg_advisory_xact_lock({INVOICE_LOCK_SPACE}, bucket)) "
            "FROM unnest(%(buckets)s::int[]) bucket",
            buckets=sorted({zlib.crc32(name.encode()) % _INVOICE_BUCKETS for name in names}),
        )


class _Loader:
    def __init__(self, connection: Connection, books: Books) -> None:
        self.connection = connection
        self.books = books
        self._asked: dict[str, set[Any]] = {}

    def _new(self, kind: str, keys: Iterable[Any]) -> set[Any]:
        asked = self._asked.setdefault(kind, set())
        new = set(keys) - asked
        asked |= new
        return new

    def follow(
        self,
        payments: Iterable[Key],
        offered: dict[Key, list[Sequence[Fact]]],
        order_ids: Iterable[str],
        invoice_keys: Iterable[Key],
        paid_invoices: Collection[Key],
        reported: Sequence[InvoicePaid] = (),
    ) -> None:
        """Load payments, what they name, the payments that those name in turn, and so on."""
        books = self.books
        ids, invoices = set(order_ids), {*invoice_keys, *paid_invoices}
        keys = self._new("payments", payments)
        while True:
            for payment in self.records("payments", keys, decode_payment).values():
                books.add_payment(payment)
            sought: list[Sought] = []
            for key in keys:
                fact_sets: list[Sequence[Fact]] = offered.get(key, [])
                if stored := books.payments.get(key):
                    ids.update([credit.order_id for credit in stored.credits if credit.order_id])
                    fact_sets = [stored.facts, *fact_sets]
                first_named = None
                for facts in fact_sets:
                    named, refs = order_keys(key[1], facts)
                    first_named = named if first_named is None else first_named
                    sought.append((first_named, refs))
                    ids.update(named)
                    for fact in facts:
                        if type(fact) is Billed and fact.invoice_id:
                            invoices.add((key[0], fact.invoice_id))
                        elif type(fact) is CouldBeFor:
                            ids.update(fact.order_ids)
                            sought.append(([], list(fact.provider_refs)))
            found = self.records("invoices", self._new("invoices", invoices), decode_invoice)
            books.invoices |= found
            for report in (*reported, *(r for invoice in found.values() for r in invoice.reports)):
                ids.update([report.order_id] if report.order_id else [])
                sought += [([], [report.checkout_id])] if report.checkout_id else []
            more = self._orders(self._new("orders", ids), sought)
            for key in paid_invoices:
                if key in books.invoices:
                    more.update((key[0], name) for name in books.invoices[key].payment_ids)
            keys = self._new("payments", more)
            if not keys:
                return

    def records(self, table: str, keys: Collection[Key], decode: Any) -> dict[Key, Any]:
        if not keys:
            return {}
        column = "payment_id" if table == "payments" else "id"
        rows = sql(
            self.connection,
            f"SELECT scope, {column}, state FROM paidonce.{table} "
            f"WHERE {column} = ANY(%(ids)b) ORDER BY {column}, scope FOR NO KEY UPDATE",
            ids=[name for _, name in keys],
        )
        return {
            (scope, name): decode(state)
            for scope, name, state in rows.all()
            if (scope, name) in keys
        }

    def _orders(self, ids: set[str], sought: list[Sought]) -> set[Key]:
        """Returns the payments that pay the orders that were found."""
        found = orders.lock(self.connection, "id", ids) if ids else []
        known = self.books.orders.keys() | {order.id for order in found}
        missing = ids - known
        refs = self._new(
            "refs", [r for named, own in sought if known.isdisjoint(named) for r in own]
        )
        if missing or refs:
            orders.lock_absence(self.connection, missing | refs)
            for column, values in (("id", missing), ("provider_ref", refs)):
                found += orders.lock(self.connection, column, values) if values else []
        payers = set()
        for order in found:
            if order.id not in self.books.orders:
                self.books.add_order(order)
                if order.payer or order.paid_earlier:
                    payers |= {each.key for each in (*order.payers, order.paid_earlier) if each}
        return payers

    def lines(self) -> None:
        """Load the front of each order's line, beyond the payments that may leave it now."""
        books = self.books
        while ids := self._new("lines", [o.id for o in books.orders.values() if o.queued]):
            leaving = Counter(payment.order_id for payment in books.payments.values())
            counts = {order_id: FRONT + leaving[order_id] for order_id in ids}
            self.follow(orders.fronts_of_lines(self.connection, counts), {}, (), (), ())

    def old_customers(self, readings: list[Reading]) -> None:
        books = self.books
        fact_sets = [*(r.facts for r in readings), *(p.facts for p in books.payments.values())]
        invoices = [reading.invoice for reading in readings]
        invoices += [report for invoice in books.invoices.values() for report in invoice.reports]
        ids = {fact.id for facts in fact_sets for fact in facts if type(fact) is Customer}
        ids.update([paid.customer for paid in invoices if paid and paid.customer])
        if ids:
            found = "SELECT scope, id, source FROM paidonce.old_customers WHERE id = ANY(%(ids)b)"
            for scope, customer, source in sql(self.connection, found, ids=list(ids)).all():
                books.old_customers[scope, customer] = source

    def claims(self, needs: Needs, offered: dict[Key, list[Sequence[Fact]]]) -> None:
        """Load a sample of each register, or all of it where other claimants may be changed."""
        books = self.books
        reach = Reach(books, offered, needs.released, needs.contested)
        if not reach.claims:
            return
        sample = claims.sample(self.connection, reach.claims, reach.most_of_one_payment)
        books.claims = claims.registers(sample)
        keys = reach.whole_registers(books)
        while keys:
            books.claims = claims.registers([*sample, *claims.of_keys(self.connection, keys)])
            rivals = reach.rivals(books) - self._asked["payments"]
            more = reach.whole_registers(books) - keys
            if not rivals and not more:
                return
            keys |= more
            # A claim is changed under its payment's lock, so they are read again after this.
            self.follow(rivals, {}, (), (), ())
