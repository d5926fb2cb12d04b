"""The one function that moves money, `settle`, and the way from a notice's facts into it."""

from collections.abc import Sequence

from processors.rules import (
    claims,
    concerns,
    invoices,
    ledger,
    money_out,
    orders,
    placement,
    status,
    subscriptions,
)
from processors.rules.books import Books, Cause
from processors.rules.destination import Destination, order_keys
from processors.rules.money_in import Receipts
from processors.rules.state import Concerns, Facts, Order, Payer, Payment, Sums
from schemas.events import OrderStatus
from schemas.facts import Billed, Fact, Question, Reading
from schemas.names import HELD
from schemas.work import Inquire

Before = dict[str, tuple[OrderStatus, Payer | None]]
"""How each order stood when this cause first touched it."""


def apply(books: Books, scope: str, source: str, reading: Reading, cause: Cause) -> None:
    """Take in what a new event says."""
    if reading.subscription:
        subscriptions.observe(books, scope, source, reading.subscription, cause)
    invoice = None
    if reading.invoice:
        invoice = invoices.invoice_for(books, (scope, reading.invoice.id), source)
        invoice.paid = invoice.paid or reading.invoice
    if reading.payment_id and reading.facts:
        key = scope, reading.payment_id
        payment = books.payments.get(key)
        if payment is None:
            payment = books.payments[key] = Payment(scope, reading.payment_id, [source])
        elif source not in payment.sources:
            payment.sources.append(source)
        learn(books, payment, source, reading.facts, cause)
        settle(books, payment, cause)
    if invoice:
        for payment_id in invoice.payment_ids:
            settle(books, books.payments[scope, payment_id], cause)
        invoices.check(books, invoice, cause)


def learn(books: Books, payment: Payment, source: str, facts: Sequence[Fact], cause: Cause) -> None:
    """Add facts to a payment's set."""
    for fact in facts:
        if fact not in payment.facts:
            payment.facts.append(fact)
            if type(fact) is Question:
                named, _ = order_keys(payment.id, (*payment.facts, *facts))
                task = Inquire(*payment.key, source, min(named, default=None), fact.key)
                books.work.append((cause.at, task))
    claims.stake(books, payment, source, facts)


def settle(books: Books, payment: Payment, cause: Cause, before: Before | None = None) -> None:
    """Bring a payment's entries, order, alerts and events in line with its facts.

    It is safe to call at any time: when nothing has changed, it does nothing.
    """
    settle_together(books, (payment,), cause, before or {})


def settle_together(
    books: Books, payments: Sequence[Payment], cause: Cause, before: Before
) -> None:
    """An order that passes from one of the payments to another stays paid, and says nothing."""
    for payment in payments:
        _settle_one(books, payment, cause, before)
    for order_id, (was, payer) in list(before.items()):
        order = books.orders[order_id]
        line = [books.payments[waiting.key] for waiting in order.waiting]
        if line and order.status != "paid":
            _hand_over(books, order, line, cause, before)
        if len(payments) > 1 or (payer != order.payer and (payer or line)):
            # Those who lost must learn to whom, even if they had the order only for a moment.
            former = [books.payments[payer.key]] if payer else []
            for payment in {each.key: each for each in (*former, *payments, *line)}.values():
                _settle_one(books, payment, cause, before)
        if order.status != was:
            orders.announce(books, order, was, payer, cause)


def _hand_over(
    books: Books, order: Order, line: list[Payment], cause: Cause, before: Before
) -> None:
    """The payer's money went, so the next takes its place: one that still has its own, if any."""
    for payment in line:
        if order.status != "paid" and ledger.held_by_currency(payment):
            _settle_one(books, payment, cause, before)
    for payment in line:
        if order.payer is None:
            _settle_one(books, payment, cause, before)


def work_out(
    books: Books, payment: Payment, facts: Facts, found: Concerns
) -> tuple[Destination, Receipts, dict[str, Sums]]:
    """Where a payment's money belongs, and how much of it there is."""
    destination = Destination(books, payment, facts)
    # Releasing money to another order must not change a sum that was taken from the first.
    priced_by = destination.found[0] if len(destination.found) == 1 else destination.order
    receipts = Receipts(facts, priced_by, found)
    sums = receipts.add_up(payment)
    money_out.subtract(sums, payment, facts, receipts, found)
    return destination, receipts, dict(sorted(sums.items())) if len(sums) > 1 else sums


def _settle_one(books: Books, payment: Payment, cause: Cause, before: Before) -> None:
    books.changed_payments.add(payment.key)
    facts = Facts(payment.facts)
    found: Concerns = {}

    # 1. How much came in, and how much went back?
    destination, receipts, sums = work_out(books, payment, facts, found)
    touched: dict[str, Order] = {
        c.order_id: books.orders[c.order_id] for c in payment.credits if c.order_id
    }
    for order in destination.found:
        touched[order.id] = order
    for order in touched.values():
        before.setdefault(order.id, (order.status, order.payer))

    # 2. Whose is it?
    reasons = placement.place(books, payment, facts, receipts, destination, sums)
    payment.order_id = (
        destination.order.id if destination.order else min(destination.named, default=None)
    )

    # 3. Make the ledger say so.
    standing, remains = ledger.what_should_stand(payment.credits, sums)
    ledger.book(books, payment, standing, cause)

    # 4. Held money that has since gone back needs nobody's attention.
    waits = False
    for currency, reason in reasons.items():
        if ledger.held_by_currency(payment).get(currency, 0) > 0:
            found[f"{HELD} {currency}"] = reason
        waits |= reason.kind == "order_paid_twice"
    for order in touched.values():
        orders.follow_money(order, payment, remains, sums)
        if waits or order.waiting:
            orders.queue(order, payment, waits and order is destination.order)
        if order.amount is not None:
            books.changed_orders.add(order.id)

    # 5. Tell subscribers and people.
    status.publish(books, payment, facts, sums, cause)
    concerns.about_facts(books, payment, facts, receipts, destination, sums, found)
    if found or payment.concerns:
        concerns.track(books, payment, found, cause)
    for billed in facts.of(Billed):
        if billed.invoice_id:
            invoices.link(books, billed.invoice_id, payment, cause)
    payment.watching = None
    if reasons or "no amount" in found or len(destination.named) > 1:
        payment.watching = watch_keys([*destination.named, *touched], destination.refs)
    elif payment.credits and not destination.order:  # An order may yet ask for a customer's money.
        payment.watching = watch_keys((), destination.refs) or None


def watch_keys(order_ids: Sequence[str], refs: Sequence[str]) -> list[str]:
    return sorted({f"id {name}" for name in order_ids} | {f"ref {ref}" for ref in refs})
